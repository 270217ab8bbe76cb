// A small network, on whichever ONNX Runtime suits the place where it runs.

import { opset21 as op, setBackend, tensor, toArray } from "ops";
import { onnxruntimeBackend } from "ops/backends/onnxruntime";

export async function network(dtype, arrays) {
  setBackend(await onnxruntimeBackend());
  const [x, weights, bias] = arrays.map(([shape, values]) => tensor(dtype, shape, values));
  const forward = async () => {
    const hidden = await op.Relu(await op.Add(await op.MatMul(x, weights), bias));
    return op.Softmax(hidden, { axis: -1 });
  };
  // Calls may overlap, both while their sessions load and after.
  await Promise.all([forward(), op.Neg(x), forward()]);
  const [, y] = await Promise.all([op.Neg(x), forward(), forward()]);
  return { dtype: y.dtype, shape: y.shape, array: y.data.constructor.name, values: toArray(y) };
}
