// TENSORFLOW_LIBRARY names the library.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import {
  bytesToString,
  ops,
  opset_com_acme1,
  setBackend,
  stringToBytes,
  tensor,
  toArray,
} from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { tensorflowBackend } from "ops/backends/tensorflow";

const backend = tensorflowBackend();
setBackend(backend);
const vector = (...values) => tensor("float32", [values.length], values);
const index = (value) => tensor("int32", [], [value]);

test("endpoints become namespaces, with the ApiDef's order and names", async () => {
  assert.equal(ops.Xdivy, undefined);
  assert.equal(ops.math.xdivy, ops.math.safe.divide);
  assert.equal(ops.delete_, ops.math.safe.divide);
  assert.deepEqual(toArray(await ops.math.xdivy(vector(2), vector(10))), [5]);
  await assert.rejects(ops.math.xdivy(vector(2)), /needs the input numerator/);
});

test("an ApiDef's default and name for an attribute hold", async () => {
  const x = vector(-Infinity, 3);
  assert.deepEqual(toArray(await ops.math.scan(x, index(0))), [3, 3]);
  assert.deepEqual(toArray(await ops.math.scan(x, index(0), { backwards: false })), [-Infinity, 3]);
  await assert.rejects(ops.math.scan(x, index(0), { reverse: true }), /no option "reverse"/);
});

test("hidden and deprecated ops are absent, and derived attributes are not options", async () => {
  assert.deepEqual([ops.Xlog1py, ops.TopK], [undefined, undefined]);
  await assert.rejects(ops.AddN([vector(1)], { N: 1 }), /no option "N"/);
});

test("errors arrive as exceptions, and the next call works", async () => {
  await assert.rejects(ops.AddV2(vector(1, 2), vector(1, 2, 3)), {
    name: "BackendError",
    code: "INVALID_ARGUMENT",
    message: /^AddV2: .*Incompatible shapes/,
  });
  await assert.rejects(ops.AddV2(vector(1), index(1)), /float/);
  await assert.rejects(ops.Sqrt(index(1)), { name: "BackendError" });
  await assert.rejects(ops.Cast(vector(1), { DstT: "float" }), /no dtype float/);
  await assert.rejects(ops.Split(index(0), vector(1), { num_split: 0 }), { name: "BackendError" });
  await assert.rejects(ops.Split(index(0), vector(1), { num_split: -1 }), /num_split cannot be -1/);
  await assert.rejects(ops.Split(index(0), vector(1), { num_split: 2 ** 40 }), /num_split cannot/);
  await assert.rejects(ops.PartitionedCall([], { Tout: [], f: "absent" }), /absent/);
  await assert.rejects(ops.Assign(vector(1), vector(1)), { code: "UNIMPLEMENTED" });
  assert.throws(() => backend.addFunction(Uint8Array.of(255)), { code: "INVALID_ARGUMENT" });
  assert.throws(() => backend.loadLibrary("/absent/ops.so"), { code: "NOT_FOUND" });
  assert.deepEqual(toArray(await ops.Neg(vector(1))), [-1]);
});

test("a tensor put together wrongly never reaches native code", async () => {
  for (const wrong of [
    { dtype: "float32", shape: [1000], data: new Float32Array(1) },
    { dtype: "float64", shape: [1], data: new Float32Array(1) },
    { dtype: "float32", shape: [-1, -1], data: new Float32Array(1) },
    { dtype: "float32", shape: [0, 2 ** 40, 2 ** 40], data: new Float32Array(0) },
    { dtype: "float32", shape: Array(300).fill(1), data: new Float32Array(1) },
    { dtype: "string", shape: [1], data: new Uint8Array(1) },
    { dtype: "resource", shape: [], data: {} },
  ]) {
    await assert.rejects(ops.Identity(wrong), { name: "BackendError" });
  }
});

