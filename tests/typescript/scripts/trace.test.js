// `trace`, on the package that RUNTIME names. Every model that it makes is saved in MODELS.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import * as modules from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { readRequest } from "./wire.js";

const { opset13, opset21: op, setBackend, tensor, toArray } = modules;
const runtime = await import(process.env.RUNTIME);
setBackend(await onnxruntimeBackend({ runtime }));
const { graphs, newest } = readRequest();
const vector = (...values) => tensor("float32", [values.length], values);
const count = (value) => tensor("int64", [], [value]);
const x = vector(-1, 0, 3);
const X = { x: { dtype: "float32", shape: ["N"] } };
const XN = { ...X, n: { dtype: "int64", shape: [] } };

let saved = 0;
async function trace(...args) {
  const traced = await modules.trace(...args);
  writeFileSync(`${process.env.MODELS}/${saved++}.onnx`, traced.model);
  return traced;
}

/** Holds a function's model against its single calls, and gives the last results. */
async function agreeing(inputs, build, ...runs) {
  const traced = await trace(inputs, build);
  let results;
  for (const given of runs) {
    results = await traced.run(given);
    for (const [name, value] of Object.entries(await build(given))) {
      assert.deepEqual(results[name], await value, name);
    }
  }
  await traced.dispose();
  return results;
}

const occurrences = (model, text) => Buffer.from(model).toString("latin1").split(text).length - 1;

test("literals, promises and captured tensors become one model", async () => {
  const bias = vector(1);
  const build = async ({ x }) => {
    const whole = op.Cast(op.Add(op.Relu(op.Mul(x, 2)), op.Neg(bias)), { to: "int32" });
    const [best, where] = await op.TopK(x, 1);
    return {
      y: op.Mul(whole, 3),
      best,
      where,
      again: best,
      same: x,
      bias,
      sum: op.ReduceSum(x, { keepdims: 0 }),
    };
  };
  const { y } = await agreeing(X, build, { x: vector(5) }, { x });
  assert.deepEqual(y, tensor("int32", [3], [-3, -3, 15]));
});

test("each rule for a result's dtype types the literal beside it", async () => {
  const { opset_ai_onnx_ml3: ml, opset_com_microsoft1: microsoft } = modules;
  const build = async ({ x }) => ({
    fixed: op.Add(op.Shape(x), 1),
    byAttribute: op.Add(op.ConstantOfShape(op.Shape(x), { value: tensor("int32", [1], [4]) }), 1),
    byDefault: op.Add(op.ConstantOfShape(op.Shape(x)), 0.5),
    followed: op.Add(op.EyeLike(op.Cast(op.Unsqueeze(x, 0), { to: "float64" })), 0.1),
    implied: op.Add(ml.LabelEncoder(x, { keys_floats: [3], values_int64s: [7] }), 1),
    probed: op.Equal(microsoft.MurmurHash3(op.Cast(x, { to: "int32" }), { positive: 0 }), -1),
    split: op.Sum(
      op
        .Split(x, op.Concat([[0], op.Shape(x)], { axis: 0 }), { _outputs: 2 })
        .then(([, all]) => [all, 1]),
    ),
  });
  await agreeing(X, build, { x });
});

test("a captured tensor is read when its call is made, and stored once", async () => {
  const weights = tensor("float32", [1000], new Float32Array(1000).fill(1));
  const f = await trace(X, async ({ x }) => {
    const first = op.Mul(op.Mul(x, weights), weights);
    weights.data[999] = 5;
    return { y: op.Add(first, weights) };
  });
  weights.data.fill(0);
  assert.deepEqual(toArray((await f.run({ x: vector(2) })).y).slice(998), [3, 7]);
  assert.ok(f.model.length < 9000);
});

test("a run sees its inputs as they were", async () => {
  const f = await trace(X, ({ x }) => ({ y: op.Neg(x) }));
  const frame = vector(0);
  for (const _ of ["fresh copies", "spare ones"]) {
    const runs = [1, 2, 3].map((value) => ((frame.data[0] = value), f.run({ x: frame })));
    assert.deepEqual(
      (await Promise.all(runs)).map(({ y }) => y.data[0]),
      [-1, -2, -3],
    );
  }
  const last = f.run({ x });
  await f.dispose();
  assert.deepEqual((await last).y, vector(1, -0, -3));
  await assert.rejects(f.run({ x }), /disposed/);
});

