// The one function behind every generated function.

import { attributesOf, type Options } from "./attributes.js";
import { backendFor, type Backend, type Value } from "./backend.js";
import type { Callbacks } from "./callbacks.js";
import { isTypedArray, withTensors } from "./literals.js";
import type { Operator, Slot } from "./operator.js";
import { resultCounts } from "./results.js";
import { describe, isOrtTensor, isTensor, requireInRange } from "./tensor.js";

/** While a trace runs, it takes every call. */
export const tracing: {
  call?: (operator: Operator, args: unknown[], callbacks?: Callbacks) => Promise<unknown>;
} = {};

/** Checks the arguments of a generated function, and runs its operator on the backend. */
export async function call(
  operator: Operator,
  args: unknown[],
  backend?: Backend,
): Promise<unknown> {
  if (!backend && tracing.call) return tracing.call(operator, args);
  backend ??= backendFor(operator);
  let options = takeOptions(operator, args);
  let given = operator.inputs.map((_, index) => args[operator.positions?.[index] ?? index]);
  const ready = given.every(isReady);
  if (!ready || !backend.readsAtOnce) {
    // The caller may refill its arrays as soon as this function waits for anything.
    given = given.map(copied);
    options = { ...options };
    for (const key in options) (options as Record<string, unknown>)[key] = copied(options[key]);
  }
  if (!ready) given = withTensors(operator, await Promise.all(given.map(awaited)));
  const inputs = operator.inputs.map((slot, index) => checkedInput(operator, slot, given[index]));
  const attributes = attributesOf(operator, inputs, options);
  operator = operator.refine?.(operator, attributes) ?? operator;
  const counts = resultCounts(operator, inputs, attributes, options["_outputs"]);
  const results = await backend.run({ operator, inputs, attributes, counts });
  return counts.length > 1 ? results : results[0];
}

/** An argument as it is now; for a promise, as it is when it arrives. */
export function copied<Argument>(value: Argument): Argument;
export function copied(value: unknown): unknown {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(copied);
  // A Buffer's own `slice` does not copy.
  if (isTypedArray(value)) return Uint8Array.prototype.slice.call(value);
  if (!isTensor(value)) return isPromise(value) ? Promise.resolve(value).then(copied) : value;
  return { ...value, dtype: value.dtype, shape: [...value.shape], data: copied(value.data) };
}

function isReady(input: unknown): boolean {
  return input == null || isTensor(input) || (Array.isArray(input) && isTensorList(input));
}

function isTensorList(items: readonly unknown[]): boolean {
  return items.length > 0 && items.every(isTensor);
}

/** An input may be a promise, and so may each item of a list. */
export async function awaited(input: unknown): Promise<unknown> {
  const value = await input;
  return Array.isArray(value) && value.some(isPromise) ? Promise.all(value) : value;
}

/** Whether a value is a promise, or anything else with a `then`. */
export function isPromise(value: unknown): boolean {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}

/** Removes the options from the arguments. They may stand in place of any omitted inputs. */
function takeOptions({ name, inputs }: Operator, args: unknown[]): Options {
  while (args.length > inputs.length && args.at(-1) == null) args.pop();
  const last = args.at(-1);
  const isOptions =
    typeof last === "object" &&
    last !== null &&
    // Maps and typed arrays have a tag.
    !(Symbol.toStringTag in last) &&
    !Array.isArray(last) &&
    !isPromise(last) &&
    !isOrtTensor(last) &&
    !isTensor(last);
  const options = isOptions ? (args.pop() as Options) : {};
  if (args.length > inputs.length) {
    const names = inputs.map((slot) => slot.name).join(", ");
    throw new TypeError(`${name} takes the inputs (${names}) and options, not ${describe(args)}`);
  }
  return options;
}

function checkedInput({ name }: Operator, slot: Slot, value: unknown): Value | undefined {
  if (value == null) {
    if (slot.optional) return undefined;
    throw new TypeError(`${name} needs the input ${slot.name}`);
  }
  // Only a backend knows what else it can take.
  if (slot.kind) return value as Value;
  const { list, minimum = 0, dtypes } = slot;
  const fits = (item: unknown) =>
    isTensor(item) &&
    (!dtypes || dtypes.includes(item.dtype)) &&
    requireInRange(item.dtype, item.data);
  const isList = Array.isArray(value) && value.length >= minimum;
  if (list ? isList && Array.from(value).every(fits) : fits(value)) return value as Value;
  const noun = list ? `an array of ${minimum ? `${minimum} or more ` : ""}tensors` : "a tensor";
  const wanted = dtypes ? `${noun} of ${dtypes.join(" or ")}` : noun;
  throw new TypeError(`${name}: ${slot.name} must be ${wanted}, not ${describe(value)}`);
}
