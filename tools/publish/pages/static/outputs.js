// Expected outputs with their tolerances, and an implementation's answer beside them.
"use strict";

const pane = (title, ...text) => tag("section", tag("h3", title), tag("pre", text));
const panes = (...own) => element("div", { className: "panes" }, own);
const namedLines = (pairs) => (pairs.length ? joined(pairs.map(([name, text]) => [`${name}: `, text]), "\n") : "none");

function toleranceText({ kind, ...members }, options) {
  const { lower, upper, alternatives = [], ...plain } = members;
  const values = [["lower", lower], ["upper", upper], ...alternatives.map((value, n) => [`alternative ${n + 1}`, value])];
  const facts = Object.entries(plain).map(([name, value]) => `, ${name} ${Array.isArray(value) ? `[${value.join(", ")}]` : value}`);
  const lines = values.filter(([, value]) => value).map(([name, value]) => [`\n  ${name}: `, valueText(loadValue(value), "  ", options)]);
  return [`\n  tolerance: ${kind}`, facts, lines];
}

// Of an output that is judged by its distribution, only the type and the shape are expected.
function expectedText({ value, tolerance }, options) {
  const expected = loadValue(value);
  return [tolerance.kind === "distribution" ? typeAndShape(expected) : valueText(expected, "", options), toleranceText(tolerance, options)];
}

// Marks the elements of an answer that are outside their bounds or not exact. Under other tolerances it marks none.
function marker(answer, { value, tolerance }) {
  const expected = loadValue(value);
  const comparable = answer?.shape && expected?.shape && typeAndShape(answer) === typeAndShape(expected);
  if (!comparable || !["exact", "interval"].includes(tolerance.kind)) return undefined;
  const [lower, upper] = [tolerance.lower ?? value, tolerance.upper ?? value].map(loadValue);
  return (text, n) => {
    const within = !tolerance.signed_zero && answer.type.kind !== "complex" && lower.at(n) <= answer.at(n) && answer.at(n) <= upper.at(n);
    return within || text === elementText(expected.type, expected.at(n)) ? text : tag("mark", text);
  };
}

// The build keeps only answers that are small enough to show whole.
function comparison(names, outputs, stored) {
  const most = 4096;
  const answers = stored.map(loadValue).map((answer, n) => [names[n] ?? `output ${n}`, valueText(answer, "", { most, mark: outputs[n] && marker(answer, outputs[n]) })]);
  return panes(pane("Its answer", namedLines(answers)), pane("Expected", namedLines(outputs.map((output, n) => [names[n], expectedText(output, { most })]))));
}
