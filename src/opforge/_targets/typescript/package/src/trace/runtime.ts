// What a trace asks of ONNX Runtime: a session, and what its inference knows of results.

import { importRuntime, openSession, toRuntime, type Session } from "../backends/onnx/api.js";
import { explained, subjectOf } from "../backends/onnx/errors.js";
import { singleNodeModel, type Node, type Sizes } from "../backends/onnx/model.js";
import type { OnnxRuntimeBackend } from "../backends/onnxruntime.js";
import { backends, BackendError } from "../runtime/backend.js";
import type { DType } from "../runtime/dtypes.js";
import { tensor } from "../runtime/tensor.js";
import { follower, isDisputed } from "./disputed.js";
import { modelOf, type Port, type Program } from "./writer.js";

const FATAL_ONLY = 4;
const FOR_A_PROBE = { graphOptimizationLevel: "disabled", intraOpNumThreads: 1 };

// For each size that is not fixed, until a run takes one. Squeeze would drop a 1.
const TRIAL_SIZES = [2, 32, 1];
const MOST_TRIAL_ELEMENTS = 2 ** 23;

// onnxruntime-web gives an unknown size as -1 without its sign.
const isNumber = (size: unknown): size is number => typeof size === "number" && size < 2 ** 32 - 1;

/** The runtime and the session options of the backend that is set, or else the default ones. */
export async function currentRuntime() {
  const backend = backends.get("onnx") as Partial<OnnxRuntimeBackend> | undefined;
  const runtime = backend?.runtime ?? (await importRuntime());
  const open = (model: Uint8Array, options?: object) =>
    openSession(runtime, model, {
      logSeverityLevel: FATAL_ONLY,
      ...backend?.sessionOptions,
      ...options,
    });
  return { runtime, open };
}

async function inferredOutputs(model: Uint8Array): Promise<Session["outputMetadata"]> {
  const session = await (await currentRuntime()).open(model, FOR_A_PROBE);
  const { outputMetadata } = session;
  await session.release();
  return outputMetadata;
}

/** The dtypes of a call's results, for the few operators whose schema does not give them. */
export async function probedDTypes(call: Omit<Node, "shaped">): Promise<DType[]> {
  const node = { ...call, shaped: false };
  try {
    const outputs = await inferredOutputs(singleNodeModel(node));
    if (outputs?.every(({ type }) => type)) return outputs.map(({ type }) => type as DType);
    throw new BackendError("UNIMPLEMENTED", "the dtypes of its results are not known");
  } catch (error) {
    throw explained(subjectOf(node), error);
  }
}

/** The shapes of a model's outputs. onnx's checker demands a rank of each. */
export async function outputShapes(
  session: Session,
  program: Program,
  inputs: readonly Port[],
  outputs: readonly Port[],
): Promise<(Sizes | undefined)[]> {
  const named = new Set(inputs.flatMap(({ shape }) => shape ?? []));
  const isDoubtful = follower(program.main, [...program.layout.values()].flat(), isDisputed);
  const shapes = outputs.map((_, at) => {
    const isKnown = (size: number | string) =>
      isNumber(size) ? !isDoubtful(program.main.outputs[at]) : named.has(size);
    const shape = session.outputMetadata?.[at]?.shape;
    // The runtime gives an empty shape both for a scalar and for an unknown rank.
    return shape?.length ? shape.map((size) => (isKnown(size) ? size : null)) : undefined;
  });
  if (!shapes.includes(undefined)) return shapes;
  const ranksAfter = async (rounds: 0 | 1) => {
    const probe = modelOf(program, inputs, outputs, rounds);
    const found = await inferredOutputs(probe).catch(() => undefined);
    return found?.map(({ shape }) => shape?.[0]) ?? [];
  };
  const ranks = await ranksAfter(1);
  const hasLoop = [...program.layout.keys()].some((b) => b !== program.main && b.inputs.length);
  const otherRanks = hasLoop ? await ranksAfter(0) : ranks;
  return shapes.map((shape, at) => {
    const rank = ranks[at];
    const isSure = isNumber(rank) && rank === otherRanks[at];
    return shape ?? (isSure ? Array<null>(rank).fill(null) : undefined);
  });
}

/** The outputs' ranks in a run on ones, with one round of each Loop. Empty if none succeeds. */
export async function triedRanks(
  program: Program,
  inputs: readonly (Port & { dtype: DType; shape: Sizes })[],
  outputs: readonly Port[],
): Promise<number[]> {
  const { runtime, open } = await currentRuntime();
  const session = await open(modelOf(program, inputs, outputs, 1), FOR_A_PROBE).catch(() => {});
  const ranksAt = async (size: number) => {
    const feeds = inputs.map(({ name, dtype, shape }) => {
      const sizes = shape.map((each) => (typeof each === "number" ? each : size));
      const length = sizes.reduce((a, b) => a * b, 1);
      if (length > MOST_TRIAL_ELEMENTS) throw new RangeError("too large for a trial");
      const ones = Array(length).fill(dtype === "string" ? "1" : dtype === "bool" ? true : 1);
      return [name, toRuntime(runtime, tensor<DType>(dtype, sizes, ones))];
    });
    const shapes = await session!.run(Object.fromEntries(feeds));
    return outputs.map(({ name }) => shapes[name]!.dims[0]!);
  };
  let ranks: number[] | undefined;
  for (const size of TRIAL_SIZES) ranks ??= await ranksAt(size).catch(() => undefined);
  await session?.release();
  return ranks ?? [];
}
