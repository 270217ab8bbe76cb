// Runs each call eagerly on TensorFlow's C library. It needs Node and the koffi package.

import { BackendError, type Backend, type Call, type Value } from "../runtime/backend.js";
import { grouped, totalCount } from "../runtime/results.js";
import { isTensor } from "../runtime/tensor.js";
import { setAttribute } from "./tensorflow/attributes.js";
import { Context } from "./tensorflow/context.js";
import { openLibrary, type Pointer } from "./tensorflow/library.js";
import { locateLibrary } from "./tensorflow/locate.js";
import { Scope } from "./tensorflow/tensors.js";

/** A backend for TensorFlow ops. */
export interface TensorFlowBackend extends Backend {
  /** TensorFlow's version. */
  readonly version: string;
  /** Loads the shared library of some custom ops, which runs its native code. */
  loadLibrary(path: string): void;
  /** Defines a function, from a serialized FunctionDef, for attributes to name. */
  addFunction(functionDef: Uint8Array): void;
  /** Frees the context, and every resource and variant in it. The backend runs nothing after. */
  dispose(): void;
}

/**
 * Loads TensorFlow, and makes a backend to hand to `setBackend`.
 *
 * @param libraryPath - The C library, or a folder that holds it. By default the environment
 *   variable TENSORFLOW_LIBRARY names it, or else it comes from the wheel that Python would import.
 */
export function tensorflowBackend(libraryPath?: string): TensorFlowBackend {
  const library = openLibrary(locateLibrary(libraryPath));
  const context = new Context(library);
  return {
    framework: "tensorflow",
    readsAtOnce: true,
    version: library.version(),
    run(call) {
      try {
        return execute(context, call);
      } catch (error) {
        if (!(error instanceof BackendError)) throw error;
        throw new BackendError(error.code, `${call.operator.name}: ${error.message}`);
      }
    },
    loadLibrary(path) {
      library.loadLibrary(path, library.status);
      library.check();
    },
    addFunction(functionDef) {
      library.addFunction(context.pointer, functionDef, functionDef.length, library.status);
      library.check();
    },
    dispose: () => context.dispose(),
  };
}

// Calls are synchronous, so they can share these. A fresh buffer costs as much as a small kernel.
const usualResults = new BigUint64Array(64);
const resultCount = new Int32Array(1);

function execute(context: Context, call: Call): Value[] {
  const { library } = context;
  const { status, check } = library;
  const { operator } = call;
  const reference = operator.inputs.find(isReference) ?? operator.results.find(isReference);
  if (reference) {
    const reason = `${reference.name} is a reference, which eager execution does not support`;
    throw new BackendError("UNIMPLEMENTED", `${reason}; use the op for resource variables`);
  }
  const count = totalCount(call);
  const results = count <= usualResults.length ? usualResults : new BigUint64Array(count);
  resultCount[0] = count;
  const op = library.newOp(context.pointer, operator.name, status) ?? library.fail();
  const scope = new Scope(context);
  try {
    for (const attribute of operator.attributes) {
      // TensorFlow itself takes a dtype from an input as that is added.
      if (attribute.from?.some((source) => isTensor(call.inputs[source]))) continue;
      const value = call.attributes.get(attribute.name);
      if (value !== undefined) setAttribute(library, op, attribute, value);
    }
    for (const input of call.inputs) {
      if (isTensor(input)) {
        library.addInput(op, scope.handleOf(input), status);
      } else {
        const handles = BigUint64Array.from(input ?? [], (item) => scope.handleOf(item));
        library.addInputList(op, handles, handles.length, status);
      }
      check();
    }
    library.execute(op, results, resultCount, status);
    check();
    const handles: Pointer[] = [];
    while (handles.length < resultCount[0]!) handles.push(results[handles.length]!);
    return grouped(call, scope.tensorsOf(handles));
  } finally {
    library.deleteOp(op);
    scope.close();
  }
}

const isReference = (slot: { readonly kind?: string }) => slot.kind === "reference";
