// To and from `ort.Tensor`, for a program that also runs whole models.

import type { DType } from "../../runtime/dtypes.js";
import { describe, isTensor, tensor, type Tensor } from "../../runtime/tensor.js";
import { fromRuntime, requirePassable, toRuntime, type OnnxRuntime } from "./api.js";

/**
 * An `ort.Tensor` over the same data.
 *
 * @param runtime - The imported onnxruntime-node or onnxruntime-web.
 */
export function toOrtTensor<Runtime extends Pick<OnnxRuntime, "Tensor">>(
  runtime: Runtime,
  value: Tensor,
): InstanceType<Runtime["Tensor"]> {
  if (!isTensor(value)) throw new TypeError(`toOrtTensor takes a tensor, not ${describe(value)}`);
  requirePassable(value.dtype);
  return toRuntime(runtime, value) as InstanceType<Runtime["Tensor"]>;
}

/** A tensor over the data of an `ort.Tensor` that is on the CPU. */
export function fromOrtTensor<D extends DType>(value: {
  readonly type: D;
  readonly dims: readonly number[];
  readonly data: ArrayBufferView | readonly string[];
}): Tensor<D> {
  if (typeof value?.type !== "string" || !Array.isArray(value.dims)) {
    throw new TypeError(`fromOrtTensor takes an ort.Tensor, not ${describe(value)}`);
  }
  const { type, dims, data } = value;
  if (type !== "int4" && type !== "uint4") return fromRuntime(value) as Tensor<D>;
  // Two elements share a byte, the first in its low bits.
  const elements = Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, at) => {
    const bits = ((data as Uint8Array)[at >> 1]! >> (4 * (at & 1))) & 15;
    return type === "int4" && bits > 7 ? bits - 16 : bits;
  });
  return tensor<DType>(type, dims, elements) as Tensor<D>;
}
