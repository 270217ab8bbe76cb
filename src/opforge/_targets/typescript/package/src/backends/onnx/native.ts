// Imports onnxruntime-node with its telemetry off. Its native library sends telemetry unless it
// finds ORT_DISABLE_TELEMETRY in the environment of the process. onnxruntime-web has none.

/** Node's `process`, as far as it is needed here. */
export interface Process {
  readonly versions?: { readonly node?: string };
  readonly env: Record<string, string | undefined>;
}

const VARIABLE = "ORT_DISABLE_TELEMETRY";

// A computed name keeps bundlers from following the import into native code.
const load = (name: string) => import(/* webpackIgnore: true */ /* @vite-ignore */ name);

/** The module. A value that the user has given the variable stays. */
export async function importNative<Module>({ env }: Process): Promise<Module> {
  if (!(await load("node:worker_threads")).isMainThread) await setFromWorker(env);
  env[VARIABLE] ??= "1";
  return load("onnxruntime-node");
}

/** A worker's `process.env` is a copy that native code never sees, so the main thread sets it. */
async function setFromWorker(env: Process["env"]): Promise<void> {
  const session = new (await load("node:inspector/promises")).Session();
  session.connectToMainThread();
  // Waiting for the answer does not keep a worker alive.
  const timer = setInterval(() => {}, 1000);
  try {
    const value = JSON.stringify(env[VARIABLE] ?? "1");
    const expression = `process.env.${VARIABLE} ??= ${value}`;
    await session.post("Runtime.evaluate", { expression });
  } finally {
    clearInterval(timer);
    session.disconnect();
  }
}
