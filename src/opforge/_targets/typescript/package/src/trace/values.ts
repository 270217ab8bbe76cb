// What a trace records. A value points to the node that made it, and a node to its inputs. Nothing
// belongs to a "current" graph, so traces that overlap in time cannot mix.

import type { Call } from "../runtime/backend.js";
import type { DType } from "../runtime/dtypes.js";
import type { Tensor } from "../runtime/tensor.js";

let clock = 0;

/** A moment that is later than every earlier one. */
export const now = (): number => ++clock;

/** One call. */
export interface Node {
  readonly call: Call;
  readonly inputs: readonly (Operand | undefined)[];
  readonly outputs: Recorded[];
  /** The subgraphs that callbacks gave, by attribute. */
  readonly blocks: ReadonlyMap<string, Block>;
  readonly calledAt: number;
  /** Later than that of every node which it depends on. */
  readonly finishedAt: number;
}

/** What the traced function, or a callback, took and gave. */
export interface Block {
  readonly inputs: readonly Recorded[];
  readonly outputs: readonly Operand[];
  readonly startedAt: number;
}

/** A tensor that was computed at once while a trace ran, and that follows from a random draw. */
export interface Drawn {
  readonly at: number;
  /** The same as a result of a node. Absent for a result of an If or a Loop. */
  readonly value?: Recorded;
}

/** A tensor from outside the trace, or a literal. */
export interface Captured extends Tensor {
  readonly drawn?: Drawn;
}

export type Operand = Recorded | Captured;

/** A traced value: the result of a node, or else the input of a block. */
export class Recorded {
  readonly traced = true;
  readonly dtype: DType;
  readonly #node: Node | undefined;

  constructor(dtype: DType, node?: Node) {
    this.dtype = dtype;
    this.#node = node;
  }

  get node(): Node | undefined {
    return this.#node;
  }

  get data(): never {
    throw new TypeError("a traced value has no data; return it, and read the result of `run`");
  }

  get shape(): never {
    throw new TypeError("a traced value has no shape until the model runs; call Shape on it");
  }

  /** Or `x * 2` would be NaN, and `x > 0` false. */
  valueOf(): never {
    throw new TypeError("a traced value is no number until the model runs; call an operator on it");
  }

  get [Symbol.toStringTag](): string {
    return this.dtype;
  }
}

// Its length is unknown to the count of a call's results, and messages show it as unknown too.
const UNKNOWN_SHAPE = /* @__PURE__ */ Object.freeze([undefined as never]);

/** A tensor that carries a traced value through the checks of a call. */
export function standIn(value: Recorded): Tensor {
  return { dtype: value.dtype, shape: UNKNOWN_SHAPE, data: value as never };
}

/** The traced value behind a stand-in. Any other tensor stays as it is. */
export function operandOf(tensor: Tensor): Operand {
  return tensor.data instanceof Recorded ? tensor.data : tensor;
}
