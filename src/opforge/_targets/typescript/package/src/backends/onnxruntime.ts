// Runs each call as an ONNX model of one node, on onnxruntime-node or onnxruntime-web.

import type { Backend, Call, Value } from "../runtime/backend.js";
import { dataLength } from "../runtime/dtypes.js";
import type { Operator } from "../runtime/operator.js";
import { grouped, totalCount } from "../runtime/results.js";
import { fromRuntime, importRuntime, openSession, requirePassable, toRuntime } from "./onnx/api.js";
import type { OnnxRuntime, Session } from "./onnx/api.js";
import { explained, subjectOf } from "./onnx/errors.js";
import { inputName, nodeInputs, outputName, singleNodeModel, type Node } from "./onnx/model.js";
import { modelKey, SessionCache } from "./onnx/sessions.js";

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
  /** The runtime that it has loaded. */
  readonly runtime: OnnxRuntime;
  /** The session options that it was given. */
  readonly sessionOptions: object | undefined;
  /** Releases the cached sessions. Later calls make new ones. */
  dispose(): Promise<void>;
}

// Each session has a pool of threads to itself, which inputs below this size do not repay.
const THREADED_ELEMENTS = 1 << 14;
// Failures arrive as exceptions, so they need not be logged too.
const FATAL_ONLY = 4;

/** Loads ONNX Runtime, and makes a backend to hand to `setBackend`. */
export async function onnxruntimeBackend(
  options: OnnxRuntimeOptions = {},
): Promise<OnnxRuntimeBackend> {
  const runtime = options.runtime ?? (await importRuntime());
  const { sessionOptions } = options;
  const sessions = new SessionCache(options.maxSessions ?? 256);
  // A few operators, such as MatMulNBits with a bias, load only when the shapes are stated.
  const needShapes = new WeakSet<Operator>();

  async function load(node: Node, threaded: boolean): Promise<Session> {
    for (const input of node.inputs) if (input) requirePassable(input.dtype);
    return openSession(runtime, singleNodeModel(node), {
      logSeverityLevel: FATAL_ONLY,
      ...(threaded ? {} : { intraOpNumThreads: 1 }),
      ...sessionOptions,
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
      const mayNeedShapes = !shaped && String(error).includes("ShapeInferenceError");
      if (mayNeedShapes) return runNode({ ...node, shaped: true });
      throw explained(subjectOf(node), error);
    } finally {
      sessions.giveBack(lease);
    }
  }

  function run(given: Call): Promise<Value[]> {
    const call = given.operator.subgraphs?.counted(given) ?? given;
    const shaped = needShapes.has(call.operator);
    return runNode({ call, inputs: nodeInputs(call), outputCount: totalCount(call), shaped });
  }

  return { framework: "onnx", runtime, sessionOptions, run, dispose: () => sessions.clear() };
}
