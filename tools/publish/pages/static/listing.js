// Reads what listing.py writes: vectors with their keys, and how each implementation stands with them.
"use strict";

const OUTCOMES = ["pass", "fail", "error", "unsupported", "not-run"];

// A cause is named by a hash of its words, so that an address outlives the build.
function causeKey(runtime, text) {
  const hash = [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.codePointAt(0)) >>> 0, 0);
  return `cause:${runtime}.${hash.toString(36)}`;
}

// `standings` has a member for each implementation that is given vectors of the kind.
function readListing({ keys, purposes, rows, results }) {
  const known = new Set(keys);
  const vectors = rows.map(([id, purpose, ...own]) => {
    const [domain, operator, version, name] = id.split("/");
    const text = `${id} ${purposes[purpose]}`.toLowerCase();
    const triple = `${domain}/${operator}/${version}`;
    return { id, triple, operator, name, purpose: purposes[purpose], text, keys: own.map((n) => keys[n]), standings: {} };
  });
  for (const [runtime, [stored, column]] of Object.entries(results)) {
    const standings = stored.map((standing) => {
      if (!standing) return null;
      const [outcome, cause, beyond, recorded] = standing;
      const own = [`${runtime}:${outcome}`, ...(cause ? [causeKey(runtime, cause)] : [])];
      for (const key of own) known.add(key);
      return { outcome, cause, beyond, recorded, keys: own };
    });
    column.forEach((position, n) => {
      if (!standings[position]) return;
      vectors[n].standings[runtime] = standings[position];
      vectors[n].keys.push(...standings[position].keys);
    });
  }
  return { vectors, known };
}

// Those worth a column: the independent ones that ran any of the vectors, and our own only if it is alone or fails.
function runtimesOf(vectors) {
  const has = (runtime, test) => vectors.some(({ standings }) => standings[runtime.key] && test(standings[runtime.key].outcome));
  const given = FACTS.runtimes.filter((runtime) => has(runtime, () => true));
  const shown = given.filter((runtime) => runtime.independent || has(runtime, (outcome) => outcome !== "pass"));
  return shown.length ? shown : given;
}

function tally(vectors, runtime) {
  const counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0]));
  for (const { standings } of vectors) if (standings[runtime.key]) counts[standings[runtime.key].outcome]++;
  return counts;
}

// The vectors that have each key of this name, in the order of the keys.
function groupsOf(vectors, name) {
  const groups = new Map();
  const prefix = `${name}:`;
  for (const vector of vectors) {
    for (const key of vector.keys) {
      if (key.startsWith(prefix)) (groups.get(key) ?? groups.set(key, []).get(key)).push(vector);
    }
  }
  return [...groups].sort(([a], [b]) => byName(a, b));
}

// A record's words have code in backticks. A runtime's are shown as they are.
const causeText = ({ cause, recorded }) => (recorded ? prose(cause) : cause);

const isCounted = (vector) => vector.keys.includes("counted:yes");
const isConfirmed = (vector) => !vector.keys.includes("confirmed:no");

// The style of a chip that stands for these vectors.
function confirmationOf(vectors) {
  const counted = vectors.filter(isCounted);
  const some = (key) => counted.some(({ keys }) => keys.includes(key));
  if (some("confirmed:yes")) return "witnessed";
  return some("confirmed:alone") ? "witnessed alone" : counted.length ? "self-checked" : "informative";
}

// The words of a filter, narrowed to one key: it takes the place of the others of its name.
const narrowed = (words, key) => [...words.filter((word) => !isKey(word) || nameOf(word).toLowerCase() !== nameOf(key)), key];
