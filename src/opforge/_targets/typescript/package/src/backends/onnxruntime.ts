// Runs each call as an ONNX model of one node, on onnxruntime-node or onnxruntime-web.

import { BackendError, type Backend, type Call, type Value } from "../runtime/backend.js";
import { dataLength } from "../runtime/dtypes.js";
import type { Operator } from "../runtime/operator.js";
import { grouped, totalCount } from "../runtime/results.js";
import { describe, isTensor, type Tensor } from "../runtime/tensor.js";
import { fromRuntime, importRuntime, openSession, requirePassable, toRuntime } from "./onnx/api.js";
import type { OnnxRuntime, Session } from "./onnx/api.js";
import { inputName, outputName, singleNodeModel, type Node } from "./onnx/model.js";
import { modelKey, SessionCache } from "./onnx/sessions.js";
import { countedBySubgraph } from "./onnx/subgraph.js";

export { fromOrtTensor, toOrtTensor } from "./onnx/tensors.js";

/** How {@link onnxruntimeBackend} is set up. */
export interface OnnxRuntimeOptions {
  /** The imported runtime. By default onnxruntime-node under Node, and else onnxruntime-web. */
  readonly runtime?: OnnxRuntime;
  /** ONNX Runtime's session options, such as `executionProviders`. */
  readonly sessionOptions?: object;
  /** How many sessions to keep; 256 by default. */
  readonly maxSessions?: number;
}

/** A backend for ONNX operators. */
export interface OnnxRuntimeBackend extends Backend {
  /** Releases the cached sessions. Later calls make new ones. */
  dispose(): Promise<void>;
}

// Each session has a pool of threads to itself, which inputs below this size do not repay.
const THREADED_ELEMENTS = 1 << 14;
// Failures arrive as exceptions, so they need not be logged too.
const FATAL_ONLY = 4;
const TENSORS_ONLY = "ONNX Runtime for JavaScript passes only tensors";

/** Loads ONNX Runtime, and makes a backend to hand to `setBackend`. */
export async function onnxruntimeBackend(
  options: OnnxRuntimeOptions = {},
): Promise<OnnxRuntimeBackend> {
  const runtime = options.runtime ?? (await importRuntime());
  const sessions = new SessionCache(options.maxSessions ?? 256);
  // A few operators, such as MatMulNBits with a bias, load only when the shapes are stated.
  const needShapes = new WeakSet<Operator>();

  async function load(node: Node, threaded: boolean): Promise<Session> {
    for (const input of node.inputs) if (input) requirePassable(input.dtype);
    return openSession(runtime, singleNodeModel(node), {
      logSeverityLevel: FATAL_ONLY,
      ...(threaded ? {} : { intraOpNumThreads: 1 }),
      ...options.sessionOptions,
    });
  }

  async function runNode(node: Node): Promise<Value[]> {
    const { call, inputs, outputCount, shaped } = node;
    const threaded = inputs.some((x) => x && dataLength(x.dtype, x.shape) >= THREADED_ELEMENTS);
    const key = modelKey(node) + (threaded ? "|threaded" : "");
    const lease = sessions.borrow(key, () => load(node, threaded));
    try {
      const session = (lease.session ??= await lease.loading);
      if (shaped) needShapes.add(call.operator);
      const feeds: Record<string, object> = {};
      inputs.forEach((input, index) => {
        if (input) feeds[inputName(index)] = toRuntime(runtime, input);
      });
      const fetched = await session.run(feeds);
      const tensors = [];
      for (let index = 0; index < outputCount; index++) {
        tensors.push(fromRuntime(fetched[outputName(index)]!));
      }
      return grouped(call, tensors);
    } catch (error) {
      if (shaped || !String(error).includes("ShapeInferenceError")) throw explained(node, error);
      return runNode({ ...node, shaped: true });
    } finally {
      sessions.giveBack(lease);
    }
  }

  function run(given: Call): Promise<Value[]> {
    const call = countedBySubgraph(given);
    const shaped = needShapes.has(call.operator);
    return runNode({ call, inputs: nodeInputs(call), outputCount: totalCount(call), shaped });
  }

  return { framework: "onnx", run, dispose: () => sessions.clear() };
}

/** The inputs in one flat list. Refuses a call that passes anything but tensors, in or out. */
function nodeInputs({ operator, inputs, counts }: Call): Node["inputs"] {
  const other =
    operator.inputs.find((slot, index) => slot.kind && inputs[index]) ??
    operator.results.find((slot, index) => slot.kind && index < counts.length);
  if (other) {
    const found = `${other.name} is of the kind "${other.kind}"`;
    throw new BackendError("UNIMPLEMENTED", `${operator.name}: ${TENSORS_ONLY}, and ${found}`);
  }
  const flat: (Tensor | undefined)[] = [];
  for (const input of inputs) {
    if (!input || isTensor(input)) flat.push(input);
    else for (const item of input) flat.push(item);
  }
  while (flat.length && !flat.at(-1)) flat.pop();
  return flat;
}

// What ONNX Runtime says when it cannot do something, and what that means for the caller.
const LIMITS: readonly (readonly [RegExp, string])[] = [
  [/official released onnx opset/, "this ONNX Runtime does not load the opset; try an older one"],
  [
    /Could not find an implementation|Failed to find kernel/,
    "ONNX Runtime has no kernel for this revision and these dtypes",
  ],
  [
    /not a registered function|No Op registered/,
    "ONNX Runtime does not know it, and it has no body",
  ],
  [
    /[Uu]nsupported (?:data )?type|type is not supported/,
    "this ONNX Runtime has no tensors of the dtype",
  ],
  [/[Nn]on.tensor/, TENSORS_ONLY],
];

function explained({ call: { operator }, inputs }: Node, cause: unknown): BackendError {
  const said = cause instanceof Error ? cause.message : String(cause);
  const shown = inputs.map((input) => (input ? describe(input) : "null")).join(", ");
  const subject = `${operator.name}(${shown}) of ${operator.domain} ${operator.opset ?? 1}`;
  const limit = LIMITS.find(([pattern]) => pattern.test(said))?.[1];
  if (limit) return new BackendError("UNIMPLEMENTED", `${subject}: ${limit}\n${said}`, { cause });
  const code = cause instanceof BackendError ? cause.code : "FAILED";
  return new BackendError(code, `${subject}: ${said}`, { cause });
}
