// A list of vectors with their outcomes and totals, drawn some at a time.
"use strict";

const PAGE_SIZE = 100;

function vectorRow(vector, runtimes) {
  const cells = runtimes.map((runtime) => {
    const { outcome, cause } = vector.standings[runtime.key] ?? {};
    const className = `chip count ${outcomeStyle(runtime, outcome)}`;
    return tag("td", outcome && element("span", { className, title: cause }, outcomeWord(outcome)));
  });
  const head = [link(vectorUrl(vector), tag("code", breakable(vector.id))), " ", !isCounted(vector) && chip("informative", "informative")];
  return tag("tr", element("th", { scope: "row" }, head, tag("small", prose(vector.purpose))), cells);
}

// A cause's key is a hash, so the list says what it stands for.
function causesNamed(vectors, words) {
  return words.filter((word) => word.startsWith("cause:")).map((key) => {
    const vector = vectors.find(({ keys }) => keys.includes(key));
    const runtime = vector && FACTS.runtimes.find((one) => vector.standings[one.key]?.keys.includes(key));
    return runtime && element("p", { className: "named-cause" }, tag("b", `${runtime.name}: `), causeText(vector.standings[runtime.key]));
  });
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
  return [causesNamed(vectors, words), table, tag("p", more)];
}
