// Each implementation's totals and main causes, and what stands between it and `conforms` in a profile.
"use strict";

const MAIN_CAUSES = 4;

function causeItem([standing, vectors], words) {
  const operators = [...Map.groupBy(vectors, ({ operator }) => operator)].sort((a, b) => b[1].length - a[1].length);
  const named = operators.slice(0, 4).map(([operator]) => operator).join(", ");
  const where = operators.length > 4 ? `${named} and ${operators.length - 4} more` : named;
  const href = searchUrl(narrowed(words, standing.keys[1]));
  const count = element("a", { className: `chip ${standing.outcome}`, href, title: standing.outcome }, number(vectors.length));
  return tag("li", count, tag("div", element("span", { className: "cause", title: standing.cause }, standing.cause), tag("small", where)));
}

// A vector beyond its operator sets is no part of its claim. Any other that it does not pass stands in the way.
function distance(vectors, runtime) {
  const owed = vectors.filter(({ standings }) => !standings[runtime.key].beyond);
  const { pass, "not-run": untried } = tally(owed, runtime);
  const blocking = owed.length - pass - untried;
  const beyond = vectors.length - owed.length;
  const verdict = [tag("code", "conforms"), `, of ${number(owed.length)}.`];
  return element(
    "p",
    { className: "distance" },
    blocking ? [tag("b", plural(blocking, "vector")), blocking > 1 ? " stand" : " stands", " between it and ", verdict] : ["No vector that it ran stands between it and ", verdict],
    untried > 0 && ` Nothing is known of ${number(untried)}.`,
    beyond > 0 && ` Another ${number(beyond)} lie beyond its operator sets.`,
  );
}

function bar(counts) {
  const parts = OUTCOMES.map((outcome) => element("span", { className: outcome, style: `flex: ${counts[outcome]}` }));
  return element("div", { className: "bar" }, parts);
}

// Outside a profile a refusal is no fault, so wrong answers and crashes come first.
function runtimeCard(all, runtime, words, inProfile) {
  const vectors = all.filter(({ standings }) => standings[runtime.key]);
  const counts = tally(vectors, runtime);
  const ran = vectors.length - counts["not-run"];
  const causes = [...Map.groupBy(vectors, ({ standings }) => standings[runtime.key])]
    .filter(([{ outcome, beyond }]) => outcome !== "pass" && outcome !== "not-run" && !beyond)
    .sort((a, b) => b[1].length - a[1].length);
  const main = causes.filter(([{ outcome }]) => inProfile || outcome !== "unsupported").slice(0, MAIN_CAUSES);
  const list = (own) => element("ul", { className: "causes" }, own.map((cause) => causeItem(cause, words)));
  const rest = element("details", { id: `-causes-${runtime.key}` }, tag("summary", `All ${plural(causes.length, "cause")}, with what is unsupported`));
  return element(
    "section",
    { className: "card" },
    tag("h3", runtime.name, " ", muted(runtime.version)),
    tag("small", runtime.source),
    bar(counts),
    tag("p", ran ? [tag("b", share(counts.pass, ran)), ` of ${number(ran)} pass `] : "", countChips(vectors, runtime, words)),
    inProfile && ran > 0 && distance(vectors, runtime),
    list(main),
    causes.length > main.length && whenOpened(rest, () => list(causes)),
  );
}

function causeCards(vectors, words) {
  const profiles = words.map((word) => word.match(/^profile:(.+)/)?.[1]).filter((name) => FACTS.profiles[name]);
  const inProfile = profiles.length === 1;
  const cards = runtimesOf(vectors).map((runtime) => runtimeCard(vectors, runtime, words, inProfile));
  const meaning = " Here an unsupported vector counts against a runtime. Only a whole run on a claim gives a verdict.";
  return [
    tag("h2", inProfile ? ["The profile ", tag("code", profiles[0])] : "Totals and main causes"),
    inProfile && tag("p", prose(FACTS.profiles[profiles[0]].description), meaning),
    element("div", { className: "cards" }, cards),
    element("p", { className: "legend" }, "Causes group the deviations and messages by machine. OP, TYPE and N stand for an operator, a type and a number."),
  ];
}
