"""Installs opforge as a stranger would, in new environments outside the checkout."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow
TOOLS = Path(sys.executable).parent
MODEL = (
    '<ir_version: 8, opset_import: ["" : 12]>\n'
    "g (float[2,3,4] x) => (float[2,3,4] y) {y=Softmax(x)}\n"
)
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


def install_and_use(folder, *requirement, form, **variables):
    """Gives the version of the onnx that came with it. ONNX Runtime does not."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    run(TOOLS / "uv", "pip", "install", "--python", "env", *requirement, cwd=folder, **variables)
    opforge = folder / "env/bin/opforge"
    assert run(opforge, "--version", cwd=folder).endswith(f"ONNX text: {form}\n")
    run(opforge, "build", "onnx", ROOT / "examples/acme/operators.yaml", cwd=folder)
    for file in ("site/assets/search.js", "typescript/src/backends/onnxruntime.ts", "catalog.json"):
        assert (folder / "out" / file).stat().st_size
    run(opforge, "build", ROOT / "examples/acme/operators.yaml", "-t", "cpp,rust", cwd=folder)
    for file in ("cpp/include/ops/com_acme/rms_norm.h", "rust/src/support/reader.rs"):
        assert (folder / "out" / file).stat().st_size
    (folder / "m.onnxtxt").write_text(MODEL)
    run(opforge, "convert", "m.onnxtxt", "m.onnx", cwd=folder)
    run(opforge, "check", "m.onnx", cwd=folder)
    assert "Softmax" in run(opforge, "impact", "m.onnx", "--to", "13", cwd=folder, status=1)
    return run(folder / "env/bin/python", "-c", USE, cwd=folder, PYTHONPATH="out/python").strip()


def test_a_wheel_works_with_the_oldest_of_everything_that_we_declare(tmp_path):
    run(TOOLS / "uv", "build", "--wheel", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "none-any" not in wheel.name
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = [requirement.replace(">=", "==") for requirement in declared]
    assert install_and_use(tmp_path, wheel, *oldest, form="compiled").startswith("1.18.")


def test_a_git_url_works_with_the_newest_of_everything_and_no_c_compiler(tmp_path):
    source = ("--refresh-package", "opforge", f"opforge @ git+{ROOT.as_uri()}")
    version = install_and_use(tmp_path, *source, form="uncompiled", CC="no-such-compiler")
    assert tuple(map(int, version.split(".")[:2])) >= (1, 24)


def test_the_pre_commit_hooks_format_and_check(tmp_path):
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    project = tmp_path / "project"
    project.mkdir()
    hooks = "[{id: opforge-fmt}, {id: opforge-check}]"
    config = f"repos: [{{repo: '{ROOT}', rev: '{commit}', hooks: {hooks}}}]\n"
    (project / ".pre-commit-config.yaml").write_text(config)
    (project / "m.onnxtxt").write_text(MODEL.replace("Softmax", "Sofmax"))
    run("git", "init", "-q", cwd=project)
    run("git", "add", ".", cwd=project)
    command = [TOOLS / "pre-commit", "run", "--all-files"]
    variables = {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "OPFORGE_UNCOMPILED": "1"}
    report = run(*command, cwd=project, status=1, **variables)
    assert "did you mean `Softmax`" in report
    formatted = (project / "m.onnxtxt").read_text()
    assert "  y = Sofmax(x)\n" in formatted
    (project / "m.onnxtxt").write_text(formatted.replace("Sofmax", "Softmax"))
    run(*command, cwd=project, **variables)
