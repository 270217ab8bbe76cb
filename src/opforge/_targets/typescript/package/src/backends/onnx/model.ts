// Writes a call as an ONNX model of one node. The numbers are those of the fields in onnx.proto.

import { BackendError, type Call } from "../../runtime/backend.js";
import { requireFloat32 } from "../../runtime/literals.js";
import type { Attribute, AttributeKind, Imported, Operator } from "../../runtime/operator.js";
import { isTensor, type Tensor } from "../../runtime/tensor.js";
import { bytesField, floatField, intField, message, messageField } from "../protobuf.js";
import { FIRST_IR_VERSIONS } from "./codes.js";
import { dtypeCode, rawData } from "./dtypes.js";

// Every supported runtime loads this one, so only a newer dtype raises it.
const USUAL_IR_VERSION = 10;

/** For one value and for a list: the AttributeType, and the field of AttributeProto. */
type Storage = readonly [type: number, field: number, listType: number, listField: number];

const STORAGE: Partial<Record<AttributeKind, Storage>> = {
  float: [1, 2, 6, 7],
  int: [2, 3, 7, 8],
  bool: [2, 3, 7, 8],
  dtype: [2, 3, 7, 8],
  string: [3, 4, 8, 9],
  tensor: [4, 5, 9, 10],
  graph: [5, 6, 10, 11],
  sparse: [11, 22, 12, 23],
  type: [13, 14, 14, 15],
};

const inputNames: string[] = [];
const outputNames: string[] = [];

// Names are kept, since a fresh string is slow as a key. A subgraph must not reuse them.

/** The name of the node's input at a position. */
export const inputName = (index: number): string => (inputNames[index] ??= `opforge_in${index}`);

/** The name of the node's output at a position. */
export const outputName = (index: number): string => (outputNames[index] ??= `opforge_out${index}`);

/** A call as a node has it. */
export interface Node {
  readonly call: Call;
  /** One flat list, with undefined for an input that is left out. */
  readonly inputs: readonly (Tensor | undefined)[];
  readonly outputCount: number;
  /** Whether the model states the inputs' shapes. If not, it serves every size and rank. */
  readonly shaped: boolean;
}

/** The shape that a model states: for each axis a number, a name, or null for any size. */
export type Sizes = readonly (number | string | null)[];

/** Why a call with a sequence or a map is refused. */
export const TENSORS_ONLY = "ONNX Runtime for JavaScript passes only tensors";

/** The inputs in one flat list. Refuses a call that passes anything but tensors, in or out. */
export function nodeInputs({ operator, inputs, counts }: Call): Node["inputs"] {
  const other =
    operator.inputs.find((slot, index) => slot.kind && inputs[index]) ??
    operator.results.find((slot, index) => slot.kind && index < counts.length);
  if (other) {
    const found = `${other.name} is of the kind "${other.kind}"`;
    throw new BackendError("UNIMPLEMENTED", `${operator.name}: ${TENSORS_ONLY}, and ${found}`);
  }
  const flat: (Tensor | undefined)[] = [];
  for (const input of inputs) {
    if (!input || isTensor(input)) flat.push(input);
    else for (const item of input) flat.push(item);
  }
  while (flat.length && !flat.at(-1)) flat.pop();
  return flat;
}

/** The serialized ModelProto. */
export function singleNodeModel({ call, inputs, outputCount, shaped }: Node): Uint8Array {
  const { operator } = call;
  const length = Math.max(outputCount, outputsOnNode(operator));
  const outputs = Array.from({ length }, (_, index) => outputName(index));
  const names = inputs.map((input, index) => (input ? inputName(index) : ""));
  const graph = [
    messageField(1, nodeProto(call, operator.name, names, outputs)),
    bytesField(2, operator.name),
    ...inputs.flatMap((x, index) =>
      x ? messageField(11, valueInfo(names[index]!, x.dtype, shaped ? x.shape : undefined)) : [],
    ),
    // The runtime infers the types of the outputs.
    ...outputs.slice(0, outputCount).map((name) => messageField(12, [bytesField(1, name)])),
  ];
  const { opsets, functions } = importsOf(call);
  return message([
    intField(1, irVersion(call, inputs)),
    messageField(7, graph),
    ...opsetFields(8, opsets),
    ...functions.map((bytes) => bytesField(25, bytes)),
  ]);
}

/** ONNX Runtime wants every output of a function on its node, even the optional ones. */
export function outputsOnNode({ body, results }: Operator): number {
  return body ? results.filter(({ list }) => !list).length : 0;
}

