// Writes attributes as AttrValue messages. The numbers are those of the fields in attr_value.proto,
// tensor.proto and tensor_shape.proto.

import { BackendError } from "../../runtime/backend.js";
import { bytesOf } from "../../runtime/dtypes.js";
import type { Attribute } from "../../runtime/operator.js";
import type { Shape } from "../../runtime/signatures.js";
import type { Tensor } from "../../runtime/tensor.js";
import { bytesField, floatField, intField, messageField } from "../protobuf.js";
import { dtypeCode } from "./dtypes.js";

// Most calls repeat the values of the call before.
const latest = new WeakMap<Attribute, { value: unknown; encoded: Uint8Array }>();

/** The serialized AttrValue. */
export function attrValue(attribute: Attribute, value: unknown): Uint8Array {
  if (attribute.list) {
    return messageField(
      1,
      (value as unknown[]).map((item) => valueField(attribute, item)),
    );
  }
  if (typeof value === "object") return valueField(attribute, value);
  let known = latest.get(attribute);
  if (!known || !Object.is(known.value, value)) {
    latest.set(attribute, (known = { value, encoded: valueField(attribute, value) }));
  }
  return known.encoded;
}

function valueField({ name, kind, list }: Attribute, value: unknown): Uint8Array {
  switch (kind) {
    case "string":
      return bytesField(2, value as string | Uint8Array);
    case "int":
      return intField(3, value as number | bigint);
    case "float":
      return floatField(4, value as number);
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
