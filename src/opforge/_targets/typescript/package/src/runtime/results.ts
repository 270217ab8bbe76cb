// Which results a call has, and how many tensors are in each.

import type { Call, Value } from "./backend.js";
import type { Operator, Slot } from "./operator.js";
import { describe, isTensor, type Tensor } from "./tensor.js";

// Far above any real call. Room for the results is set aside before the runtime checks anything.
const MOST_RESULTS = 1 << 20;

/** The results up to the last required one; the first, where all are optional. */
function usualResults({ results }: Operator): number {
  let count = results.length;
  while (count > 1 && results[count - 1]?.optional) count--;
  return count;
}

/** The `counts` of a call. Where `_outputs` stands in for an attribute, that attribute is set. */
export function resultCounts(
  operator: Operator,
  inputs: Call["inputs"],
  attributes: Map<string, unknown>,
  outputs: unknown,
): (number | undefined)[] {
  const { name, results } = operator;
  const usual = usualResults(operator);
  const countsOf = (wanted: number) =>
    results
      .slice(0, wanted)
      .map((result) => (result.list ? listLength(operator, result, inputs, attributes) : 1));
  if (outputs == null) return countsOf(usual);
  if (
    typeof outputs !== "number" ||
    !Number.isInteger(outputs) ||
    outputs < 0 ||
    outputs > MOST_RESULTS
  ) {
    throw new TypeError(`${name}: _outputs must be a count, not ${describe(outputs)}`);
  }
  if (usual < results.length || !results.some((result) => result.list)) {
    if (outputs >= usual && outputs <= results.length) return countsOf(outputs);
    const range = usual < results.length ? `${usual} to ${results.length}` : usual;
    throw new RangeError(`${name}: _outputs must be ${range}, not ${outputs}`);
  }
  // There are lists and no results to choose from, so it is the number of tensors in all.
  const counts = countsOf(usual);
  const known = counts.reduce((sum: number, count) => sum + (count ?? 0), 0);
  const open = counts.indexOf(undefined);
  if (open < 0 ? known !== outputs : known > outputs) {
    throw new RangeError(`${name}: _outputs is ${outputs}, but this call has ${known} results`);
  }
  if (open >= 0 && open === counts.lastIndexOf(undefined)) {
    counts[open] = outputs - known;
    const source = results[open]?.countFrom?.[0];
    const counter = operator.attributes.find((attribute) => attribute.name === source);
    if (counter?.kind === "int" && !counter.list) attributes.set(counter.name, counts[open]);
  }
  return counts;
}

function listLength(
  operator: Operator,
  result: Slot,
  inputs: Call["inputs"],
  attributes: Call["attributes"],
): number | undefined {
  for (const source of result.countFrom ?? []) {
    const value =
      attributes.get(source) ?? inputs[operator.inputs.findIndex(({ name }) => name === source)];
    if (Array.isArray(value)) return value.length;
    if (isTensor(value)) return value.shape[0];
    if (typeof value === "number" || typeof value === "bigint") {
      if (value < 0 || value > MOST_RESULTS)
        throw new RangeError(`${operator.name}: ${source} cannot be ${value}`);
      return Number(value);
    }
  }
  return undefined;
}

/** For a runtime that must be told: how many tensors the results have in all. */
export function totalCount({ operator, counts }: Call): number {
  let total = 0;
  for (const count of counts) {
    if (count === undefined) {
      throw new TypeError(`${operator.name}: give the number of results as _outputs`);
    }
    total += count;
  }
  return total;
}

/** Shares a runtime's flat list of tensors out among the results. */
export function grouped({ operator, counts }: Call, tensors: readonly Tensor[]): Value[] {
  let next = 0;
  return counts.map((count = 0, index) =>
    operator.results[index]?.list ? tensors.slice(next, (next += count)) : tensors[next++]!,
  );
}
