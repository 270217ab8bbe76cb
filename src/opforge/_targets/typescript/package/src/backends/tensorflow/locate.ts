// Finds TensorFlow's C library.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { existsSync, statSync } = require<{
  existsSync(path: string): boolean;
  statSync(path: string): { isDirectory(): boolean };
}>("node:fs");
const { join, resolve } = require<
  Record<"join" | "resolve", (...parts: string[]) => string>
>("node:path");
const { env } = require<{ env: Record<string, string | undefined> }>("node:process");
const { spawnSync } = require<{
  spawnSync(program: string, args: string[], options: object): { stdout: string | null };
}>("node:child_process");

const WINDOWS_WHEEL = join("python", "_pywrap_tensorflow_common.dll");
const FILE_NAMES = [
  // In the Python wheels. The one for Windows also has a tensorflow_cc.2.dll, which is empty.
  "libtensorflow_cc.so.2",
  "libtensorflow_cc.2.dylib",
  WINDOWS_WHEEL,
  // In the releases of libtensorflow.
  "libtensorflow.so.2",
  "libtensorflow.2.dylib",
  "tensorflow.dll",
];

// It imports nothing of TensorFlow, and nothing from the current folder.
const PRINT_WHEEL_FOLDER = `
import sys
sys.path = [folder for folder in sys.path if folder]
from importlib.util import find_spec
print(find_spec("tensorflow").submodule_search_locations[0])
print(sys.base_prefix)
`;

/** The library's file: at the path, or else at TENSORFLOW_LIBRARY, or else in Python's wheel. */
export function locateLibrary(path: string | undefined): string {
  const named = path || env["TENSORFLOW_LIBRARY"];
  if (named) {
    const isFile = existsSync(named) && !statSync(named).isDirectory();
    const found = isFile ? named : libraryIn(named);
    if (found) return resolve(found);
    const source = path ? "" : ", which TENSORFLOW_LIBRARY names";
    throw new Error(`there is no TensorFlow library at ${named}${source}`);
  }
  const environment = env["VIRTUAL_ENV"];
  const ownPythons = environment
    ? [join(environment, "bin", "python"), join(environment, "Scripts", "python.exe")]
    : [];
  for (const python of [...ownPythons, "python3", "python"]) {
    const { stdout } = spawnSync(python, ["-X", "utf8", "-c", PRINT_WHEEL_FOLDER], {
      encoding: "utf8",
    });
    const [folder, pythonHome] = stdout?.trim().split(/\r?\n/) ?? [];
    const found = folder && libraryIn(folder);
    // That library is linked against Python's own, which Windows looks for on the path.
    if (found && found.endsWith(WINDOWS_WHEEL)) env["PATH"] = `${env["PATH"]};${pythonHome}`;
    if (found) return found;
  }
  throw new Error(
    "cannot find TensorFlow's C library; pass its path, set TENSORFLOW_LIBRARY, " +
      "or activate a Python environment that has tensorflow",
  );
}

function libraryIn(folder: string): string | undefined {
  return FILE_NAMES.flatMap((name) => [join(folder, name), join(folder, "lib", name)]).find(
    existsSync,
  );
}
