// For a few nodes ONNX infers a size that a run contradicts, such as 895 for 1280 resized by 0.7.
// ONNX Runtime then replaces a later Shape by what was inferred.

import { resolved } from "./scopes.js";
import { Recorded, type Block, type Node, type Operand } from "./values.js";

const WINDOWS = ["AveragePool", "ConvTranspose", "LpPool", "MaxPool"];

/** Whether a node's own operator and attributes may give such a size. */
export function isDisputed({ call: { operator, attributes }, inputs }: Node): boolean {
  if (operator.name === "Resize" || operator.name === "Upsample") return !inputs[3];
  const isSame = `${attributes.get("auto_pad")}`.startsWith("SAME");
  return WINDOWS.includes(operator.name) && (isSame || !!Number(attributes.get("ceil_mode")));
}

/** The same, or whether it has nodes inside that a trace does not see. */
export function mayHideDisputed(node: Node): boolean {
  const { body, subgraphs } = node.call.operator;
  return isDisputed(node) || !!body || (!!subgraphs && !node.blocks.size);
}

/** Tells whether a value follows from one of the `nodes` that is a source. */
export function follower(main: Block, nodes: readonly Node[], isSource: (node: Node) => boolean) {
  const found = new Set<Node | undefined>();
  const follows = (operand: Operand | undefined) => {
    const value = operand && resolved(main, operand);
    return value instanceof Recorded && found.has(value.node);
  };
  for (const node of [...nodes].sort((a, b) => a.finishedAt - b.finishedAt)) {
    const results = [...node.blocks.values()].flatMap(({ outputs }) => outputs);
    if (isSource(node) || [...node.inputs, ...results].some(follows)) found.add(node);
  }
  return follows;
}
