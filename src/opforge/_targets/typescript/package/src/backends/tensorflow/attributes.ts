// Writes attributes as AttrValue messages. The numbers are those of the fields in attr_value.proto,
// tensor.proto and tensor_shape.proto.

import { BackendError } from "../../runtime/backend.js";
import { bytesOf } from "../../runtime/dtypes.js";
import { requireFloat32 } from "../../runtime/literals.js";
import type { Attribute } from "../../runtime/operator.js";
import type { Shape } from "../../runtime/signatures.js";
import type { Tensor } from "../../runtime/tensor.js";
import { bytesField, floatField, intField, message, messageField } from "../protobuf.js";
import { dtypeCode } from "./dtypes.js";
import type { Library, Pointer } from "./library.js";

/** Sets an attribute of an op. The commonest kinds have quicker ways than a message. */
export function setAttribute(
  library: Library,
  op: Pointer,
  attribute: Attribute,
  value: unknown,
): void {
  const { name, kind, list } = attribute;
  if (!list) {
    if (kind === "dtype") return library.setType(op, name, dtypeCode(value as string));
    if (kind === "int") return library.setInt(op, name, value);
    if (kind === "float") return library.setFloat(op, name, requireFloat32(name, value));
    if (kind === "bool") return library.setBool(op, name, value);
  }
  const fields = (list ? (value as unknown[]) : [value]).map((item) => valueField(attribute, item));
  const encoded = list ? messageField(1, fields) : message(fields);
  library.setValue(op, name, encoded, encoded.length, library.status);
  library.check();
}

function valueField({ name, kind, list }: Attribute, value: unknown): Uint8Array {
  switch (kind) {
    case "string":
      return bytesField(2, value as string | Uint8Array);
    case "int":
      return intField(3, value as number | bigint);
    case "float":
      return floatField(4, requireFloat32(name, value));
    case "bool":
      return intField(5, Number(value));
    case "dtype":
      return intField(6, dtypeCode(value as string));
    case "shape":
      return messageField(7, shapeProto(value as Shape));
    case "tensor":
      return messageField(8, tensorProto(value as Tensor));
    case "function":
      return messageField(list ? 9 : 10, [bytesField(1, value as string)]);
    default:
      throw new BackendError("UNIMPLEMENTED", `this package cannot encode the attribute ${name}`);
  }
}

function shapeProto(shape: Shape): Uint8Array[] {
  if (shape === null) return [intField(3, 1)];
  return shape.map((size) => messageField(2, [intField(1, size ?? -1)]));
}

/** The fields of a TensorProto. */
export function tensorProto({ dtype, shape, data }: Tensor): Uint8Array[] {
  const head = [intField(1, dtypeCode(dtype)), messageField(2, shapeProto(shape))];
  if (ArrayBuffer.isView(data)) return [...head, bytesField(4, bytesOf(data))];
  if (Array.isArray(data)) return [...head, ...data.map((text) => bytesField(8, text))];
  throw new BackendError("UNIMPLEMENTED", `a ${dtype} tensor cannot be an attribute`);
}
