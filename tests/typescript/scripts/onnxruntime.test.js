// The ONNX Runtime backend, on the package that RUNTIME names. The request holds some subgraphs.

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { setImmediate } from "node:timers/promises";
import * as modules from "ops";
import { fromOrtTensor, onnxruntimeBackend, toOrtTensor } from "ops/backends/onnxruntime";
import { readRequest } from "./wire.js";

const { opset21: op, opset_com_microsoft1: microsoft, setBackend, tensor, toArray } = modules;
const runtime = await import(process.env.RUNTIME);
const { graphs, newest } = readRequest();
const vector = (...values) => tensor("float32", [values.length], values);
const x = vector(-1, 0, 3);

const backend = await onnxruntimeBackend({ runtime });
beforeEach(() => setBackend(backend));

/** Sets a backend that counts the sessions that it makes and releases. */
async function counting(options) {
  const counts = { made: 0, released: 0 };
  async function create(...args) {
    const session = await runtime.InferenceSession.create(...args);
    counts.made++;
    const release = () => (counts.released++, session.release());
    return { run: (feeds) => session.run(feeds), release };
  }
  const spy = { env: runtime.env, Tensor: runtime.Tensor, InferenceSession: { create } };
  const counted = await onnxruntimeBackend({ runtime: spy, ...options });
  setBackend(counted);
  return [counts, counted];
}

test("results are a tensor, a tuple or an array", async () => {
  const [values, indices] = await op.TopK(x, tensor("int64", [1], [1n]));
  assert.deepEqual([values, indices], [vector(3), tensor("int64", [1], [2])]);
  assert.deepEqual(await op.Split(x, { num_outputs: 1 }), [x]);
  assert.deepEqual(await op.Dropout(x), x);
  assert.deepEqual(
    (await op.Dropout(x, { _outputs: 2 })).map((y) => y.dtype),
    ["float32", "bool"],
  );
  await assert.rejects(modules.opset13.Split(x), /give the number of results as _outputs/);
});

test("literals and promises are operands", async () => {
  const y = await op.Reshape(op.Sub(1, op.Clip(x, 0, 2)), [-1, 1]);
  assert.deepEqual(y, tensor("float32", [3, 1], [1, 1, -1]));
});

test("no literal loses its value", async () => {
  const whole = await op.Cast([16777217, 1700000001], { to: "int64" });
  assert.deepEqual(toArray(whole), [16777217n, 1700000001n]);
  assert.deepEqual(toArray(await op.Cast(0.99999999, { to: "int32" })), [0]);
  assert.deepEqual(toArray(await op.Cast(0.1, { to: "float16" })), [0.0999755859375]);
  assert.deepEqual(toArray(await op.Pow(tensor("int64", [], [3]), 2)), [9n]);
  await assert.rejects(op.Constant({ value_float: 16777217 }), /float32 cannot hold 16777217/);
});

test("refilling a buffer changes no call that was made", async () => {
  const frame = vector(0);
  const results = [1, 2, 3].map((value) => ((frame.data[0] = value), op.Neg(frame)));
  assert.deepEqual(await Promise.all(results), [vector(-1), vector(-2), vector(-3)]);
});

test("one number stands for a vector where an input can only be one", async () => {
  const sum = await op.ReduceSum(op.Slice([[1, 2], [3, 4]], 1, 2), -1);
  assert.deepEqual(sum, tensor("float32", [1, 1], [7]));
  assert.deepEqual((await op.Gather([5, 6], 1)).shape, []);
});

test("tensors convert to and from the runtime's own", async () => {
  for (const each of [
    x,
    tensor("float16", [2], [1.5, -2]),
    tensor("int64", [], [7n]),
    tensor("bool", [1], [true]),
    tensor("string", [1], ["é"]),
    tensor("int4", [3], [-8, 7, -1]),
  ]) {
    const theirs = toOrtTensor(runtime, each);
    assert.ok(theirs instanceof runtime.Tensor);
    assert.deepEqual(fromOrtTensor(theirs), each);
  }
  assert.equal(fromOrtTensor(toOrtTensor(runtime, x)).data, x.data);
  assert.throws(() => toOrtTensor(runtime, tensor("bfloat16", [], [1])), /has no bfloat16/);
  await assert.rejects(op.Relu(toOrtTensor(runtime, x)), /`fromOrtTensor` converts it/);
});

