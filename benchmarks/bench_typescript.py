"""The generated TypeScript package, against calls written by hand for the same runtimes."""

import tempfile
from pathlib import Path

import numpy as np

import opforge
from benchmarks.measure import Figure, cpu_seconds, process_cost
from opforge import text
from opforge._targets.output import TargetOptions
from opforge._targets.typescript import render
from tests.support import environment_python
from tests.typescript import packages, wire

SOFTMAX = """
<ir_version: 10, opset_import: ["" : 21]>
softmax (float[2,2] x) => (float[2,2] y) { y = Softmax <axis = 0> (x) }
"""


def call_figures(runtime, call, measured):
    direct, generated = measured["times"]
    detail = f"{call}: {generated:.1f} µs against {direct:.1f} µs"
    yield Figure(f"A call on {runtime}", generated / direct, "× direct", 1.5, detail=detail)
    before, after = measured["memory"]
    name = f"Growth over 100,000 calls on {runtime}"
    detail = f"resident: {before:.0f} MB, then {after:.0f} MB"
    yield Figure(name, max(after - before, 0), "MB", 10, detail=detail)


def onnx_figures(folder):
    catalog = opforge.load("onnx")
    seconds = cpu_seconds(lambda: list(render(catalog, TargetOptions())))
    yield Figure("Generating the ONNX package", seconds, "s")
    package = packages.build_package(catalog, folder)
    yield Figure("Compiling it", process_cost(packages.tool("tsc"), cwd=package).cpu, "s")
    imports = {"rollup": "`import { opset21 }`", "esbuild": '`import * as op from "ops/opset21"`'}
    for bundler, style in (("rollup", "rollup"), ("esbuild", "esbuild"), ("esbuild", "rollup")):
        size = len(packages.one_operator_bundle(package, bundler, style).encode()) / 1000
        detail = f"with {imports[style]}"
        yield Figure(f"A bundle of one operator, by {bundler}", size, "kB", 30, detail=detail)
    model = wire.encode(text.parse_model(SOFTMAX).SerializeToString())
    measured = packages.run_script(package, "time_onnxruntime.js", model)
    yield from call_figures("onnxruntime-node", "Softmax of 2×2", measured)
    yield from trace_figures(package)


def trace_figures(package):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 600, (8400, 2))
    inputs = {
        "picture": random.integers(0, 256, (480, 640, 3), "uint8"),
        "boxes": np.hstack([corners, corners + 40]).astype("float32"),
        "scores": random.uniform(size=8400).astype("float32"),
    }
    packages.add_pipeline(package)
    measured = packages.run_script(package, "time_trace.js", wire.encode(inputs))
    for way, name, target in (("traced", "traced", 1.1), ("single", "call by call", None)):
        direct, ours = (microseconds / 1000 for microseconds in measured[way])
        detail = f"640×480 and 8,400 boxes: {ours:.2f} ms against {direct:.2f} ms"
        name = f"examples/pipeline.ts, {name}"
        yield Figure(name, ours / direct, "× direct", target, detail=detail)


def tensorflow_figures(folder):
    python = environment_python("tensorflow")
    package = packages.build_package(opforge.load("tensorflow", python=python), folder)
    library = packages.tensorflow_library(python) / "libtensorflow_cc.so.2"
    measured = packages.run_script(package, "time_tensorflow.js", str(library))
    yield from call_figures("TensorFlow", "MatMul of 2×2", measured)


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from onnx_figures(Path(folder, "onnx"))
        yield from tensorflow_figures(Path(folder, "tensorflow"))
