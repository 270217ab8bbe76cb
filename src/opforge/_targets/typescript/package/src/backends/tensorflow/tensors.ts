// Copies tensors into TensorFlow's handles, and out of them.

import { BackendError } from "../../runtime/backend.js";
import { arrayClass, bytesOf, dataLength, type Handle } from "../../runtime/dtypes.js";
import { bytesToString, stringToBytes } from "../../runtime/strings.js";
import type { Tensor } from "../../runtime/tensor.js";
import type { Context } from "./context.js";
import { dtypeCode, dtypeName } from "./dtypes.js";
import type { Library, Pointer } from "./library.js";

const STRING_BYTES = 24; // sizeof(TF_TString)

/** The native things that one call has made, to be freed however it ends. */
export class Scope {
  readonly #context: Context;
  readonly #library: Library;
  readonly #handles: Pointer[] = [];
  // A tensor that the C API allocates does not free its strings, so they are freed here.
  readonly #stringTensors: { tensor: Pointer; strings: Pointer[] }[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#library = context.library;
  }

  /** A handle that holds the tensor until the scope is closed. */
  handleOf({ dtype, shape, data }: Tensor): Pointer {
    if (staysNative(dtype)) return this.#context.pointerOf(data as Handle);
    const library = this.#library;
    const code = dtypeCode(dtype);
    // Native code trusts these, and a tensor can be put together by hand.
    const Stored = dtype === "string" ? Array : arrayClass(dtype);
    const isSound = Stored && data instanceof Stored && shape.every(isSize);
    if (!isSound || data.length !== dataLength(dtype, shape)) {
      throw new BackendError("INVALID_ARGUMENT", `the data of an input is not ${dtype}[${shape}]`);
    }
    const size = ArrayBuffer.isView(data) ? data.byteLength : data.length * STRING_BYTES;
    const tensor = library.allocateTensor(code, shape, shape.length, size);
    if (!tensor) throw new BackendError("INVALID_ARGUMENT", `cannot allocate ${dtype}[${shape}]`);
    if (!ArrayBuffer.isView(data)) this.#writeStrings(tensor, data as string[]);
    else if (size) library.view(library.tensorData(tensor), size).set(bytesOf(data));
    const handle = library.newHandle(tensor, library.status);
    if (dtype !== "string") library.deleteTensor(tensor);
    library.check();
    this.#handles.push(handle);
    return handle;
  }

  /** Takes the handles of results over, and reads them. */
  tensorsOf(handles: readonly Pointer[]): Tensor[] {
    const library = this.#library;
    const readers = handles.map((handle) => {
      const dtype = dtypeName(library.handleType(handle));
      if (!staysNative(dtype)) this.#handles.push(handle);
      return { handle, dtype, kept: staysNative(dtype) && this.#context.keep(handle) };
    });
    return readers.map(({ handle, dtype, kept }) => {
      const shape = shapeOf(library, handle);
      return { dtype, shape, data: kept || readData(library, handle, dtype, shape) } as Tensor;
    });
  }

  /** Frees all that the scope holds. */
  close(): void {
    for (const handle of this.#handles) this.#library.deleteHandle(handle);
    for (const { tensor, strings } of this.#stringTensors) {
      for (const string of strings) this.#library.freeString(string);
      this.#library.deleteTensor(tensor);
    }
  }

  #writeStrings(tensor: Pointer, texts: readonly string[]): void {
    const library = this.#library;
    const strings = stringsIn(library, tensor, texts.length);
    for (const string of strings) library.initString(string);
    this.#stringTensors.push({ tensor, strings });
    strings.forEach((string, index) => {
      const bytes = stringToBytes(texts[index]!);
      library.copyString(string, bytes, bytes.length);
    });
  }
}

const staysNative = (dtype: string) => dtype === "resource" || dtype === "variant";
const isSize = (size: number) => Number.isSafeInteger(size) && size >= 0;

function stringsIn(library: Library, tensor: Pointer, count: number): Pointer[] {
  const first = library.tensorData(tensor);
  return Array.from({ length: count }, (_, index) => first + BigInt(index * STRING_BYTES));
}

function shapeOf(library: Library, handle: Pointer): number[] {
  const rank = library.handleRank(handle, library.status);
  library.check();
  const shape = [];
  while (shape.length < rank) shape.push(library.handleSize(handle, shape.length, library.status));
  return shape;
}

function readData(library: Library, handle: Pointer, dtype: string, shape: number[]): unknown {
  const length = dataLength(dtype, shape);
  const tensor = library.resolveHandle(handle, library.status);
  library.check();
  try {
    if (dtype === "string") {
      return stringsIn(library, tensor, length).map((string) => {
        const size = library.stringSize(string);
        return size ? bytesToString(library.view(library.stringData(string), size)) : "";
      });
    }
    const Stored = arrayClass(dtype);
    if (!Stored) throw new BackendError("UNIMPLEMENTED", `cannot read a result of ${dtype}`);
    const data = new Stored(length);
    if (length) bytesOf(data).set(library.view(library.tensorData(tensor), data.byteLength));
    return data;
  } finally {
    library.deleteTensor(tensor);
  }
}
