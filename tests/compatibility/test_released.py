"""What users stored or generated with a release must open and run. Never regenerate these files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import opforge
from opforge import text
from tests.support import ROOT

RELEASED = ROOT / "tests/compatibility/released"
RELEASES = sorted(RELEASED.iterdir())


def each(pattern):
    """Runs a test on the files of this pattern, in every release that has any."""
    files = [file for release in RELEASES for file in sorted(release.glob(pattern))]
    return pytest.mark.parametrize("path", files, ids=lambda file: str(file.relative_to(RELEASED)))


every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

ONNX_PROGRAM = """
import numpy as np, onnx, onnxruntime
from opforge.runtime import CallError, Graph, dtypes as dt
from released_ops import opset_com_acme3 as acme

x = np.float32([-1, 3])
assert acme.ScaledRelu(x, alpha=2.0).numpy().tolist() == [0, 6]
with Graph("g") as g:
    mask = acme.Threshold(g.input("x", dt.float32, [2]) * 2.0, level=5.0, to=dt.int64)
session = onnxruntime.InferenceSession(g.to_model(mask=mask).SerializeToString())
assert session.run(None, {"x": x})[0].tolist() == [0, 1]
try:
    acme.ScaledRelu(x, mode="slow")
except CallError:
    print("ran")
"""
TENSORFLOW_PROGRAM = """
from released_ops import ops
assert ops.LeakyRelu(ops.AddN([[-1.0], [-3.0]]), alpha=0.5).numpy().tolist() == [-2]
print("ran")
"""
PADDLE_PROGRAM = """
import paddle
from released_ops import ops_paddle
assert ops_paddle.flip(paddle.to_tensor([1, 2]), axis=[0]).tolist() == [2, 1]
print("ran")
"""


def run(python, program, release):
    path = os.pathsep.join([str(ROOT / "src"), str(release / "python")])
    environment = os.environ | {"PYTHONPATH": path}
    done = subprocess.run([python, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split()[-1:] == ["ran"], done.stderr


@every_release
def test_the_catalog_opens_whole(release):
    stored = json.loads((release / "catalog.json").read_bytes())
    opened = json.loads(msgspec.json.encode(opforge.load(release / "catalog.json")))
    assert {"format_version": stored["format_version"], **opened} == stored


@every_release
def test_the_yaml_means_what_it_meant(release):
    saved = opforge.load(release / "catalog.json").domain("com.acme")
    assert opforge.load(release / "operators.yaml").domains == (saved,)


@every_release
def test_the_text_means_what_it_meant(release):
    model = text.parse_model((release / "model.onnxtxt").read_bytes())
    assert model.graph.node[1].doc_string == "Scales x."
    assert ReferenceEvaluator(model).run(None, {"x": np.float32([2, 8])})[0].tolist() == [1, 2]


@every_release
def test_the_package_runs_on_onnx(release):
    run(sys.executable, ONNX_PROGRAM, release)


@pytest.mark.slow
@every_release
def test_the_package_runs_on_tensorflow_and_paddle(release, tensorflow_python, paddle_python):
    run(tensorflow_python, TENSORFLOW_PROGRAM, release)
    run(paddle_python, PADDLE_PROGRAM, release)


def test_this_version_has_its_files():
    assert RELEASED / opforge.__version__ in RELEASES


@each("runtimes/*.yaml")
def test_a_runtime_file_means_what_it_meant(path):
    saved = opforge.load(path.parents[1] / "catalog.json").runtimes
    (opened,) = opforge.load(path.parents[1] / "operators.yaml", path).runtimes
    assert opened in saved


@each("runtimes/measured.yaml")
def test_a_measured_fault_is_held_against_its_own_case(path):
    (runtime,) = opforge.load(path).runtimes
    supports = (support for operator in runtime.operators for support in operator.supports)
    cases = [path.parent / fault.case for s in supports for fault in s.faults if fault.case]
    assert cases
    for case in cases:
        assert opforge.check(case).errors == 0
        assert not opforge.impact(case, runtime=path).runtime.supported


@each("runtimes/names.txt")
def test_a_list_of_names_is_a_runtime(path):
    model = '<ir_version: 8, opset_import: ["" : 13]> g (float[2] x) => (float[2] y) {y = %s(x)}'
    reports = (opforge.impact(text.parse_model(model % op), runtime=path) for op in ("Relu", "Exp"))
    assert [report.runtime.supported for report in reports] == [True, False]


@each("templates")
def test_templates_give_what_they_gave(path, opforge_cli, tmp_path):
    def files(folder):
        found = filter(Path.is_file, folder.rglob("*"))
        return {file.relative_to(folder): file.read_text("utf-8") for file in found}

    done = opforge_cli("build", path.parent / "operators.yaml", "onnx", "-t", path, "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert files(tmp_path / "templates") == files(path.parent / "rendered")


@pytest.mark.slow
@each("programs/*.py")
def test_a_program_that_follows_the_manual_runs(path, tmp_path):
    copy = shutil.copytree(path.parents[1], tmp_path / "release")
    environment = os.environ | {"PYTHONPATH": "python"}
    command = [sys.executable, f"programs/{path.name}"]
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
