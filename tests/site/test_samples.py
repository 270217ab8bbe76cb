"""The sample calls are run as pages show them."""

import ast
import inspect
import os
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import opforge
from opforge._codegen.names import module_names
from opforge._pages.samples import Samples
from tests.python import packages
from tests.support import ROOT
from tests.typescript.packages import build_package, run

pytestmark = pytest.mark.slow
PACKAGE = "sample_ops"
SQUARE = np.ones((1, 1, 2, 2), np.float32)
# The variables that a reader supplies, and the shape of the first result.
CASES = {
    "Cast": ({"input": SQUARE, "to": np.int32}, (1, 1, 2, 2)),
    "Concat": ({"inputs": [SQUARE, SQUARE], "axis": 0}, (2, 1, 2, 2)),
    "Conv": ({"X": SQUARE, "W": SQUARE}, (1, 1, 1, 1)),
    "MaxPool": ({"X": SQUARE, "kernel_shape": [2, 2]}, (1, 1, 1, 1)),
    "Resize": ({"X": SQUARE, "scales": np.float32([1, 1, 2, 2])}, (1, 1, 4, 4)),
    "Split": ({"input": np.ones(4, np.float32), "split": np.int64([1, 3])}, (2,)),
}


def samples_of(catalog, package=PACKAGE):
    """By operator, of its newest revision."""
    samples = Samples(catalog.domains[0], module_names(catalog), package)
    return {op.name: list(samples.of(op, op.latest)) for op in catalog.domains[0].operators}


def only(catalog, names):
    domain = catalog.domains[0]
    operators = tuple(op for op in domain.operators if op.name in names)
    return replace(catalog, domains=(replace(domain, operators=operators),))


def last_line(python, script, folder):
    """Of what a script prints, with the package in this folder."""
    path = os.pathsep.join(map(str, (ROOT / "src", folder / "python")))
    done = subprocess.run(
        [python, "-c", "\n".join(script)],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_python_samples_fit_their_functions_and_run(onnx_catalog, tmp_path):
    package = packages.load(onnx_catalog, tmp_path, PACKAGE)
    samples = {name: both[0].code for name, both in samples_of(onnx_catalog).items() if both}
    for name, code in samples.items():
        imported, statement = ast.parse(code).body
        function = getattr(getattr(package, imported.names[0].name), name)
        call = compile(ast.Expression(statement.value), name, "eval")
        op = SimpleNamespace(**{name: inspect.signature(function).bind})
        eval(call, dict.fromkeys(call.co_names, (1,)) | {"op": op})
    for name, (variables, shape) in CASES.items():
        scope = dict(variables)
        exec(samples[name], scope)
        result = scope[ast.parse(samples[name]).body[1].targets[0].id]
        assert ((len(result),) if name == "Split" else np.shape(result)) == shape


def test_typescript_samples_run(tmp_path):
    catalog = only(opforge.load("onnx@21"), CASES)
    package = build_package(catalog, tmp_path)
    samples = samples_of(catalog, "ops")
    given = """import { setBackend, tensor } from "ops";
        import { onnxruntimeBackend } from "ops/backends/onnxruntime";
        setBackend(await onnxruntimeBackend());
        const X = tensor("float32", [1, 1, 2, 2], [1, 2, 3, 4]), W = X, kernel_shape = [2, 2];
        const scales = tensor("float32", [4], [1, 1, 2, 2]);"""
    for name in ("Conv", "MaxPool", "Resize"):
        script = f"{given}\n{samples[name][1].code}\nconsole.log(Y.shape.join());"
        (package / "sample.mjs").write_text(script)
        assert run(package, "node", "sample.mjs").strip() == ",".join(map(str, CASES[name][1]))


def test_paddle_samples_run_and_say_what_cannot(paddle_python, tmp_path):
    catalog = only(opforge.load("paddle", python=paddle_python), {"conv2d", "scale"})
    packages.generate(catalog, tmp_path, PACKAGE)
    samples = samples_of(catalog)
    assert "does not run" in samples["scale"][1].note
    script = [
        "import paddle; X = Input = Filter = paddle.ones([1, 1, 2, 2])",
        *(samples[name][0].code for name in ("conv2d", "scale")),
        "print(float(Output.sum()), float(Out.sum()))",
    ]
    assert last_line(paddle_python, script, tmp_path) == "4.0 4.0"


def test_tensorflow_samples_run(tensorflow_python, tmp_path):
    catalog = only(opforge.load("tensorflow", python=tensorflow_python), {"Cast", "Conv2D", "AddN"})
    packages.generate(catalog, tmp_path, PACKAGE)
    samples = samples_of(catalog)
    script = [
        "import tensorflow as tf; x = input = filter = tf.ones([1, 1, 1, 1]); inputs = [x, x]",
        "DstT, strides, padding = tf.int32, [1, 1, 1, 1], 'VALID'",
        *(both[0].code for both in samples.values()),
        "print(*(result.numpy().item() for result in (sum, y, output)))",
    ]
    assert last_line(tensorflow_python, script, tmp_path) == "2.0 1 1.0"
