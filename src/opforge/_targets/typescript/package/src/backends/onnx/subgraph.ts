// Subgraphs that a call gives as bytes. Only an operator that takes one brings this into a bundle.

import { BackendError, type Call } from "../../runtime/backend.js";
import type { Imported, Subgraphs } from "../../runtime/operator.js";
import { bytesToString } from "../../runtime/strings.js";
import { readField } from "../protobuf.js";

// Field numbers in onnx.proto.
const MODEL = { irVersion: 1, graph: 7, opsetImport: 8, functions: 25 };
const OPSET = { domain: 1, version: 2 };
const GRAPH_OUTPUT = 12;

/** The value of a graph attribute, taken apart. */
interface ParsedSubgraph {
  readonly graph: Uint8Array;
  readonly opsets: readonly (readonly [domain: string, opset: number])[];
  readonly functions: readonly Uint8Array[];
}

/** Reads a serialized ModelProto, which brings its own opsets and functions, or a GraphProto. */
function parseSubgraph(bytes: Uint8Array): ParsedSubgraph {
  // The first field of a model is an integer; that of a graph is a node.
  const [first] = readField(bytes, MODEL.irVersion);
  if (typeof first !== "number") return { graph: bytes, opsets: [], functions: [] };
  const opsets = readField<Uint8Array>(bytes, MODEL.opsetImport).map((entry) => {
    const [domain] = readField<Uint8Array>(entry, OPSET.domain);
    const [version = 1] = readField<number>(entry, OPSET.version);
    return [domain ? bytesToString(domain) : "", version] as const;
  });
  const [graph = new Uint8Array()] = readField<Uint8Array>(bytes, MODEL.graph);
  return { graph, opsets, functions: readField(bytes, MODEL.functions) };
}

function counted(call: Call): Call {
  if (!call.counts.includes(undefined)) return call;
  const { attributes, results } = call.operator;
  const counts = call.counts.map((count, index) => {
    const sources = results[index]?.countFrom;
    const source = attributes.find(({ name, kind }) => kind === "graph" && sources?.includes(name));
    const bytes = source && call.attributes.get(source.name);
    if (count !== undefined || !(bytes instanceof Uint8Array)) return count;
    const outputs = readField(parseSubgraph(bytes).graph, GRAPH_OUTPUT);
    return Math.max(outputs.length - (source?.privateResults ?? 0), 0);
  });
  return { ...call, counts };
}

function addImports({ operator, attributes }: Call, { opsets, functions }: Imported): void {
  const graphs = operator.attributes.filter(({ kind }) => kind === "graph");
  const given = graphs.flatMap(({ name }) => (attributes.get(name) ?? []) as Uint8Array[]);
  for (const subgraph of given.map(parseSubgraph)) {
    for (const [name, opset] of subgraph.opsets) {
      const domain = name === "ai.onnx" ? "" : name;
      if ((opsets.get(domain) ?? opset) !== opset) {
        const clash = `opsets ${opsets.get(domain)} and ${opset} of ${domain || "ai.onnx"}`;
        throw new BackendError("INVALID_ARGUMENT", `its subgraphs use both ${clash}`);
      }
      opsets.set(domain, opset);
    }
    // Two branches may bring the same function.
    const known = new Set(functions.map(String));
    functions.push(...subgraph.functions.filter((bytes) => !known.has(String(bytes))));
  }
}

function graphIn(value: unknown): unknown {
  return Array.isArray(value) ? value.map(graphIn) : parseSubgraph(value as Uint8Array).graph;
}

/** What the descriptor of an operator with a graph attribute holds. */
export const subgraphs: Subgraphs = { counted, addImports, graphIn };
