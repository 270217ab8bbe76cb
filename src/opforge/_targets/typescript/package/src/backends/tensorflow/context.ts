import { BackendError } from "../../runtime/backend.js";
import type { Handle } from "../../runtime/dtypes.js";
import type { Library, Pointer } from "./library.js";

// An object, since TensorFlow reuses the address of a freed handle.
interface Key {
  readonly pointer: Pointer;
}

/** An eager context, and the handles in it that outlive a call: resources and variants. */
export class Context {
  readonly library: Library;
  #pointer: Pointer | undefined;
  // A handle's key is in `#live` for as long as the native handle exists.
  readonly #live = new Set<Key>();
  readonly #keys = new WeakMap<Handle, Key>();
  readonly #collected = new FinalizationRegistry<Key>((key) => this.#free(key));

  constructor(library: Library) {
    this.library = library;
    const options = library.newContextOptions();
    this.#pointer = library.newContext(options, library.status);
    library.deleteContextOptions(options);
    library.check();
  }

  /** The native context. */
  get pointer(): Pointer {
    if (this.#pointer) return this.#pointer;
    throw new BackendError("FAILED_PRECONDITION", "this TensorFlow backend has been disposed");
  }

  /** Takes a native handle over, until the result is disposed or collected. */
  keep(pointer: Pointer): Handle {
    const key = { pointer };
    const handle = { dispose: () => this.#free(key) };
    this.#live.add(key);
    this.#keys.set(handle, key);
    this.#collected.register(handle, key);
    return handle;
  }

  /** The native handle behind what `keep` gave. */
  pointerOf(handle: Handle): Pointer {
    const key = this.#keys.get(handle);
    if (key && this.#live.has(key)) return key.pointer;
    const state = key ? "has been disposed" : "does not come from this backend";
    throw new BackendError("FAILED_PRECONDITION", `an input's handle ${state}`);
  }

  /** Frees every handle, and then the context. */
  dispose(): void {
    for (const key of this.#live) this.#free(key);
    if (this.#pointer) this.library.deleteContext(this.#pointer);
    this.#pointer = undefined;
  }

  #free(key: Key): void {
    if (this.#live.delete(key)) this.library.deleteHandle(key.pointer);
  }
}
