// Runs examples/pipeline.ts both ways, on whichever ONNX Runtime suits the place.

import { setBackend, tensor, toArray } from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { pipeline, tracedPipeline } from "../pipeline.js";

export async function bothWays(arrays) {
  setBackend(await onnxruntimeBackend());
  const mapped = (record, change) =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
  const inputs = mapped(arrays, (each) => tensor(...each));
  const plain = (results) => mapped(results, (each) => [each.shape, toArray(each)]);
  const traced = await tracedPipeline();
  return [plain(await traced.run(inputs)), plain(await pipeline(inputs)), [...traced.model]];
}
