// Writes a trace as an ONNX model. The numbers are those of the fields in onnx.proto.

import { dtypeCode } from "../backends/onnx/dtypes.js";
import { irVersion, nodeProto, opsetFields, outputsOnNode } from "../backends/onnx/model.js";
import { tensorProto, valueInfo, type Sizes } from "../backends/onnx/model.js";
import { FIRST_IR_VERSIONS } from "../backends/onnx/codes.js";
import { bytesField, intField, message, messageField } from "../backends/protobuf.js";
import { tensor, type Tensor } from "../runtime/tensor.js";
import { Constants } from "./constants.js";
import { follower, mayHideDisputed } from "./disputed.js";
import { importsFor, type Imports } from "./imports.js";
import { layOut, resolved, type Layout } from "./scopes.js";
import { OPSET_IR_VERSIONS } from "./table.js";
import { Recorded, type Block, type Node, type Operand } from "./values.js";

/** The name of an input or an output, and its shape if the model is to state one. */
export interface Port {
  readonly name: string;
  readonly shape?: Sizes | undefined;
  /** A shape that may be untrue, which the other nodes that read the value must not see. */
  readonly isGuess?: boolean;
}

/** How an output comes from its value. Reshape makes a scalar, which a Loop's condition must be. */
type Derivation = "Identity" | "Reshape" | "Shape";
type Output = Port & { readonly way: Derivation };

const isScalar = (value: Operand) => !(value instanceof Recorded) && !value.shape.length;

/** A trace that is ready to be written. */
export interface Program extends Imports {
  readonly main: Block;
  readonly layout: Layout;
}

/** Finds all that a model of a trace holds. Throws if there can be none. */
export function programOf(main: Block): Program {
  const layout = layOut(main);
  return { main, layout, ...importsFor([...layout.values()].flat()) };
}

/**
 * The serialized ModelProto.
 *
 * With `rounds`, it is a probe of the outputs' ranks, which ONNX's inference loses in a Loop. Each
 * Loop is then written out for that many rounds, and each output is the Shape of the real one.
 */
