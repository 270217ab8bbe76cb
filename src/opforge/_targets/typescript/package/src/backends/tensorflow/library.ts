// TensorFlow's C API, through koffi.

import { createRequire } from "node:module";
import { BackendError } from "../../runtime/backend.js";

/** An address in native memory. */
export type Pointer = bigint;

interface Koffi {
  config(settings: object): unknown;
  load(path: string): { func<Signature>(prototype: string): Signature };
}

// Kernels run on the calling stack, and expect one the size of a thread's.
const STACK_BYTES = 8 << 20;
const RTLD_LAZY = 1;

const STATUS_NAMES = `OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND
  ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE
  UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED`.split(/\s+/);

function requireKoffi(): Koffi {
  let koffi: Koffi;
  try {
    koffi = createRequire(import.meta.url)<Koffi>("koffi");
  } catch (cause) {
    throw new Error("the TensorFlow backend needs the koffi package; install it", { cause });
  }
  try {
    koffi.config({ sync_stack_size: STACK_BYTES });
  } catch {
    // The settings are fixed once koffi has loaded any library.
  }
  return koffi;
}

/** The functions of a loaded library. */
export type Library = ReturnType<typeof openLibrary>;

/** Loads the library at a path. */
export function openLibrary(path: string) {
  const koffi = requireKoffi();
  const native = koffi.load(path);
  const bind = <Result = void>(prototype: string, from = native) =>
    from.func<(...args: unknown[]) => Result>(prototype);
  const isWindows = /\.dll$/i.test(path);
  // koffi unloads a library that it no longer needs, and TensorFlow's threads and exit handlers
  // would then crash the process. A reference that is never closed keeps it loaded.
  if (!isWindows) bind("void *dlopen(const char *, int)")(path, RTLD_LAZY);
  const status = bind<Pointer>("void *TF_NewStatus()")();
  const getCode = bind<number>("int TF_GetCode(void *)");
  const getMessage = bind<string>("const char *TF_Message(void *)");
  const setStatus = bind("void TF_SetStatus(void *, int, const char *)");

  function fail(): never {
    const error = new BackendError(STATUS_NAMES[getCode(status)] ?? "UNKNOWN", getMessage(status));
    // Some functions set it only when they fail.
    setStatus(status, 0, "");
    throw error;
  }

  return {
    status,
    /** Throws the status, after a function has given null. */
    fail,
    /** Throws the status, if the last function that took it failed. */
    check(): void {
      if (getCode(status) !== 0) fail();
    },
    // Not koffi's views of native memory: they pile up until the event loop next turns.
    copy: bind(
      "void memcpy(void *, void *, size_t)",
      isWindows ? koffi.load("msvcrt.dll") : native,
    ),

    version: bind<string>("const char *TF_Version()"),
    loadLibrary: bind<Pointer>("void *TF_LoadLibrary(const char *, void *)"),
    newContextOptions: bind<Pointer>("void *TFE_NewContextOptions()"),
    deleteContextOptions: bind("void TFE_DeleteContextOptions(void *)"),
    newContext: bind<Pointer>("void *TFE_NewContext(void *, void *)"),
    deleteContext: bind("void TFE_DeleteContext(void *)"),
    addFunction: bind("void TFE_ContextAddFunctionDef(void *, void *, size_t, void *)"),

    newOp: bind<Pointer | null>("void *TFE_NewOp(void *, const char *, void *)"),
    deleteOp: bind("void TFE_DeleteOp(void *)"),
    addInput: bind("void TFE_OpAddInput(void *, void *, void *)"),
    addInputList: bind("void TFE_OpAddInputList(void *, void *, int, void *)"),
    setInt: bind("void TFE_OpSetAttrInt(void *, const char *, int64_t)"),
    setFloat: bind("void TFE_OpSetAttrFloat(void *, const char *, float)"),
    setBool: bind("void TFE_OpSetAttrBool(void *, const char *, bool)"),
    setType: bind("void TFE_OpSetAttrType(void *, const char *, int)"),
    setValue: bind("void TFE_OpSetAttrValueProto(void *, const char *, void *, size_t, void *)"),
    execute: bind("void TFE_Execute(void *, void *, void *, void *)"),

    newHandle: bind<Pointer | null>("void *TFE_NewTensorHandle(void *, void *)"),
    deleteHandle: bind("void TFE_DeleteTensorHandle(void *)"),
    handleType: bind<number>("int TFE_TensorHandleDataType(void *)"),
    resolveHandle: bind<Pointer | null>("void *TFE_TensorHandleResolve(void *, void *)"),
    handleRank: bind<number>("int TFE_TensorHandleNumDims(void *, void *)"),
    handleSize: bind<number>("int64_t TFE_TensorHandleDim(void *, int, void *)"),

    allocateTensor: bind<Pointer | null>("void *TF_AllocateTensor(int, int64_t *, int, size_t)"),
    deleteTensor: bind("void TF_DeleteTensor(void *)"),
    fillTensor: bind("void TF_TensorFromProto(void *, void *, void *)"),
    newBuffer: bind<Pointer>("void *TF_NewBufferFromString(void *, size_t)"),
    deleteBuffer: bind("void TF_DeleteBuffer(void *)"),
    tensorData: bind<Pointer>("void *TF_TensorData(void *)"),

    stringData: bind<Pointer>("void *TF_StringGetDataPointer(void *)"),
    stringSize: bind<number>("size_t TF_StringGetSize(void *)"),
  };
}
