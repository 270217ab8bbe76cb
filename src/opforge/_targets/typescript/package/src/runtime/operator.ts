import type { Call } from "./backend.js";
import type { Refinements } from "./refine.js";

/** What a generated function knows about its operator, and hands to a backend. */
export interface Operator {
  /** Whose backend runs it: `onnx`, `tensorflow` or `paddle`. */
  readonly framework: string;
  /** Its domain; ONNX's default one is `ai.onnx`. */
  readonly domain: string;
  /** Its name in a graph. */
  readonly name: string;
  /** An opset that has this revision; absent in a registry without opsets. */
  readonly opset?: number;
  /** The inputs, in a graph's order. */
  readonly inputs: readonly Slot[];
  /** For each input, its position among the arguments, where the two orders differ. */
  readonly positions?: readonly number[];
  /** Every attribute that a call can have. */
  readonly attributes: readonly Attribute[];
  /** Every result that a call can ask for. */
  readonly results: readonly Slot[];
  /** A definition in terms of other operators, for a runtime that has no kernel. */
  readonly body?: Body;
  /** Reads its graph attributes. */
  readonly subgraphs?: Subgraphs;
  /** Further rules for the attributes, and a body for each of their values. */
  readonly refinements?: Refinements;
  /** Applies `refinements`. Only an operator that has them brings that code into a bundle. */
  readonly refine?: (operator: Operator, attributes: ReadonlyMap<string, unknown>) => Operator;
}

/** The opsets of an ONNX model, by their domains in a graph, and its serialized functions. */
export interface Imported {
  readonly opsets: Map<string, number>;
  readonly functions: Uint8Array[];
}

/** Reads the subgraphs of an ONNX operator, which come as the bytes of models or graphs. */
export interface Subgraphs {
  /** The call, with the length of a list result read from the subgraph that sets it. */
  counted(call: Call): Call;
  /** Adds what the call's subgraphs bring. */
  addImports(call: Call, imported: Imported): void;
  /** An attribute's value with only the GraphProto of each model. */
  graphIn(value: unknown): unknown;
}

/** An input or a result. */
export interface Slot {
  /** Its name in the schema. */
  readonly name: string;
  /** Whether it can be left out. */
  readonly optional?: boolean;
  /** Whether it is an array of values. */
  readonly list?: boolean;
  /** The fewest values that a list input takes. */
  readonly minimum?: number;
  /** The dtypes that an input takes, where no runtime would check them. */
  readonly dtypes?: readonly string[];
  /** The type variable of an input, if other values must have the same dtype. */
  readonly variable?: string;
  /** The dtypes for a literal, best first; any if absent. A variable's first input has them. */
  readonly literals?: readonly string[];
  /** An input that is only converted, so that not even a fraction in a literal may round. */
  readonly exact?: boolean;
  /** Refuses the elements of a literal that do not suit the operator's first input. */
  readonly check?: (operator: Operator, first: unknown, elements: ArrayLike<unknown>) => void;
  /** An input that is always a vector, so that one number stands for a vector of one. */
  readonly vector?: boolean;
  /** The attributes or inputs whose value or length is the length of a list result. */
  readonly countFrom?: readonly string[];
  /** What it is, if not a plain tensor: `sequence`, `map`, `reference` and so on. */
  readonly kind?: string;
}

/** How an attribute's value, or each element of a list, is given. */
export type AttributeKind =
  | "int"
  | "float"
  | "number"
  | "bool"
  | "string"
  | "dtype"
  | "shape"
  | "tensor"
  | "sparse"
  | "type"
  | "graph"
  | "function"
  | "unknown";

/** An attribute. */
export interface Attribute {
  /** Its name in a graph. */
  readonly name: string;
  /** Its key in the options, if that is not its name. */
  readonly key?: string;
  /** The kind of its value, or of a list's elements. */
  readonly kind: AttributeKind;
  /** Whether its value is an array. */
  readonly list?: boolean;
  /** Whether a call must give it. */
  readonly required?: boolean;
  /** The only strings that it takes. */
  readonly choices?: readonly string[];
  /** Strings outside the choices that ONNX Runtime takes. They give a warning. */
  readonly tolerated?: readonly string[];
  /** Whether the same goes for a choice in other capitals. */
  readonly toleratesCase?: boolean;
  /** Applies those two. Only an attribute that has them brings that code into a bundle. */
  readonly tolerates?: (operator: Operator, attribute: Attribute, item: unknown) => boolean;
  /** Sent when a call gives none. It is absent where the framework's own default serves. */
  readonly default?: unknown;
  /** The inputs whose dtype or length is its value. Callers do not give such an attribute. */
  readonly from?: readonly number[];
  /** How many results of a subgraph are not results of the operator. */
  readonly privateResults?: number;
}

/** ONNX functions that define an operator. */
export interface Body {
  /** The opset of each domain that the functions use. */
  readonly opsets: readonly (readonly [domain: string, opset: number])[];
  /** The first IR version that has every dtype which the functions name. */
  readonly irVersion?: number;
  /** Serialized FunctionProtos in base64: the operator's own, and those that it calls. */
  readonly functions: readonly string[];
  /** What tells it from the operator's other bodies, on its function and on its nodes. */
  readonly overload?: string;
}
