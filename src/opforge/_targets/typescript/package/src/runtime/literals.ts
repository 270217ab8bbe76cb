// Makes tensors of the numbers, booleans, strings and arrays that a call gives as inputs.

import { arrayClass, type DType } from "./dtypes.js";
import type { Operator, Slot } from "./operator.js";
import { describe, isInteger, isTensor, tensor, toArray, type Tensor } from "./tensor.js";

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
      );
    const shape = slot.vector && !literal.shape.length ? [1] : literal.shape;
    return converted({ ...literal, shape }, dtype, `${operator.name}: ${slot.name}`);
  });
  return operator.inputs.map((slot, index) => {
    const own = made.filter((_, at) => items[at]!.slot === slot);
    return !own.length ? inputs[index] : slot.list ? own : own[0];
  });
}

function isTypedArray(value: unknown): value is ArrayLike<unknown> {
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
  return isFloat(first) && followed ? followed.dtype : first;
}

/** Floats may round. Nothing may overflow or lose a fraction. */
function converted({ shape, elements }: Literal, dtype: string, label: string): Tensor {
  const isComplex = dtype.startsWith("complex");
  // In a tensor, a Uint16Array would hold the bits of 16-bit floats. Here it holds numbers.
  const keeps = isTypedArray(elements) && !isComplex && !/float16|bool/.test(dtype);
  const values = keeps
    ? elements
    : Array.from(elements).flatMap((element) => (isComplex ? [element, 0] : [element]));
  try {
    const made = tensor(dtype as DType, shape, values as number[]);
    if (made.data === values || !isFloat(dtype)) return made;
    const lost = toArray(made).findIndex(
      (stored, at) => !Number.isFinite(stored) && Number.isFinite(values[at]),
    );
    if (lost >= 0) throw new TypeError(`${dtype} cannot hold ${values[lost]}, at index ${lost}`);
    return made;
  } catch (error) {
    throw new TypeError(`${label}: ${(error as Error).message}`);
  }
}
