// MatMul on 2 by 2 matrices, from typed arrays to a typed array. The request is the library's file.

import koffi from "koffi";
import { ops, setBackend, tensor } from "ops";
import { tensorflowBackend } from "ops/backends/tensorflow";
import { compare, memory } from "./timing.js";
import { readRequest, reply } from "./wire.js";

const path = readRequest();
setBackend(tensorflowBackend(path));

const library = koffi.load(path);
const c = Object.fromEntries(
  `void memcpy(void *, void *, size_t)
  void *TF_NewStatus()
  int TF_GetCode(void *)
  void *TFE_NewContextOptions()
  void *TFE_NewContext(void *, void *)
  void *TFE_NewOp(void *, const char *, void *)
  void TFE_OpSetAttrBool(void *, const char *, uint8_t)
  void TFE_OpAddInput(void *, void *, void *)
  void TFE_Execute(void *, void *, void *, void *)
  void TFE_DeleteOp(void *)
  void *TF_AllocateTensor(int, int64_t *, int, size_t)
  void *TF_TensorData(void *)
  size_t TF_TensorByteSize(void *)
  int TF_NumDims(void *)
  int64_t TF_Dim(void *, int)
  void TF_DeleteTensor(void *)
  void *TFE_NewTensorHandle(void *, void *)
  void *TFE_TensorHandleResolve(void *, void *)
  void TFE_DeleteTensorHandle(void *)`
    .split("\n")
    .map((prototype) => [/\w+(?=\()/.exec(prototype)[0], library.func(prototype.trim())]),
);
const status = c.TF_NewStatus();
const context = c.TFE_NewContext(c.TFE_NewContextOptions(), status);
const [results, count] = [new BigUint64Array(1), Int32Array.of(1)];

function handleOf({ shape, data }) {
  const native = c.TF_AllocateTensor(1, shape, shape.length, data.byteLength);
  c.memcpy(c.TF_TensorData(native), data, data.byteLength);
  const handle = c.TFE_NewTensorHandle(native, status);
  c.TF_DeleteTensor(native);
  return handle;
}

const x = tensor("float32", [2, 2], [1, 2, 3, 4]);

function direct() {
  const op = c.TFE_NewOp(context, "MatMul", status);
  const inputs = [handleOf(x), handleOf(x)];
  for (const input of inputs) c.TFE_OpAddInput(op, input, status);
  c.TFE_OpSetAttrBool(op, "transpose_b", 1);
  c.TFE_Execute(op, results, count, status);
  if (c.TF_GetCode(status)) throw new Error("MatMul failed");
  const native = c.TFE_TensorHandleResolve(results[0], status);
  const shape = [];
  for (let rank = c.TF_NumDims(native); shape.length < rank;)
    shape.push(c.TF_Dim(native, shape.length));
  const data = new Float32Array(c.TF_TensorByteSize(native) / 4);
  c.memcpy(data, c.TF_TensorData(native), data.byteLength);
  c.TF_DeleteTensor(native);
  for (const handle of [...inputs, results[0]]) c.TFE_DeleteTensorHandle(handle);
  c.TFE_DeleteOp(op);
  return { shape, data };
}

const generated = () => ops.MatMul(x, x, { transpose_b: true });
if (String(direct().data) !== String((await generated()).data))
  throw new Error("the calls disagree");

const words = tensor("string", [2], ["short", "long enough to be on the heap ".repeat(9)]);
const mixed = [
  generated,
  () => ops.StringUpper(words),
  () => ops.MatMul(x, { ...x, shape: [1, 4] }).catch(() => {}),
  () => ops.Unpack(x, { num: 2 }),
];
let turn = 0;
const growth = await memory(() => mixed[turn++ % mixed.length]());
reply({ times: await compare(direct, generated), memory: growth });
