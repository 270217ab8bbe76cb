"""What users stored or generated with a release must open and run. Never regenerate these files."""

import json
import os
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import opforge
from opforge import text
from tests.support import ROOT

RELEASES = sorted((ROOT / "tests/compatibility/released").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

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


def test_the_catalog_opens_whole(release):
    stored = json.loads((release / "catalog.json").read_bytes())
    opened = json.loads(msgspec.json.encode(opforge.load(release / "catalog.json")))
    assert {"format_version": stored["format_version"], **opened} == stored


def test_the_yaml_means_what_it_meant(release):
    saved = opforge.load(release / "catalog.json").domain("com.acme")
    assert opforge.load(release / "operators.yaml").domains == (saved,)


def test_the_text_means_what_it_meant(release):
    model = text.parse_model((release / "model.onnxtxt").read_bytes())
    assert model.graph.node[1].doc_string == "Scales x."
    assert ReferenceEvaluator(model).run(None, {"x": np.float32([2, 8])})[0].tolist() == [1, 2]


def test_the_package_runs_on_onnx(release):
    run(sys.executable, ONNX_PROGRAM, release)


@pytest.mark.slow
def test_the_package_runs_on_tensorflow_and_paddle(release, tensorflow_python, paddle_python):
    run(tensorflow_python, TENSORFLOW_PROGRAM, release)
    run(paddle_python, PADDLE_PROGRAM, release)
