// Softmax on four numbers, where overhead is all there is. The request is the direct call's model.

import { InferenceSession, Tensor } from "onnxruntime-node";
import { opset21 as op, setBackend, tensor } from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";
import { compare } from "./timing.js";
import { readRequest, reply } from "./wire.js";

const x = tensor("float32", [2, 2], [1, 2, 3, 4]);
const session = await InferenceSession.create(readRequest(), { intraOpNumThreads: 1 });
const ready = new Tensor("float32", x.data, x.shape);
const direct = async () => (await session.run({ x: ready })).y.data;

setBackend(await onnxruntimeBackend());
const generated = async () => (await op.Softmax(x, { axis: 0 })).data;

if (String(await direct()) !== String(await generated())) throw new Error("the calls disagree");
reply(await compare(direct, generated));
