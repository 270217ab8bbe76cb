// The types that generated signatures are written in.

import type { DataTypes, DType } from "./dtypes.js";
import type { ElementOf, Tensor } from "./tensor.js";

type Nested<Element> = Element | readonly Nested<Element>[];

/** A number, a boolean or a string, nested arrays of them, or a typed array. */
export type Literal<D extends DType> =
  Nested<number | ElementOf<D>> | Extract<DataTypes[D], ArrayBufferView>;

/** The constraint of a type parameter that is `true` where a call is traced, and else `never`. */
export type Tracing = true;

/** A value inside `trace`. It has neither data nor a shape until the model runs. */
export interface TracedValue<out D extends DType = DType, out M extends Tracing = Tracing> {
  /** The type of the elements. */
  readonly dtype: D;
  /** Tells it from a tensor. */
  readonly traced: M;
}

/** A tensor where `M` is `never`. Otherwise it may be a traced value, which has no data. */
export type MaybeTraced<D extends DType, M extends Tracing> =
  Tensor<D> | (M extends Tracing ? TracedValue<D, M> : never);

/** A traced value or a tensor. */
export type Traced<D extends DType = DType> = Tensor<D> | TracedValue<D>;

/** An input: a tensor, a promise of one, or a literal. */
export type Operand<D extends DType, M extends Tracing = never> =
  MaybeTraced<D, M> | PromiseLike<MaybeTraced<D, M>> | Literal<NoInfer<D>>;

/** A list input whose tensors all have the same dtype. */
export type OperandList<D extends DType, M extends Tracing = never> = {
  [K in D]: readonly Operand<K, M>[] | PromiseLike<readonly MaybeTraced<K, M>[]>;
}[D];

// The compiler infers D from an intersection only when it has nothing else to go by.
type AsLastResort<D extends DType, M extends Tracing> = MaybeTraced<D & { readonly _?: never }, M>;

/** An input with the dtype of an earlier one. After a literal, it sets that dtype. */
export type SameOperand<D extends DType, M extends Tracing = never> =
  Operand<NoInfer<D>, M> | AsLastResort<D, M> | PromiseLike<AsLastResort<D, M>>;

type Awaitable<T> = T | PromiseLike<T>;
type Operands<Ds extends readonly DType[]> = { readonly [K in keyof Ds]: Operand<Ds[K], Tracing> };

/** An input for each dtype of a list. */
export type OperandsOf<Ds extends readonly DType[], M extends Tracing> = Operands<Ds> &
  readonly Operand<DType, M>[];

/** A result for each dtype of a list. */
export type ResultsOf<Ds extends readonly DType[], M extends Tracing> = {
  -readonly [K in keyof Ds]: MaybeTraced<Ds[K], M>;
};

/** The callbacks of If. */
export interface Branches<Ds extends readonly DType[], M extends Tracing> {
  /** Gives the results where the condition is true. */
  readonly then_branch: () => Awaitable<OperandsOf<Ds, M>>;
  /** Gives the results where it is false. */
  readonly else_branch: () => Awaitable<OperandsOf<NoInfer<Ds>, M>>;
}

/** The callback of Loop. `M` tells whether its inputs are traced, and `N` its results. */
export interface LoopBody<Ds extends readonly DType[], M extends Tracing, N extends Tracing> {
  /** Gives the next condition, the next carried values, and then any values to gather. */
  readonly body: (
    round: MaybeTraced<"int64", M>,
    condition: MaybeTraced<"bool", M>,
    ...carried: ResultsOf<Ds, M>
  ) => Awaitable<
    readonly [Operand<"bool", N>, ...Operands<Ds>, ...Operand<DType, N>[]] &
      readonly Operand<DType, N>[]
  >;
}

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
