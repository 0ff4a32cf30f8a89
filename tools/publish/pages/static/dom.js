// Makes elements and addresses. Text only ever becomes a text node, so a runtime's message is never markup.
"use strict";

const TOP = document.documentElement.dataset.top;

// Children may be nested arrays. Those that are false, null, undefined or empty are left out.
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

const element = (tag, properties, ...children) => fill(Object.assign(document.createElement(tag), properties), children);
const tag = (name, ...children) => element(name, {}, children);
const link = (href, ...children) => element("a", { href }, children);
const muted = (...children) => element("span", { className: "muted" }, children);
const chip = (style, ...children) => element("span", { className: `chip ${style}` }, children);
const joined = (items, separator) => items.flatMap((item, n) => (n ? [separator, item] : [item]));
const prose = (text) => text.split("`").map((part, n) => (n % 2 ? tag("code", part) : part));
const breakable = (id) => id.split(/(?<=[/_])/).map((part) => [part, tag("wbr")]);
const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const share = (part, whole) => (whole ? `${Math.floor((1000 * part) / whole) / 10}%` : "–");

const queryUrl = (page, words) => `${page}?q=${encodeURIComponent(words.join(" "))}`;
const searchUrl = (words) => queryUrl(`${TOP}explore/vectors.html`, words);
const tripleUrl = (triple) => `${TOP}vectors/${triple}.html`;
const vectorUrl = (vector) => `${tripleUrl(vector.triple)}#${vector.name}`;
const requirementUrl = (id) => (id.includes("/") ? tripleUrl(id) : `${TOP}requirements/${id}.html`);

// Gives a <details> its content when it is first opened.
function whenOpened(details, draw) {
  const once = () => {
    if (!details.open) return;
    details.removeEventListener("toggle", once);
    details.append(...[draw()].flat(Infinity).filter(Boolean));
  };
  details.addEventListener("toggle", once);
  return details;
}

// What this entry of the history is to have again when the reader comes back to it.
const remember = (facts) => history.replaceState({ ...history.state, ...facts }, "");
