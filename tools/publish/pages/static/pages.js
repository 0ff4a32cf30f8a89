// Filters for the editors' pages. They work from file://, so data arrives as a script and nothing is fetched.
"use strict";

try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto"; // as set in the standard
} catch {
  // Storage is blocked: follow the system's theme.
}

const PAGE_SIZE = 200;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The search box holds the whole query, and the address mirrors it. A menu adds its key to the box.
function connect(form, show) {
  const box = form.querySelector("input");
  const update = () => {
    const [found, total] = show(box.value.toLowerCase().split(/\s+/).filter(Boolean));
    form.querySelector("output").value = `${found.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target !== box) {
      box.value = `${box.value.trim()} ${target.value}`.trim();
      target.selectedIndex = 0;
    }
    history.replaceState(null, "", box.value ? `?q=${encodeURIComponent(box.value)}` : location.pathname);
    update();
  });
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  update();
}

// A word with a colon is a key, which matches whole. Any other word is looked for in the text.
function matches(words, keys, text) {
  return words.every((word) => (/.:./.test(word) ? keys.includes(word) : text.includes(word)));
}

function filterItems() {
  const items = [...document.querySelectorAll("[data-keys]")].map((node) => ({
    node,
    keys: node.dataset.keys.toLowerCase().split(" "),
    text: (node.querySelector("summary") ?? node).textContent.toLowerCase(),
  }));
  return (words) => {
    for (const { node, keys, text } of items) node.hidden = !matches(words, keys, text);
    return [items.filter(({ node }) => !node.hidden).length, items.length];
  };
}

function vectorRow({ id, purpose, keys }, implementations) {
  const cut = id.lastIndexOf("/");
  const href = `../vectors/${id.slice(0, cut)}.html#${id.slice(cut + 1)}`;
  const head = element("td", {}, element("a", { href }, element("code", {}, id)), " ");
  if (keys.includes("counted:no")) head.append(element("span", { className: "chip informative" }, "informative"));
  head.append(element("small", {}, ...purpose.split("`").map((text, n) => (n % 2 ? element("code", {}, text) : text))));
  const outcomes = implementations.map((name) => {
    const outcome = keys.find((key) => key.startsWith(`${name}:`))?.slice(name.length + 1);
    return element("td", {}, outcome ? element("span", { className: `chip ${outcome}` }, outcome) : "");
  });
  return element("tr", {}, head, ...outcomes);
}

function searchVectors({ keys, purposes, implementations, rows }) {
  const lower = keys.map((key) => key.toLowerCase());
  const vectors = rows.map(([id, purpose, ...own]) => ({
    id,
    purpose: purposes[purpose],
    keys: own.map((key) => lower[key]),
    text: `${id} ${purposes[purpose]}`.toLowerCase(),
  }));
  const body = document.querySelector("#found tbody");
  const more = document.querySelector("#more");
  let found = [];
  more.onclick = () => {
    const next = found.slice(body.rows.length, body.rows.length + PAGE_SIZE);
    body.append(...next.map((vector) => vectorRow(vector, implementations)));
    more.hidden = body.rows.length === found.length;
  };
  return (words) => {
    found = vectors.filter((vector) => matches(words, vector.keys, vector.text));
    body.replaceChildren();
    more.onclick();
    return [found.length, vectors.length];
  };
}

function openTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target instanceof HTMLDetailsElement) Object.assign(target, { open: true, hidden: false }).scrollIntoView();
}

addEventListener("hashchange", openTarget);
addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form");
  if (form) connect(form, window.VECTORS ? searchVectors(window.VECTORS) : filterItems());
  openTarget();
});
