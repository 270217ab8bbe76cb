// Makes tensors of the numbers, booleans, strings and arrays that a call gives as inputs.

import { arrayClass, type DType } from "./dtypes.js";
import type { Operator, Slot } from "./operator.js";
import { cannotHold, describe, isInteger, isTensor, tensor, toArray } from "./tensor.js";
import type { Tensor } from "./tensor.js";

interface Literal {
  readonly shape: readonly number[];
  readonly elements: ArrayLike<unknown>;
}

// For an input that takes any dtype. The narrower ones are reached only by a typed array.
const USUAL = "float32 float64 int64 int32 bool string uint8 int8 int16 uint16 uint32 uint64";
const isFloat = (dtype: string) => /float|complex/.test(dtype);

/** The inputs, with a tensor in place of each literal. Anything else stays as it is. */
export function withTensors(operator: Operator, inputs: readonly unknown[]): unknown[] {
  const items = operator.inputs.flatMap((slot, index) => {
    const input = inputs[index];
    const given: unknown[] = !slot.list ? [input] : Array.isArray(input) ? Array.from(input) : [];
    const label = `${operator.name}: ${slot.name}`;
    return slot.kind ? [] : given.map((value) => ({ slot, value, literal: read(value, label) }));
  });
  const tensors = items.map(({ value }) => value).filter(isTensor);
  const made = items.map((item) => {
    const { slot, value, literal } = item;
    if (!literal) return value;
    const sharing = slot.variable ? items.filter((i) => i.slot.variable === slot.variable) : [item];
    const dtype =
      sharing.map((other) => other.value).find(isTensor)?.dtype ??
      chosenDType(
        sharing.flatMap((other) => other.literal ?? []),
        allowedDTypes(operator, slot),
        tensors,
        slot.exact,
      );
    const shape = slot.vector && !literal.shape.length ? [1] : literal.shape;
    return converted({ ...literal, shape }, dtype, `${operator.name}: ${slot.name}`);
  });
  for (const { slot, literal } of items) {
    if (literal) slot.check?.(operator, made[0], literal.elements);
  }
  return operator.inputs.map((slot, index) => {
    const own = made.filter((_, at) => items[at]!.slot === slot);
    return !own.length ? inputs[index] : slot.list ? own : own[0];
  });
}

/** Whether a value is a typed array, and not a DataView. */
export function isTypedArray(value: unknown): value is ArrayLike<unknown> {
  return ArrayBuffer.isView(value) && "length" in value;
}

function read(value: unknown, label: string): Literal | undefined {
  if (isTypedArray(value)) return { shape: [value.length], elements: value };
  if (value == null || typeof value === "function") return undefined;
  if (typeof value === "object" && !Array.isArray(value)) return undefined;
  const shape: number[] = [];
  let level: unknown[] = [value];
  while (Array.isArray(level[0])) {
    const { length } = level[0];
    if (!level.every((row) => Array.isArray(row) && row.length === length)) {
      throw new TypeError(`${label} has rows of different lengths`);
    }
    shape.push(length);
    level = level.flatMap((row) => Array.from(row as unknown[]));
  }
  if (level.some(isTensor)) {
    throw new TypeError(`${label} must be a tensor, not an array of them: ${describe(value)}`);
  }
  return { shape, elements: level };
}

function allowedDTypes({ inputs }: Operator, slot: Slot): readonly string[] {
  const first = inputs.find(({ variable }) => variable && variable === slot.variable) ?? slot;
  return first.literals ?? USUAL.split(" ");
}

/** For literals that no tensor gives a dtype. JavaScript cannot tell 1 from 1.0, so floats lead. */
function chosenDType(
  literals: readonly Literal[],
  allowed: readonly string[],
  tensors: readonly Tensor[],
  exact: boolean | undefined,
): string {
  const own = (dtype: string) => dtype !== "bool" && dtype !== "float16" && arrayClass(dtype);
  const ofTypedArray = allowed.find((dtype) =>
    literals.some(({ elements }) => elements.constructor === own(dtype)),
  );
  if (ofTypedArray) return ofTypedArray;
  const elements = literals.flatMap((literal) => Array.from(literal.elements));
  const has = (type: string) => elements.some((element) => typeof element === type);
  const suits = (dtype: string) => {
    if (has("string")) return dtype === "string";
    if (has("boolean")) return dtype === "bool";
    if (dtype.includes("int")) return elements.every(isInteger);
    return isFloat(dtype) && !has("bigint");
  };
  const suitable = allowed.filter(suits);
  const first = suitable[0] ?? allowed[0]!;
  // So that the exponent in `Pow(x, 0.1)` is as precise as `x`.
  const followed = tensors.find(({ dtype }) => isFloat(dtype) && suitable.includes(dtype));
  const best = isFloat(first) && followed ? followed.dtype : first;
  const holds = (dtype: string) => {
    try {
      const mustStay = (number: number) => exact || isInteger(number);
      return converted({ shape: [elements.length], elements }, dtype, "", mustStay);
    } catch {
      return false;
    }
  };
  return [best, ...suitable].find(holds) ?? best;
}

/**
 * Whether rounding changed a digit that was written in a whole number. So float32 takes 1e12,
 * which is how a large float is written, and refuses 16777217.
 */
function losesDigits(given: number, stored: number): boolean {
  if (!isInteger(given)) return false;
  const digits = given.toExponential().replace(/e.*|\D/g, "").length;
  return Number(stored.toPrecision(digits)) !== given;
}

/** A float may round, unless it `mustStay`. Nothing may overflow, become 0 or lose a fraction. */
function converted(
  { shape, elements }: Literal,
  dtype: string,
  label: string,
  mustStay = losesDigits,
): Tensor {
  const isComplex = dtype.startsWith("complex");
  // In a tensor, a Uint16Array would hold the bits of 16-bit floats. Here it holds numbers.
  const keeps = isTypedArray(elements) && !isComplex && !/float16|bool/.test(dtype);
  const values = (
    keeps ? elements : Array.from(elements).flatMap((each) => (isComplex ? [each, 0] : [each]))
  ) as number[];
  try {
    const made = tensor(dtype as DType, shape, values);
    if (made.data === (values as unknown) || !isFloat(dtype)) return made;
    const lost = (toArray(made) as number[]).findIndex((stored, at) => {
      const given = values[at]!;
      return !Object.is(stored, given) && (!stored || mustStay(given, stored));
    });
    if (lost >= 0) throw cannotHold(dtype, values, lost);
    return made;
  } catch (error) {
    throw new TypeError(`${label}: ${(error as Error).message}`);
  }
}

/** The value of a float attribute, which ONNX and TensorFlow keep as float32. */
export function requireFloat32(name: string, value: unknown): number {
  converted({ shape: [], elements: [value] }, "float32", name);
  return value as number;
}

/** The `check` of an exponent. A power has the dtype of its base. */
export function checkExponent(operator: Operator, base: unknown, elements: ArrayLike<unknown>) {
  const unfit = Array.from(elements).find((each) => !isInteger(each) || each < 0);
  if (unfit !== undefined && isTensor(base) && base.dtype.includes("int")) {
    throw new TypeError(`${operator.name}: cast an integer to a float to raise it to ${unfit}`);
  }
}
