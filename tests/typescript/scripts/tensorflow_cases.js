import { ops, setBackend } from "ops";
import { tensorflowBackend } from "ops/backends/tensorflow";
import { outcome, readRequest, reply } from "./wire.js";

const { library, functions, cases } = readRequest();
const backend = tensorflowBackend(library);
setBackend(backend);
for (const definition of functions) backend.addFunction(definition);
const outcomes = [];
for (const { op, inputs, attributes } of cases) {
  outcomes.push(await outcome(() => ops[op](...inputs, attributes)));
}
reply(outcomes);
