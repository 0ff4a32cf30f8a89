// The language of filters, and the form that takes it. An item has `keys` and a lower-case `text`.
"use strict";

const isKey = (word) => /^[\w.-]+:./.test(word);
const nameOf = (key) => key.slice(0, key.indexOf(":"));
const valueOf = (key) => key.slice(key.indexOf(":") + 1);
const byName = new Intl.Collator("en", { numeric: true }).compare;
const OPERATOR_VERSION = /^([a-z]\w*)-(\d+)$/i;

// The known keys that a word means: itself, or else whatever differs in case or in the name of its type.
function keysFor(word, known) {
  if (known.has(word)) return [word];
  const [, head, tail] = word.toLowerCase().match(/^(.*[:=])(.*)$/);
  const type = Object.values(FACTS.types).find(({ name, onnxName }) => tail === name || tail === onnxName);
  const spellings = type ? [head + type.name, head + type.onnxName] : [head + tail];
  return [...known].filter((key) => spellings.includes(key.toLowerCase()));
}

function textTest(word) {
  const text = word.toLowerCase();
  const triple = OPERATOR_VERSION.test(text) && new RegExp(text.replace(OPERATOR_VERSION, "/$1/$2\\b"));
  return (item) => item.text.includes(text) || (triple && triple.test(item.text));
}

// Keys of one name mean either. All else has to hold together, and a hyphen turns a word round.
function matching(items, words, known) {
  const hasAny = (keys) => (item) => keys.some((key) => item.keys.includes(key));
  const testOf = (word) => (isKey(word) ? hasAny(keysFor(word, known)) : textTest(word));
  const { no = [], keys = [], text = [] } = Object.groupBy(words, (word) =>
    /^-./.test(word) ? "no" : isKey(word) ? "keys" : "text",
  );
  const choices = Map.groupBy(keys, (word) => nameOf(word).toLowerCase()).values();
  const wanted = [...[...choices].map((own) => hasAny(own.flatMap((word) => keysFor(word, known)))), ...text.map(testOf)];
  const unwanted = no.map((word) => testOf(word.slice(1)));
  return items.filter((item) => wanted.every((test) => test(item)) && !unwanted.some((test) => test(item)));
}

function menu(name, known) {
  const keys = [...known].filter((key) => key.startsWith(`${name}:`)).sort(byName);
  const options = keys.map((key) => element("option", { value: key }, valueOf(key)));
  return keys.length > 0 && element("select", { ariaLabel: name }, element("option", { value: "" }, name), options);
}

// The box holds the whole query, a menu adds its key to the box or takes it out, and the address mirrors the form.
// `show` is given the words, and returns how many items it found and of how many.
function connectFilter(known, show) {
  const form = document.querySelector("#filter");
  const box = Object.assign(form.querySelector("input"), { name: "q" });
  const words = () => box.value.split(/\s+/).filter(Boolean);
  const runtimes = FACTS.runtimes.filter((one) => one.independent).map(({ key }) => key);
  const names = form.dataset.menus.split(" ").flatMap((name) => (name === "outcomes" ? runtimes : name));
  const menus = fill(form.querySelector(".menus"), names.map((name) => menu(name, known)));
  const update = () => {
    const [found, total] = show(words());
    const unknown = words().filter((word) => isKey(word) && !keysFor(word.replace(/^-/, ""), known).length);
    const hint = unknown.length ? `; nothing here has ${unknown.join(" or ")}` : "";
    form.querySelector("output").value = `${number(found)} of ${number(total)}${hint}`;
    for (const select of menus.children) select.classList.toggle("chosen", words().some((word) => nameOf(word) === select.ariaLabel));
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("input", ({ target }) => {
    if (target.form !== form) return;
    if (menus.contains(target)) {
      const others = words().filter((word) => word !== target.value);
      box.value = (others.length < words().length ? others : [...others, target.value]).join(" ");
      target.selectedIndex = 0;
    }
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    update();
  });
  const given = new URLSearchParams(location.search);
  for (const field of form.elements) if (given.has(field.name)) field.value = given.get(field.name);
  update();
}

// Hides the nodes of the items that do not match. `then` is given the set of those that do.
function filterInPlace(items, then) {
  const known = new Set(items.flatMap(({ keys }) => keys));
  connectFilter(known, (words) => {
    const found = new Set(matching(items, words, known));
    for (const item of items) item.node.hidden = !found.has(item);
    then?.(found);
    return [found.size, items.length];
  });
}