/** The fields of a NodeProto. */
export function nodeProto(call: Call, name: string, inputs: string[], outputs: string[]) {
  const stored = (attribute: Attribute) => {
    const value = call.attributes.get(attribute.name);
    return attribute.kind === "graph" ? call.operator.subgraphs!.graphIn(value) : value;
  };
  return [
    ...inputs.map((input) => bytesField(1, input)),
    ...outputs.map((output) => bytesField(2, output)),
    bytesField(3, name),
    bytesField(4, call.operator.name),
    ...givenIn(call).map((a) => messageField(5, attributeProto(a, stored(a)))),
    bytesField(7, protoDomain(call.operator.domain)),
    ...(call.operator.body?.overload ? [bytesField(8, call.operator.body.overload)] : []),
  ];
}

function givenIn({ operator, attributes }: Call): Attribute[] {
  return operator.attributes.filter(({ name }) => attributes.has(name));
}

/** The oldest that has the dtypes of the inputs, the attributes and the body. */
export function irVersion(call: Call, inputs: readonly ({ dtype: string } | undefined)[]): number {
  const first = (dtype: string | number) => FIRST_IR_VERSIONS[dtypeCode(dtype)] ?? 1;
  const ofAttributes = givenIn(call).flatMap(({ name, kind }) =>
    [call.attributes.get(name)].flat().map((value) => {
      if (kind === "tensor") return first((value as Tensor).dtype);
      return kind === "dtype" ? first(value as string) : 1;
    }),
  );
  const ofInputs = inputs.map((input) => (input ? first(input.dtype) : 1));
  const needed = [call.operator.body?.irVersion ?? 1, ...ofInputs, ...ofAttributes];
  return needed.reduce((a, b) => Math.max(a, b), USUAL_IR_VERSION);
}

function protoDomain(domain: string): string {
  return domain === "ai.onnx" ? "" : domain;
}

/** The opsets and functions of the model: the operator's own, and those of its subgraphs. */
export function importsOf(call: Call): Imported {
  const { domain, opset = 1, body, subgraphs } = call.operator;
  const opsets = new Map(body?.opsets.map(([name, version]) => [protoDomain(name), version]));
  const imported = { opsets, functions: body?.functions.map(fromBase64) ?? [] };
  subgraphs?.addImports(call, imported);
  if (!opsets.has(protoDomain(domain))) opsets.set(protoDomain(domain), opset);
  return imported;
}

/** An OperatorSetIdProto for each opset, as a field of a model or of a function. */
export function opsetFields(field: number, opsets: ReadonlyMap<string, number>): Uint8Array[] {
  return Array.from(opsets, ([domain, opset]) =>
    messageField(field, [bytesField(1, domain), intField(2, opset)]),
  );
}

/** The bytes of a function that the package carries. */
export function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/** The fields of a tensor's ValueInfoProto. */
export function valueInfo(name: string, dtype: string, shape: Sizes | undefined): Uint8Array[] {
  const axis = (size: Sizes[number]) =>
    size === null ? [] : [typeof size === "string" ? bytesField(2, size) : intField(1, size)];
  const axes = shape?.map((size) => messageField(1, axis(size)));
  const tensorType = [intField(1, dtypeCode(dtype)), ...(axes ? [messageField(2, axes)] : [])];
  return [bytesField(1, name), messageField(2, [messageField(1, tensorType)])];
}

function attributeProto(attribute: Attribute, value: unknown): Uint8Array[] {
  const { name, kind, list } = attribute;
  const storage = STORAGE[kind];
  if (!storage) {
    throw new BackendError("UNIMPLEMENTED", `this package cannot encode the attribute ${name}`);
  }
  const [type, field, listType, listField] = storage;
  const values = list
    ? (value as unknown[]).map((item) => valueField(attribute, listField, item))
    : [valueField(attribute, field, value)];
  return [bytesField(1, name), intField(20, list ? listType : type), ...values];
}

function valueField({ name, kind }: Attribute, field: number, value: unknown): Uint8Array {
  switch (kind) {
    case "float":
      return floatField(field, requireFloat32(name, value));
    case "int":
    case "bool":
      return intField(field, BigInt(value as number));
    case "dtype":
      return intField(field, dtypeCode(value as string));
    case "tensor":
      return messageField(field, tensorProto(value as Tensor));
    default:
      return bytesField(field, value as string | Uint8Array);
  }
}

/** The fields of a TensorProto. */
export function tensorProto(tensor: Tensor): Uint8Array[] {
  const type = intField(2, dtypeCode(tensor.dtype));
  const data =
    tensor.dtype === "string"
      ? (tensor.data as readonly string[]).map((text) => bytesField(6, text))
      : [bytesField(9, rawData(tensor))];
  return [...tensor.shape.map((size) => intField(1, size)), type, ...data];
}
