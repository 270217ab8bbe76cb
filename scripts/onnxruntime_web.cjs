// The other end of onnxruntime_web.py.
const readline = require("node:readline");
const ort = require(require.resolve("onnxruntime-web", { paths: [process.argv[2]] }));

ort.env.wasm.numThreads = 1;
ort.env.logLevel = "fatal";
console.log = console.error;

const ARRAYS = {
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

function unpacked([dtype, shape, data]) {
  if (dtype === "string") return new ort.Tensor(dtype, data, shape);
  const bytes = Uint8Array.from(Buffer.from(data, "base64"));
  return new ort.Tensor(dtype, new (ARRAYS[dtype] ?? Uint8Array)(bytes.buffer), shape);
}

function packed({ type, dims, data }) {
  if (type === "string") return [type, dims, data];
  return [type, dims, Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64")];
}

const mapped = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

async function answer({ model, feeds }) {
  let session;
  try {
    session = await ort.InferenceSession.create(Buffer.from(model, "base64"), { logSeverityLevel: 4 });
    return { outputs: mapped(await session.run(mapped(feeds, unpacked)), packed) };
  } catch (error) {
    // After a trap, its memory cannot be trusted.
    if (error instanceof WebAssembly.RuntimeError) process.exit(1);
    return { error: String(error) };
  } finally {
    await session?.release();
  }
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)))}\n`);
  }
})();
