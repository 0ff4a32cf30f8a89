// A page whose items the build has written, each with its keys.
"use strict";

filterInPlace(
  [...document.querySelectorAll("[data-keys]")].map((node) => ({
    node,
    keys: node.dataset.keys.split(" "),
    text: (node.dataset.text ?? node.textContent).toLowerCase(),
  })),
);
