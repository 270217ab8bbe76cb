"""`python -m benchmarks [TOPIC...]` prints each figure as a row of docs/benchmarks.md."""

import importlib
import os
import sys
from pathlib import Path


def row(figure):
    target, met = "", True
    if figure.at_most is not None:
        target, met = f"≤ {figure.at_most:g}", figure.value <= figure.at_most
    if figure.at_least is not None:
        target, met = f"≥ {figure.at_least:g}", figure.value >= figure.at_least
    value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
    verdict = "" if met else " (missed)"
    return f"| {figure.name} | {value} {figure.unit} | {target}{verdict} | {figure.detail} |"


# A peer has no cache. The benchmark of start-up, which is about the cache, turns it on again.
os.environ["OPFORGE_NO_CACHE"] = "1"
modules = sorted(Path(__file__).parent.glob("bench_*.py"))
for topic in sys.argv[1:] or [module.stem.removeprefix("bench_") for module in modules]:
    print(f"\n{topic}\n\n| Figure | Measured | Target | Detail |\n| --- | --- | --- | --- |")
    for figure in importlib.import_module(f"benchmarks.bench_{topic}").run():
        print(row(figure), flush=True)
