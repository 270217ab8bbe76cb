"""The generated TypeScript package, against calls written by hand for the same runtimes."""

from pathlib import Path

import numpy as np

import opforge
from benchmarks.measure import Figure, against
from opforge import text
from tests.support import environment_python
from tests.typescript import packages, wire

SOFTMAX = """
<ir_version: 10, opset_import: ["" : 21]>
softmax (float[2,2] x) => (float[2,2] y) { y = Softmax <axis = 0> (x) }
"""


def onnx_figures(folder):
    package = packages.build_package(opforge.load("onnx"), folder)
    yield from trace_figures(package)
    model = wire.encode(text.parse_model(SOFTMAX).SerializeToString())
    direct, ours = packages.run_script(package, "time_onnxruntime.js", model)
    yield against("Softmax of 2×2 on onnxruntime-node ÷ direct", ours, direct, "µs", 1.5)
    size = len(packages.one_operator_bundle(package, "rollup").encode()) / 1000
    yield Figure("A minified bundle of one operator, without ONNX Runtime", size, "kB", 30)


def trace_figures(package):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 600, (8400, 2))
    inputs = {
        "picture": random.integers(0, 256, (1080, 1920, 3), "uint8"),
        "boxes": np.hstack([corners, corners + 40]).astype("float32"),
        "scores": random.uniform(size=8400).astype("float32"),
    }
    packages.add_pipeline(package)
    measured = packages.run_script(package, "time_trace.js", wire.encode(inputs))
    for way, name, target in (("traced", "traced", 1.1), ("single", "call by call", None)):
        direct, ours = (microseconds / 1000 for microseconds in measured[way])
        yield against(f"The pipeline, {name} ÷ direct", ours, direct, "ms", target)


def tensorflow_figures(folder):
    python = environment_python("tensorflow")
    package = packages.build_package(opforge.load("tensorflow", python=python), folder)
    library = packages.tensorflow_library(python) / "libtensorflow_cc.so.2"
    measured = packages.run_script(package, "time_tensorflow.js", str(library))
    direct, ours = measured["times"]
    yield against("MatMul of 2×2 on TensorFlow ÷ direct", ours, direct, "µs", 1.5)
    before, after = measured["memory"]
    yield Figure("Growth of memory over 100,000 calls there", max(after - before, 0), "MB", 10)


def run():
    yield from onnx_figures(Path("onnx").resolve())
    yield from tensorflow_figures(Path("tensorflow").resolve())
