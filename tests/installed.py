"""Installs opforge in a new environment outside the checkout, and tries its three jobs there.

`python -m tests.installed FILE...` does that for wheels and sdists.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from opforge._catalog.runtime_names import SHIPPED
from tests.support import ROOT

TOOLS = Path(sys.executable).parent
MODEL = (
    '<ir_version: 8, opset_import: ["" : 12]>\n'
    "g (float[2,3,4] x) => (float[2,3,4] y) {y=Softmax(x)}\n"
)
NORM = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[2,4] x, float[4] scale) => (float[2,4] y) { y = LayerNormalization(x, scale) }
"""
BACKEND = """
from onnx.reference import ReferenceEvaluator

def run_model(model, inputs, device):
    names = [entry.name for entry in model.graph.input]
    return ReferenceEvaluator(model).run(None, dict(zip(names, inputs)))
"""
USE = """
import numpy as np, onnx
from opforge.runtime import Graph, dtypes as dt
from ops import opset21 as op, opset_com_acme1 as acme

assert acme.ScaledRelu(np.float32([-1, 3]), alpha=2.0).numpy().tolist() == [0, 6]
assert op.Cast([1.5], to=dt.bfloat16).numpy().astype("float32").tolist() == [1.5]
with Graph("g") as g:
    y = op.Softmax(g.input("x", dt.float32, ["N", 3]) * 2.0)
onnx.checker.check_model(g.to_model(y=y), full_check=True)
print(onnx.__version__)
"""


def run(*command, cwd, status=0, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def install_and_use(folder, *requirement, form, backend="backend.py", **variables):
    """Gives the version of the onnx that came with it."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    install = TOOLS / "uv", "pip", "install", "--python", "env"
    run(*install, *requirement, cwd=folder, **variables)
    shutil.copytree(ROOT / "examples", folder / "examples")

    def opforge(words, status=0):
        command = folder / "env/bin/opforge", *words.split()
        return run(*command, cwd=folder, status=status, OPFORGE_CACHE_DIR=str(folder / "cache"))

    assert opforge("--version").endswith(f"ONNX text: {form}\n")
    _generate(opforge, folder)
    _fit(opforge, folder)
    _measure(opforge, folder, backend)
    return run(folder / "env/bin/python", "-c", USE, cwd=folder, PYTHONPATH="out/python").strip()


def _generate(opforge, folder):
    opforge("build onnx examples/acme/operators.yaml")
    opforge("build examples/acme/operators.yaml -t cpp,rust")
    for file in (
        "site/assets/search.js",
        "typescript/src/backends/onnxruntime.ts",
        "catalog.json",
        "cpp/include/ops/com_acme/rms_norm.h",
        "rust/src/support/reader.rs",
    ):
        assert (folder / "out" / file).stat().st_size


def _fit(opforge, folder):
    (folder / "m.onnxtxt").write_text(MODEL)
    opforge("convert m.onnxtxt m.onnx")
    opforge("check m.onnx")
    assert "Softmax" in opforge("impact m.onnx --to 13", status=1)
    (folder / "norm.onnxtxt").write_text(NORM)
    report = opforge(
        "migrate norm.onnxtxt new.onnx --runtime tensorrt --without LayerNormalization"
    )
    assert "Verified" in report
    assert "Sqrt(" in opforge("convert new.onnx -")
    assert "Relu" in opforge("list" + "".join(f" --runtime {name}" for name in SHIPPED))


def _measure(opforge, folder, backend):
    (folder / "backend.py").write_text(BACKEND)
    opforge(f"conformance {backend} --operator Not --jobs 1 -o runtime.yaml")
    assert "\n  Not:" in (folder / "runtime.yaml").read_text()


if __name__ == "__main__":
    for file in sys.argv[1:]:
        print(f"Installing and trying {file}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            requirement = f"opforge[onnxruntime] @ {Path(file).resolve().as_uri()}"
            install_and_use(Path(folder), requirement, form="compiled", backend="onnxruntime")
        print("It generates, fits a model and measures a runtime.")
