// ONNX Runtime for Node.js behind the implementation protocol.
//   npm install --ignore-scripts
//   onnx-conformance run --impl "exec:node worker.js"
"use strict";
process.env.ORT_DISABLE_TELEMETRY = "1";
console.log = console.error; // Standard output belongs to the protocol.
const ort = require("onnxruntime-node");

const ARRAYS = {
  float32: Float32Array, float64: Float64Array, float16: globalThis.Float16Array ?? Uint16Array,
  int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array, bool: Uint8Array,
};

function toTensor(value, blobs) {
  if (value.kind !== "tensor") throw new Error(`onnxruntime-node takes no ${value.kind} as an input`);
  const bytes = blobs[value.data];
  if (value.type === "string") {
    let end = 0;
    const strings = value.lengths.map((length) => bytes.toString("utf8", end, (end += length)));
    return new ort.Tensor("string", strings, value.shape);
  }
  if (!ARRAYS[value.type]) throw new Error(`onnxruntime-node takes no ${value.type} tensor`);
  const aligned = new Uint8Array(bytes).buffer;
  return new ort.Tensor(value.type, new ARRAYS[value.type](aligned), value.shape);
}

function describe(tensor, blobs) {
  const value = { kind: "tensor", type: tensor.type, shape: tensor.dims, data: blobs.length };
  if (tensor.type === "string") {
    const strings = tensor.data.map((text) => Buffer.from(text));
    value.lengths = strings.map((bytes) => bytes.length);
    blobs.push(Buffer.concat(strings));
  } else {
    blobs.push(Buffer.from(tensor.data.buffer, tensor.data.byteOffset, tensor.data.byteLength));
  }
  return value;
}

async function evaluate(request, blobs) {
  const options = { intraOpNumThreads: 1, logSeverityLevel: 4 };
  const session = await ort.InferenceSession.create(request.path ?? blobs[request.model], options);
  try {
    const sets = [], replyBlobs = [];
    for (const inputs of request.sets) {
      const feeds = Object.fromEntries(inputs.map(({ name, value }) => [name, toTensor(value, blobs)]));
      const results = await session.run(feeds);
      sets.push(request.outputs.map((name) => describe(results[name], replyBlobs)));
    }
    return [{ type: "outputs", id: request.id, sets }, replyBlobs];
  } finally {
    await session.release();
  }
}

async function answer(request, blobs) {
  if (request.type === "hello") {
    if (Object.keys(request.options).length) return [{ type: "failed", message: "it takes no options" }];
    const settings = { node: process.version, providers: "cpu" };
    return [{ type: "hello", protocol: 1, name: "onnxruntime-node", version: ort.env.versions.node, settings }];
  }
  try {
    return await evaluate(request, blobs);
  } catch (error) {
    return [{ type: "refused", id: request.id, message: String(error.message ?? error) }];
  }
}

// A message is one line of JSON, then each blob after its length in 8 bytes.
function send(header, blobs = []) {
  const parts = [Buffer.from(JSON.stringify({ ...header, blobs: blobs.length }) + "\n")];
  for (const blob of blobs) {
    const length = Buffer.alloc(8);
    length.writeBigUInt64LE(BigInt(blob.length));
    parts.push(length, blob);
  }
  process.stdout.write(Buffer.concat(parts));
}

const chunks = process.stdin[Symbol.asyncIterator]();
let unread = Buffer.alloc(0);

async function fill(count) {
  const parts = [unread];
  for (let length = unread.length; length < count; length += parts.at(-1).length) {
    const { value, done } = await chunks.next();
    if (done) process.exit(0); // The harness has no more requests.
    parts.push(value);
  }
  if (parts.length > 1) unread = Buffer.concat(parts);
}

async function take(count) {
  await fill(count);
  const bytes = unread.subarray(0, count);
  unread = unread.subarray(count);
  return bytes;
}

async function main() {
  for (;;) {
    while (!unread.includes(10)) await fill(unread.length + 1);
    const request = JSON.parse(await take(unread.indexOf(10) + 1));
    const blobs = [];
    while (blobs.length < (request.blobs ?? 0)) blobs.push(await take(Number((await take(8)).readBigUInt64LE())));
    send(...(await answer(request, blobs)));
  }
}

main();
