// Each implementation's totals and main causes, and what stands between it and `conforms` in a profile.
"use strict";

const MAIN_CAUSES = 4;
const MOST_OPERATORS = 4;

// `standings` are those of `vectors`, which share a cause.
function causeItem({ vectors, standings }, words) {
  const operators = [...Map.groupBy(vectors, ({ operator }) => operator)].sort((a, b) => b[1].length - a[1].length);
  const named = operators.slice(0, MOST_OPERATORS).map(([operator]) => operator).join(", ");
  const where = operators.length > MOST_OPERATORS ? `${named} and ${operators.length - MOST_OPERATORS} more` : named;
  const outcomes = OUTCOMES.filter((outcome) => standings.some((one) => one.outcome === outcome));
  const [{ keys, cause }] = standings;
  const href = searchUrl(narrowed(outcomes.length > 1 ? words : narrowed(words, keys[0]), keys[1]));
  const count = element("a", { className: `chip ${outcomes[0]}`, href, title: outcomes.join(", ") }, number(vectors.length));
  return tag("li", count, tag("div", element("span", { className: "cause", title: cause }, causeText(standings[0])), tag("small", where)));
}

// From the commonest. In a profile it makes no difference whether a claim has excluded what is refused.
function causesOf(vectors, { key }, inProfile) {
  const stands = ({ outcome, beyond }) => outcome !== "pass" && outcome !== "not-run" && !beyond;
  const setbacks = vectors.filter(({ standings }) => stands(standings[key]));
  const groups = Map.groupBy(setbacks, ({ standings }) => (inProfile ? standings[key].cause : standings[key]));
  return [...groups.values()]
    .sort((a, b) => b.length - a.length)
    .map((own) => ({ vectors: own, standings: [...new Set(own.map(({ standings }) => standings[key]))] }));
}

// A vector beyond its IR version or operator sets is no part of its claim. Any other that it does not pass stands in the way.
function distance(vectors, runtime, causes, whole) {
  const owed = vectors.filter(({ standings }) => !standings[runtime.key].beyond);
  const { pass, "not-run": untried } = tally(owed, runtime);
  const blocking = owed.length - pass - untried;
  const beyond = vectors.length - owed.length;
  const owing = ` of the ${plural(owed.length - untried, "vector")} that it ${untried ? "ran" : "owes"}${whole ? "" : " in this filter"}`;
  const found = [tag("b", blocking ? number(blocking) : "None"), owing, blocking > 1 ? " stand" : " stands"];
  return element(
    "p",
    { className: "distance" },
    owed.length > untried && [found, " between it and ", tag("code", "conforms"), blocking > 0 && `, with ${plural(causes.length, "cause")}`, "."],
    untried > 0 && ` It owes ${number(untried)} more, of which nothing is known.`,
    beyond > 0 && ` It does not claim the IR version or operator sets of another ${number(beyond)}.`,
  );
}

function bar(counts) {
  const parts = OUTCOMES.map((outcome) => element("span", { className: outcome, style: `flex: ${counts[outcome]}` }));
  return element("div", { className: "bar" }, parts);
}

// Outside a profile a refusal is no fault, so wrong answers and crashes come first.
function runtimeCard(all, runtime, words, profile) {
  const vectors = all.filter(({ standings }) => standings[runtime.key]);
  const counts = tally(vectors, runtime);
  const ran = vectors.length - counts["not-run"];
  const causes = causesOf(vectors, runtime, profile);
  const main = causes.filter(({ standings }) => profile || standings[0].outcome !== "unsupported").slice(0, MAIN_CAUSES);
  const others = causes.filter((cause) => !main.includes(cause));
  const list = (own) => element("ul", { className: "causes" }, own.map((cause) => causeItem(cause, words)));
  const more = `${plural(others.length, main.length ? "more cause" : "cause")}${profile ? "" : ", with what is unsupported"}`;
  const whole = words.every((word) => [`profile:${profile}`, `kind:${FACTS.profiles[profile]?.kind}`, "counted:yes"].includes(word));
  return element(
    "section",
    { className: "card", id: `-card-${runtime.key}` },
    tag("h3", runtime.name, " ", muted(runtime.version)),
    tag("small", runtime.source, runtime.verdict && `. Verdict: ${runtime.verdict}.`),
    bar(counts),
    tag("p", ran ? [tag("b", share(counts.pass, ran)), ` of ${number(ran)} pass `] : "", countChips(vectors, runtime, words)),
    profile && ran > 0 && distance(vectors, runtime, causes, whole),
    list(main),
    others.length > 0 && whenOpened(element("details", { id: `-causes-${runtime.key}` }, tag("summary", more)), () => list(others)),
  );
}

// Shares of different vectors cannot be compared.
function likeForLike(vectors, runtimes, typed) {
  const gaps = runtimes.filter((runtime) => tally(vectors, runtime)["not-run"]).map(({ key }) => `${key}:not-run`);
  const shared = gaps.length && vectors.filter(({ keys }) => !gaps.some((key) => keys.includes(key))).length;
  const href = queryUrl("", [...typed, ...gaps.map((key) => `-${key}`)]);
  return shared > 0 && tag("p", "They did not all run the same vectors. ", link(href, `Compare them on the ${number(shared)} that all ran`), ".");
}

// The one profile that a filter names, if there is one.
function profileOf(words) {
  const names = words.map((word) => word.match(/^profile:(.+)/)?.[1]).filter((name) => FACTS.profiles[name]);
  return names.length === 1 ? names[0] : "";
}

function causeCards(vectors, words, typed) {
  const [profile, runtimes] = [profileOf(words), runtimesOf(vectors)];
  const meaning = " Here an unsupported vector counts against a runtime. Only a whole run on a claim gives a verdict.";
  const origin =
    "A cause that is a sentence comes from the editors' records: it is model-labelled, and not confirmed by the maintainers. " +
    "The others group deviations and messages by machine, with OP, TYPE and N for an operator, a type and a number.";
  return [
    tag("h2", profile ? ["The profile ", tag("code", profile)] : "Totals and main causes"),
    profile && tag("p", prose(FACTS.profiles[profile].description), meaning),
    likeForLike(vectors, runtimes, typed),
    element("div", { className: "cards" }, runtimes.map((runtime) => runtimeCard(vectors, runtime, words, profile))),
    element("p", { className: "legend" }, origin),
  ];
}
