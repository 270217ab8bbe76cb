"""`migrate` against onnx's version converter, each as a whole process."""

import sys
import tempfile
from pathlib import Path

import onnx

from benchmarks.measure import Figure, in_turns, opforge_cost, process_cost, with_cache
from tests import support

CONVERT = """
import sys, onnx, onnx.version_converter
onnx.save(onnx.version_converter.convert_version(onnx.load(sys.argv[1]), 21), sys.argv[2])
"""


def run():
    model = support.minilm()
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "ours.onnx"), Path(folder, "theirs.onnx")
        command = "migrate", model, outputs[0], "--to", 21, "--no-verify"
        ours, warm, theirs = in_turns(
            lambda: opforge_cost(*command),
            lambda: opforge_cost(*command, env=with_cache(folder)),
            lambda: process_cost(sys.executable, "-c", CONVERT, model, outputs[1]),
        )
        before, *after = (len(onnx.load(path).graph.node) for path in (model, *outputs))
    yield Figure(
        "`migrate` of MiniLM from opset 11 to 21, unverified, against onnx's converter",
        ours.cpu / theirs.cpu,
        "×",
        at_most=1,
        detail=f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
    yield Figure(
        "The same, with a warm cache",
        warm.cpu / theirs.cpu,
        "×",
        at_most=1,
        detail=f"{warm.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
    yield Figure(
        "Its peak memory, against the converter",
        ours.megabytes / theirs.megabytes,
        "×",
        at_most=1,
        detail=f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB",
    )
    yield Figure(
        "The nodes that it gains",
        after[0] - before,
        "nodes",
        at_most=after[1] - before - 1,
        detail=f"the converter adds {after[1] - before}",
    )
