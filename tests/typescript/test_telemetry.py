"""The package turns ONNX Runtime's telemetry off before it loads it. A stand-in is loaded here."""

import os
import shutil

import pytest

from tests.typescript.packages import NODE_MODULES, run

pytestmark = pytest.mark.slow

# It reads the variable as the native library does. In a worker, `process.env` is only a copy.
STAND_IN = """
const getenv = require("koffi").load("libc.so.6").func("const char *getenv(const char *)");
require("node:fs").writeSync(1, String(getenv("ORT_DISABLE_TELEMETRY")));
"""
PROGRAMS = {
    "main.js": """
        import { onnxruntimeBackend } from "ops/backends/onnxruntime";
        await onnxruntimeBackend();
    """,
    "worker.js": """
        import { Worker } from "node:worker_threads";
        new Worker("./main.js");
    """,
}


@pytest.fixture(scope="module")
def package(onnx_package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("telemetry") / "package"
    shutil.copytree(onnx_package, folder, ignore=lambda *_: ["node_modules", "src"])
    runtime = folder / "node_modules" / "onnxruntime-node"
    runtime.mkdir(parents=True)
    (runtime / "index.js").write_text(STAND_IN)
    runtime.with_name("koffi").symlink_to(NODE_MODULES / "koffi")
    for name, code in PROGRAMS.items():
        (folder / name).write_text(code)
    return folder


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(("given", "found"), [(None, "1"), ("0", "0")])
def test_the_variable_is_set_when_the_runtime_loads(package, program, given, found):
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": given}
    environment = {name: value for name, value in environment.items() if value is not None}
    assert run(package, "node", program, env=environment) == found
