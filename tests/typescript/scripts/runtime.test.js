// Tensors and the rules of a call, on a backend that only records.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  bytesToString,
  expectDType,
  opset21 as op,
  setBackend,
  stringToBytes,
  tensor,
  toArray,
} from "ops";

const x = tensor("float32", [2], [1, 2]);

test("a call before setBackend says what is missing", async () => {
  await assert.rejects(op.Relu(x), /Relu: no backend is set for onnx operators/);
  assert.throws(() => setBackend(Promise.resolve()), /`await` it/);
});

/** The call that a backend would get. */
async function recorded(work) {
  let seen;
  setBackend({ run: (call) => (seen = call).counts.map(() => x) });
  await work();
  return seen;
}

test("a tensor holds its dtype's array", () => {
  assert.deepEqual(tensor("int64", [2], [1n, 2]).data, BigInt64Array.of(1n, 2n));
  assert.deepEqual(tensor("bool", [3], [true, false, 1]).data, Uint8Array.of(1, 0, 1));
  assert.deepEqual(tensor("float16", [1], [1.5]).data, Uint16Array.of(0x3e00));
  assert.deepEqual(tensor("float64", [1], Float32Array.of(0.5)).data, Float64Array.of(0.5));
  assert.deepEqual(tensor("complex64", [1], [1, 2]).data, Float32Array.of(1, 2));
  assert.equal(tensor("float32", [2], x.data).data, x.data);
  assert.deepEqual(toArray(tensor("bool", [2], [1, 0])), [true, false]);
  assert.deepEqual(toArray(tensor("uint64", [], [2n ** 64n - 1n])), [2n ** 64n - 1n]);
  assert.deepEqual(structuredClone(x), x);
});

