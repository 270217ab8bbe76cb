// From the options of a call to the attributes of a node.

import type { Value } from "./backend.js";
import type { Attribute, AttributeKind, Operator } from "./operator.js";
import { describe, isInteger, isTensor } from "./tensor.js";

/** The last argument of a call. */
export type Options = Readonly<Record<string, unknown>>;

type Rule = readonly [wording: string, accepts: (value: unknown) => boolean];

const isString = (value: unknown) => typeof value === "string";
const isBytes = (value: unknown) => value instanceof Uint8Array;
const isInt64 = (value: unknown) => isInteger(value) && value >= -(2 ** 63) && value < 2 ** 63;
const isSize = (size: unknown) => size === null || (isInteger(size) && size >= -1);
const isShape = (value: unknown) => value === null || (Array.isArray(value) && value.every(isSize));

const RULES: Readonly<Record<AttributeKind, Rule>> = {
  int: ["an integer", isInt64],
  float: ["a number", (value) => typeof value === "number"],
  number: ["a number", (value) => ["number", "bigint", "boolean"].includes(typeof value)],
  bool: ["a boolean", (value) => typeof value === "boolean"],
  string: ["a string", (value) => isString(value) || isBytes(value)],
  dtype: ["the name of a dtype", (value) => isString(value) || Number.isInteger(value)],
  shape: ["a shape", isShape],
  tensor: ["a tensor", isTensor],
  sparse: ["the bytes of a sparse tensor", isBytes],
  type: ["the bytes of a type", isBytes],
  graph: ["the bytes of a model or graph", isBytes],
  function: ["the name of a function", isString],
  unknown: ["anything", () => true],
};

/** Checks the options, and adds the attributes that follow from the inputs. */
export function attributesOf(
  operator: Operator,
  inputs: readonly (Value | undefined)[],
  options: Options,
): Map<string, unknown> {
  for (const key in options) {
    if (key !== "_outputs" && !operator.attributes.some((known) => keyOf(known) === key)) {
      const keys = operator.attributes.map(keyOf).filter((known) => known !== undefined);
      const known = keys.length ? `; it has ${keys.join(", ")}` : "";
      throw new TypeError(`${operator.name} has no option ${describe(key)}${known}`);
    }
  }
  const attributes = new Map<string, unknown>();
  for (const attribute of operator.attributes) {
    const value = attribute.from
      ? derived(attribute, attribute.from, inputs)
      : given(operator, attribute, options);
    const sent = value === undefined ? attribute.default : value;
    if (sent !== undefined) attributes.set(attribute.name, sent);
  }
  return attributes;
}

function keyOf(attribute: Attribute): string | undefined {
  return attribute.from ? undefined : (attribute.key ?? attribute.name);
}

function derived(
  attribute: Attribute,
  sources: readonly number[],
  inputs: readonly (Value | undefined)[],
): unknown {
  for (const source of sources) {
    const input = inputs[source];
    if (input === undefined) continue;
    if (isTensor(input)) return input.dtype;
    if (attribute.kind === "int") return input.length;
    if (attribute.list) return input.map((item) => item.dtype);
    if (input[0]) return input[0].dtype;
  }
  return undefined;
}

const warned = /* @__PURE__ */ new Set<string>();

/** Whether ONNX Runtime takes a value that the opset does not list. If so, it warns once. */
export function tolerates(operator: Operator, attribute: Attribute, item: unknown): boolean {
  if (typeof item !== "string") return false;
  const isChoice = (choice: string) => choice.toLowerCase() === item.toLowerCase();
  const inOtherCase = attribute.toleratesCase && attribute.choices?.some(isChoice);
  if (!inOtherCase && !attribute.tolerated?.includes(item)) return false;
  const subject = `${operator.name}: ${attribute.name} is ${describe(item)}`;
  if (!warned.has(subject)) {
    warned.add(subject);
    console.warn(`${subject}, which ONNX Runtime takes but the opset does not list`);
  }
  return true;
}

function given(operator: Operator, attribute: Attribute, options: Options): unknown {
  const key = attribute.key ?? attribute.name;
  const value = Object.hasOwn(options, key) ? options[key] : undefined;
  const isUnknownRank = value === null && attribute.kind === "shape" && !attribute.list;
  if (value == null && !isUnknownRank) {
    if (attribute.required) throw new TypeError(`${operator.name} needs the option ${key}`);
    return undefined;
  }
  const { choices, list } = attribute;
  const accepts = choices
    ? (item: unknown) =>
        choices.includes(item as string) || !!attribute.tolerates?.(operator, attribute, item)
    : RULES[attribute.kind][1];
  if (list ? Array.isArray(value) && Array.from(value).every(accepts) : accepts(value)) {
    return value;
  }
  const one = choices ? `one of ${choices.map(describe).join(", ")}` : RULES[attribute.kind][0];
  const wanted = list ? `an array, each element ${one}` : one;
  throw new TypeError(`${operator.name}: ${key} must be ${wanted}, not ${describe(value)}`);
}
