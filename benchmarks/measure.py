"""What every benchmark uses: CPU clocks, and a figure that knows its target.

A benchmark is a module `bench_<topic>.py` of this folder whose `run()` yields Figures. It runs in
an empty temporary folder. docs/benchmarks.md has a heading for it, which ends in (`topic`).
"""

import contextlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from benchmarks.page import number

IS_SMALL = bool(os.environ.get("BENCH_SMALL"))

# A child starts with its parent's peak memory, so a small go-between does the measuring.
_GO_BETWEEN = """
import json, resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
"""


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def figures_of(topic) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return list(importlib.import_module(f"benchmarks.bench_{topic}").run())


def scaled(size: int) -> int:
    """With `--small`, a twentieth of it."""
    return size // 20 if IS_SMALL else size


def against(name, ours, theirs, unit, at_most=None) -> Figure:
    detail = f"{number(ours)} {unit} against {number(theirs)} {unit}"
    return Figure(name, ours / theirs, "×", at_most, detail=detail)


def cpu_seconds(work, repeat=3) -> float:
    """The least CPU time that `work()` takes in this process."""
    times = []
    for _ in range(repeat):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def in_turns(*measures, rounds=5) -> list:
    """The least result of each measure. They take turns, so that a busy spell slows them all."""
    results = [[measure() for measure in measures] for _ in range(1 if IS_SMALL else rounds)]
    return [min(each) for each in zip(*results, strict=True)]


def process_cost(*command, ok=(0,), **options) -> Cost:
    """CPU time and peak memory of a command and its children."""
    arguments = [sys.executable, "-c", _GO_BETWEEN, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True, **options)
    status, *cost = json.loads(done.stdout)
    if status not in ok:
        raise RuntimeError(f"{command} exited with {status}:\n{done.stderr}")
    return Cost(*cost)


def opforge_cost(*arguments, **options) -> Cost:
    return process_cost(sys.executable, "-m", "opforge", *arguments, **options)
