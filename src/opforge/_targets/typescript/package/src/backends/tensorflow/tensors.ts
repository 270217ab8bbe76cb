// Copies tensors into TensorFlow's handles, and out of them.

import { BackendError } from "../../runtime/backend.js";
import { arrayClass, dataLength, type Handle } from "../../runtime/dtypes.js";
import { bytesToString } from "../../runtime/strings.js";
import type { Tensor } from "../../runtime/tensor.js";
import { message } from "../protobuf.js";
import { tensorProto } from "./attributes.js";
import type { Context } from "./context.js";
import { dtypeCode, dtypeName } from "./dtypes.js";
import type { Library, Pointer } from "./library.js";

const STRING_BYTES = 24; // sizeof(TF_TString)
const GREATEST_RANK = 254;

const staysNative = (dtype: string) => dtype === "resource" || dtype === "variant";

/** The handles that one call has made, to be freed however it ends. */
export class Scope {
  readonly #context: Context;
  readonly #library: Library;
  readonly #handles: Pointer[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#library = context.library;
  }

  /** A handle that holds the tensor until the scope is closed. */
  handleOf(tensor: Tensor): Pointer {
    if (staysNative(tensor.dtype)) return this.#context.pointerOf(tensor.data as Handle);
    requireSound(tensor);
    const library = this.#library;
    const native = (tensor.dtype === "string" ? fromStrings : fromNumbers)(library, tensor);
    const handle = library.newHandle(native, library.status);
    library.deleteTensor(native);
    this.#handles.push(handle ?? library.fail());
    return handle!;
  }

  /** Takes the handles of results over, and reads them. */
  tensorsOf(handles: readonly Pointer[]): Tensor[] {
    const library = this.#library;
    // Every handle gets an owner before anything can fail.
    const owned = handles.map((handle) => {
      const dtype = dtypeName(library.handleType(handle));
      if (!staysNative(dtype)) this.#handles.push(handle);
      return { handle, dtype, kept: staysNative(dtype) && this.#context.keep(handle) };
    });
    return owned.map(({ handle, dtype, kept }) => {
      const shape = shapeOf(library, handle);
      return { dtype, shape, data: kept || readData(library, handle, dtype, shape) } as Tensor;
    });
  }

  /** Frees all that the scope holds. */
  close(): void {
    for (const handle of this.#handles) this.#library.deleteHandle(handle);
  }
}

/** A tensor can be put together by hand, and TensorFlow aborts the process on an unsound one. */
function requireSound({ dtype, shape, data }: Tensor): void {
  const Stored = dtype === "string" ? Array : arrayClass(dtype);
  let extent = 1;
  for (const size of shape) extent *= Number.isInteger(size) && size >= 0 ? size || 1 : NaN;
  const fits = Stored && data instanceof Stored && data.length === dataLength(dtype, shape);
  if (!fits || !Number.isSafeInteger(extent) || shape.length > GREATEST_RANK) {
    throw new BackendError("INVALID_ARGUMENT", `an input is not a valid ${dtype}[${shape}]`);
  }
}

function fromNumbers(library: Library, { dtype, shape, data }: Tensor): Pointer {
  const { byteLength } = data as ArrayBufferView;
  const native = library.allocateTensor(dtypeCode(dtype), shape, shape.length, byteLength);
  if (!native) throw new BackendError("RESOURCE_EXHAUSTED", `cannot allocate ${dtype}[${shape}]`);
  if (byteLength) library.copy(library.tensorData(native), data, byteLength);
  return native;
}

// By way of a proto, since only then does the tensor own its strings, and an op may keep it.
function fromStrings(library: Library, tensor: Tensor): Pointer {
  const proto = message(tensorProto(tensor));
  const native = fromNumbers(library, { dtype: "uint8", shape: [0], data: new Uint8Array() });
  const buffer = library.newBuffer(proto, proto.length);
  library.fillTensor(buffer, native, library.status);
  library.deleteBuffer(buffer);
  try {
    library.check();
    return native;
  } catch (error) {
    library.deleteTensor(native);
    throw error;
  }
}

function shapeOf(library: Library, handle: Pointer): number[] {
  const rank = library.handleRank(handle, library.status);
  if (rank < 0) library.fail();
  const shape: number[] = [];
  while (shape.length < rank) shape.push(library.handleSize(handle, shape.length, library.status));
  return shape;
}

function readData(library: Library, handle: Pointer, dtype: string, shape: number[]): unknown {
  const length = dataLength(dtype, shape);
  const native = library.resolveHandle(handle, library.status) ?? library.fail();
  try {
    const start = library.tensorData(native);
    if (dtype === "string") {
      return Array.from({ length }, (_, index) => {
        const string = start + BigInt(index * STRING_BYTES);
        const bytes = new Uint8Array(library.stringSize(string));
        if (bytes.length) library.copy(bytes, library.stringData(string), bytes.length);
        return bytesToString(bytes);
      });
    }
    const Stored = arrayClass(dtype);
    if (!Stored) throw new BackendError("UNIMPLEMENTED", `cannot read a result of ${dtype}`);
    const data = new Stored(length);
    if (length) library.copy(data, start, data.byteLength);
    return data;
  } finally {
    library.deleteTensor(native);
  }
}
