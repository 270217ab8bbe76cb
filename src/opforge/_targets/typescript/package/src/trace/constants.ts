import { bytesOf } from "../runtime/dtypes.js";
import { describe, type Tensor } from "../runtime/tensor.js";

/** The initializers of a model. Each call copies its tensors, so equal ones are merged. */
export class Constants {
  readonly all = new Map<string, Tensor>();
  readonly #names = new Map<string, string[]>();
  readonly #freshName: () => string;

  constructor(freshName: () => string) {
    this.#freshName = freshName;
  }

  nameOf(value: Tensor): string {
    const elements = elementsOf(value);
    const key = `${describe(value)}${elements.slice(0, 64)}`;
    const alike = this.#names.get(key) ?? [];
    const same = alike.find((name) => areEqual(elementsOf(this.all.get(name)!), elements));
    if (same) return same;
    const name = this.#freshName();
    this.#names.set(key, [...alike, name]);
    this.all.set(name, value);
    return name;
  }
}

function elementsOf({ data }: Tensor): Uint8Array | readonly string[] {
  return ArrayBuffer.isView(data) ? bytesOf(data) : (data as readonly string[]);
}

function areEqual(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}
