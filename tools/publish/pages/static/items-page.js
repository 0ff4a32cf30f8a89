// A page whose items the build has written, each with its keys.
"use strict";

// A row with `data-triple` lists the names of vectors, and is found by their whole ids.
function textOfItem(node) {
  const { text, triple } = node.dataset;
  return triple ? node.lastElementChild.textContent.split(", ").map((name) => `${triple}/${name}`).join(" ") : (text ?? node.textContent);
}

const items = [...document.querySelectorAll("[data-keys]")].map((node) => ({
  node,
  keys: node.dataset.keys.split(" "),
  text: textOfItem(node).toLowerCase(),
}));
filterInPlace(items, (found) => {
  if (found.size < items.length) for (const { node } of found) node.closest("details")?.setAttribute("open", "");
});
