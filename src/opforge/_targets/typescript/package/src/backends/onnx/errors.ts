import { BackendError } from "../../runtime/backend.js";
import { describe } from "../../runtime/tensor.js";
import { TENSORS_ONLY, type Node } from "./model.js";

// What ONNX Runtime says when it cannot do something, and what that means for the caller.
const LIMITS: readonly (readonly [RegExp, string])[] = [
  [/official released onnx opset/, "this ONNX Runtime does not load the opset; try an older one"],
  [
    /Could not find an implementation|Failed to find kernel/,
    "ONNX Runtime has no kernel for this revision and these dtypes",
  ],
  [
    /not a registered function|No Op registered/,
    "ONNX Runtime does not know it, and it has no body",
  ],
  [
    /[Uu]nsupported (?:data )?type|type is not supported/,
    "this ONNX Runtime has no tensors of the dtype",
  ],
  [/[Nn]on.tensor/, TENSORS_ONLY],
];

/** A call in a few words. */
export function subjectOf({ call: { operator }, inputs }: Node): string {
  const shown = inputs.map((input) => (input ? describe(input) : "null")).join(", ");
  return `${operator.name}(${shown}) of ${operator.domain} ${operator.opset ?? 1}`;
}

/** The runtime's failure, with what it means for the caller. */
export function explained(subject: string, cause: unknown): BackendError {
  const said = cause instanceof Error ? cause.message : String(cause);
  const limit = LIMITS.find(([pattern]) => pattern.test(said))?.[1];
  if (limit) return new BackendError("UNIMPLEMENTED", `${subject}: ${limit}\n${said}`, { cause });
  const code = cause instanceof BackendError ? cause.code : "FAILED";
  return new BackendError(code, `${subject}: ${said}`, { cause });
}