test("each dtype goes in and comes out", async () => {
  for (const each of [
    tensor("float16", [2], [1.5, -2]),
    tensor("float64", [], [0.1]),
    tensor("uint64", [1], [2n ** 64n - 1n]),
    tensor("bool", [2], [true, false]),
    tensor("string", [2], ["Grüße", ""]),
    tensor("int16", [0, 2], []),
    tensor("float32", [2], Float32Array.of(1, 2, 3, 4).subarray(2)),
  ]) {
    assert.deepEqual(await op.Identity(each), each);
    assert.deepEqual(await op.Constant({ value: each }), each);
  }
});

test("four-bit integers are packed for the runtime that has them", async () => {
  const nibbles = tensor("int4", [3], [-8, 7, -1]);
  const dequantized = op.DequantizeLinear(nibbles, tensor("float32", [], [2]));
  if (process.env.RUNTIME === "onnxruntime-node") {
    return assert.rejects(dequantized, { code: "UNIMPLEMENTED" });
  }
  assert.deepEqual(await dequantized, vector(-16, 14, -2));
  await assert.rejects(op.Constant({ value: nibbles }), { code: "UNIMPLEMENTED" });
});

test("an opset newer than the runtime runs its older revisions", async () => {
  assert.deepEqual(await modules[newest].Relu(x), vector(0, 0, 3));
  // Its revision is of opset 1, whose Cast cannot widen float16 for the kernel.
  const half = tensor("float16", [1, 1, 2], [1, 2]);
  assert.deepEqual(toArray(await op.GlobalAveragePool(half)), [1.5]);
});

test("ONNX Runtime's own operators run", async () => {
  const y = await microsoft.QuickGelu(vector(0, 2), { alpha: 0 });
  assert.deepEqual(y, vector(0, 1));
  const matrix = tensor("float32", [1, 2], [1, 2]);
  const product = await microsoft.FusedMatMul(matrix, matrix, { transB: 1, alpha: 2 });
  assert.deepEqual(toArray(product), [10]);
});

test("an operator that needs shapes gets them", async () => {
  // Each weight is 9, which is 1 past the zero point.
  const weights = tensor("uint8", [1, 1, 8], new Uint8Array(8).fill(0x99));
  const options = { K: 16, N: 1, bits: 4, block_size: 16 };
  for (const rows of [1, 2]) {
    const ones = tensor("float32", [rows, 16], new Float32Array(rows * 16).fill(1));
    const y = await microsoft.MatMulNBits(ones, weights, vector(2), null, null, vector(5), options);
    assert.deepEqual(toArray(y), Array(rows).fill(37));
  }
});

test("own operators run through their bodies", async () => {
  const { opset_com_acme1: acme, opset_com_acme3: acme3, opset_test_bodies1: bodies } = modules;
  assert.deepEqual(await acme.ScaledRelu(x), vector(0, 0, 3));
  assert.deepEqual(await acme.ScaledRelu(x, { alpha: 2, mode: "exact" }), vector(0, 0, 6));
  assert.deepEqual(await acme.Threshold(x, { level: 0 }), tensor("uint8", [3], [0, 0, 1]));
  assert.equal((await acme.Threshold(x, { level: 0, to: "bool" })).dtype, "bool");
  assert.deepEqual(await acme3.RmsNorm(vector(2, 2), vector(1, 5), { epsilon: 0 }), vector(1, 5));
  await assert.rejects(
    acme.ScaledRelu(tensor("int32", [], [1])),
    /of float32 or float64, not int32/,
  );
  assert.equal(acme3.Square, undefined);
  assert.deepEqual(await bodies.AtMost(x), x);
  assert.deepEqual(await bodies.AtMost(x, tensor("float32", [], [1])), vector(-1, 0, 1));
  assert.deepEqual(await bodies.Offset(x), vector(0, 2, 6));
  assert.deepEqual(await bodies.Offset(x, { by: vector(1) }), vector(0, 1, 4));
  assert.deepEqual(await bodies.Negate(vector(1)), vector(-1));
  assert.deepEqual(await bodies.ShiftTwice(vector(1)), tensor("float32", [1, 1, 1], [11.5]));
  const [, once] = await bodies.ShiftTwice(vector(1), { _outputs: 2 });
  assert.deepEqual(once, tensor("float32", [1, 1], [11]));
});

