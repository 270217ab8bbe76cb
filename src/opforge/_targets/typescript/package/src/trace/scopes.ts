// Finds the nodes that a trace's results need, and the graph or subgraph in which each belongs.

import { Recorded, type Block, type Node, type Operand } from "./values.js";

/** For the main block and each subgraph, its nodes in an order in which they can run. */
export type Layout = ReadonlyMap<Block, readonly Node[]>;

/** What the model uses for an operand: a node for what was drawn at random during the trace. */
export function resolved(main: Block, operand: Operand): Operand {
  if (operand instanceof Recorded || !operand.drawn) return operand;
  if (operand.drawn.at < main.startedAt) return operand;
  if (operand.drawn.value) return operand.drawn.value;
  throw new TypeError(
    "trace: an If or a Loop without a traced input drew random numbers, which the model would " +
      "never draw again; give it a traced input, or call it before the trace",
  );
}

/**
 * A node goes into the innermost subgraph that has all its uses, and whose callback had started
 * when it was called. So a branch keeps its own nodes, and a loop repeats none from before it.
 */
export function layOut(main: Block): Layout {
  const layout = new Map<Block, Node[]>();
  const parents = new Map<Block, Block>();
  const owners = new Map<Recorded, Block>();
  const homes = new Map<Node, Block>();

  function encloses(outer: Block | undefined, block: Block | undefined): boolean {
    while (block && block !== outer) block = parents.get(block);
    return !!block;
  }

  function use(given: Operand, user: Block): void {
    const value = resolved(main, given);
    if (!(value instanceof Recorded)) return;
    if (value.node) {
      let home = homes.get(value.node) ?? user;
      while (home !== main && (!encloses(home, user) || value.node.calledAt < home.startedAt)) {
        home = parents.get(home)!;
      }
      homes.set(value.node, home);
    } else if (!encloses(owners.get(value), user)) {
      throw new TypeError("trace: it uses a value of another trace, or one from inside a Loop");
    }
  }

  function enter(block: Block): void {
    layout.set(block, []);
    for (const input of block.inputs) owners.set(input, block);
    for (const output of block.outputs) use(output, block);
  }

  enter(main);
  for (const node of neededNodes(main).sort((a, b) => b.finishedAt - a.finishedAt)) {
    const home = homes.get(node)!;
    layout.get(home)!.push(node);
    for (const input of node.inputs) if (input) use(input, home);
    for (const block of node.blocks.values()) {
      parents.set(block, home);
      enter(block);
    }
  }
  for (const nodes of layout.values()) nodes.reverse();
  return layout;
}

function neededNodes(main: Block): Node[] {
  const found = new Set<Node>();
  const add = (operand: Operand | undefined) => {
    const value = operand && resolved(main, operand);
    if (value instanceof Recorded && value.node) found.add(value.node);
  };
  main.outputs.forEach(add);
  // A set's loop also visits what is added meanwhile.
  for (const node of found) {
    node.inputs.forEach(add);
    for (const block of node.blocks.values()) block.outputs.forEach(add);
  }
  return [...found];
}
