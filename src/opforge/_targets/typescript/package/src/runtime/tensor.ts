import { arrayClass, dataLength, isRawByte, packedBits } from "./dtypes.js";
import type { DataTypes, DType } from "./dtypes.js";
import { decodeHalf, encodeHalf, fractionBits } from "./half.js";
import type { MaybeTraced, TracedValue, Tracing } from "./signatures.js";

/** A dense array of one dtype. It is plain data, with nothing to free. */
export interface Tensor<out D extends DType = DType> {
  /** The type of the elements. */
  readonly dtype: D;
  /** The size of each axis; empty for a scalar. */
  readonly shape: readonly number[];
  /** The elements, in row-major order. */
  readonly data: DataTypes[D];
}

/** One element of a dtype, as a JavaScript value. */
export type ElementOf<D extends DType> = D extends "string"
  ? string
  : D extends "bool"
    ? boolean
    : D extends "int64" | "uint64"
      ? bigint
      : number;

/** What {@link tensor} takes as data. */
export type TensorData<D extends DType> =
  DataTypes[D] | readonly (ElementOf<D> | (D extends "string" ? never : number))[];

/**
 * Makes a tensor.
 *
 * @param dtype - The type of the elements.
 * @param shape - The size of each axis; `[]` for a scalar.
 * @param data - The elements in row-major order. The dtype's own typed array is used as it is,
 *   without a copy; other arrays are converted. Floats round to the nearest.
 */
export function tensor<D extends DType>(
  dtype: D,
  shape: readonly number[],
  data: TensorData<NoInfer<D>>,
): Tensor<D> {
  if (!Array.isArray(shape) || !shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new TypeError(`a shape is an array of sizes, not ${describe(shape)}`);
  }
  if (!Array.isArray(data) && !ArrayBuffer.isView(data)) {
    throw new TypeError(`a tensor's data is an array, not ${describe(data)}`);
  }
  const stored = store(dtype, data as ArrayLike<unknown>);
  const length = dataLength(dtype, shape);
  if (stored.length !== length) {
    throw new RangeError(`${dtype}[${shape}] takes ${length} values, not ${stored.length}`);
  }
  return { dtype, shape: [...shape], data: stored as DataTypes[D] };
}

function store(dtype: string, values: ArrayLike<unknown>): ArrayLike<unknown> {
  const Stored = dtype === "string" ? Array : arrayClass(dtype);
  if (!Stored) throw new TypeError(`cannot make a tensor of dtype ${describe(dtype)}`);
  if (Stored !== Array && values instanceof Stored) return requireInRange(dtype, values);
  if (isRawByte(dtype)) throw new TypeError(`${dtype} data is a Uint8Array of each value's bits`);
  const convert = converter(dtype);
  const stored = new Stored(values.length) as unknown[];
  for (let index = 0; index < values.length; index++) {
    const converted = convert(values[index]);
    if (converted === undefined) throw cannotHold(dtype, values, index);
    stored[index] = converted;
  }
  return stored;
}

/** The error for an element that a dtype cannot hold. */
export function cannotHold(dtype: string, values: ArrayLike<unknown>, at: number): TypeError {
  return new TypeError(`${dtype} cannot hold ${describe(values[at])}, at index ${at}`);
}

/** Refuses a byte that means nothing in a dtype of fewer bits, such as 255 for bool. */
export function requireInRange<Data>(dtype: string, data: Data): Data {
  const bits = dtype === "bool" ? 1 : packedBits(dtype);
  if (bits) {
    const bytes = data as Uint8Array;
    const least = dtype[0] === "i" ? -1 << (bits - 1) : 0;
    for (let at = 0; at < bytes.length; at++) {
      if ((bytes[at]! - least) >> bits) throw cannotHold(dtype, bytes, at);
    }
  }
  return data;
}

/** Turns a value into what the dtype's array stores, or into undefined if it does not fit. */
function converter(dtype: string): (value: unknown) => unknown {
  if (dtype === "string") return (value) => (typeof value === "string" ? value : undefined);
  if (dtype === "bool") {
    return (value) =>
      typeof value === "boolean" || value === 0 || value === 1 ? +value : undefined;
  }
  const integer = /(u?)int(\d+)/.exec(dtype);
  if (integer) {
    const bits = Number(integer[2]);
    const least = integer[1] ? 0 : -(2 ** (bits - 1));
    const end = least + 2 ** bits;
    const widen = bits === 64 ? BigInt : Number;
    return (value) =>
      isInteger(value) && value >= least && value < end ? widen(value) : undefined;
  }
  const fraction = fractionBits(dtype);
  const isDouble = arrayClass(dtype) === Float64Array;
  return (value) => {
    if (typeof value !== "number") return undefined;
    const stored = fraction ? encodeHalf(value, fraction) : isDouble ? value : Math.fround(value);
    const held = fraction ? decodeHalf(stored, fraction) : stored;
    const overflows = isFinite(value) && !isFinite(held);
    return overflows ? undefined : stored;
  };
}

/** The elements as a flat array, with bools as booleans and 16-bit floats decoded. */
export function toArray<D extends DType>(value: Tensor<D>): ElementOf<D>[] {
  const { dtype } = value;
  if (dtype !== "string" && (!arrayClass(dtype) || isRawByte(dtype))) {
    throw new TypeError(`${dtype} elements have no JavaScript value`);
  }
  const stored = Array.from(value.data as ArrayLike<number>);
  const fraction = fractionBits(dtype);
  if (fraction) return stored.map((bits) => decodeHalf(bits, fraction)) as ElementOf<D>[];
  return (dtype === "bool" ? stored.map(Boolean) : stored) as ElementOf<D>[];
}

/** Narrows a result whose dtype the compiler cannot know. Throws if it has another dtype. */
export function expectDType<D extends DType, M extends Tracing = never>(
  value: Tensor | TracedValue<DType, M> | undefined,
  dtype: D,
): MaybeTraced<D, NoInfer<M>> {
  if (value?.dtype !== dtype) throw new TypeError(`expected ${dtype}, not ${describe(value)}`);
  return value as Tensor<D>;
}

/** Whether a value has the fields of a tensor. */
export function isTensor(value: unknown): value is Tensor {
  const fields = value as Partial<Tensor & TracedValue> | null | undefined;
  if (typeof fields?.dtype !== "string" || fields.traced) return false;
  return Array.isArray(fields.shape) && !!fields.data;
}

/** Whether a value is ONNX Runtime's own tensor. */
export function isOrtTensor(value: unknown): boolean {
  return typeof value === "object" && !!value && "dims" in value && "getData" in value;
}

/** Whether a value is a bigint, or a number that is exactly an integer. */
export function isInteger(value: unknown): value is number | bigint {
  return typeof value === "bigint" || Number.isSafeInteger(value);
}

/** A value in a few words, for an error message. */
export function describe(value: unknown): string {
  if (isTensor(value)) return `${value.dtype}[${value.shape}]`;
  if ((value as TracedValue | undefined)?.traced) return `a traced ${(value as Tensor).dtype}`;
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (value instanceof Promise) return "a promise (is an `await` missing?)";
  if (isOrtTensor(value)) return "an ort.Tensor (`fromOrtTensor` converts it)";
  if (Array.isArray(value)) {
    return `[${value.slice(0, 6).map(describe).join(", ")}${value.length > 6 ? ", ..." : ""}]`;
  }
  if (typeof value === "function") return "a function";
  return typeof value === "object" && value ? "an object" : String(value);
}
