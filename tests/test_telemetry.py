"""ONNX Runtime's telemetry is switched off before opforge or generated code loads it."""

import os
import subprocess
import sys

import pytest

# Notes the variable as any process imports ONNX Runtime, and then sets it, so nothing is ever sent.
SPY = """
import os, sys

class Spy:
    def find_spec(self, name, path=None, target=None):
        if name == "onnxruntime.capi":
            with open(os.environ["SPY_LOG"], "a") as log:
                print(os.environ.get("ORT_DISABLE_TELEMETRY"), file=log)
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"

sys.meta_path.insert(0, Spy())
"""
MODEL = """<ir_version: 6, opset_import: ["" : 11]>
g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Softmax(x) }"""
OPFORGE = "-m", "opforge"
EAGER = "import numpy; from ops import opset21 as op; op.Relu(numpy.ones(2, 'f'))"


@pytest.fixture
def seen(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    (tmp_path / "m.onnxtxt").write_text(MODEL)
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    log = tmp_path / "log"

    def run(*words, path="", **more):
        search = os.pathsep.join([str(tmp_path), str(tmp_path / path)])
        settings = {"PYTHONPATH": search, "SPY_LOG": str(log), "OPFORGE_NO_CACHE": "1"}
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=clean | settings | more, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return set(log.read_text().split())

    return run


@pytest.mark.parametrize(
    "words",
    [
        (*OPFORGE, "list", "onnxruntime"),
        (*OPFORGE, "conformance", "onnxruntime", "--operator", "Not"),
        (*OPFORGE, "migrate", "m.onnxtxt", "out.onnx", "--to", "13"),
        pytest.param(
            (*OPFORGE, "impact", "m.onnxtxt", "--runtime", "onnxruntime"), marks=pytest.mark.slow
        ),
        pytest.param(("-c", "import opforge; opforge.load('onnxruntime')"), marks=pytest.mark.slow),
    ],
    ids=lambda words: words[min(2, len(words) - 1)][:7],
)
def test_a_command_switches_it_off(seen, words):
    assert seen(*words) == {"1"}


def test_the_users_own_setting_stays(seen):
    assert seen(*OPFORGE, "list", "onnxruntime", ORT_DISABLE_TELEMETRY="true") == {"true"}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["python", "onnxscript"])
def test_a_generated_package_switches_it_off(seen, opforge_cli, tmp_path, target):
    assert opforge_cli("build", "onnx", "-t", target, cwd=tmp_path).returncode == 0
    assert seen("-c", EAGER, path=f"out/{target}") == {"1"}