test("own operators bring their bodies, in the model's opset", async () => {
  const { opset_com_acme1: acme, opset_com_acme3: acme3, opset_test_bodies1: bodies } = modules;
  for (const { Reshape } of [modules.opset15, op, modules.opset25]) {
    const build = async ({ x }) => ({
      scaled: acme.ScaledRelu(acme.ScaledRelu(Reshape(x, [-1]), { alpha: 2 })),
      shifted: bodies.ShiftTwice(bodies.Negate(bodies.Shift(x))),
      capped: bodies.AtMost(x),
    });
    await agreeing(X, build, { x });
  }
  await agreeing(X, ({ x }) => ({ y: op.Flatten(acme3.RmsNorm(x, vector(2))) }), { x });
});

test("the model takes the oldest opset that has every revision", async () => {
  await agreeing(X, ({ x }) => ({ y: modules[newest].Relu(opset13.Softmax(x)) }), { x });
  await assert.rejects(
    trace(X, ({ x }) => ({ y: op.Relu(modules.opset11.Softmax(x)) })),
    /no opset of ai.onnx suits all its calls: Softmax needs 11 to 12; Relu needs 14/,
  );
});

test("If runs only the branch that is taken", async () => {
  const build = async ({ x, n }) => {
    const outer = op.Neg(x);
    const [y, flag] = await op.If(op.Greater(n, 0), {
      // It fails where n is 0.
      then_branch: () => [op.Reshape(op.Gather(outer, op.Sub(n, 1)), [1]), true],
      else_branch: async () => [await outer, false],
    });
    const [z] = await op.If(false, { then_branch: () => [vector(1)], else_branch: () => [y] });
    return { z, flag };
  };
  const { z } = await agreeing(XN, build, { x: vector(), n: count(0) }, { x, n: count(3) });
  assert.deepEqual(z, vector(-3));
});

test("Loop carries, gathers, stops and nests", async () => {
  const build = async ({ x, n }) => {
    const [power, steps, rounds] = await op.Loop(n, null, [x, 0n], {
      body: (round, go, product, steps) => [go, op.Mul(product, x), op.Add(steps, 1), round],
    });
    const [grown] = await op.Loop(null, true, [x], {
      body: async (_, __, all) => {
        const longer = await op.Concat([all, x], { axis: 0 });
        return [op.Less(op.Size(longer), 7), longer];
      },
    });
    const [nested] = await op.Loop(3, null, [vector(0)], {
      body: async (round, go, sum) => {
        const [next] = await op.If(op.Less(round, n), {
          then_branch: () =>
            op.Loop(round, null, [sum], { body: (_, on, s) => [on, op.Add(s, x)] }),
          else_branch: () => [sum],
        });
        return [go, next];
      },
    });
    return { power, steps, rounds, grown, nested };
  };
  const results = await agreeing(XN, build, { x, n: count(0) }, { x, n: count(3) });
  assert.deepEqual([results.power, results.nested], [vector(1, 0, 81), vector(-3, 0, 9)]);
  assert.deepEqual([toArray(results.rounds), results.grown.shape], [[0n, 1n, 2n], [9]]);
});

test("a Loop's count and conditions may be vectors of one", async () => {
  const build = async ({ x }) => {
    const going = op.Greater(op.Shape(x), 0);
    const [y] = await op.Loop(op.Shape(x), going, [x], {
      body: (round, go, sum) => [op.And(go, op.Less(round, [1])), op.Add(sum, x)],
    });
    // Its inputs are no traced values, and its body gives two.
    const [a, b] = await op.Loop(2, null, [1, vector(0)], {
      body: (_, go, first) => [go, op.Mul(first, x), x],
    });
    return { y, a, b };
  };
  const f = await trace(X, build, { shapes: { a: ["N"] } });
  assert.deepEqual(await f.run({ x }), await build({ x }));
  assert.deepEqual(await f.run({ x }), { y: vector(-3, 0, 9), a: vector(1, 0, 9), b: x });
});

test("a subgraph may still be bytes", async () => {
  const build = async ({ x, n }) => {
    const [doubled, seen] = await op.Loop(n, true, [x], { body: graphs.model });
    return { y: opset13.Softmax(op.Add(doubled, 1)), seen };
  };
  const f = await trace(XN, build);
  assert.deepEqual((await f.run({ x, n: count(2) })).y, await (await build({ x, n: count(2) })).y);
});

