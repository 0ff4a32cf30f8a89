// The page of a triple: its results by element type, and its vectors.
"use strict";

const embedded = (name) => document.getElementById(`-${name}`).textContent;
const listing = JSON.parse(embedded("listing"));
const sections = new Map(Object.entries(JSON.parse(embedded("sections"))));
const { vectors } = readListing(listing);
const runtimes = runtimesOf(vectors);

// The vector file is parsed only when a vector is opened. It has a vector to a line, after its head.
let file;
function panelOf(vector, position) {
  file ??= { records: JSON.parse(embedded("file")).vectors, url: URL.createObjectURL(new Blob([embedded("file")])) };
  return vectorPanel(vector, file.records[position], { url: file.url, line: position + 2 }, sections.get(vector.name));
}

function summaryChips(vector) {
  const chips = runtimes.map((runtime) => {
    const { outcome } = vector.standings[runtime.key] ?? {};
    const answered = ["pass", "fail", "error"].includes(outcome);
    return answered && [chip(outcomeStyle(runtime, outcome), runtime.key, outcome !== "pass" && `: ${outcome}`), " "];
  });
  const mark = !isCounted(vector) ? chip("informative", "informative") : !isConfirmed(vector) && chip("self-checked", "unconfirmed");
  return [" ", mark || "", element("span", { className: "outcomes" }, chips)];
}

vectors.forEach((vector, position) => {
  Object.assign(vector, { node: document.getElementById(vector.name), notes: listing.notes[position] });
  vector.node.firstChild.append(...summaryChips(vector));
  whenOpened(vector.node, () => panelOf(vector, position));
});

if (vectors.length) {
  // An operator's rows are its cells. A pattern has no type constraints, so its rows are the types that it uses.
  const cells = groupsOf(vectors, "binds");
  const groups = cells.length ? cells : sections.size ? [] : groupsOf(vectors, "type");
  const urlOf = (words) => `${queryUrl("", words)}#-vectors`;
  const headOf = (key, own) => confirmedHead(valueOf(key), urlOf([key]), own);
  fill(document.querySelector("#matrix"), matrix({ subject: groups.length ? "element type" : "", vectors, groups, words: ["counted:yes"], headOf, urlOf }));
}
filterInPlace(vectors);
