// A model has one opset of each domain. This picks the oldest that has every revision in a trace.

import { fromBase64, importsOf, opsetFields } from "../backends/onnx/model.js";
import { bytesField, message } from "../backends/protobuf.js";
import type { Range } from "./records.js";
import { revisionOf } from "./schemas.js";
import { OLDEST_SOUND_OPSET } from "./table.js";
import type { Node } from "./values.js";

const FUNCTION_NAME = 1;
const FUNCTION_OPSET_IMPORT = 9;
// For a model of no standard operator, which may still need an Identity.
const ANY_OPSET: Range = [1, Infinity];

/** The opsets of a model by their domains in a graph, and its serialized functions. */
export interface Imports {
  readonly opsets: ReadonlyMap<string, number>;
  readonly functions: readonly Uint8Array[];
  /** The function that a node calls, where its operator has several. */
  readonly callees: ReadonlyMap<Node, string>;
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
  const callees = namesOf(nodes);
  const bodies = bodiesIn(nodes, opsets.get("")!, callees).map((b) => message([b, ...imports]));
  return { opsets, callees, functions: [...functions.values(), ...bodies] };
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

/**
 * Where attributes choose an operator's body, the first that is used keeps the operator's name.
 * The others get names of their own, since onnx's reference evaluator ignores ONNX's overloads.
 */
function namesOf(nodes: readonly Node[]): Map<Node, string> {
  const firsts = new Map<string, string>();
  const names = new Map<Node, string>();
  for (const node of nodes) {
    const { domain, name, body } = node.call.operator;
    if (!body?.overload) continue;
    const first = firsts.get(`${domain}.${name}`) ?? body.overload;
    firsts.set(`${domain}.${name}`, first);
    names.set(node, first === body.overload ? name : body.overload);
  }
  return names;
}

function bodiesIn(nodes: readonly Node[], opset: number, names: ReadonlyMap<Node, string>) {
  const found = new Map<string, readonly [proto: string, name: string | undefined]>();
  for (const node of nodes) {
    const { operator } = node.call;
    const { bodies } = revisionOf(operator)[3] ?? {};
    const run = bodies?.find(([first, last]) => first <= opset && opset <= last);
    run?.[2].forEach(([written, proto], at, all) => {
      const name = at === all.length - 1 ? names.get(node) : undefined;
      const key = name ? `${operator.domain}.${name}` : written;
      if ((found.get(key)?.[0] ?? proto) !== proto) {
        throw new TypeError(`trace: a model cannot hold two revisions of ${key}`);
      }
      found.set(key, [proto, name]);
    });
  }
  // Of a field that is written twice, the last counts.
  return Array.from(found.values(), ([proto, name]) =>
    message([fromBase64(proto), ...(name ? [bytesField(FUNCTION_NAME, name)] : [])]),
  );
}