test("TensorFlow reads lists of bools and of tensors", async () => {
  // Its complaint that there is no kernel shows the node's attributes as they arrived.
  const lists = [
    { name: "flags", kind: "bool", list: true },
    { name: "tensors", kind: "tensor", list: true },
  ];
  const operator = { name: "Rint", inputs: [{ name: "x" }], attributes: lists, results: [{}] };
  const attributes = new Map([
    ["flags", [true, false]],
    ["tensors", [vector(7), index(8)]],
  ]);
  assert.throws(
    () => backend.run({ operator, inputs: [tensor("float16", [], [1])], attributes, counts: [1] }),
    /flags=\[true, false\], tensors=\[Tensor<type: float shape: \[1\] values: 7>, Tensor<type: int32/,
  );
});

test("a variable lives behind its handle", async () => {
  const variable = await ops.VarHandleOp({ dtype: "float32", shape: [2], shared_name: "v" });
  assert.equal(await ops.AssignVariableOp(variable, vector(1, 2)), undefined);
  await ops.AssignAddVariableOp(variable, vector(10, 10));
  assert.deepEqual(toArray(await ops.ReadVariableOp(variable, { dtype: "float32" })), [11, 12]);
  variable.data.dispose();
  variable.data.dispose();
  await assert.rejects(ops.ReadVariableOp(variable, { dtype: "float32" }), /has been disposed/);
});

test("strings that TensorFlow keeps outlive the call that gave them", async () => {
  const long = "long enough to be on the heap ".repeat(3);
  const variable = await ops.VarHandleOp({ dtype: "string", shape: [1], shared_name: "s" });
  await ops.AssignVariableOp(variable, tensor("string", [1], [long]));
  await ops.Identity(tensor("string", [1], [long.toUpperCase()]));
  assert.deepEqual((await ops.ReadVariableOp(variable, { dtype: "string" })).data, [long]);
});

test("a dataset is iterated through variant handles", async () => {
  const types = { output_types: ["float32"], output_shapes: [[]] };
  const dataset = await ops.TensorSliceDataset([vector(4, 5)], { output_shapes: [[]] });
  const iterator = await ops.AnonymousIteratorV3(types);
  await ops.MakeIterator(dataset, iterator);
  assert.deepEqual((await ops.IteratorGetNext(iterator, types)).map(toArray), [[4]]);
  assert.deepEqual((await ops.IteratorGetNext(iterator, types)).map(toArray), [[5]]);
  await assert.rejects(ops.IteratorGetNext(iterator, types), { code: "OUT_OF_RANGE" });
});

test("a handle that is dropped is freed", async () => {
  const megabytes = tensor("float32", [1, 1 << 21], new Float32Array(1 << 21));
  const makeLists = async () => {
    for (let count = 0; count < 10; count++) {
      await ops.TensorListFromTensor(megabytes, tensor("int32", [1], [1 << 21]));
    }
    gc();
    await setTimeout(20);
    return process.memoryUsage().rss;
  };
  const before = await makeLists();
  for (let round = 0; round < 5; round++) await makeLists();
  assert.ok((await makeLists()) - before < 200 << 20, "480 MB of lists were kept");
});

test("bytes that are not text survive a string tensor", async () => {
  const pixels = tensor("uint8", [1, 2, 1], [0, 255]);
  const file = stringToBytes((await ops.EncodePng(pixels)).data[0]);
  assert.deepEqual([...file.subarray(0, 4)], [0x89, 0x50, 0x4e, 0x47]);
  assert.deepEqual(await ops.DecodePng(tensor("string", [], [bytesToString(file)])), pixels);
});

test("one package runs two frameworks side by side", async () => {
  setBackend(await onnxruntimeBackend());
  const scaled = await opset_com_acme1.ScaledRelu(await ops.Neg(vector(-1, 1)), { alpha: 3 });
  assert.deepEqual(toArray(await ops.Neg(scaled)), [-3, -0]);
});

test("a disposed backend refuses calls, and handles stay with their own", async () => {
  const variable = await ops.VarHandleOp({ dtype: "float32", shape: [] });
  const other = tensorflowBackend();
  setBackend(other);
  await assert.rejects(ops.VarIsInitializedOp(variable), /does not come from this backend/);
  const own = await ops.VarHandleOp({ dtype: "float32", shape: [] });
  other.dispose();
  own.data.dispose();
  await assert.rejects(ops.Neg(vector(1)), /has been disposed/);
  setBackend(backend);
});
