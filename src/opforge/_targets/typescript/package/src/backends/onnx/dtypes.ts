import { BackendError } from "../../runtime/backend.js";
import { bytesOf, packedBits } from "../../runtime/dtypes.js";
import type { Tensor } from "../../runtime/tensor.js";
import { ONNX_DTYPES } from "./codes.js";

/** ONNX's integer code for a dtype. A code stays as it is. */
export function dtypeCode(dtype: string | number): number {
  const code = typeof dtype === "number" ? dtype : ONNX_DTYPES.indexOf(dtype);
  if (code < 0) throw new BackendError("UNIMPLEMENTED", `ONNX has no dtype ${dtype}`);
  return code;
}

/** A numeric tensor's data as ONNX stores it: narrow elements share bytes, low bits first. */
export function rawData(tensor: Tensor): Uint8Array {
  const bytes = bytesOf(tensor.data as ArrayBufferView);
  const bits = packedBits(tensor.dtype);
  if (!bits) return bytes;
  const packed = new Uint8Array(Math.ceil((bytes.length * bits) / 8));
  bytes.forEach((element, index) => {
    const start = index * bits;
    const shifted = (element & ((1 << bits) - 1)) << (start % 8);
    packed[start >> 3]! |= shifted;
    if (shifted > 0xff) packed[(start >> 3) + 1] = shifted >> 8;
  });
  return packed;
}
