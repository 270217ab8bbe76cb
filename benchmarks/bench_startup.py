"""Whole commands with a warm cache, against release 0.1.0, which comes from git's history."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Figure, process_cost
from tests.support import unpack_release

SMALL = """\
<ir_version: 10, opset_import: ["" : 21]>
g (float[N, 4] x) => (float[N, 4] y) <float[4] b = {1, 2, 3, 4}> {
  s = Add (x, b)
  y = Softmax <axis = -1> (s)
}
"""
# Each command, and how many times faster it must be.
COMMANDS = (
    ("show Relu", 4),
    ("list", 4),
    ("diff onnx@13 onnx@21", 3),
    ("fmt --check small.onnxtxt", 4),
    ("convert small.onnxtxt small.onnx", 4),
    ("check small.onnxtxt", None),
)


def least_time(command, folder, **variables):
    """The first run fills the cache, and compiles the release's bytecode."""
    unset = {"OPFORGE_NO_CACHE": "", "PYTHONDONTWRITEBYTECODE": ""}
    environment = os.environ | unset | {"OPFORGE_CACHE_DIR": f"{folder}/cache"} | variables
    arguments = [sys.executable, "-m", "opforge", *command.split()]
    costs = [process_cost(*arguments, ok=(0, 1), cwd=folder, env=environment) for _ in range(4)]
    return min(cost.cpu for cost in costs[1:])


def run():
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_release(folder)
        Path(folder, "small.onnxtxt").write_text(SMALL)
        for command, target in COMMANDS:
            then = least_time(command, folder, PYTHONPATH=str(release))
            now = least_time(command, folder)
            detail = f"{now:.2f} s against {then:.2f} s"
            yield Figure(f"`{command}`", then / now, "× faster", at_least=target, detail=detail)
        now = least_time("show Relu", folder, OPFORGE_NO_CACHE="1")
        yield Figure("`show Relu` without the cache", now, "s")
