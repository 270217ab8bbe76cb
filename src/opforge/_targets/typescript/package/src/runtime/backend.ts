import type { Operator } from "./operator.js";
import type { Tensor } from "./tensor.js";

/** The value of one input or result: a tensor, or an array for a list. */
export type Value = Tensor | readonly Tensor[];

/** One call of an operator, already checked against its schema. */
export interface Call {
  /** What to run. */
  readonly operator: Operator;
  /** A value for each of `operator.inputs`; undefined for one that is left out. */
  readonly inputs: readonly (Value | undefined)[];
  /** Given and derived attributes, under their names in a graph. */
  readonly attributes: ReadonlyMap<string, unknown>;
  /**
   * An entry for each result that is wanted, from the first on: how many tensors it has, or
   * undefined for a list whose length the call does not tell.
   */
  readonly counts: readonly (number | undefined)[];
}

/** Something that runs operators. */
export interface Backend {
  /** The framework whose operators it runs. Without one, it runs those of every framework. */
  readonly framework?: string;
  /** Whether `run` has read all of a call when it returns. The call then need not copy its data. */
  readonly readsAtOnce?: boolean;
  /** Gives a value for each entry of `call.counts`. */
  run(call: Call): readonly Value[] | Promise<readonly Value[]>;
}

/** A runtime failed to run a call, or cannot run such a call. */
export class BackendError extends Error {
  override readonly name = "BackendError";
  /** `UNIMPLEMENTED` for what the runtime cannot do; else its status, like `INVALID_ARGUMENT`. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The backends that are set, by framework. */
export const backends = new Map<string | undefined, Backend>();

/** Makes a backend run its framework's operators from now on. Other frameworks keep theirs. */
export function setBackend(backend: Backend): void {
  if (typeof backend?.run !== "function") {
    const hint = backend instanceof Promise ? ", not a promise of one: `await` it" : "";
    throw new TypeError(`setBackend takes a backend${hint}`);
  }
  if (backend.framework === undefined) backends.clear();
  backends.set(backend.framework, backend);
}

/** The backend that is set for an operator. */
export function backendFor({ framework, name }: Operator): Backend {
  const backend = backends.get(framework) ?? backends.get(undefined);
  if (backend) return backend;
  throw new Error(`${name}: no backend is set for ${framework} operators; call setBackend first`);
}
