import type { Operator } from "../../runtime/operator.js";
import { isTensor } from "../../runtime/tensor.js";
import type { Session } from "./api.js";
import type { Node } from "./model.js";

const operatorIds = new WeakMap<Operator, number>();
let nextOperatorId = 0;

/** A string that two calls share only if one model serves both. */
export function modelKey({ call, inputs, outputCount, shaped }: Node): string {
  const { operator, attributes } = call;
  if (!operatorIds.has(operator)) operatorIds.set(operator, nextOperatorId++);
  let key = `${operatorIds.get(operator)}>${outputCount}`;
  for (const input of inputs) key += `,${input?.dtype ?? ""}`;
  if (shaped) key += JSON.stringify(inputs.map((input) => input?.shape));
  for (const [name, value] of attributes) key += `;${name}=${valueKey(value)}`;
  return key;
}

function valueKey(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (isTensor(value)) return `${value.dtype}[${value.shape}]${valueKey(value.data)}`;
  return `[${Array.from(value as ArrayLike<unknown>, valueKey)}]`;
}

/** A session, from the moment that it is asked for, and the calls that are using it. */
export interface Lease {
  readonly key: string;
  readonly loading: Promise<Session>;
  session?: Session;
  users: number;
  lastUse: number;
}

/** Keeps the most recently used sessions, and releases each other one once no call uses it. */
export class SessionCache {
  readonly #leases = new Map<string, Lease>();
  readonly #capacity: number;
  #clock = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** The session for a key, loaded if need be. Each borrowing ends with `giveBack`. */
  borrow(key: string, load: () => Promise<Session>): Lease {
    let lease = this.#leases.get(key);
    if (!lease) this.#leases.set(key, (lease = { key, loading: load(), users: 0, lastUse: 0 }));
    lease.users++;
    lease.lastUse = this.#clock++;
    if (this.#leases.size > this.#capacity) {
      const oldest = [...this.#leases.values()].reduce((a, b) => (a.lastUse < b.lastUse ? a : b));
      void this.#evict(oldest);
    }
    return lease;
  }

  /** Ends a borrowing. A session that failed to load is forgotten. */
  giveBack(lease: Lease): void {
    lease.users--;
    if (!lease.session || this.#leases.get(lease.key) !== lease) void this.#evict(lease);
  }

  /** Releases every session; those in use, when their calls end. */
  async clear(): Promise<void> {
    await Promise.all(Array.from(this.#leases.values(), (lease) => this.#evict(lease)));
  }

  async #evict(lease: Lease): Promise<void> {
    if (this.#leases.get(lease.key) === lease) this.#leases.delete(lease.key);
    if (lease.users === 0) await lease.session?.release();
  }
}
