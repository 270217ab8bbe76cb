"""Measures the benchmarks, and writes each one's table into docs/benchmarks.md."""

import argparse
import multiprocessing
import os
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

from benchmarks import page
from benchmarks.measure import figures_of

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", help=f"any of {', '.join(page.topics())}; all by default")
parser.add_argument("--small", action="store_true", help="try small inputs, and write nothing")
options = parser.parse_args()
if unknown := set(options.topics) - set(page.topics()):
    parser.error(f"unknown topic: {', '.join(sorted(unknown))}")

os.environ |= {
    "BENCH_SMALL": "1" if options.small else "",
    # A peer has no cache.
    "OPFORGE_NO_CACHE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
failed = []
for topic in options.topics or page.topics():
    print(f"\nMeasuring {topic}", flush=True)
    start = time.monotonic()
    # A new process, so that no topic pays for collecting the objects of the one before.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            figures = pool.submit(figures_of, topic).result()
        except Exception:
            traceback.print_exc()
            failed.append(topic)
            continue
    if figures:
        print(f"\n{page.table(figures)}\nThat took {time.monotonic() - start:.0f} s.", flush=True)
    if figures and not options.small:
        page.write(topic, figures)
if failed:
    sys.exit(f"These failed, and keep their old tables: {', '.join(failed)}")