test("an output of unknown rank gets that of a trial run, which no other node sees", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const inputs = { x: { dtype: "float32", shape: ["N", "M"] } };
  const f = await trace(inputs, async ({ x }) => {
    const y = await op.Squeeze(op.Neg(x));
    return { y, size: op.Size(y), sizes: op.Shape(y) };
  });
  const session = await runtime.InferenceSession.create(f.model, { logSeverityLevel: 3 });
  const found = await session.run({ x: new runtime.Tensor("float32", [1, 2, 3], [1, 3]) });
  assert.deepEqual([found.y.dims, [...found.sizes.data], found.size.data[0]], [[3], [3n], 3n]);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /rank of the output y .* a trial run, 2;/);
  // No trial has sizes that fit this one.
  const odd = await trace(inputs, async ({ x }) => ({
    x,
    y: op.Squeeze(op.Reshape(x, op.Concat([op.Div(op.Shape(x), [7, 1]), [7]], { axis: 0 }))),
  }));
  assert.match(warn.mock.calls[1].arguments[0], /an empty shape/);
  await odd.dispose();
});

test("sizes that ONNX infers wrongly are those of the run", async () => {
  const pool = { kernel_shape: [2], strides: [2], pads: [1, 1], ceil_mode: 1 };
  const build = async ({ x }) => {
    const resized = await op.Resize(x, null, [1, 1, 0.7]);
    const pooled = op.Relu(op.MaxPool(op.Slice(x, [0], [5], [2]), pool));
    return { resized, widths: op.Concat([op.Shape(resized), op.Shape(pooled)], { axis: 0 }) };
  };
  const x = tensor("float32", [1, 1, 1280], new Float32Array(1280));
  const { widths } = await agreeing({ x: { dtype: "float32", shape: x.shape } }, build, { x });
  assert.equal(widths.data[2], 896n);
});

test("JavaScript's own operators refuse a traced value", async () => {
  for (const y of [(x) => op.Add(x, x * 2), (x) => (x > 0 ? x : op.Neg(x))]) {
    await assert.rejects(trace(X, async ({ x }) => ({ y: y(x) })), /is no number until/);
  }
});

test("an input may lie in shared memory", async () => {
  const data = new Float32Array(new SharedArrayBuffer(4)).fill(2);
  await agreeing(X, async ({ x }) => ({ y: op.Neg(x) }), { x: tensor("float32", [1], data) });
});

test("a run sees its inputs as they were, also on a runtime that reads them late", async () => {
  const create = async (...args) => {
    const session = await runtime.InferenceSession.create(...args);
    const run = (feeds) => setTimeout(1).then(() => session.run(feeds));
    return { outputMetadata: session.outputMetadata, run, release: () => session.release() };
  };
  const before = globalThis.setImmediate;
  for (const each of [{ ...runtime, InferenceSession: { create } }, runtime]) {
    setBackend(await onnxruntimeBackend({ runtime: each }));
    const f = await trace(X, async ({ x }) => ({ x, y: op.Neg(x) }));
    const frame = vector(0);
    const runs = [1, 2, 3].map((value) => (frame.data.fill(value), f.run({ x: frame })));
    frame.data.fill(9);
    assert.equal(globalThis.setImmediate, before);
    const expected = [1, 2, 3].map((value) => ({ x: vector(value), y: vector(-value) }));
    assert.deepEqual(await Promise.all(runs), expected);
  }
});

if (process.env.RUNTIME === "onnxruntime-node") {
  test("a run copies no input, and lets other work have its turn", async (t) => {
    const f = await trace(X, async ({ x }) => ({ y: op.Neg(x) }));
    const run = t.mock.method(runtime.InferenceSession.prototype, "run");
    let hadTurn = false;
    setImmediate(() => (hadTurn = true));
    await f.run({ x });
    assert.equal(run.mock.calls[0].arguments[0].x.data, x.data);
    assert.ok(hadTurn);
  });
}

test("what is drawn at random in a trace is drawn in each run", async () => {
  let early;
  await trace(X, async ({ x }) => ((early = await op.RandomUniform({ shape: [3] })), { x }));
  const f = await trace(XN, async ({ x, n }) => {
    const noise = await op.Mul(op.RandomUniform({ shape: [3] }), 2);
    const [, outside, inside] = await op.Loop(n, null, [x], {
      body: (_, go, same) => [go, same, noise, op.RandomUniformLike(x)],
    });
    return { outside, inside, early: op.Add(x, early) };
  });
  const [a, b] = [await f.run({ x, n: count(2) }), await f.run({ x, n: count(2) })];
  const distinct = (name) => new Set([...a[name].data, ...b[name].data]).size;
  assert.deepEqual(["early", "outside", "inside"].map(distinct), [3, 6, 12]);
  const draw = () => [op.RandomUniform({ shape: [1] })];
  const frozen = async () => ({
    y: (await op.If(true, { then_branch: draw, else_branch: draw }))[0],
  });
  await assert.rejects(trace(X, frozen), /drew random numbers/);
});

