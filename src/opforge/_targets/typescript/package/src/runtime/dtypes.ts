/** What holds the elements of each dtype, in row-major order. */
export interface DataTypes {
  /** 0 or 1. */
  bool: Uint8Array;
  int2: Int8Array;
  int4: Int8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint2: Uint8Array;
  uint4: Uint8Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  /** The bits of each number, which `toArray` decodes. */
  float16: Uint16Array;
  /** The bits of each number, which `toArray` decodes. */
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  /** Real and imaginary parts in turn. */
  complex64: Float32Array;
  /** Real and imaginary parts in turn. */
  complex128: Float64Array;
  string: readonly string[];
  qint8: Int8Array;
  qint16: Int16Array;
  qint32: Int32Array;
  quint8: Uint8Array;
  quint16: Uint16Array;
  resource: Handle;
  variant: Handle;
}

/** The name of an element type. */
export type DType = keyof DataTypes;

/** Data that stays inside a runtime, such as a TensorFlow variable or dataset. */
export interface Handle {
  /** Lets go of it now. Otherwise that happens when the tensor is garbage collected. */
  dispose(): void;
}

/** An array of numbers or bigints over a buffer. */
export interface NumericArray extends ArrayBufferView, ArrayLike<number | bigint> {}

/** The class of a {@link NumericArray}. */
export interface NumericArrayClass {
  new (length: number): NumericArray;
  readonly name: string;
}

const ARRAYS: Readonly<Record<string, NumericArrayClass>> = {
  bool: Uint8Array,
  int2: Int8Array,
  int4: Int8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint2: Uint8Array,
  uint4: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
  qint8: Int8Array,
  qint16: Int16Array,
  qint32: Int32Array,
  quint8: Uint8Array,
  quint16: Uint16Array,
};

/** Whether JavaScript has no number for the dtype, so that each element is a byte of raw bits. */
export function isRawByte(dtype: string): boolean {
  return /^float[468]_/.test(dtype);
}

/** The bits of a number narrower than a byte; undefined for any other dtype. */
export function packedBits(dtype: string): number | undefined {
  const width = /^(?:u?int|float)([246])(?:_|$)/.exec(dtype)?.[1];
  return width ? Number(width) : undefined;
}

/** The typed array that holds a dtype, if one does. */
export function arrayClass(dtype: string): NumericArrayClass | undefined {
  if (Object.hasOwn(ARRAYS, dtype)) return ARRAYS[dtype];
  return isRawByte(dtype) ? Uint8Array : undefined;
}

/** The length of `data` in a tensor of this dtype and shape. */
export function dataLength(dtype: string, shape: readonly number[]): number {
  let length = dtype === "complex64" || dtype === "complex128" ? 2 : 1;
  for (const size of shape) length *= size;
  return length;
}

/** The same memory as bytes. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
