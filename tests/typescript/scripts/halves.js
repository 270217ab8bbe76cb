// Decodes every 16-bit float, and encodes the numbers of the request.

import { tensor, toArray } from "ops";
import { readRequest, reply } from "./wire.js";

const { dtype, numbers } = readRequest();
const everyPattern = Uint16Array.from({ length: 1 << 16 }, (_, bits) => bits);
reply([
  tensor("float64", [1 << 16], toArray(tensor(dtype, [1 << 16], everyPattern))),
  tensor(dtype, numbers.shape, numbers.data),
]);
