import type { Call } from "../../runtime/backend.js";
import { bytesToString } from "../../runtime/strings.js";
import { readField } from "../protobuf.js";

// Field numbers in onnx.proto.
const MODEL = { irVersion: 1, graph: 7, opsetImport: 8, functions: 25 };
const OPSET = { domain: 1, version: 2 };
const GRAPH_OUTPUT = 12;

/** The value of a graph attribute, taken apart. */
export interface ParsedSubgraph {
  readonly graph: Uint8Array;
  readonly opsets: readonly (readonly [domain: string, opset: number])[];
  readonly functions: readonly Uint8Array[];
}

/** Reads a serialized ModelProto, which brings its own opsets and functions, or a GraphProto. */
export function parseSubgraph(bytes: Uint8Array): ParsedSubgraph {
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

/** The call, with the length of a list result read from the subgraph that sets it. */
export function countedBySubgraph(call: Call): Call {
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
