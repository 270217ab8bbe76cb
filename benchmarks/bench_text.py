"""The text parser and printer against onnx's C++ ones."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import against, cpu_seconds, in_turns, process_cost, scaled
from opforge import text
from opforge._text import compiled
from tests import support

NODES = scaled(100_000)
WEIGHTS = scaled(4_000_000)
IMPORTS = (
    "from opforge.text import parse_model, to_text",
    "from onnx.parser import parse_model; from onnx.printer import to_text",
)
JOBS = {
    # Decoding the file takes twice its size, which would hide both parsers; Linux can forget that.
    "parse": "source = open('model.onnxtxt', encoding='utf-8').read();"
    "open('/proc/self/clear_refs', 'wb', 0).write(b'5'); parse_model(source)",
    "print": "import onnx, sys; to_text(onnx.load(sys.argv[1]))",
}


def exported_node(i):
    """As PyTorch writes them: named, with names that need quotes, half with attributes."""
    op_type, attributes = (
        ("Conv", {"kernel_shape": [3, 3], "strides": [1, 1 + i % 3], "group": 1}),
        ("Relu", {}),
        ("Softmax", {"axis": -1}),
        ("Mul", {}),
    )[i % 4]
    inputs = [f"/layer.{i}/output_0", f"layer.{i}.weight"]
    outputs = [f"/layer.{i + 1}/output_0"]
    return helper.make_node(op_type, inputs, outputs, f"/layer.{i}/{op_type}", **attributes)


def model_of(nodes=(), initializers=()):
    value = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N"])
    return helper.make_model(helper.make_graph(nodes, "g", [value], [value], initializers))


def speed(subject, model, parse_at_most):
    """Both parse our text."""
    for verb, tools, given, at_most in (
        ("Parse", (text.parse_model, onnx.parser.parse_model), text.to_text(model), parse_at_most),
        ("Print", (text.to_text, onnx.printer.to_text), model, 0.6),
    ):
        times = in_turns(*(partial(cpu_seconds, partial(t, given), 1) for t in tools), rounds=9)
        yield against(f"{verb} {subject} ÷ onnx", *(1e3 * t for t in times), "ms", at_most)


def peak_memory():
    model = support.minilm()
    Path("model.onnxtxt").write_text(text.to_text(onnx.load(model)), encoding="utf-8")
    for verb, job in JOBS.items():
        peaks = (
            process_cost(sys.executable, "-c", f"{i}; {job}", model).megabytes for i in IMPORTS
        )
        yield against(f"Peak memory to {verb} MiniLM ÷ onnx", *peaks, "MB", 1)


def run():
    if not compiled.is_in_use():
        raise RuntimeError("the parser is not compiled: run `make run`")
    yield from speed(f"{NODES:,} nodes", model_of(list(map(exported_node, range(NODES)))), 0.6)
    rows = np.random.default_rng(0).normal(0, 0.05, (8, WEIGHTS // 8)).astype(np.float32)
    weights = [numpy_helper.from_array(row, f"w{i}") for i, row in enumerate(rows)]
    yield from speed(f"{WEIGHTS:,} float weights", model_of([], weights), 1.3)
    yield from peak_memory()
