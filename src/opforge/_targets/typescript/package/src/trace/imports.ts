// A model has one opset of each domain. This picks the oldest that has every revision in a trace.

import { fromBase64, importsOf, opsetFields } from "../backends/onnx/model.js";
import { message } from "../backends/protobuf.js";
import type { BodyFunction, Range } from "./records.js";
import { revisionOf } from "./schemas.js";
import { OLDEST_SOUND_OPSET } from "./table.js";
import type { Node } from "./values.js";

const FUNCTION_OPSET_IMPORT = 9;
// For a model of no standard operator, which may still need an Identity.
const ANY_OPSET: Range = [1, Infinity];

/** The opsets of a model by their domains in a graph, and its serialized functions. */
export interface Imports {
  readonly opsets: ReadonlyMap<string, number>;
  readonly functions: readonly Uint8Array[];
}

/** For each domain, the ranges that each operator can do with. */
type Demands = Map<string, Map<string, readonly Range[]>>;

/** Throws where no opset has all the revisions. */
export function importsFor(nodes: readonly Node[]): Imports {
  const demands: Demands = new Map([["", new Map()]]);
  const functions = new Map<string, Uint8Array>();
  for (const { call, blocks } of nodes) {
    const { name, domain, subgraphs } = call.operator;
    const [first, last, , more] = revisionOf(call.operator);
    const demand = (of: string, ranges: readonly Range[]) => {
      const key = of === "ai.onnx" ? "" : of;
      const text = ranges.map(([from, to]) => (from < to ? `${from} to ${to}` : from)).join(", ");
      demands.set(key, (demands.get(key) ?? new Map()).set(`${name} needs ${text}`, ranges));
    };
    if (!blocks.size && subgraphs) {
      // A subgraph that came as bytes holds in its own opsets alone.
      const own = importsOf(call);
      for (const [of, opset] of own.opsets) demand(of, [[opset, opset]]);
      for (const bytes of own.functions) functions.set(bytes.join(), bytes);
      continue;
    }
    demand(domain, [[first, last]]);
    for (const [of, ...range] of more?.needs ?? []) demand(of, [range]);
    if (more?.bodies) demand("", more.bodies as readonly unknown[] as Range[]);
  }
  const opsets = new Map(Array.from(demands, ([of, all]) => [of, commonOpset(of, all)]));
  const imports = opsetFields(FUNCTION_OPSET_IMPORT, opsets);
  const bodies = bodiesIn(nodes, opsets.get("")!).map((b) => message([fromBase64(b), ...imports]));
  return { opsets, functions: [...functions.values(), ...bodies] };
}

function commonOpset(domain: string, demands: ReadonlyMap<string, readonly Range[]>): number {
  const all = [[ANY_OPSET], ...demands.values()];
  const firsts = all.flat().map(([first]) => first);
  const usual = domain ? 1 : OLDEST_SOUND_OPSET;
  const later = firsts.filter((first) => first > usual).sort((a, b) => a - b);
  const found = [usual, ...later, ...firsts].find((opset) =>
    all.every((ranges) => ranges.some(([first, last]) => first <= opset && opset <= last)),
  );
  if (found) return found;
  const needs = [...demands.keys()].join("; ");
  throw new TypeError(`trace: no opset of ${domain || "ai.onnx"} suits all its calls: ${needs}`);
}

function bodiesIn(nodes: readonly Node[], opset: number): string[] {
  const found = new Map<string, string>();
  for (const { call } of nodes) {
    const { bodies } = revisionOf(call.operator)[3] ?? {};
    const run = bodies?.find(([first, last]) => first <= opset && opset <= last);
    for (const [name, proto] of run?.[2] ?? ([] as BodyFunction[])) {
      if ((found.get(name) ?? proto) !== proto) {
        throw new TypeError(`trace: a model cannot hold two revisions of ${name}`);
      }
      found.set(name, proto);
    }
  }
  return [...found.values()];
}
