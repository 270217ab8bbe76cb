// The protobuf wire format, as far as a node and its attributes need it. A library for it would be
// larger than the rest of a bundle.

import { stringToBytes } from "../runtime/strings.js";

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

function varint(value: number | bigint): number[] {
  if (typeof value === "number" && value >= 0 && value < 0x80) return [value];
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest));
  return bytes;
}

/** Fields, one after another. */
export function message(fields: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(fields.reduce((length, field) => length + field.length, 0));
  let offset = 0;
  for (const field of fields) {
    joined.set(field, offset);
    offset += field.length;
  }
  return joined;
}

/** A field that holds an integer, a bool or an enum. */
export function intField(number: number, value: number | bigint): Uint8Array {
  return new Uint8Array([...varint(number * 8 + VARINT), ...varint(value)]);
}

/** A field that holds a float32. */
export function floatField(number: number, value: number): Uint8Array {
  const field = new Uint8Array([...varint(number * 8 + FIXED32), 0, 0, 0, 0]);
  new DataView(field.buffer).setFloat32(field.length - 4, value, true);
  return field;
}

/** A field that holds a string, bytes or a serialized message. */
export function bytesField(number: number, value: string | Uint8Array): Uint8Array {
  const bytes = typeof value === "string" ? stringToBytes(value) : value;
  return message([
    new Uint8Array([...varint(number * 8 + DELIMITED), ...varint(bytes.length)]),
    bytes,
  ]);
}

/** A field that holds a message with these fields. */
export function messageField(number: number, fields: readonly Uint8Array[]): Uint8Array {
  return bytesField(number, message(fields));
}

/** Every value of one field of a serialized message: numbers for varints, and else bytes. */
export function readField<T extends number | Uint8Array>(bytes: Uint8Array, wanted: number): T[] {
  let offset = 0;
  const take = (length: number) => {
    if (offset + length > bytes.length) throw new RangeError("the protobuf message is cut short");
    return bytes.subarray(offset, (offset += length));
  };
  const readVarint = () => {
    for (let value = 0, scale = 1; ; scale *= 0x80) {
      const byte = take(1)[0]!;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  };
  const readValue = (wire: number) => {
    if (wire === VARINT) return readVarint();
    if (wire === DELIMITED) return take(readVarint());
    if (wire === FIXED32 || wire === FIXED64) return take(wire === FIXED32 ? 4 : 8);
    throw new RangeError("this is not a protobuf message");
  };
  const values = [];
  while (offset < bytes.length) {
    const tag = readVarint();
    const value = readValue(tag & 7);
    if (tag >>> 3 === wanted) values.push(value as T);
  }
  return values;
}
