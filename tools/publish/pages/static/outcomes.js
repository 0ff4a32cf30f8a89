// What each implementation did with one vector, and the command that does it again.
"use strict";

function command(text) {
  const copy = element("button", { onclick: () => navigator.clipboard.writeText(text) }, "Copy");
  return element("div", { className: "command" }, tag("code", text), navigator.clipboard && copy);
}

function rerunCommand(runtime, vector, kind) {
  const [, operator] = FACTS.anyVector.split("/");
  const literal = vector.id.replace(/[.+]/g, "\\$&");
  return runtime.rerun[kind]?.replace(`--op ${operator} `, `--op ${vector.operator} `).replace(FACTS.anyVector, literal);
}

// An import is raised to the claimed operator set, as far as the vector means the same.
function opsetsAsRun(runtime, opsets) {
  const raised = ([domain, [first, last]]) => `${domain} ${Math.max(first, Math.min(last, runtime.opsets[domain] ?? first))}`;
  return Object.entries(opsets).map(raised).join(", ");
}

function deviationTable({ values }) {
  const rows = Object.entries(values).map(([name, value]) => tag("tr", tag("th", name), tag("td", tag("code", name === "Answer" ? tag("mark", value) : value))));
  return element("table", { className: "deviation" }, tag("tbody", rows));
}

function outcomeItem(runtime, vector, record, outputNames) {
  const { outcome, cause, recorded } = vector.standings[runtime.key];
  const { message, deviation, answer } = vector.notes.said?.find(({ key }) => key === runtime.key) ?? {};
  const sent = outcome !== "not-run" && (outcome !== "unsupported" || message);
  const opsets = sent && record.kind === "evaluation" && `, at ${opsetsAsRun(runtime, record.features.opsets)}`;
  const rerun = rerunCommand(runtime, vector, record.kind);
  const head = [chip(outcomeStyle(runtime, outcome), outcome.replace("-", " ")), ` ${runtime.name} `, muted(`${runtime.version}. ${runtime.source}`, opsets, sent ? "" : `: ${cause}`)];
  const open = outcome === "fail" || outcome === "error";
  return whenOpened(element("details", { className: "outcome", id: `-${vector.name}-${runtime.key}`, open }, tag("summary", head)), () => [
    deviation && tag("p", deviation.message, " ", deviation.rule.startsWith("compare.") && link(requirementUrl(deviation.rule), tag("code", deviation.rule))),
    message && tag("pre", message),
    recorded && tag("p", tag("b", "Recorded cause. "), prose(cause), muted(" It is model-labelled, and not confirmed by the maintainers.")),
    answer ? comparison(outputNames, record.content.data_sets[deviation.dataSet].outputs, answer) : deviation && deviationTable(deviation),
    rerun ? command(rerun) : tag("p", muted(record.kind === "harness" ? prose("`make html` runs the harness vectors.") : "Its report does not say how to reach it.")),
  ]);
}

// The gravest first.
function outcomeList(vector, record, outputNames) {
  const order = ({ key }) => ["fail", "error", "pass", "unsupported", "not-run"].indexOf(vector.standings[key].outcome);
  const runtimes = FACTS.runtimes.filter(({ key }) => vector.standings[key]).sort((a, b) => order(a) - order(b));
  const items = runtimes.map((runtime) => outcomeItem(runtime, vector, record, outputNames));
  for (const item of items) item.dispatchEvent(new Event("toggle")); // those that are open are drawn at once
  return items;
}
