// The types that generated signatures are written in.

import type { DType } from "./dtypes.js";
import type { Tensor } from "./tensor.js";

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
