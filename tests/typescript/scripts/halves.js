// Decodes every 16-bit float, and encodes the numbers of the request.

import { tensor, toArray } from "ops";
import { encodeHalf, fractionBits } from "ops/dist/runtime/half.js";
import { readRequest, reply } from "./wire.js";

const { dtype, numbers } = readRequest();
const everyPattern = Uint16Array.from({ length: 1 << 16 }, (_, bits) => bits);
// `tensor` would refuse those that overflow.
const bits = Uint16Array.from(numbers.data, (number) => encodeHalf(number, fractionBits(dtype)));
reply([
  tensor("float64", [1 << 16], toArray(tensor(dtype, [1 << 16], everyPattern))),
  tensor(dtype, numbers.shape, bits),
]);
