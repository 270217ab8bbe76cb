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
const { picture, boxes, scores } = inputs;
const feed = ({ dtype, data, shape }) => new Tensor(dtype, data, shape);
const direct = () =>
  session.run({ picture: feed(picture), boxes: feed(boxes), scores: feed(scores) });
// Single runs take turns. A collection of their large results would fall on one side of a batch.
reply({
  traced: await compare(direct, () => traced.run(inputs), 1, 1001),
  single: await compare(direct, () => pipeline(inputs), 1, 201),
});