test("a subgraph is a model or a graph", async () => {
  const [three, yes] = [tensor("int64", [], [3]), tensor("bool", [], [true])];
  const [doubled, steps] = await modules[newest].Loop(three, yes, [x], { body: graphs.model });
  assert.deepEqual([doubled, toArray(steps)], [vector(-8, 0, 24), [0n, 1n, 2n]]);
  assert.equal((await op.Loop(three, null, [x], { body: graphs.graph })).length, 2);
  await assert.rejects(op.Loop(three, yes, [x], { body: graphs.model.slice(0, 20) }), /cut short/);
});

test("what the runtime cannot do is said plainly", async () => {
  for (const [work, message] of [
    [() => op.SequenceConstruct([x]), /passes only tensors, and output_sequence/],
    [() => op.SequenceLength([x]), /passes only tensors, and input_sequence/],
    [() => modules.opset_ai_onnx_ml1.ZipMap(x, { classlabels_int64s: [1] }), /passes only tensors/],
    [() => op.Relu(tensor("bfloat16", [1], [1])), /has no bfloat16 tensors/],
    [() => op.Cast(x, { to: "bfloat16" }), /no tensors of the dtype/],
    [
      () => op.Relu(tensor("int16", [1], [1])),
      /Relu\(int16\[1\]\).* no kernel for this revision and these dtypes/,
    ],
    [() => modules[newest].Log1p(x), /does not load the opset/],
    [() => modules.opset_test_bodies1.Bodiless(x), /does not know it, and it has no body/],
  ]) {
    await assert.rejects(work, { name: "BackendError", code: "UNIMPLEMENTED", message });
  }
});

test("a failure names the call, and leaves the session usable", async () => {
  const message = /^Add\(float32\[3\], float32\[2\]\) of ai.onnx 14: /;
  await assert.rejects(op.Add(x, vector(1, 2)), { code: "FAILED", message });
  assert.deepEqual(await op.Add(x, x), vector(-2, 0, 6));
});

test("a session serves all calls with the same dtypes and attributes", async () => {
  const [counts, counted] = await counting();
  await Promise.all([op.Neg(x), op.Neg(vector(1)), op.Neg(tensor("float32", [], [1]))]);
  assert.equal(counts.made, 1);
  await op.Neg(tensor("int32", [], [1]));
  for (const value of [0, -0, 0]) {
    assert.deepEqual(toArray(await op.Constant({ value_float: value })), [value]);
  }
  for (const value_strings of [["a", "b"], ["a,b"], ['a","b']]) {
    assert.deepEqual((await op.Constant({ value_strings })).data, value_strings);
  }
  await counted.dispose();
  assert.deepEqual(counts, { made: 7, released: 7 });
});

test("the cache is bounded, and never releases a session that is in use", async () => {
  const [counts] = await counting({ maxSessions: 2 });
  const slopes = [1, 2, 3, 4, 5, 6];
  const results = await Promise.all(slopes.map((alpha) => op.LeakyRelu(vector(-1), { alpha })));
  assert.deepEqual(
    results,
    slopes.map((alpha) => vector(-alpha)),
  );
  await setImmediate();
  assert.deepEqual(counts, { made: 6, released: 4 });
});

test("a value that ONNX Runtime tolerates warns once, and runs", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const pad = (mode) => modules.opset13.Pad(x, tensor("int64", [2], [1, 0]), { mode });
  assert.deepEqual([await pad("wrap"), await pad("wrap")].at(-1), vector(3, -1, 0, 3));
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /Pad: mode is "wrap", which ONNX Runtime takes/);
  await assert.rejects(async () => pad("mirror"), /mode must be one of/);
});

test("the IR version suits the dtypes", async () => {
  const versions = [];
  const create = (model) => (versions.push(model[1]), Promise.reject(new Error("seen")));
  const spy = { env: runtime.env, Tensor: runtime.Tensor, InferenceSession: { create } };
  setBackend(await onnxruntimeBackend({ runtime: spy }));
  for (const to of ["float16", "float4_e2m1fn", "int2"]) {
    await assert.rejects(modules.opset25.Cast(x, { to }), /seen/);
  }
  assert.deepEqual(versions, [10, 11, 13]);
});
