"""How fast `conformance` measures ONNX Runtime, and whether its memory grows with the cases."""

import re
import tempfile
from pathlib import Path

from benchmarks.measure import Figure, opforge_cost


def measured(*options):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "runtime.yaml")
        cost = opforge_cost("conformance", "onnxruntime", "-o", file, "--jobs", 2, *options)
        return int(re.search(r"([\d,]+) cases", file.read_text())[1].replace(",", "")), cost


def run():
    few, small = measured("--operator", "[AB]*")
    many, large = measured()
    detail = f"{many:,} cases in {large.wall:.0f} s"
    yield Figure("20,000 cases on 2 cores", large.wall * 20_000 / many, "s", 300, detail=detail)
    detail = f"{large.megabytes:.0f} MB for {many:,} cases, {small.megabytes:.0f} MB for {few:,}"
    growth = large.megabytes / small.megabytes
    yield Figure(
        "Peak memory of a process, against a few operators", growth, "×", 1.5, detail=detail
    )
