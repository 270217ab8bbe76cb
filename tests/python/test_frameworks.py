"""Packages for TensorFlow and Paddle, run in interpreters that have neither opforge nor onnx."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import opforge
from tests.python import packages
from tests.support import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("frameworks")


@pytest.fixture(scope="module")
def tensorflow_skips(folder, tensorflow_python):
    catalog = opforge.load("tensorflow", python=tensorflow_python, hidden=True)
    return packages.generate(catalog, folder, "tf_ops")


@pytest.fixture(scope="module")
def paddle_skips(folder, paddle_python):
    return packages.generate(opforge.load("paddle", python=paddle_python), folder, "registry_ops")


def agreeing(python, folder, script, *arguments):
    """The operators that give the framework's own results, where nothing went wrong."""
    path = os.pathsep.join(map(str, (ROOT / "src", folder / "python")))
    done = subprocess.run(
        [python, Path(__file__).parent / "frameworks" / script, *arguments],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "AutoGraph could not" not in done.stderr + done.stdout
    report = json.loads(done.stdout.splitlines()[-1])
    assert not report["failures"], json.dumps(report["failures"], indent=1)
    print(f"{script} {' '.join(arguments)}: {len(report['agree'])} operators agree")
    return report["agree"]


def test_tensorflow_ops_give_its_own_results(folder, tensorflow_python, tensorflow_skips):
    assert "reference tensors" in dict(tensorflow_skips)["Assign"]
    assert len(agreeing(tensorflow_python, folder, "check_tensorflow.py")) >= 150


def test_paddles_registry_gives_its_own_results(folder, paddle_python, paddle_skips):
    assert "static program" in dict(paddle_skips)["while"]
    assert len(agreeing(paddle_python, folder, "check_paddle.py", "registry_ops")) >= 100


def test_paddles_ops_yaml_gives_its_own_results(folder, paddle_python, shared):
    packages.generate(opforge.load(shared / "data/paddle/ops.yaml"), folder, "yaml_ops")
    assert len(agreeing(paddle_python, folder, "check_paddle.py", "yaml_ops")) >= 100


def test_paddles_sparse_kernels_and_results_of_another_version(paddle_python, tmp_path):
    data = ROOT / "tests/paddle/data"
    packages.generate(opforge.load(data / "ops.yaml", data / "sparse_ops.yaml"), tmp_path, "both")
    assert agreeing(paddle_python, tmp_path, "check_paddle_families.py") == ["abs", "to_dense"]


@pytest.mark.usefixtures("tensorflow_skips", "paddle_skips")
def test_the_packages_pass_the_checkers_which_see_wrong_attributes(folder):
    assert packages.ruff_findings(folder / "python") == ""
    (folder / "python/use.py").write_text(
        "from tf_ops import ops\n"
        "values, indices = ops.TopKV2(ops.MirrorPad([1], [[0, 0]], mode='REFLECT'), 1)\n"
        "ops.MirrorPad([1], [[0, 0]], mode='WRAP')\n"
        "ops.AddN([1], N=1)\n"
        "one, two, three = ops.TopKV2([1], 1)\n"
    )
    for checker in (packages.mypy_findings, packages.pyright_findings):
        found = checker(folder / "python")
        assert {finding[:2] for finding in found} == {("use.py", n) for n in (3, 4, 5)}, found[:20]
