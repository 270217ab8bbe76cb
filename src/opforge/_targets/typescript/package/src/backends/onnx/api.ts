// The part of ONNX Runtime's JavaScript API that the backend uses, stated here so that the package
// compiles without the runtime.

import { BackendError } from "../../runtime/backend.js";
import type { Tensor } from "../../runtime/tensor.js";
import { rawData } from "./dtypes.js";
import { importNative, type Process } from "./native.js";

/** The module `onnxruntime-node`, `onnxruntime-web` or one of the latter's variants. */
export interface OnnxRuntime {
  /** Its session factory. */
  readonly InferenceSession: { create(model: Uint8Array, options?: object): Promise<object> };
  /** Its settings, which tell the web runtime from Node's. */
  readonly env?: { readonly versions: { readonly common: string; readonly web?: string } };
  /** Its tensor class. */
  readonly Tensor: new (type: never, data: never, dims: readonly number[]) => object;
}

/** ONNX Runtime's tensor. */
export interface RuntimeTensor {
  readonly type: string;
  readonly dims: readonly number[];
  readonly data: ArrayBufferView | readonly string[];
}

/** ONNX Runtime's session. */
export interface Session {
  readonly outputMetadata?: readonly { type?: string; shape?: readonly (number | string)[] }[];
  run(feeds: Record<string, object>): Promise<Record<string, RuntimeTensor>>;
  release(): Promise<void>;
}

const PASSABLE = /^(?:bool|string|float(?:16|32|64)|u?int(?:4|8|16|32|64))$/;

/** Imports onnxruntime-node under Node, and onnxruntime-web elsewhere or in its absence. */
export async function importRuntime(): Promise<OnnxRuntime> {
  const failures: unknown[] = [];
  const { process } = globalThis as { process?: Process };
  if (process?.versions?.node) {
    try {
      return await importNative(process);
    } catch (error) {
      failures.push(error);
    }
  }
  try {
    return await import("onnxruntime-web" as string);
  } catch (error) {
    const message = "cannot load ONNX Runtime; install onnxruntime-node or onnxruntime-web";
    throw new AggregateError([...failures, error], message);
  }
}

let queue: Promise<unknown> = Promise.resolve();

function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.then(ignore, ignore);
  return result;
}

function ignore(): void {}

/** Loads a model. onnxruntime-web fails when any two of its calls overlap, so they take turns. */
export async function openSession(
  runtime: OnnxRuntime,
  model: Uint8Array,
  options: object,
): Promise<Session> {
  const create = () => runtime.InferenceSession.create(model, options) as Promise<Session>;
  if (!runtime.env?.versions.web) return create();
  const session = await inTurn(create);
  return {
    outputMetadata: session.outputMetadata,
    run: (feeds) => inTurn(() => session.run(feeds)),
    release: () => inTurn(() => session.release()),
  };
}

/** Refuses a dtype that ONNX Runtime's JavaScript tensors lack. */
export function requirePassable(dtype: string): void {
  if (!PASSABLE.test(dtype)) {
    throw new BackendError("UNIMPLEMENTED", `ONNX Runtime for JavaScript has no ${dtype} tensors`);
  }
}

const isNibbles = (dtype: string) => dtype === "int4" || dtype === "uint4";

/** The runtime's tensor over the same data. */
export function toRuntime(runtime: Pick<OnnxRuntime, "Tensor">, tensor: Tensor): object {
  const data = isNibbles(tensor.dtype) ? rawData(tensor) : tensor.data;
  return new runtime.Tensor(tensor.dtype as never, data as never, tensor.shape);
}

/** Our tensor over the same data. */
export function fromRuntime({ type, dims, data }: RuntimeTensor): Tensor {
  if (isNibbles(type)) throw new BackendError("UNIMPLEMENTED", `cannot read a result of ${type}`);
  if (type !== "float16") return { dtype: type, shape: dims, data } as Tensor;
  // The runtime gives a Float16Array where the engine has one.
  const { buffer, byteOffset, byteLength } = data as ArrayBufferView;
  return { dtype: type, shape: dims, data: new Uint16Array(buffer, byteOffset, byteLength / 2) };
}
