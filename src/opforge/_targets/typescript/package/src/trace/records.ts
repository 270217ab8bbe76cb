// The records of the generated table.

/** The first and the last of a run of opsets. */
export type Range = readonly [first: number, last: number];

/** One revision of an operator. `typing` is an index into TYPINGS. */
export type Revision = readonly [first: number, last: number, typing: number, more?: More];

/** What few revisions have. */
export interface More {
  /** Whether two calls with the same inputs may differ. */
  readonly random?: boolean;
  /** The bodies that it calls and then its own, as written for each run of standard opsets. */
  readonly bodies?: readonly (readonly [...Range, functions: readonly BodyFunction[]])[];
  /** The opsets of other domains in which the bodies hold. */
  readonly needs?: readonly (readonly [domain: string, ...Range])[];
  /** By overload, all of the above for an operator whose attributes choose its body. */
  readonly cases?: Readonly<Record<string, More>>;
}

/** A serialized FunctionProto in base64, without its opset imports. */
export type BodyFunction = readonly [name: string, proto: string];

/** For each input and each result, an index into `variables`. */
export interface Typing {
  readonly variables: readonly Variable[];
  readonly inputs: readonly number[];
  readonly results: readonly number[];
}

/** A dtype that inputs and results share. Without an input, the fields decide in their order. */
export interface Variable {
  /** An index into DTYPE_SETS; absent where any dtype will do. */
  readonly dtypes?: number;
  /** Attributes whose value is the dtype, or that imply one just by being given. */
  readonly setters?: readonly (readonly [attribute: string, implied?: string])[];
  /** The variable whose dtype it takes. */
  readonly like?: number;
  readonly default?: string;
  /** Whether each value of a list has a dtype of its own. */
  readonly mixed?: boolean;
}
