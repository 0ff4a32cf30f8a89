// The values of a vector, and their text. A sequence is an Array, a map a Map, and an absent optional null.
// A tensor has a `type`, a `shape` and a function `at` of the flat position, so a large one is never expanded.
"use strict";

const MOST_ELEMENTS = 256;
const EDGE = 3; // slices shown at either end of an axis of a larger tensor

const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

// The element whose bits are `code`, of a type of at most 16 bits.
function fromCode({ name, kind, bits, values }, code) {
  if (values) return values[code];
  if (name === "bfloat16") return new Float32Array(Uint32Array.of(code << 16).buffer)[0];
  if (name === "float16") {
    const [exponent, fraction] = [(code >> 10) & 31, code & 1023];
    const finite = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
    return (code >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NaN : Infinity);
  }
  return kind === "bool" ? code !== 0 : kind === "int" && code >> (bits - 1) ? code - 2 ** bits : code;
}

function rawReader(type, bytes) {
  const { kind, bits } = type;
  if (bits <= 16) {
    const word = (start) => bytes[start] | (bytes[start + 1] << 8);
    return (n) => fromCode(type, (word((n * bits) >> 3) >> ((n * bits) & 7)) & (2 ** bits - 1));
  }
  const view = viewOf(bytes);
  const get = `get${bits === 64 && kind !== "float" ? "Big" : ""}${{ float: "Float", int: "Int", uint: "Uint" }[kind]}${bits}`;
  return (n) => view[get]((n * bits) / 8, true);
}

function elementReader(type, proto) {
  if (type.kind === "string") return (n) => textOf(proto.string_data[n]);
  if (type.kind === "complex") {
    const part = elementReader({ kind: "float", bits: type.bits / 2 }, proto);
    return (n) => [part(2 * n), part(2 * n + 1)];
  }
  if (proto.raw_data) return rawReader(type, proto.raw_data);
  if (type.bits === 2 || type.bits === 4) return rawReader(type, Uint8Array.from(proto.int32_data));
  if (type.bits <= 16) return (n) => fromCode(type, proto.int32_data[n] & (2 ** type.bits - 1));
  const given = ["float", "double", "int32", "int64", "uint64"].map((name) => proto[`${name}_data`]).find(({ length }) => length);
  return (n) => given[n];
}

function tensorOf(proto) {
  const type = FACTS.types[proto.data_type];
  return { type, shape: proto.dims.map(Number), at: elementReader(type, proto) };
}

function membersOf(sequence) {
  return Object.entries(READERS).flatMap(([kind, read]) => sequence[`${kind}_values`].map(read));
}

const READERS = {
  tensor: tensorOf,
  sequence: membersOf,
  map(proto) {
    const keys = [...proto.keys, ...proto.string_keys.map(textOf)];
    return new Map(membersOf(proto.values ?? readMessage("onnx.SequenceProto", [])).map((value, n) => [keys[n], value]));
  },
  optional(proto) {
    const kind = Object.keys(READERS).find((one) => proto[`${one}_value`]);
    return kind ? READERS[kind](proto[`${kind}_value`]) : null;
  },
};

// An item is an index, or [distance, count]: that many more, each the same as the one `distance` before it.
function pickedIndices(items) {
  const indices = [];
  for (const item of items) {
    if (!Array.isArray(item)) indices.push(item);
    else for (let n = 0; n < item[1]; n++) indices.push(indices.at(-item[0]));
  }
  return indices;
}

function picked(base, picks) {
  const indices = picks.map((items) => items && pickedIndices(items));
  const shape = base.shape.map((extent, axis) => indices[axis]?.length ?? extent);
  const at = (position) => {
    let [inBase, stride] = [0, 1];
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      const index = position % shape[axis];
      inBase += stride * (indices[axis]?.[index] ?? index);
      stride *= base.shape[axis];
      position = Math.floor(position / shape[axis]);
    }
    return base.at(inBase);
  };
  return { type: base.type, shape, at };
}

// From the form in which a vector file stores it.
function loadValue(stored) {
  if (stored.picks) return picked(loadValue({ tensor: stored.base }), stored.picks);
  if (stored.fill) {
    const { type, at } = loadValue({ tensor: stored.fill });
    return { type, shape: stored.shape, at: () => at(0) };
  }
  const [[kind, text]] = Object.entries(stored);
  return READERS[kind](readMessage(`onnx.${kind[0].toUpperCase()}${kind.slice(1)}Proto`, fromBase64(text)));
}

// A float32 has the fewest digits that single it out. Any other float is exact as JavaScript writes it.
function floatText(value, bits) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; bits === 32 && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

function elementText({ kind, bits }, value) {
  if (kind === "complex") return `(${value.map((part) => floatText(part, bits / 2)).join("+").replace("+-", "-")}j)`;
  return kind === "float" ? floatText(value, bits) : kind === "string" ? JSON.stringify(value) : String(value);
}

// Text, as nested arrays of strings and of whatever `mark` makes of an element's text and position.
function elementsText({ type, shape, at }, indent, { most = MOST_ELEMENTS, mark = (text) => text }) {
  const size = sizeOf(shape);
  const slice = (axis, start) => {
    if (axis === shape.length) return mark(elementText(type, at(start)), start);
    const extent = shape[axis];
    const cut = size > most && extent > 2 * EDGE;
    const indices = Array.from({ length: cut ? 2 * EDGE : extent }, (_, n) => (cut && n >= EDGE ? extent - 2 * EDGE + n : n));
    const parts = indices.map((index) => [slice(axis + 1, start * extent + index)]);
    if (cut) parts.splice(EDGE, 0, "...");
    return ["[", joined(parts, axis < shape.length - 1 ? `,\n${indent}${" ".repeat(axis + 1)}` : ", "), "]"];
  };
  return size ? slice(0, 0) : "[]";
}

const typeAndShape = ({ type, shape }) => `${type.name} [${shape.join(", ")}]`;

function valueText(value, indent = "", options = {}) {
  if (value === null) return "absent";
  const inner = `${indent}  `;
  if (value.shape) return [typeAndShape(value), sizeOf(value.shape.slice(0, -1)) > 1 ? ` =\n${inner}` : " = ", elementsText(value, inner, options)];
  const members = [...value.entries()].map(([key, member]) => [`\n${inner}${typeof key === "string" ? JSON.stringify(key) : key}: `, valueText(member, inner)]);
  return [`${value instanceof Map ? "map" : "sequence"} of ${members.length}`, members];
}
