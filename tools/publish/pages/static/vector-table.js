// A list of vectors with their outcomes and totals, drawn some at a time.
"use strict";

const PAGE_SIZE = 100;

function vectorRow(vector, runtimes) {
  const cells = runtimes.map((runtime) => {
    const { outcome, cause } = vector.standings[runtime.key] ?? {};
    const className = `chip count ${outcomeStyle(runtime, outcome)}`;
    return tag("td", outcome && element("span", { className, title: cause }, outcomeWord(outcome)));
  });
  const head = [link(vectorUrl(vector), tag("code", vector.id)), " ", !isCounted(vector) && chip("informative", "informative")];
  return tag("tr", element("th", { scope: "row" }, head, tag("small", prose(vector.purpose))), cells);
}

function vectorTable(vectors, words) {
  if (!vectors.length) return tag("p", "No vector matches.");
  const runtimes = runtimesOf(vectors);
  const total = countRow(["All ", muted(plural(vectors.length, "vector"))], vectors, runtimes, words);
  const table = runtimeTable("vector", runtimes, Object.assign(total, { className: "total" }));
  const more = tag("button", "Show more");
  let shown = 0;
  const show = (count) => {
    table.tBodies[0].append(...vectors.slice(shown, count).map((vector) => vectorRow(vector, runtimes)));
    shown = count;
    more.hidden = shown >= vectors.length;
  };
  more.onclick = () => {
    show(shown + PAGE_SIZE);
    remember({ shown });
  };
  show(history.state?.shown ?? PAGE_SIZE);
  table.classList.add("vectors");
  return [table, tag("p", more)];
}
