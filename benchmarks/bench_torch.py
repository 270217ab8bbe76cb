"""The package for PyTorch against `torch.ops`, and its site against ONNX's."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.bench_site import search_milliseconds
from benchmarks.measure import Figure, opforge_cost
from tests.support import ROOT, environment_python

PYTHON = environment_python("torch")
MEASURE = """
import json, time, timeit
start = time.process_time()
import torch
middle = time.process_time()
from ops import aten
aten.add.Tensor
end = time.process_time()
x = torch.ones(2)
calls = ["aten.add.Tensor(x, x, alpha=2)", "torch.ops.aten.add.Tensor(x, x, alpha=2)"]
timers = [timeit.Timer(call, timer=time.process_time, globals=globals()) for call in calls]
rounds = [[timer.timeit(20_000) / 20_000 for timer in timers] for _ in range(9)]
print(json.dumps([middle - start, end - middle, *map(min, zip(*rounds))]))
"""


def package_figures(folder):
    opforge_cost("build", "torch", "--python", PYTHON, "-t", "python", "-o", folder)
    path = os.pathsep.join(map(str, [ROOT / "src", Path(folder, "python")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    runs = [subprocess.check_output([PYTHON, "-c", MEASURE], env=environment) for _ in range(2)]
    torch, package, ours, theirs = json.loads(runs[1])
    detail = f"{ours * 1e6:.2f} µs against {theirs * 1e6:.2f} µs"
    yield Figure(
        "A call, against the same through `torch.ops`", ours / theirs, "×", 1.2, None, detail
    )
    detail = f"{package * 1e3:.0f} ms against {torch:.1f} s"
    yield Figure(
        "Importing `aten`, against importing torch", package / torch, "×", 0.1, None, detail
    )


def site_time(folder, *source, **variables):
    def once():
        out = tempfile.mkdtemp(dir=folder)
        return opforge_cost(
            "build", *source, "-t", "site", "-o", out, env=os.environ | variables
        ).cpu

    return min(once(), once())


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from package_figures(folder)
        search = search_milliseconds("torch", "--python", PYTHON, "--hidden")
        yield Figure("A search over all of PyTorch's operators, wall time", search, "ms")
        for cache, off in (("without the cache", "1"), ("with a warm cache", "")):
            variables = {"OPFORGE_NO_CACHE": off, "OPFORGE_CACHE_DIR": f"{folder}/cache"}
            onnx = site_time(folder, "onnx", **variables)
            torch = site_time(folder, "torch", "--python", PYTHON, **variables)
            detail = f"{torch:.1f} s against {onnx:.1f} s"
            yield Figure(f"PyTorch's site ÷ ONNX's, {cache}", torch / onnx, "×", 3, None, detail)
