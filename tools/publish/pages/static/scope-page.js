// The coverage of one part of the corpus, such as the graph patterns. The page names it in `data-scope`.
"use strict";

const holder = document.querySelector("#matrix");
const scope = holder.dataset.scope.split(" ");
const listing = readListing(VECTORS);
const vectors = matching(listing.vectors, scope, listing.known);
const known = new Set(vectors.flatMap(({ keys }) => keys));

function figures(found, groups) {
  const figure = (value, words) => tag("div", tag("b", value), words);
  const whole = groups.filter(([, own]) => own.every(isConfirmed)).length;
  const some = groups.filter(([, own]) => own.some(isConfirmed)).length;
  return [
    figure(`${number(some)} of ${number(groups.length)}`, `${holder.dataset.nouns} have a vector that an independent implementation passes`),
    figure(number(whole), "have such a pass for every vector"),
    figure(share(found.filter(isConfirmed).length, found.length), `of ${plural(found.length, "counted vector")} are confirmed`),
  ];
}

connectFilter(known, (words) => {
  const found = matching(vectors, words, known);
  const groups = groupsOf(found, "operator");
  const headOf = (key, own) => {
    const oneTriple = own.every(({ triple }) => triple === own[0].triple);
    const href = oneTriple ? queryUrl(tripleUrl(own[0].triple), [...scope.filter((word) => word.startsWith("tag:")), ...words]) : searchUrl([...scope, ...words, key]);
    return confirmedHead(valueOf(key), href, own);
  };
  fill(document.querySelector(".figures"), figures(found, groups));
  fill(holder, matrix({ subject: holder.dataset.nouns, vectors: found, groups, words: [...scope, ...words], headOf }));
  return [found.length, vectors.length];
});
