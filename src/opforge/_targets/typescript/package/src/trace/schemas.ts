// What a trace must know of an operator beyond a single call: the opsets that have it, and the
// dtypes of its results. The generated table holds that, so that other bundles go without it.

import { ONNX_DTYPES } from "../backends/onnx/codes.js";
import type { Call } from "../runtime/backend.js";
import type { DType } from "../runtime/dtypes.js";
import type { Operator } from "../runtime/operator.js";
import { isTensor } from "../runtime/tensor.js";
import type { Revision, Typing, Variable } from "./records.js";
import { DTYPE_SETS, REVISIONS, TYPINGS } from "./table.js";

/** The table's entry for an operator. */
export function revisionOf({ domain, name, opset = 1, body }: Operator): Revision {
  const revisions = REVISIONS[`${domain} ${name}`];
  const found = revisions?.find(([first, last]) => first <= opset && opset <= last);
  if (!found) throw new TypeError(`${name} comes from another package than this \`trace\``);
  const [first, last, typing, more] = found;
  return body?.overload ? [first, last, typing, more?.cases?.[body.overload] ?? {}] : found;
}

/** Checks the dtypes of the inputs. Gives that of each result, where the schema tells it. */
export function resultDTypes(call: Call): (DType | undefined)[] {
  const typing = TYPINGS[revisionOf(call.operator)[2]]!;
  const bound = boundVariables(call, typing);
  return call.counts.flatMap((count = 0, index) => {
    const at = typing.results[index]!;
    const variable = typing.variables[at]!;
    const allowed = allowedBy(variable);
    const dtype = variable.mixed
      ? undefined
      : (bound.get(at) ??
        (allowed?.length === 1 ? allowed[0] : undefined) ??
        setByAttribute(call, variable) ??
        bound.get(variable.like ?? -1) ??
        variable.default);
    if (dtype && allowed && !allowed.includes(dtype)) {
      const { name, results } = call.operator;
      throw new TypeError(`${name}: ${results[index]!.name} cannot be ${dtype}`);
    }
    return Array<DType | undefined>(count).fill(dtype as DType | undefined);
  });
}

function allowedBy({ dtypes }: Variable): readonly string[] | undefined {
  return dtypes === undefined ? undefined : DTYPE_SETS[dtypes];
}

function boundVariables({ operator, inputs }: Call, typing: Typing): Map<number, string> {
  const bound = new Map<number, string>();
  inputs.forEach((input, index) => {
    const at = typing.inputs[index]!;
    const variable = typing.variables[at]!;
    const allowed = allowedBy(variable);
    const subject = `${operator.name}: ${operator.inputs[index]!.name}`;
    for (const { dtype } of [input ?? []].flat()) {
      if (allowed && !allowed.includes(dtype)) {
        throw new TypeError(`${subject} cannot be ${dtype}; it allows ${allowed.join(", ")}`);
      }
      if (!variable.mixed && (bound.get(at) ?? dtype) !== dtype) {
        const first = operator.inputs[typing.inputs.indexOf(at)]!.name;
        throw new TypeError(`${subject} is ${dtype}, but must be ${bound.get(at)}, like ${first}`);
      }
      bound.set(at, dtype);
    }
  });
  return bound;
}

function setByAttribute({ attributes }: Call, { setters = [] }: Variable): string | undefined {
  for (const [name, implied] of setters) {
    const value = attributes.get(name);
    // The code 0 stands for no dtype.
    if (value === undefined || (!implied && (value === 0 || value === "undefined"))) continue;
    if (implied) return implied;
    if (isTensor(value)) return value.dtype;
    if (typeof value !== "object") return ONNX_DTYPES[value as number] ?? String(value);
  }
  return undefined;
}
