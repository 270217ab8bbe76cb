import { fromRuntime, toRuntime, type OnnxRuntime, type Session } from "../backends/onnx/api.js";
import { explained } from "../backends/onnx/errors.js";
import { BackendError } from "../runtime/backend.js";
import { copied } from "../runtime/call.js";
import { describe, isTensor, requireInRange, type Tensor } from "../runtime/tensor.js";

type Port = { readonly name: string; readonly dtype: string };

/** Runs the session of a traced model. */
export class Runner {
  readonly #runtime: OnnxRuntime;
  readonly #session: Session;
  readonly #inputs: readonly Port[];
  readonly #outputs: readonly string[];
  readonly #running = new Set<Promise<unknown>>();
  // The copies that the last run is done with. Fresh memory costs several times a copy into it.
  #spare: readonly Tensor[] = [];
  #disposed: Promise<void> | undefined;

  constructor(runtime: OnnxRuntime, session: Session, inputs: Port[], outputs: string[]) {
    this.#runtime = runtime;
    this.#session = session;
    this.#inputs = inputs;
    this.#outputs = outputs;
  }

  async run(given: object): Promise<Record<string, Tensor>> {
    if (this.#disposed) throw new BackendError("FAILED_PRECONDITION", "the model is disposed");
    const copies = this.#checked(given).map((input, at) => copyInto(this.#spare[at], input));
    this.#spare = [];
    let running;
    try {
      const feeds = this.#inputs.map(({ name }, at) => [
        name,
        toRuntime(this.#runtime, copies[at]!),
      ]);
      this.#running.add((running = this.#session.run(Object.fromEntries(feeds))));
      const fetched = await running;
      return Object.fromEntries(this.#outputs.map((name) => [name, fromRuntime(fetched[name]!)]));
    } catch (error) {
      throw explained(`run(${copies.map(describe).join(", ")})`, error);
    } finally {
      this.#running.delete(running!);
      this.#spare = copies;
    }
  }

  dispose(): Promise<void> {
    this.#spare = [];
    return (this.#disposed ??= Promise.allSettled(this.#running).then(() =>
      this.#session.release(),
    ));
  }

  #checked(given: object): Tensor[] {
    if (typeof given !== "object" || !given || isTensor(given)) {
      throw new TypeError(`run takes an object of inputs, not ${describe(given)}`);
    }
    for (const key in given) {
      if (this.#inputs.some(({ name }) => name === key)) continue;
      const names = this.#inputs.map(({ name }) => name).join(", ");
      throw new TypeError(`run: there is no input ${describe(key)}; the model has (${names})`);
    }
    return this.#inputs.map(({ name, dtype }) => {
      const input = (given as Record<string, unknown>)[name];
      if (!isTensor(input) || input.dtype !== dtype) {
        throw new TypeError(`run: ${name} must be a tensor of ${dtype}, not ${describe(input)}`);
      }
      requireInRange(dtype, input.data);
      return input;
    });
  }
}

function copyInto(spare: Tensor | undefined, input: Tensor): Tensor {
  const [to, from] = [spare?.data, input.data] as [Uint8Array | undefined, Uint8Array];
  const fits = to?.constructor === from.constructor && to.length === from.length;
  if (!fits || !ArrayBuffer.isView(from)) return copied(input);
  to.set(from);
  return { dtype: input.dtype, shape: [...input.shape], data: to } as Tensor;
}
