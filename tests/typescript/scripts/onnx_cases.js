// Runs each case twice: its model on onnxruntime-node, and its node through a generated function.

import * as runtime from "onnxruntime-node";
import * as modules from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { fromRuntime, toRuntime } from "../dist/backends/onnx/api.js";
import { outcome, readRequest, reply } from "./wire.js";

async function directly({ model, feeds }) {
  const session = await runtime.InferenceSession.create(model, { logSeverityLevel: 4 });
  try {
    const entries = Object.entries(feeds).map(([name, x]) => [name, toRuntime(runtime, x)]);
    const fetched = await session.run(Object.fromEntries(entries));
    return session.outputNames.map((name) => fromRuntime(fetched[name]));
  } finally {
    await session.release();
  }
}

async function generated({ module, operator, feeds, inputs, options, kept }) {
  const value = (name) => (Array.isArray(name) ? name.map(value) : name ? feeds[name] : null);
  const results = [await modules[module][operator](...inputs.map(value), options)].flat();
  return kept.map((position) => results[position]);
}

modules.setBackend(await onnxruntimeBackend());
const outcomes = [];
for (const each of readRequest()) {
  outcomes.push([await outcome(() => directly(each)), await outcome(() => generated(each))]);
}
reply(outcomes);
