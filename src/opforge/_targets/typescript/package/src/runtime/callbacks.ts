// If and Loop with callbacks in place of subgraphs. On tensors they run as JavaScript's own `if`
// and `for` do. `trace` makes subgraphs of the same callbacks.

import type { Call, Value } from "./backend.js";
import { awaited, call, copied, tracing } from "./call.js";
import { arrayClass, type DType } from "./dtypes.js";
import { withTensors } from "./literals.js";
import type { Operator, Slot } from "./operator.js";
import { describe, isTensor, tensor, toArray, type Tensor } from "./tensor.js";

/** The callbacks of one call, by the names of their attributes. */
export type Callbacks = Readonly<Record<string, (...inputs: unknown[]) => unknown>>;

/** Sees each value that a callback returns, and gives what is to stand for it. */
export type Admit = (value: unknown) => unknown;

/** The function behind the generated If and Loop. */
export async function callWithCallbacks(operator: Operator, args: unknown[]): Promise<unknown> {
  const options = { ...(args.at(-1) as Callbacks) };
  const names = operator.attributes.map(({ name }) => name);
  if (!names.some((name) => typeof options[name] === "function")) return call(operator, args);
  const other = names.find((name) => typeof options[name] !== "function");
  if (other) throw new TypeError(`${operator.name}: ${other} must be a callback too`);
  const noGraphs = Object.fromEntries(names.map((name) => [name, new Uint8Array()]));
  const rest = [...args.slice(0, -1), { ...options, ...noGraphs }];
  if (tracing.call) return tracing.call(operator, rest, options);
  return call(operator, rest, { run: (checked) => interpret(checked, options, (value) => value) });
}

/** What a callback returns, as tensors. The first of them must have the given dtypes. */
export async function resultsOf(
  operator: Operator,
  name: string,
  returned: unknown,
  dtypes: readonly DType[],
  admit: Admit,
): Promise<Tensor[]> {
  const label = `${operator.name}: ${name}`;
  const list: unknown = await returned;
  const least = Math.max(dtypes.length, 1);
  if (!Array.isArray(list) || list.length < least) {
    throw new TypeError(`${label} must return an array of ${least} or more, not ${describe(list)}`);
  }
  const inputs = list.map((_, at): Slot => {
    const dtype = dtypes[at];
    return { name: `result ${at}`, ...(dtype && { literals: [dtype] }) };
  });
  const values = await Promise.all(list.map(async (value) => awaited(copied(admit(value)))));
  return values.map((value, at) => {
    const [made] = withTensors({ ...operator, name: label, inputs: [inputs[at]!] }, [value]);
    if (isTensor(made) && made.dtype === (dtypes[at] ?? made.dtype)) return made;
    const wanted = dtypes[at] ? `a tensor of ${dtypes[at]}` : "a tensor";
    throw new TypeError(`${label}: result ${at} must be ${wanted}, not ${describe(made)}`);
  });
}

/** Runs an If or a Loop whose inputs are tensors. */
export async function interpret(
  { operator, inputs }: Call,
  callbacks: Callbacks,
  admit: Admit,
): Promise<Value[]> {
  const run = (name: string, args: Tensor[], dtypes: DType[]) =>
    resultsOf(operator, name, callbacks[name]!(...args), dtypes, admit);
  if (operator.name === "If") {
    const isTrue = only(operator, inputs[0] as Tensor, "bool");
    return [await run(isTrue ? "then_branch" : "else_branch", [], [])];
  }
  const [count, first, initial = []] = inputs as [Tensor?, Tensor?, Tensor[]?];
  const rounds = count ? Number(only(operator, count, "int64")) : Infinity;
  const dtypes: DType[] = ["bool", ...initial.map(({ dtype }) => dtype)];
  const going = () => tensor("bool", [], [true]);
  let state = [first ?? going(), ...initial];
  const step = (round: number) =>
    run("body", [tensor("int64", [], [round]), going(), ...state.slice(1)], dtypes);
  const gathered: Tensor[][] = [];
  while (gathered.length < rounds && only(operator, state[0]!, "bool")) {
    const results = await step(gathered.length);
    state = results.slice(0, dtypes.length);
    gathered.push(results.slice(dtypes.length));
  }
  // Without a round, only a trial shows what the body gathers. It need not hold for these values.
  const like = gathered[0] ?? (await step(0).catch(() => [])).slice(dtypes.length);
  const columns = like.map((_, at) => gathered.map((round) => round[at]));
  return [[...state.slice(1), ...like.map((each, at) => stacked(each, columns[at]!))]];
}

function only({ name }: Operator, value: Tensor, dtype: DType): unknown {
  const elements = toArray(value);
  if (value.dtype === dtype && elements.length === 1) return elements[0];
  throw new TypeError(`${name} needs one ${dtype}, not ${describe(value)}`);
}

function stacked(like: Tensor, items: readonly (Tensor | undefined)[]): Tensor {
  const odd = items.findIndex((item) => describe(item) !== describe(like));
  if (odd >= 0) {
    throw new TypeError(`Loop cannot gather ${describe(like)} and ${describe(items[odd])}`);
  }
  const parts = items.map((item) => item!.data as Uint8Array);
  const Stored = arrayClass(like.dtype);
  const { length } = like.data as Uint8Array;
  const data = Stored ? (new Stored(length * parts.length) as Uint8Array) : parts.flat();
  if (Stored) parts.forEach((part, at) => (data as Uint8Array).set(part, at * length));
  return { dtype: like.dtype, shape: [items.length, ...like.shape], data } as Tensor;
}
