// Tables with a column for each implementation.
"use strict";

const outcomeStyle = (runtime, outcome) => `${outcome}${runtime.independent ? "" : " own"}`;

// On a phone the word gives way to the sign that the style sheet puts before the chip.
const outcomeWord = (outcome) => element("span", { className: "word" }, outcome.replace("-", " "));

// Each count opens the vectors behind it, which `words` select.
function countChips(vectors, runtime, words, urlOf = searchUrl) {
  const counts = tally(vectors, runtime);
  return OUTCOMES.filter((outcome) => counts[outcome]).map((outcome) => {
    const href = urlOf(narrowed(words, `${runtime.key}:${outcome}`));
    const title = `${runtime.name}: ${number(counts[outcome])} ${outcome}`;
    const className = `chip count ${outcomeStyle(runtime, outcome)}`;
    return element("a", { className, href, title }, `${number(counts[outcome])} `, outcomeWord(outcome));
  });
}

function runtimeTable(subject, runtimes, rows) {
  const heads = runtimes.map(({ key, name, version, source }) =>
    element("th", { title: `${name} ${version}. ${source}` }, key.split(/(?<=[.-]|^onnx(?=r))/).map((part) => [part, tag("wbr")]), tag("small", version)),
  );
  const table = element("table", { className: "matrix" }, tag("thead", tag("tr", tag("th", subject), heads)), tag("tbody", rows));
  table.style.setProperty("--columns", runtimes.length);
  return table;
}

function countRow(head, vectors, runtimes, words, urlOf) {
  const cells = runtimes.map((runtime) => tag("td", countChips(vectors, runtime, words, urlOf)));
  return tag("tr", element("th", { scope: "row" }, head), cells);
}

// The head of a row that shows how far its vectors are confirmed.
function confirmedHead(title, href, vectors) {
  const counted = vectors.filter(isCounted);
  const head = element("a", { className: `chip ${confirmationOf(vectors)}`, href }, title);
  return [head, " ", muted(counted.length ? `${number(counted.filter(isConfirmed).length)} of ${number(counted.length)} confirmed` : "none counts")];
}

// A row for all the vectors, and one for each of `groups`. `headOf` is given the key and the vectors of a group.
function matrix({ subject, vectors, groups, words, headOf, urlOf }) {
  if (!vectors.length) return tag("p", "No vector matches.");
  const runtimes = runtimesOf(vectors);
  const counted = (own) => (words.includes("counted:yes") ? own.filter(isCounted) : own);
  const total = countRow(["All ", muted(plural(counted(vectors).length, "vector"))], counted(vectors), runtimes, words, urlOf);
  const rows = groups.map(([key, own]) => countRow(headOf(key, own), counted(own), runtimes, narrowed(words, key), urlOf));
  return runtimeTable(subject, runtimes, [Object.assign(total, { className: "total" }), rows]);
}
