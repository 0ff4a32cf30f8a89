// The results, for any filter and along any one key.
"use strict";

const { vectors, known } = readListing(VECTORS);

// Unless the filter says otherwise, it is about the vectors that count, of the kind that its profile has.
function completed(words) {
  const given = (name) => words.find((word) => word.startsWith(`${name}:`));
  const kind = FACTS.profiles[valueOf(given("profile") ?? "")]?.kind ?? "evaluation";
  return [...words, ...[`kind:${kind}`, "counted:yes"].filter((key) => !given(nameOf(key)))];
}

function mostFailuresFirst(groups) {
  const failures = (own) => FACTS.runtimes.map((one) => tally(own, one)).reduce((sum, { fail, error }) => sum + fail + error, 0);
  return groups.map((group) => [failures(group[1]), group]).sort((a, b) => b[0] - a[0]).map(([, group]) => group);
}

connectFilter(known, (typed) => {
  const words = completed(typed);
  const found = matching(vectors, words, known);
  const { by, order } = document.querySelector("#filter").elements;
  const isPattern = ([, [{ id }]]) => by.value === "operator" && id.startsWith("conformance.graph/");
  const groups = groupsOf(found, by.value).sort((a, b) => isPattern(a) - isPattern(b));
  const headOf = (key, own) => {
    const href = by.value === "operator" ? tripleUrl(own.at(-1).triple) : queryUrl("", narrowed(typed, key));
    return [link(href, valueOf(key)), " ", muted(number(own.length))];
  };
  const subject = by.selectedOptions[0]?.text;
  fill(document.querySelector("#causes"), found.length > 0 && causeCards(found, words, typed));
  for (const tab of document.querySelectorAll("#profiles a")) tab.ariaCurrent = tab.dataset.profile === profileOf(words) ? "page" : null;
  const ordered = order.value === "failures" ? mostFailuresFirst(groups) : groups;
  fill(document.querySelector("#matrix"), matrix({ subject, vectors: found, groups: ordered, words, headOf }));
  return [found.length, vectors.length];
});
