// Makes one model of the calls in a function.

import { requirePassable } from "../backends/onnx/api.js";
import { explained } from "../backends/onnx/errors.js";
import type { Sizes } from "../backends/onnx/model.js";
import { awaited, copied } from "../runtime/call.js";
import type { DType } from "../runtime/dtypes.js";
import type { Traced, TracedValue } from "../runtime/signatures.js";
import { describe, isTensor, type Tensor } from "../runtime/tensor.js";
import { runsImmediately } from "./immediate.js";
import { admitted, recording } from "./recorder.js";
import { Runner } from "./runner.js";
import { currentRuntime, outputShapes, triedRanks } from "./runtime.js";
import { now, operandOf, Recorded, type Block } from "./values.js";
import { modelOf, programOf } from "./writer.js";

/** An input of a traced function. */
export interface TraceInput<D extends DType = DType> {
  /** The type of its elements. */
  readonly dtype: D;
  /** For each axis a number, a name, or `null` for any size. */
  readonly shape: Sizes;
}

/** A function as one ONNX model. */
export interface TracedModel<Inputs, Outputs> {
  /** The bytes of the .onnx file. */
  readonly model: Uint8Array;
  /** Runs the model on the inputs as they are now. */
  run(inputs: Inputs): Promise<Outputs>;
  /** Releases the session, when its runs have ended. Nothing runs after. */
  dispose(): Promise<void>;
}

/** What else {@link trace} takes. */
export interface TraceOptions<Name extends PropertyKey = string> {
  /** The shapes that the model is to state for outputs, in place of the inferred ones. */
  readonly shapes?: { readonly [K in Name]?: Sizes };
}

type Output = Traced | PromiseLike<Traced>;
type Tensors<Values> = {
  [K in keyof Values]: Awaited<Values[K]> extends { readonly dtype: DType }
    ? Tensor<Awaited<Values[K]>["dtype"]>
    : never;
};

/**
 * Calls a function once, on traced values, and makes one model of its calls.
 *
 * @param inputs - The dtype and the shape of each input, under its name.
 * @param build - Takes the inputs and gives the outputs, both under their names.
 */
export async function trace<
  const Inputs extends Record<keyof Inputs, TraceInput>,
  Outputs extends Record<keyof Outputs, Output>,
>(
  inputs: Inputs,
  build: (inputs: {
    -readonly [K in keyof Inputs]: TracedValue<Inputs[K]["dtype"]>;
  }) => Outputs | PromiseLike<Outputs>,
  options: TraceOptions<keyof NoInfer<Outputs>> = {},
): Promise<TracedModel<Tensors<Inputs>, Tensors<Outputs>>> {
  const ports = namedIn(inputs, "trace takes an object of inputs", 0).map(checkedInput);
  const setUp = currentRuntime();
  // Its failure is reported below, unless the function fails first.
  setUp.catch(() => {});
  const [main, names] = await recording(() => blockOf(ports, build as (inputs: object) => unknown));
  const stated = new Map(Object.entries<Sizes | undefined>(options.shapes ?? {}));
  for (const [name, shape] of stated) {
    if (!names.includes(name)) throw new TypeError(`trace: there is no output ${describe(name)}`);
    if (shape) requireSizes(name, shape);
  }
  const program = programOf(main);
  const bare = names.map((name) => ({ name }));
  const { runtime, open } = await setUp;
  const session = await (async () => open(modelOf(program, ports, bare)))().catch((error) => {
    throw explained("trace", error);
  });
  const shapes = await outputShapes(session, program, ports, bare);
  const outputs = names.map((name, at) => ({ name, shape: stated.get(name) ?? shapes[at] }));
  const runner = new Runner(runtime, session, ports, names, await runsImmediately(runtime, open));
  // onnx's checker demands a shape of each output.
  const ranks = outputs.every(({ shape }) => shape) ? [] : await triedRanks(program, ports, bare);
  const declared = outputs.map(({ name, shape }, at) => {
    return { name, shape: shape ?? Array<null>(ranks[at] ?? 0).fill(null), isGuess: !shape };
  });
  const model = modelOf(program, ports, declared);
  const guesses = declared.filter(({ isGuess }) => isGuess);
  return {
    get model() {
      for (const { name, shape } of guesses.splice(0)) {
        const rank = ranks.length ? `the rank of a trial run, ${shape.length}` : "an empty shape";
        console.warn(
          `trace: the rank of the output ${name} cannot be inferred, so the model declares` +
            ` ${rank}; give the option \`shapes\` to say more`,
        );
      }
      return model;
    },
    run: (given) => runner.run(given) as Promise<Tensors<Outputs>>,
    dispose: () => runner.dispose(),
  };
}

function namedIn(record: unknown, wanted: string, least: number): [string, unknown][] {
  const isRecord = Object.prototype.toString.call(record) === "[object Object]";
  const entries = isRecord && !isTensor(record) ? Object.entries(record as object) : undefined;
  if (entries && entries.length >= least && entries.every(([name]) => name)) return entries;
  throw new TypeError(`${wanted} under their names, not ${describe(record)}`);
}

function checkedInput([name, input]: [string, unknown]): TraceInput & { name: string } {
  const { dtype, shape } = (input ?? {}) as TraceInput;
  if (typeof dtype !== "string") throw new TypeError(`trace: ${name} needs a dtype and a shape`);
  requirePassable(dtype);
  requireSizes(name, shape);
  return { name, dtype, shape: [...shape] };
}

function requireSizes(name: string, shape: unknown): void {
  const isSize = (size: unknown) =>
    size === null ||
    (typeof size === "string" ? size !== "" : Number.isSafeInteger(size) && (size as number) >= 0);
  if (Array.isArray(shape) && Array.from(shape).every(isSize)) return;
  const wanted = "an array of sizes, names and nulls";
  throw new TypeError(`trace: the shape of ${name} must be ${wanted}, not ${describe(shape)}`);
}

async function blockOf(
  ports: readonly (TraceInput & { name: string })[],
  build: (inputs: object) => unknown,
): Promise<[Block, string[]]> {
  const inputs = ports.map(({ dtype }) => new Recorded(dtype));
  const startedAt = now();
  const returned = await build(Object.fromEntries(ports.map(({ name }, at) => [name, inputs[at]])));
  const named = namedIn(returned, "trace: the function must return an object of outputs", 1);
  const values = await Promise.all(named.map(([, value]) => awaited(copied(admitted(value)))));
  const outputs = named.map(([name], at) => {
    const value = values[at];
    if (!isTensor(value)) {
      throw new TypeError(`trace: the output ${name} must be a tensor, not ${describe(value)}`);
    }
    const namesake = inputs[ports.findIndex((port) => port.name === name)];
    if (namesake && namesake !== operandOf(value)) {
      throw new TypeError(`trace: an input and an output cannot share the name ${describe(name)}`);
    }
    requirePassable(value.dtype);
    return operandOf(value);
  });
  return [{ inputs, outputs, startedAt }, named.map(([name]) => name)];
}
