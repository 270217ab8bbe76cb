"""A verified `migrate`, as a whole process with the child that runs the models."""

import os
import tempfile
from pathlib import Path

import onnx

from benchmarks.bench_rewrite import in_functions, inlined
from benchmarks.measure import Figure, in_turns, opforge_cost
from tests import support

# Release 0.2.0 ran the two whole models once, and no rewrite by itself.
ONE_RUN = "b88b43c"
FUNCTIONS = 1000


def run():
    model = support.minilm()
    with tempfile.TemporaryDirectory() as folder:
        command = "migrate", model, Path(folder, "out.onnx"), "--to", 21
        release = os.environ | {"PYTHONPATH": str(support.unpack_release(folder, ONE_RUN))}
        ours, theirs = in_turns(
            lambda: opforge_cost(*command), lambda: opforge_cost(*command, env=release), rounds=3
        )
        files = [Path(folder, name) for name in ("functions.onnx", "inlined.onnx")]
        for file, make in zip(files, (in_functions, inlined), strict=True):
            onnx.save(make(FUNCTIONS, [1]), file)
        called, flat = in_turns(
            *(lambda f=f: opforge_cost("migrate", f, command[2], "--to", 11) for f in files),
            rounds=3,
        )
    weights = model.stat().st_size / 2**20
    yield Figure(
        "A verified `migrate` of MiniLM to opset 21, against release 0.2.0's single run",
        ours.cpu / theirs.cpu,
        "×",
        at_most=1.5,
        detail=f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
    yield Figure(
        "The peak memory of its larger process, against the weights",
        ours.megabytes / weights,
        "×",
        at_most=3,
        detail=f"{ours.megabytes:.0f} MB against {weights:.0f} MB",
    )
    yield Figure(
        f"A verified `migrate` of {FUNCTIONS:,} local functions, against the same nodes inlined",
        called.cpu / flat.cpu,
        "×",
        at_most=3,
        detail=f"{called.cpu:.2f} s against {flat.cpu:.2f} s",
    )
