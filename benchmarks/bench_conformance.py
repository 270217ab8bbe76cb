"""How fast `conformance` measures ONNX Runtime, and whether its memory grows with the cases."""

import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.measure import IS_SMALL, Figure


def measured(*options):
    """The cases, the wall time, and the peak megabytes of all its processes together."""
    command = [sys.executable, "-m", "opforge", "conformance", "onnxruntime", "--jobs", "2"]
    began, peak, nothing = time.monotonic(), 0, subprocess.DEVNULL
    process = psutil.Popen([*command, "-o", "r.yaml", *options], stdout=nothing, stderr=nothing)
    # The system's own count leaves out the workers' children, which nobody waits for.
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.5)
    seconds = time.monotonic() - began
    assert process.returncode == 0
    cases = re.search(r"([\d,]+) cases", Path("r.yaml").read_text())[1]
    return int(cases.replace(",", "")), seconds, peak / 2**20


def run():
    few, _, small = measured("--operator", "A[bc]*" if IS_SMALL else "[AB]*")
    many, seconds, large = measured(*["--operator", "A*"] * IS_SMALL)
    detail = f"{many:,} cases in {seconds:.0f} s"
    yield Figure("20,000 cases on 2 cores", seconds * 20_000 / many, "s", 300, detail=detail)
    detail = f"{large:.0f} MB for {many:,} cases, {small:.0f} MB for {few:,}"
    yield Figure("Peak memory ÷ that for a few operators", large / small, "×", 1.25, detail=detail)
