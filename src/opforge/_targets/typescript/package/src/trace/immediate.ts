// Spares a run the copy of its inputs, which takes a seventh as long as resizing a picture does.
//
// onnxruntime-node computes on the calling thread, but first waits for `setImmediate`. With that
// wait moved behind the run, the inputs have been read by the time that their owner has them back.

import { toRuntime, type OnnxRuntime, type Session } from "../backends/onnx/api.js";
import { tensor } from "../runtime/tensor.js";
import { Recorded, now } from "./values.js";
import { modelOf, programOf } from "./writer.js";

type Defer = (work: (value?: unknown) => void) => unknown;

const host = globalThis as { setImmediate?: Defer };
const answers = new WeakMap<OnnxRuntime, Promise<boolean>>();

/** Runs a session before it returns, if {@link runsImmediately} says so of its runtime. */
export async function runImmediately(session: Session, feeds: Record<string, object>) {
  const defer = host.setImmediate!;
  let running;
  // Only the runtime's own code runs while this stands in.
  host.setImmediate = (work) => work();
  try {
    running = session.run(feeds);
  } finally {
    host.setImmediate = defer;
  }
  // A loop of runs must still let timers and input have their turns.
  return running.finally(() => new Promise(defer));
}

/** Tries it once for each runtime, since none promises it. */
export function runsImmediately(
  runtime: OnnxRuntime,
  open: (model: Uint8Array) => Promise<Session>,
): Promise<boolean> {
  if (!host.setImmediate || runtime.env?.versions.web) return Promise.resolve(false);
  if (!answers.has(runtime)) answers.set(runtime, tried(runtime, open).catch(() => false));
  return answers.get(runtime)!;
}

async function tried(runtime: OnnxRuntime, open: (model: Uint8Array) => Promise<Session>) {
  const values = [new Recorded("float32")];
  const program = programOf({ inputs: values, outputs: values, startedAt: now() });
  const session = await open(modelOf(program, [{ name: "x" }], [{ name: "y" }]));
  try {
    const x = tensor("float32", [1], [1]);
    const running = runImmediately(session, { x: toRuntime(runtime, x) });
    x.data[0] = 0;
    return ((await running)["y"]!.data as Float32Array)[0] === 1;
  } finally {
    await session.release();
  }
}
