import { fromRuntime, toRuntime, type OnnxRuntime, type Session } from "../backends/onnx/api.js";
import { explained } from "../backends/onnx/errors.js";
import { BackendError } from "../runtime/backend.js";
import { copied } from "../runtime/call.js";
import { describe, isTensor, requireInRange, type Tensor } from "../runtime/tensor.js";
import { runImmediately } from "./immediate.js";

type Port = { readonly name: string; readonly dtype: string };

/** A run's inputs or their copies, and the runtime's tensors over them. */
interface Staged {
  readonly copies: Tensor[];
  readonly feeds: Record<string, object>;
}

/** Runs the session of a traced model. A runtime that reads inputs later is given copies. */
export class Runner {
  readonly #runtime: OnnxRuntime;
  readonly #session: Session;
  readonly #inputs: readonly Port[];
  readonly #outputs: readonly string[];
  readonly #isImmediate: boolean;
  #running = 0;
  #whenIdle: (() => void) | undefined;
  // What the last run is done with. Fresh memory costs several times a copy into it.
  #spare: Staged | undefined;
  #disposed: Promise<void> | undefined;

  constructor(
    runtime: OnnxRuntime,
    session: Session,
    inputs: Port[],
    outputs: string[],
    isImmediate: boolean,
  ) {
    this.#isImmediate = isImmediate;
    this.#runtime = runtime;
    this.#session = session;
    this.#inputs = inputs;
    this.#outputs = outputs;
  }

  async run(given: object): Promise<Record<string, Tensor>> {
    if (this.#disposed) throw new BackendError("FAILED_PRECONDITION", "the model is disposed");
    const staged = this.#staged(given as Record<string, unknown>);
    this.#running++;
    try {
      const fetched = await (this.#isImmediate
        ? runImmediately(this.#session, staged.feeds)
        : this.#session.run(staged.feeds));
      const results: Record<string, Tensor> = {};
      for (const name of this.#outputs) results[name] = fromRuntime(fetched[name]!);
      return results;
    } catch (error) {
      throw explained(`run(${staged.copies.map(describe).join(", ")})`, error);
    } finally {
      if (!this.#disposed && !this.#isImmediate) this.#spare = staged;
      if (!--this.#running) this.#whenIdle?.();
    }
  }

  dispose(): Promise<void> {
    this.#spare = undefined;
    return (this.#disposed ??= this.#release());
  }

  async #release(): Promise<void> {
    if (this.#running) await new Promise<void>((resolve) => (this.#whenIdle = resolve));
    await this.#session.release();
  }

  #staged(given: Record<string, unknown>): Staged {
    if (typeof given !== "object" || !given || isTensor(given)) {
      throw new TypeError(`run takes an object of inputs, not ${describe(given)}`);
    }
    const staged = this.#spare ?? { copies: [], feeds: {} };
    this.#spare = undefined;
    let at = 0;
    for (const { name, dtype } of this.#inputs) {
      const input = given[name];
      if (!isTensor(input) || input.dtype !== dtype) {
        throw new TypeError(`run: ${name} must be a tensor of ${dtype}, not ${describe(input)}`);
      }
      if (!refilled(staged.copies[at], input)) {
        // The runtime takes no SharedArrayBuffer.
        const isUsable = (input.data as Uint8Array).buffer instanceof ArrayBuffer;
        staged.copies[at] = this.#isImmediate && isUsable ? input : copied(input);
        staged.feeds[name] = toRuntime(this.#runtime, staged.copies[at]!);
      }
      requireInRange(dtype, input.data);
      at++;
    }
    for (const key in given) {
      if (Object.hasOwn(staged.feeds, key)) continue;
      const names = this.#inputs.map(({ name }) => name).join(", ");
      throw new TypeError(`run: there is no input ${describe(key)}; the model has (${names})`);
    }
    return staged;
  }
}

/** Whether an earlier copy could take the input's data. The runtime packs 4 bits into its own. */
function refilled(copy: Tensor | undefined, { dtype, shape, data }: Tensor): boolean {
  if (!copy || dtype === "string" || dtype.endsWith("t4")) return false;
  const [to, from] = [copy.data as Uint8Array, data as Uint8Array];
  const isAlike = to.constructor === from.constructor && to.length === from.length;
  if (!isAlike || shape.length !== copy.shape.length) return false;
  for (let axis = 0; axis < shape.length; axis++)
    if (shape[axis] !== copy.shape[axis]) return false;
  to.set(from);
  return true;
}
