// The types that generated signatures are written in.

import type { DataTypes, DType } from "./dtypes.js";
import type { ElementOf, Tensor } from "./tensor.js";

type Nested<Element> = Element | readonly Nested<Element>[];

/** A number, a boolean or a string, nested arrays of them, or a typed array. */
export type Literal<D extends DType> =
  Nested<number | ElementOf<D>> | Extract<DataTypes[D], ArrayBufferView>;

/** An input: a tensor, a promise of one, or a literal. */
export type Operand<D extends DType> = Tensor<D> | PromiseLike<Tensor<D>> | Literal<NoInfer<D>>;

/** A list input whose tensors all have the same dtype. */
export type OperandList<D extends DType> = {
  [K in D]: readonly Operand<K>[] | PromiseLike<readonly Tensor<K>[]>;
}[D];

// The compiler infers D from an intersection only when it has nothing else to go by.
type AsLastResort<D extends DType> = Tensor<D & { readonly _?: never }>;

/** An input with the dtype of an earlier one. After a literal, it sets that dtype. */
export type SameOperand<D extends DType> =
  Operand<NoInfer<D>> | AsLastResort<D> | PromiseLike<AsLastResort<D>>;

/** An array of tensors that all have the same dtype. */
export type TensorList<D extends DType> = { [K in D]: readonly Tensor<K>[] }[D];

/** A tensor for each dtype of a list. */
export type TensorsOf<Ds extends readonly DType[]> = { -readonly [K in keyof Ds]: Tensor<Ds[K]> };

/** The same, as an input. */
export type ReadonlyTensorsOf<Ds extends readonly DType[]> = {
  readonly [K in keyof Ds]: Tensor<Ds[K]>;
};

/** An input that `null` or `undefined` leaves out. */
export type Omissible<T> = T | null | undefined;

/** The value of an integer attribute. It takes a bigint to go beyond 2^53. */
export type Int = number | bigint;

/** The value of a string attribute: text, which is sent as UTF-8, or bytes. */
export type Bytes = string | Uint8Array;

/** The value of a shape attribute. `null` is an unknown rank; `null` or -1 is an unknown size. */
export type Shape = readonly (Int | null)[] | null;

/** The value of a graph attribute: the bytes of an ONNX model file, or of a GraphProto. */
export type Subgraph = Uint8Array;

/** The option that every operator has. */
export interface Outputs<N extends number> {
  /** Asks for the first N results. For a list of results, it gives their number. */
  readonly _outputs?: N | undefined;
}

type Take<All extends unknown[], N extends number> = All["length"] extends N
  ? All
  : All extends [...infer Earlier, unknown]
    ? Take<Earlier, N>
    : never;

/** The first N of an operator's results: one comes bare, and several as a tuple. */
export type First<N extends number, All extends unknown[]> = N extends 1 ? All[0] : Take<All, N>;