test("a tensor refuses what it would otherwise garble", () => {
  for (const [args, message] of [
    [["float32", [2, 2], [1, 2, 3]], /float32\[2,2\] takes 4 values, not 3/],
    [["float32", [-1], []], /a shape is an array of sizes/],
    [["float32", 2, [1, 2]], /a shape is an array of sizes/],
    [["float32", [], 1], /data is an array, not 1/],
    [["float32", [1, 1], [[1]]], /cannot hold \[1\], at index 0/],
    [["float", [1], [1]], /cannot make a tensor of dtype "float"/],
    [["toString", [1], [1]], /cannot make a tensor/],
    [["uint8", [2], [1, 256]], /uint8 cannot hold 256, at index 1/],
    [["int4", [1], [-9]], /int4 cannot hold -9/],
    [["int32", [1], [1.5]], /cannot hold 1.5/],
    [["int64", [1], [2 ** 53]], /cannot hold/],
    [["int64", [1], [2n ** 63n]], /cannot hold/],
    [["bool", [1], [2]], /cannot hold 2/],
    [["bool", [2], Uint8Array.of(0, 255)], /bool cannot hold 255, at index 1/],
    [["int4", [3], Int8Array.of(-8, 7, 8)], /int4 cannot hold 8, at index 2/],
    [["int2", [1], Int8Array.of(-3)], /int2 cannot hold -3/],
    [["uint4", [2], Uint8Array.of(15, 16)], /uint4 cannot hold 16/],
    [["float4_e2m1fn", [1], Uint8Array.of(16)], /cannot hold 16/],
    [["float32", [2], [Infinity, 1e39]], /float32 cannot hold 1e\+39/],
    [["float16", [2], [NaN, 65520]], /float16 cannot hold 65520/],
    [["string", [1], [1]], /cannot hold 1/],
    [["float8_e5m2", [1], [1]], /Uint8Array of each value's bits/],
  ]) {
    assert.throws(() => tensor(...args), message);
  }
});

test("expectDType checks what it narrows", () => {
  assert.equal(expectDType(x, "float32"), x);
  assert.throws(() => expectDType(x, "int64"), /expected int64, not float32\[2\]/);
});

test("text and bytes make the round trip", () => {
  for (const text of ["", "\ufeffplain", "Grüße 💀 世界"]) {
    assert.deepEqual(stringToBytes(text), new TextEncoder().encode(text));
    assert.equal(bytesToString(stringToBytes(text)), text);
  }
  const all = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  assert.deepEqual(stringToBytes(bytesToString(all)), all);
  assert.deepEqual([...stringToBytes("é\udcff")], [0xc3, 0xa9, 0xff]);
});

test("the options may follow any number of optional inputs", async () => {
  const options = { group: 2 };
  for (const [args, bias] of [
    [[x, x, options], undefined],
    [[x, x, null, options], undefined],
    [[x, x, undefined, options], undefined],
    [[x, x, x, options], x],
  ]) {
    const call = await recorded(() => op.Conv(...args));
    assert.deepEqual(call.inputs, [x, x, bias]);
    assert.deepEqual([...call.attributes], [["group", 2]]);
  }
  assert.equal((await recorded(() => op.Conv(x, x, x, undefined))).attributes.size, 0);
  assert.equal((await recorded(() => op.Conv(x, x, { group: undefined }))).attributes.size, 0);
});

test("_outputs chooses results, or counts them", async () => {
  const counts = async (work) => (await recorded(work)).counts;
  assert.deepEqual(await counts(() => op.Unique(x)), [1]);
  assert.deepEqual(await counts(() => op.Unique(x, { _outputs: 3 })), [1, 1, 1]);
  assert.deepEqual(await counts(() => op.LSTM(x, x, x)), [1]);
  assert.deepEqual(await counts(() => op.Split(x, { num_outputs: 2n })), [2]);
  assert.deepEqual(await counts(() => op.Split(x, tensor("int64", [3], [1, 1, 0]))), [3]);
  const call = await recorded(() => op.Split(x, { _outputs: 2 }));
  assert.deepEqual([call.counts, [...call.attributes]], [[2], [["num_outputs", 2]]]);
});

test("a literal takes the dtype of the tensor beside it, or else one that suits", async () => {
  const [half, double, byte] = ["float16", "float64", "uint8"].map((d) => tensor(d, [], [1]));
  for (const [work, wanted] of [
    [() => op.Add(1, byte), "uint8[] 1; uint8[] 1"],
    [() => op.Add(half, [[1.5], [2]]), "float16[] 1; float16[2,1] 1.5,2"],
    [() => op.Add(half, Uint16Array.of(2)), "float16[] 1; float16[1] 2"],
    [() => op.Add([1, 2], 1), "float32[2] 1,2; float32[] 1"],
    [() => op.Add(1, 2n), "int64[] 1; int64[] 2"],
    [() => op.Add(1, Uint8Array.of(2)), "uint8[] 1; uint8[1] 2"],
    [() => op.Pow(double, 0.1), "float64[] 1; float64[] 0.1"],
    [() => op.Gather(byte, [0]), "uint8[] 1; int64[1] 0"],
    [() => op.Reshape(byte, []), "uint8[] 1; int64[0] "],
    [() => op.Where([true], "a", "b"), "bool[1] true; string[] a; string[] b"],
    [() => op.QuantizeLinear(1, 2, 3), "float32[] 1; float32[] 2; uint8[] 3"],
    [() => op.Sum([2, byte]), "uint8[] 2; uint8[] 1"],
    [() => op.Identity(1), "float32[] 1"],
    [() => op.Add([16777217], 1), "float64[1] 16777217; float64[] 1"],
    [() => op.Identity([NaN, 1e-50]), "float64[2] NaN,1e-50"],
    [() => op.Identity(1e39), "float64[] 1e+39"],
    [() => op.Identity(2n ** 63n), "uint64[] 9223372036854775808"],
    [() => op.Cast(0.1, { to: "float64" }), "float64[] 0.1"],
    [() => op.CastLike(2049, half), "float32[] 2049; float16[] 1"],
    [() => op.Mul(x, 1e12), "float32[2] 1,2; float32[] 999999995904"],
    [() => op.CastLike(tensor("complex64", [], [1, 2]), 1), "complex64[] 1,2; float32[] 1"],
    [() => op.Where(true, tensor("complex64", [], [1, 2]), 3), /complex64\[\] 3,0$/],
  ]) {
    const { inputs } = await recorded(work);
    const seen = inputs.flat().map((t) => `${t.dtype}[${t.shape}] ${toArray(t)}`);
    (wanted instanceof RegExp ? assert.match : assert.equal)(seen.join("; "), wanted);
  }
});

test("an input, a list or an item of one may be a promise", async () => {
  const thenable = { then: (resolve) => resolve(x) };
  assert.deepEqual((await recorded(() => op.Add(op.Relu(x), thenable))).inputs, [x, x]);
  assert.deepEqual((await recorded(() => op.Sum([op.Relu(x), x]))).inputs, [[x, x]]);
  assert.deepEqual((await recorded(() => op.Sum(Promise.resolve([x])))).inputs, [[x]]);
});

test("a call sees its arguments as they were when it was made", async () => {
  const frame = tensor("uint8", [1], Buffer.of(1));
  const [list, rows, typed, perm] = [[frame], [[1]], Uint8Array.of(1), [0]];
  const value = tensor("int32", [1], [1]);
  const seen = [];
  const run = async ({ inputs, attributes }) => {
    await null;
    const shown = (each) => (each.data ? `${each.shape}:${toArray(each)}` : String(each));
    seen.push([...inputs.flat(), ...attributes.values()].map(shown).join(" "));
    return [x];
  };
  setBackend({ run });
  const options = { perm };
  const calls = [
    op.Transpose(frame, options),
    op.Sum(list),
    op.Constant({ value }),
    op.Add(frame, rows),
    op.Add(Promise.resolve(tensor("uint8", [], [1])), typed),
  ];
  frame.data[0] = frame.shape[0] = rows[0][0] = typed[0] = perm[0] = value.data[0] = 9;
  options.perm = [7];
  list.push(frame);
  await Promise.all(calls);
  assert.deepEqual(seen, ["1:1 0", "1:1", "1:1", "1:1 1,1:1", ":1 1:1"]);
});

test("callers without a compiler are told what is wrong", async () => {
  for (const [work, message] of [
    [() => op.Add(x), /^Add needs the input B$/],
    [() => op.Add(x, new Map()), /B must be a tensor, not an object$/],
    [() => op.Add(x, "1"), /^Add: B: float32 cannot hold "1"/],
    [() => op.Add(x, 1e39), /float32 cannot hold 1e\+39/],
    [() => op.Add(x, 16777217), /float32 cannot hold 16777217/],
    [() => op.Add(tensor("float16", [], [1]), 1e-9), /float16 cannot hold 1e-9/],
    [
      () => op.Pow(tensor("int64", [], [64]), -0.5),
      /cast an integer to a float to raise it to -0.5/,
    ],
    [() => op.Pow(2n, [1, -1]), /to raise it to -1/],
    [() => op.Not({ dtype: "bool", shape: [1], data: Uint8Array.of(2) }), /bool cannot hold 2/],
    [() => op.Add(x, [[1], [2, 3]]), /B has rows of different lengths/],
    [() => op.Add(x, [1, [2]]), /cannot hold \[2\]/],
    [() => op.Add(x, [x, 1]), /must be a tensor, not an array of them/],
    [() => op.Reshape(x, [0.5]), /int64 cannot hold 0.5/],
    [() => op.Add(op.Relu(x), op.Add(x)), /^Add needs the input B$/],
    [() => op.Add(x, x, x), /Add takes the inputs \(A, B\) and options/],
    [() => op.Concat(x, { axis: 0 }), /must be an array of 1 or more tensors/],
    [() => op.Concat([], { axis: 0 }), /1 or more tensors, not \[\]/],
    [() => op.Concat([x]), /Concat needs the option axis/],
    [() => op.Softmax(x, { axes: 0 }), /no option "axes"; it has axis$/],
    [() => op.Softmax(x, { axis: 0.5 }), /axis must be an integer, not 0.5/],
    [() => op.Softmax(x, { axis: 2n ** 63n }), /axis must be an integer/],
    [() => op.Transpose(x, { perm: 0 }), /perm must be an array, each element an integer/],
    [() => op.Gelu(x, { approximate: "fast" }), /must be one of "none", "tanh", not "fast"/],
    [() => op.Unique(x, { _outputs: 5 }), /_outputs must be 1 to 4, not 5/],
    [() => op.TopK(x, x, { _outputs: 1 }), /_outputs must be 2, not 1/],
    [() => op.Split(x, { num_outputs: 2, _outputs: 3 }), /this call has 2 results/],
  ]) {
    await assert.rejects(recorded(work), { message });
  }
});
