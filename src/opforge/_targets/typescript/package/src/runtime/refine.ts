// What only a team's own operators ask of attributes. Bundles without such an operator lack it.

import type { Body, Operator } from "./operator.js";
import { describe } from "./tensor.js";

type Attributes = ReadonlyMap<string, unknown>;

/** The least and the most that is allowed, or null for no bound. */
type Span = readonly [least: number | null, most: number | null];

/** What an attribute may hold. `choices` and `values` apply to each element of a list. */
interface Rule {
  readonly name: string;
  readonly choices?: readonly (string | number | boolean)[];
  readonly anyCase?: boolean;
  readonly values?: Span;
  readonly length?: Span;
}

/** The rules of an operator's attributes, and its body for each of their values. */
export interface Refinements {
  readonly rules?: readonly Rule[];
  readonly cases?: readonly (readonly [when: readonly (readonly [string, unknown])[], Body])[];
}

// Sessions are kept by operator, so each case needs to stay one object.
const served = new WeakMap<Body, Operator>();

/** Checks a call's attributes, and gives the operator with the body that they choose. */
export function refine(operator: Operator, attributes: Attributes): Operator {
  const { rules = [], cases } = operator.refinements!;
  const listed = new Map(attributes);
  for (const rule of rules) {
    const value = attributes.get(rule.name);
    if (value !== undefined) listed.set(rule.name, checked(operator, rule, value)[0]);
  }
  if (!cases) return operator;
  const found = cases.find(([when]) => when.every(([name, value]) => listed.get(name) === value));
  if (!found) {
    const given = cases[0]![0].map(([name]) => `${name} ${describe(attributes.get(name))}`);
    throw new TypeError(`${operator.name} has no body for ${given.join(" and ")}`);
  }
  const [, body] = found;
  if (!served.has(body)) served.set(body, { ...operator, body });
  return served.get(body)!;
}

/** The value's elements, spelt as in the choices. */
function checked(operator: Operator, rule: Rule, value: unknown): unknown[] {
  const { key = rule.name, kind, list } = operator.attributes.find((a) => a.name === rule.name)!;
  const refuse = (subject: string, wanted: string, found: unknown): never => {
    throw new TypeError(`${operator.name}: ${subject} must be ${wanted}, not ${describe(found)}`);
  };
  const items = list ? (value as unknown[]) : [value];
  if (!isWithin(items.length, rule.length)) {
    refuse(`the length of ${key}`, spanText(rule.length!), items.length);
  }
  const subject = list ? `each element of ${key}` : key;
  // A node stores a float in 32 bits, and that is the value which must fit.
  const stored = (item: unknown) => (kind === "float" ? Math.fround(Number(item)) : Number(item));
  const normal = (item: unknown) => {
    if (kind === "string" || kind === "dtype") return rule.anyCase ? `${item}`.toLowerCase() : item;
    return stored(item);
  };
  const span = rule.values && (rule.values.map((n) => (n === null ? n : stored(n))) as never);
  return items.map((item) => {
    if (!isWithin(stored(item), span)) refuse(subject, spanText(rule.values!), item);
    if (!rule.choices) return item;
    const choice = rule.choices.find((each) => normal(each) === normal(item));
    return choice ?? refuse(subject, `one of ${rule.choices.map(describe).join(", ")}`, item);
  });
}

function isWithin(number: number, [least, most]: Span = [null, null]): boolean {
  return (least === null || number >= least) && (most === null || number <= most);
}

function spanText([least, most]: Span): string {
  if (least === most) return `${least}`;
  if (least === null) return `at most ${most}`;
  return most === null ? `at least ${least}` : `from ${least} to ${most}`;
}
