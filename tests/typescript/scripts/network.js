// A small network, on whichever ONNX Runtime suits the place where it runs.

import { opset21 as op, setBackend, tensor, toArray } from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";

export async function network(dtype, arrays) {
  setBackend(await onnxruntimeBackend());
  const [x, weights, bias] = arrays.map(([shape, values]) => tensor(dtype, shape, values));
  const hidden = await op.Relu(await op.Add(await op.MatMul(x, weights), bias));
  const y = await op.Softmax(hidden, { axis: -1 });
  return { dtype: y.dtype, shape: y.shape, array: y.data.constructor.name, values: toArray(y) };
}
