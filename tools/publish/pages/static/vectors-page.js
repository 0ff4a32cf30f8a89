// The list of all vectors.
"use strict";

const { vectors, known } = readListing(VECTORS);

connectFilter(known, (words) => {
  const found = matching(vectors, words, known);
  fill(document.querySelector("#found"), vectorTable(found, words));
  return [found.length, vectors.length];
});