test("traces and plain calls that overlap do not mix", async () => {
  const slowly = (name, delay) => async (inputs) => {
    let y = inputs.x;
    for (let step = 0; step < 4; step++) y = await setTimeout(delay, op[name](y, 2));
    return { y };
  };
  const [f, g, { y }] = await Promise.all([
    trace(X, slowly("Add", 2)),
    trace(X, slowly("Mul", 3)),
    slowly("Sub", 1)({ x }),
    assert.rejects(
      trace(X, () => Promise.reject(new Error("early"))),
      /early/,
    ),
  ]);
  assert.deepEqual(y, vector(-9, -8, -5));
  assert.deepEqual(
    [await f.run({ x }), await g.run({ x })],
    [{ y: vector(7, 8, 11) }, { y: vector(-16, 0, 48) }],
  );
  assert.deepEqual([occurrences(f.model, "Mul"), occurrences(g.model, "Add")], [0, 0]);
});

test("a long chain needs no deep recursion, and any name is kept", async () => {
  const f = await trace({ Abs_0: X.x }, async ({ Abs_0: y }) => {
    for (let step = 0; step < 3000; step++) y = await op.Abs(y);
    return { "é/Abs_1": y, constant_2: op.Add(y, 1) };
  });
  assert.deepEqual(await f.run({ Abs_0: x }), {
    "é/Abs_1": vector(1, 0, 3),
    constant_2: vector(2, 1, 4),
  });
});

test("mistakes are named", async () => {
  let [leaked, inner] = [];
  const f = await trace(X, ({ x }) => ((leaked = x), { y: op.Add(x, vector(1, 2)) }));
  const traced = (build) => () => modules.trace(XN, async (inputs) => ({ y: await build(inputs) }));
  const loop = (n, x, body) => op.Loop(n, null, [x], { body }).then(([y]) => y);
  for (const [work, message] of [
    [traced(({ x }) => x.data), /a traced value has no data/],
    [traced(async ({ x }) => toArray(await op.Neg(x))), /a traced value has no data/],
    [traced(({ x }) => x.shape), /has no shape until the model runs/],
    [traced(({ x, n }) => op.Add(x, n)), /^Add: B is int64, but must be float32, like A$/],
    [traced(({ n }) => op.Sqrt(n)), /^Sqrt: X cannot be int64; it allows/],
    [traced(({ n }) => op.Add(n, 0.5)), /int64 cannot hold 0.5/],
    [traced(({ n }) => op.Pow(n, -0.5)), /cast an integer to a float/],
    [traced(({ x }) => op.Softmax(x, { axes: 0 })), /has no option "axes"/],
    [traced(({ x }) => op.Constant({ value: x })), /must be a tensor, not a traced float32/],
    [traced(({ x }) => op.SequenceConstruct([x])), /passes only tensors/],
    [traced(({ x }) => op.Relu(op.Cast(x, { to: "int16" }))), /^trace: ONNX Runtime has no kernel/],
    [traced(({ x }) => op.Add(x, leaked)), /a value of another trace/],
    [
      traced(({ x, n }) => loop(n, x, (i, go, y) => ((inner = i), [go, y])).then(() => inner)),
      /from inside a Loop/,
    ],
    [traced(({ x, n }) => loop(n, x, (i, go) => [go, i])), /result 1 must be a tensor of float32/],
    [traced(({ x, n }) => loop(n, x, (i, go) => go)), /body must return an array of 2 or more/],
    [
      traced(({ x, n }) =>
        op.If(op.Less(n, 0), { then_branch: () => [x], else_branch: () => [n] }),
      ),
      /then_branch returns \[float32\], but else_branch \[int64\]/,
    ],
    [() => op.If(true, { then_branch: () => [x] }), /else_branch must be a callback too/],
    [traced(() => 1), /the output y must be a tensor, not 1/],
    [() => modules.trace(X, ({ x }) => op.Neg(x)), /must return an object of outputs/],
    [() => modules.trace(X, ({ x }) => ({ x: op.Neg(x) })), /cannot share the name "x"/],
    [() => modules.trace({ x: { dtype: "float32" } }, () => ({})), /the shape of x must be/],
    [() => modules.trace({ x: { dtype: "bfloat16", shape: [] } }, () => ({})), /no bfloat16/],
    [() => op.Neg(leaked), /X must be a tensor, not a traced float32/],
    [() => f.run({}), /x must be a tensor of float32, not undefined/],
    [() => f.run({ x: count(1) }), /x must be a tensor of float32, not int64\[\]/],
    [() => f.run({ x, z: x }), /there is no input "z"/],
    [() => f.run({ x }), /^run\(float32\[3\]\): /],
  ]) {
    await assert.rejects(work, { message });
  }
});
