// The example's pipeline: traced, as the same model run directly, and call by call.

import { InferenceSession, Tensor } from "onnxruntime-node";
import { setBackend } from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { pipeline, tracedPipeline } from "../pipeline.js";
import { compare } from "./timing.js";
import { readRequest, reply } from "./wire.js";

// Idle threads spin, which would count as CPU time.
const sessionOptions = { intraOpNumThreads: 1 };
setBackend(await onnxruntimeBackend({ sessionOptions }));
const inputs = readRequest();
const traced = await tracedPipeline();
const session = await InferenceSession.create(traced.model, sessionOptions);
const feeds = Object.fromEntries(
  Object.entries(inputs).map(([name, { dtype, data, shape }]) => [
    name,
    new Tensor(dtype, data, shape),
  ]),
);
const direct = () => session.run(feeds);
reply({
  traced: await compare(direct, () => traced.run(inputs), 30),
  single: await compare(direct, () => pipeline(inputs), 10),
});
