// Sees every call while a trace runs. A call on a traced value becomes a node. Any other is
// computed at once, as always, since it may come from code that has nothing to do with a trace.

import { nodeInputs } from "../backends/onnx/model.js";
import { backendFor, type Call, type Value } from "../runtime/backend.js";
import { call, copied, isPromise, tracing } from "../runtime/call.js";
import { interpret, resultsOf, type Callbacks } from "../runtime/callbacks.js";
import type { DType } from "../runtime/dtypes.js";
import type { Operator } from "../runtime/operator.js";
import { grouped, totalCount } from "../runtime/results.js";
import { isTensor, tensor, type Tensor } from "../runtime/tensor.js";
import { probedDTypes } from "./runtime.js";
import { resultDTypes, revisionOf } from "./schemas.js";
import { now, operandOf, Recorded, standIn } from "./values.js";
import type { Block, Captured, Drawn, Node, Operand } from "./values.js";

// A model must draw these anew in each run, and not hold the one draw as a constant.
const drawn = new WeakMap<object, Drawn>();
let running = 0;

/** Records calls for as long as some work takes. */
export async function recording<Result>(work: () => Promise<Result>): Promise<Result> {
  running++;
  tracing.call = recordedCall;
  try {
    return await work();
  } finally {
    if (!--running) delete tracing.call;
  }
}

/** An argument with a stand-in for each traced value. */
export function admitted(value: unknown): unknown {
  if (value instanceof Recorded) return standIn(value);
  if (Array.isArray(value)) return value.map(admitted);
  if (isPromise(value)) return Promise.resolve(value).then((each) => copied(admitted(each)));
  return isTensor(value) && drawn.has(value) ? { ...value, drawn: drawn.get(value) } : value;
}

async function recordedCall(operator: Operator, args: unknown[], callbacks?: Callbacks) {
  if (operator.framework !== "onnx") return call(operator, args, backendFor(operator));
  const calledAt = now();
  const run = (checked: Call) =>
    callbacks ? controlFlow(checked, callbacks, calledAt) : plainCall(checked, calledAt);
  return call(operator, args.map(admitted), { run });
}

const tensorsIn = ({ inputs }: Call) => inputs.flat().filter(isTensor) as Captured[];
const isStandIn = (value: Tensor) => value.data instanceof Recorded;

async function plainCall(given: Call, calledAt: number): Promise<readonly Value[]> {
  const { operator, attributes } = given;
  if (!tensorsIn(given).some(isStandIn)) {
    const results = await backendFor(operator).run(given);
    const mayDraw =
      revisionOf(operator)[3]?.random ||
      operator.subgraphs ||
      tensorsIn(given).some((input) => input.drawn);
    if (mayDraw) {
      const tensors = results.flat();
      const dtypes = tensors.map(({ dtype }) => dtype);
      const values = addNode(given, dtypes, calledAt);
      tensors.forEach((each, at) => drawn.set(each, { at: calledAt, value: values[at]! }));
    }
    return results;
  }
  // `_outputs` sets an attribute that counts the results, unless an input gives their sizes.
  const sources = operator.results.flatMap(({ countFrom }) => countFrom ?? []);
  const bySizes = operator.inputs.some(
    ({ name }, at) => sources.includes(name) && given.inputs[at],
  );
  const kept = new Map([...attributes].filter(([name]) => !bySizes || !sources.includes(name)));
  const settled = { ...given, attributes: kept };
  const counted = operator.subgraphs?.counted(settled) ?? settled;
  const node = { call: counted, inputs: nodeInputs(counted), outputCount: totalCount(counted) };
  const known = resultDTypes(counted);
  const dtypes = known.includes(undefined) ? await probedDTypes(node) : (known as DType[]);
  return grouped(counted, addNode(counted, dtypes, calledAt) as unknown as Tensor[]);
}

function addNode(
  checked: Call,
  dtypes: readonly DType[],
  calledAt: number,
  blocks: Node["blocks"] = new Map(),
): Recorded[] {
  const inputs = nodeInputs(checked).map((input) => input && operandOf(input));
  const node: Node = { call: checked, inputs, outputs: [], blocks, calledAt, finishedAt: now() };
  for (const dtype of dtypes) node.outputs.push(new Recorded(dtype, node));
  return [...node.outputs];
}

/** On tensors it runs at once, until a callback returns a traced value from around it. */
async function controlFlow(given: Call, callbacks: Callbacks, calledAt: number): Promise<Value[]> {
  const met = tensorsIn(given);
  let isTraced = met.some(isStandIn);
  let isDrawn = met.some((input) => input.drawn);
  function watched(value: unknown): unknown {
    if (isPromise(value)) return Promise.resolve(value).then(watched);
    isDrawn ||= drawn.has(value as object);
    if (!(value instanceof Recorded)) return value;
    isTraced = true;
    throw new Error("this ends the run on tensors");
  }
  if (!isTraced) {
    const results = await interpret(given, callbacks, watched).catch((error: unknown) => {
      if (!isTraced) throw error;
      return [];
    });
    if (isDrawn) for (const each of results.flat()) drawn.set(each, { at: calledAt });
    if (!isTraced) return results;
  }
  resultDTypes(given);
  const values = await (given.operator.name === "If" ? addIf : addLoop)(given, callbacks, calledAt);
  return [values as unknown as Tensor[]];
}

const dtypesOf = (values: readonly Pick<Operand, "dtype">[]) => values.map(({ dtype }) => dtype);

async function blockOf(
  { operator }: Call,
  name: string,
  callbacks: Callbacks,
  takes: readonly DType[],
  gives: readonly DType[],
): Promise<Block> {
  const inputs = takes.map((dtype) => new Recorded(dtype));
  const startedAt = now();
  const results = await resultsOf(operator, name, callbacks[name]!(...inputs), gives, admitted);
  return { inputs, outputs: results.map(operandOf), startedAt };
}

async function addIf(given: Call, callbacks: Callbacks, calledAt: number): Promise<Recorded[]> {
  const blocks = new Map<string, Block>();
  for (const name of ["then_branch", "else_branch"]) {
    blocks.set(name, await blockOf(given, name, callbacks, [], []));
  }
  const [first, second] = Array.from(blocks.values(), ({ outputs }) => dtypesOf(outputs));
  if (String(first) !== String(second)) {
    throw new TypeError(`If: then_branch returns [${first}], but else_branch [${second}]`);
  }
  return addNode(given, first!, calledAt, blocks);
}

async function addLoop(given: Call, callbacks: Callbacks, calledAt: number): Promise<Recorded[]> {
  // Runtimes differ on whether the body's condition counts in a Loop that has none of its own.
  const [count, first = tensor("bool", [], [true]), initial = []] = given.inputs;
  const state: DType[] = ["bool", ...dtypesOf(initial as Tensor[])];
  const body = await blockOf(given, "body", callbacks, ["int64", ...state], state);
  const whole = { ...given, inputs: [count, first, initial] };
  return addNode(whole, dtypesOf(body.outputs.slice(1)), calledAt, new Map([["body", body]]));
}
