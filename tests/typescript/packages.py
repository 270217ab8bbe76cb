"""Writes, compiles and runs generated packages, on the npm packages of requirements/node."""

import contextlib
import functools
import http.server
import json
import shutil
import subprocess
import threading
from pathlib import Path

from opforge._targets.output import File, TargetOptions
from opforge._targets.typescript import render
from tests.support import ROOT

NODE_MODULES = ROOT / "requirements" / "node" / "node_modules"
SCRIPTS = Path(__file__).with_name("scripts")
FIXTURES = Path(__file__).with_name("fixtures")
LOOP_BODY = """
<ir_version: 8, opset_import: ["" : 18]>
body (int64 step, bool go, float[N] x) => (bool still, float[N] doubled, int64 seen) {
  still = Identity(go)
  doubled = Add(x, x)
  seen = Identity(step)
}
"""


def run(package, *command, **options):
    """The standard output of a command that must succeed."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 900} | options
    done = subprocess.run(list(map(str, command)), cwd=package, **options)
    assert done.returncode == 0, f"{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done.stdout


def tool(name):
    return NODE_MODULES / ".bin" / name


def compile_package(package):
    """Does what `npm run build` does in a generated `typescript` folder, with no download."""
    package = Path(package)
    if not (package / "node_modules").exists():
        (package / "node_modules").symlink_to(NODE_MODULES)
    run(package, tool("tsc"))
    return package


def write_package(catalog, folder, name="ops"):
    for item in render(catalog, TargetOptions(package=name)):
        if isinstance(item, File):
            path = folder / item.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(item.content, "utf-8")
    return folder / "typescript"


def build_package(catalog, folder):
    """A compiled package, with the scripts beside it so that they import it by its name."""
    package = compile_package(write_package(catalog, folder))
    shutil.copytree(SCRIPTS, package / "scripts")
    return package


def run_script(package, name, request=None, **options):
    """Runs one of the scripts, which reads JSON and prints JSON."""
    options["input"] = json.dumps(request)
    return json.loads(run(package, "node", "--expose-gc", f"scripts/{name}", **options))


def evaluate(package, code, **options):
    """What a module prints, as JSON."""
    return json.loads(run(package, "node", "--input-type=module", input=code, **options))


def type_check(package, *files):
    """Checks a user's files as strictly as the compiler can, the package's declarations too."""
    flags = "--ignoreConfig --noEmit --strict --exactOptionalPropertyTypes --target es2022"
    run(package, tool("tsc"), *flags.split(), "--module", "nodenext", *files)


def add_pipeline(package):
    """Puts examples/pipeline.ts beside the package, as JavaScript."""
    run(package, tool("esbuild"), ROOT / "examples" / "pipeline.ts", "--outfile=pipeline.js")


@contextlib.contextmanager
def in_chromium(package, script, browser, folder):
    """A page from which the script, bundled, can be imported as ./page.js."""
    run(package, tool("esbuild"), script, "--bundle", "--format=esm", f"--outfile={folder}/page.js")
    for wasm in (NODE_MODULES / "onnxruntime-web" / "dist").glob("*.wasm"):
        (folder / wasm.name).symlink_to(wasm)
    (folder / "index.html").write_text("<!doctype html><title>Test</title>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with browser.new_page() as page:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            yield page
        server.shutdown()


def tensorflow_library(python):
    return next(Path(python).parent.parent.glob("lib/*/site-packages/tensorflow"))


# The same program, as each bundler can shake it. esbuild keeps all of a re-exported namespace.
_IMPORTS = {
    "rollup": 'import { opset21 as op } from "./dist/index.js";',
    "esbuild": 'import * as op from "ops/opset21";',
}
_ONE_OPERATOR = """
import { setBackend, tensor } from "./dist/index.js";
import { onnxruntimeBackend } from "./dist/backends/onnxruntime.js";
setBackend(await onnxruntimeBackend());
const y = await op.Softmax(tensor("float32", [2], [0, 0]), { axis: 0 });
console.log(JSON.stringify([...y.data]));
"""


def one_operator_bundle(package, bundler):
    """A minified program that calls Softmax, without ONNX Runtime."""
    entry = package / f"{bundler}-entry.js"
    entry.write_text(_IMPORTS[bundler] + _ONE_OPERATOR)
    if bundler == "rollup":
        code = run(package, tool("rollup"), entry, "--external=onnxruntime-web", "--silent")
    else:
        flags = "--bundle", "--format=esm", "--external:onnxruntime-web"
        code = run(package, tool("esbuild"), entry, *flags)
    return run(package, tool("esbuild"), "--minify", "--format=esm", input=code)
