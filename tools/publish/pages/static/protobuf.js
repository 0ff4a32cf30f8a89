// Decodes ONNX's messages by the descriptors in FACTS. Only sound data comes here.
"use strict";

const [DOUBLE, FLOAT, INT64, UINT64, STRING, BYTES] = [1, 2, 3, 4, 9, 12]; // protobuf's codes for the types of fields

const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const textOf = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);

class WireReader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  take(count) {
    return this.bytes.subarray(this.at, (this.at += count));
  }

  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (!(byte & 128)) return value;
    }
  }

  // A 64-bit integer is a BigInt.
  scalar(type) {
    if (type === FLOAT) return viewOf(this.take(4)).getFloat32(0, true);
    if (type === DOUBLE) return viewOf(this.take(8)).getFloat64(0, true);
    const value = this.varint();
    return type === UINT64 ? value : type === INT64 ? BigInt.asIntN(64, value) : Number(BigInt.asIntN(32, value));
  }
}

function* delimited(type, bytes) {
  if (typeof type === "string") yield readMessage(type, bytes);
  else if (type === STRING || type === BYTES) yield type === STRING ? textOf(bytes) : bytes;
  else for (const packed = new WireReader(bytes); !packed.done; ) yield packed.scalar(type);
}

// A field that repeats is always an array. Any other is undefined where it is absent.
function readMessage(fullName, bytes) {
  const fields = FACTS.messages[fullName];
  const message = Object.fromEntries(Object.values(fields).map(([name, , repeats]) => [name, repeats ? [] : undefined]));
  for (const reader = new WireReader(bytes); !reader.done; ) {
    const key = Number(reader.varint());
    const [name, type, repeats] = fields[key >> 3];
    for (const value of (key & 7) === 2 ? delimited(type, reader.take(Number(reader.varint()))) : [reader.scalar(type)]) {
      if (repeats) message[name].push(value);
      else message[name] = value;
    }
  }
  return message;
}