export function modelOf(
  program: Program,
  inputs: readonly Port[],
  outputs: readonly Port[],
  rounds?: 0 | 1,
): Uint8Array {
  const { main, layout, opsets, functions } = program;
  const names = new Map<Operand, string>();
  const taken = new Set([...inputs, ...outputs].map(({ name }) => name));
  const constants = new Constants(() => fresh("constant"));
  const mayBeMisread = follower(main, [...layout.values()].flat(), mayHideDisputed);
  let count = 0;

  function fresh(stem: string): string {
    let name;
    do name = `${stem}_${count++}`;
    while (taken.has(name));
    return name;
  }

  function nameOf(given: Operand): string {
    const value = resolved(main, given);
    return value instanceof Recorded ? names.get(value)! : constants.nameOf(value);
  }

  function nodeFields(node: Node): Uint8Array[] {
    const { call, blocks } = node;
    const { name } = call.operator;
    for (const output of node.outputs) if (!names.has(output)) names.set(output, fresh(name));
    if (rounds !== undefined && blocks.has("body")) return unrolled(node, blocks.get("body")!);
    const attributes = new Map(call.attributes);
    for (const [key, block] of blocks) attributes.set(key, message(subgraphFields(key, block)));
    const operands = node.inputs.map((input) => (input ? nameOf(input) : ""));
    if (rounds !== undefined && name === "Loop") operands[0] = nameOf(tensor("int64", [], [1]));
    const fields = [];
    if (blocks.has("body") && !isScalar(node.inputs[1]!)) {
      fields.push(derived("Reshape", operands[1]!, (operands[1] = fresh("condition"))));
    }
    if (name === "Shape" && mayBeMisread(node.inputs[0])) {
      fields.push(...withoutInferredSizes(operands[0]!, (operands[0] = fresh("unsized"))));
    }
    const results = node.outputs.map(nameOf);
    while (results.length < outputsOnNode(call.operator)) results.push(fresh(name));
    const callee = program.callees.get(node);
    const operator = callee ? { ...call.operator, name: callee, body: undefined } : call.operator;
    const proto = nodeProto({ ...call, operator, attributes }, fresh(name), operands, results);
    return [...fields, messageField(1, proto)];
  }

  /** A Reshape that copies every axis, but with zeros that inference cannot foresee. */
  function withoutInferredSizes(input: string, output: string): Uint8Array[] {
    const [size, zero, shape, zeros] = [fresh("size"), fresh("zero"), fresh("of"), fresh("zeros")];
    return [
      plainNode("Size", [input], size),
      plainNode("Sub", [size, size], zero),
      plainNode("Shape", [input], shape),
      plainNode("Mul", [shape, zero], zeros),
      plainNode("Reshape", [input, zeros], output),
    ];
  }

  function derived(way: Derivation, input: string, output: string): Uint8Array {
    const noAxes = way === "Reshape" ? [nameOf(tensor("int64", [0], []))] : [];
    return plainNode(way, [input, ...noAxes], output);
  }

  function unrolled(loop: Node, body: Block): Uint8Array[] {
    const initial = [
      tensor("int64", [], [0]),
      tensor("bool", [], [true]),
      ...loop.inputs.slice(2),
    ] as Operand[];
    body.inputs.forEach((input, at) => names.set(input, nameOf(initial[at]!)));
    const fields = layout.get(body)!.flatMap(nodeFields);
    const results = loop.outputs.map((output, at) => {
      const [first, last] = [initial[at + 2], nameOf(body.outputs[at + 1]!)];
      if (first) return plainNode("Identity", [rounds ? last : nameOf(first)], nameOf(output));
      if (opsets.get("")! < 13) {
        const axes = messageField(5, [bytesField(1, "axes"), intField(20, 7), intField(8, 0)]);
        return plainNode("Unsqueeze", [last], nameOf(output), axes);
      }
      return plainNode("Unsqueeze", [last, nameOf(tensor("int64", [1], [0]))], nameOf(output));
    });
    return [...fields, ...results];
  }

  function subgraphFields(name: string, block: Block): Uint8Array[] {
    // A Loop's round and condition are scalars.
    const takes = block.inputs.map((_, at) => ({
      name: fresh(name),
      shape: at < 2 ? [] : undefined,
    }));
    const gives = block.outputs.map((output, at): Output => {
      const mayHaveAxes = name === "body" && !at && output !== block.inputs[1] && !isScalar(output);
      return { name: fresh(name), way: mayHaveAxes ? "Reshape" : "Identity" };
    });
    return graphFields(fresh(name), block, takes, gives);
  }

  function graphFields(
    name: string,
    block: Block,
    takes: readonly Port[],
    gives: readonly Output[],
  ): Uint8Array[] {
    const nodes = layout.get(block)!;
    block.inputs.forEach((input, at) => names.set(input, takes[at]!.name));
    const values = block.outputs.map((output) => resolved(main, output));
    values.forEach((value, at) => {
      const isOwn = value instanceof Recorded && value.node && nodes.includes(value.node);
      const { name: output, way, isGuess } = gives[at]!;
      if (isOwn && way === "Identity" && !isGuess && !names.has(value)) names.set(value, output);
    });
    const fields = [bytesField(2, name), ...nodes.flatMap(nodeFields)];
    values.forEach((value, at) => {
      const { name: output, shape, way } = gives[at]!;
      const source = nameOf(value);
      if (source !== output) fields.push(derived(way, source, output));
      fields.push(
        messageField(12, valueInfo(output, way === "Shape" ? "int64" : value.dtype, shape)),
      );
    });
    block.inputs.forEach(({ dtype }, at) => {
      fields.push(messageField(11, valueInfo(takes[at]!.name, dtype, takes[at]!.shape)));
    });
    return fields;
  }

  const way = rounds === undefined ? "Identity" : "Shape";
  const graph = graphFields(
    "trace",
    main,
    inputs,
    outputs.map((output) => ({ ...output, way })),
  );
  const weights = Array.from(constants.all, ([name, value]: [string, Tensor]) =>
    messageField(5, [bytesField(8, name), ...tensorProto(value)]),
  );
  return message([
    intField(1, irVersionOf(program)),
    bytesField(2, "opforge"),
    messageField(7, [...graph, ...weights]),
    ...opsetFields(8, opsets),
    ...functions.map((bytes) => bytesField(25, bytes)),
  ]);
}

function plainNode(type: string, inputs: string[], output: string, ...rest: Uint8Array[]) {
  const operands = inputs.map((name) => bytesField(1, name));
  return messageField(1, [...operands, bytesField(2, output), bytesField(4, type), ...rest]);
}

function irVersionOf({ main, layout, opsets }: Program): number {
  const nodes = [...layout.values()].flat();
  const values = [...main.inputs, ...main.outputs, ...nodes.flatMap(({ outputs }) => outputs)];
  return [
    ...nodes.map(({ call, inputs }) => irVersion(call, inputs)),
    ...values.map(({ dtype }) => FIRST_IR_VERSIONS[dtypeCode(dtype)] ?? 1),
  ].reduce((a, b) => Math.max(a, b), OPSET_IR_VERSIONS[opsets.get("")!] ?? 1);
}
