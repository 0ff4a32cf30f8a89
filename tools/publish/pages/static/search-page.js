// One search for requirements, operators, questions, headings and vectors.
"use strict";

const MOST_HITS = 12;
const { vectors, known } = readListing(VECTORS);
const versionOf = (triple) => Number(triple.split("/")[2]);

// Each operator, pattern, diagnostic and topic, with its triples from the oldest.
const operators = [...Map.groupBy(new Set(vectors.map(({ triple }) => triple)), (triple) => triple.replace(/\/\d+$/, ""))].map(
  ([path, triples]) => {
    const [domain, id] = path.split("/");
    const kind = domain === "conformance.graph" ? "pattern" : domain.startsWith("conformance.") ? "topic" : "operator";
    triples.sort((a, b) => versionOf(a) - versionOf(b));
    return { kind, id, title: id, text: "", url: tripleUrl(triples.at(-1)), where: domain, triples };
  },
);
const stated = [...ENTRIES, ...HEADINGS].map(([kind, id, title, text, url, where]) => ({ kind, id, title, text, url: TOP + url, where }));
const resultsOf = (kind, id, title, url) => ({ kind, id, title, text: "", url });
const results = [
  ...FACTS.runtimes.filter(({ independent }) => independent).map(({ key, name }) => resultsOf("results", key, name, `results.html#-card-${key}`)),
  ...Object.keys(FACTS.profiles).map((name) => resultsOf("results in a profile", name, name, queryUrl("results.html", [`profile:${name}`]))),
];
const { topic: topics = [], other = [] } = Object.groupBy(operators, ({ kind }) => (kind === "topic" ? kind : "other"));
const entries = [...other, ...stated, ...results, ...topics]; // of two that match as well, the earlier leads

// `Conv-17`, `conv 17` and `ai.onnx/Conv/17` are the version in force at operator set 17.
function versionNamed(query) {
  const [, name, opset] = query.toLowerCase().match(/^(.+)[-/ ](\d+)$/) ?? [];
  const operator = operators.find(({ id, where }) => [id.toLowerCase(), `${where}/${id}`.toLowerCase()].includes(name));
  const triple = operator?.triples.findLast((one) => versionOf(one) <= Number(opset));
  return triple && { title: triple, url: tripleUrl(triple), kind: "version" };
}

// By its id, or by an end of the id that no other has.
function vectorNamed(query) {
  const end = `/${query.toLowerCase()}`;
  const found = query.includes("/") ? vectors.filter(({ id }) => `/${id.toLowerCase()}`.endsWith(end)) : [];
  return found.length === 1 ? { title: found[0].id, url: vectorUrl(found[0]), kind: "vector" } : undefined;
}

// The one thing that a query names in full. A pattern's or a topic's name alone may be meant as a plain word.
function destination(query) {
  const isNamed = ({ kind, id, where }) => `${where}/${id}` === query || (id === query && ["operator", "requirement", "question"].includes(kind));
  const isCited = ({ kind, id }) => (kind === "clause" ? id.toLowerCase() === query.toLowerCase() : id === `diagnostic.${query}`);
  return versionNamed(query) ?? vectorNamed(query) ?? entries.find(isNamed) ?? entries.find(isCited);
}

// Lower is better: the whole name, then its start, then all the words in the name, then in the text.
function rank({ id, title, text }, query, words) {
  const names = [id.toLowerCase(), title.toLowerCase()];
  const holds = (own) => words.every((word) => own.includes(word));
  return [names.includes(query), names.some((name) => name.startsWith(query)), holds(names.join(" ")), holds(`${names} ${text.toLowerCase()}`)].indexOf(true);
}

function hitsFor(typed) {
  if (!typed.length) return [];
  const words = typed.map((word) => word.toLowerCase());
  const ranked = entries.map((entry) => [rank(entry, words.join(" "), words), entry]).filter(([place]) => place >= 0);
  const best = ranked.sort((a, b) => a[0] - b[0]).map(([, entry]) => entry);
  const mentioned = operators.filter(({ kind, id }) => kind === "operator" && id.length > 3 && words.includes(id.toLowerCase()));
  const all = [destination(typed.join(" ")) ?? [], best, mentioned].flat();
  return [...Map.groupBy(all, ({ url }) => url).values()].map(([first]) => first);
}

function hitItem({ kind, id, title, text, url, where, triples }) {
  const versions = triples?.map((triple) => [" ", element("a", { className: "chip", href: tripleUrl(triple) }, `${versionOf(triple)}`)]);
  const evidence = kind === "requirement" && [" · ", link(requirementUrl(id), "evidence")];
  const about = [kind, where && ` in ${where}`, id !== title && id && [" ", tag("code", id)]];
  return tag("li", link(url, prose(title)), versions, " ", muted(about), evidence, text && element("small", { className: "cause" }, prose(text)));
}

function hitList(hits, words) {
  const rest = element("details", { id: "-more" }, tag("summary", `${number(hits.length - MOST_HITS)} more`));
  const list = (own) => element("ul", { className: "hits" }, own.map(hitItem));
  return [
    list(hits.slice(0, MOST_HITS)),
    hits.length > MOST_HITS && whenOpened(rest, () => list(hits.slice(MOST_HITS))),
    words.length > 0 && !words.some(isKey) && tag("p", link(queryUrl(`${TOP}search.html`, words), "Look for these words in the whole text of the standard")),
  ];
}

let hits = [];
connectFilter(known, (words) => {
  const found = matching(vectors, words, known);
  hits = hitsFor(words);
  fill(document.querySelector("#hits"), hitList(hits, words));
  fill(document.querySelector("#found"), words.length > 0 && [tag("h2", "Vectors"), vectorTable(found, words)]);
  return [hits.length + found.length, entries.length + vectors.length];
});
document.querySelector("#filter").addEventListener("submit", () => hits.length && location.assign(hits[0].url));

// A reader who comes back to the search stays on it.
const named = destination(document.querySelector("#filter input").value.trim());
if (named && performance.getEntriesByType("navigation")[0].type === "navigate") location.replace(named.url);
