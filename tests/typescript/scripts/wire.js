// Reads and writes the JSON of wire.py.

import { readFileSync } from "node:fs";
import { isTensor } from "ops";
import { arrayClass, bytesOf } from "../dist/runtime/dtypes.js";

function revive(_, value) {
  if (value?.$bytes !== undefined) return new Uint8Array(Buffer.from(value.$bytes, "base64"));
  if (value?.$float) return Number(value.$float);
  if (value?.$bigint) return BigInt(value.$bigint);
  if (!value?.$tensor) return value;
  const { $tensor: dtype, shape, data } = value;
  return { dtype, shape, data: dtype === "string" ? data : new (arrayClass(dtype))(data.buffer) };
}

function replace(_, value) {
  if (isTensor(value)) return { $tensor: value.dtype, shape: value.shape, data: value.data };
  if (ArrayBuffer.isView(value)) return { $bytes: Buffer.from(bytesOf(value)).toString("base64") };
  return value;
}

export const readRequest = () => JSON.parse(readFileSync(0, "utf8"), revive);
export const reply = (value) => console.log(JSON.stringify(value, replace));

/** The result of some work, or its error. */
export async function outcome(work) {
  try {
    return { result: (await work()) ?? null };
  } catch (error) {
    return { error: error.message, code: error.code };
  }
}
