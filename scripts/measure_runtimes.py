"""Measures the runtime files that come with opforge: `make runtimes`, or name some as arguments.

All run on the same cases, which are made once. A run that was interrupted resumes.
"""

import shutil
import sys
from pathlib import Path

import onnx
from msgspec.structs import replace

from opforge._cli.conformance_report import progress
from opforge._models.conformance import measuring, running
from opforge._models.conformance.concluding import conclude
from opforge._models.conformance.job import text_of
from opforge._models.conformance.loading import what_it_loads
from opforge._models.conformance.trying import Subject
from opforge._onnx.cases import generate
from opforge._onnx.run.backends import Spec, opened
from opforge._readers.runtimes.installed import shipped

ROOT = Path(__file__).absolute().parents[1]
JOURNALS = ROOT / ".envs/measured"
OTHERS = str(ROOT / ".envs/runtimes/bin/python")
BACKENDS = {
    "onnxruntime-1.32": Spec("onnxruntime"),
    "onnxruntime-1.15": Spec("onnxruntime", str(ROOT / ".envs/onnxruntime-1.15/bin/python")),
    "onnxruntime-web": Spec(str(ROOT / "scripts/onnxruntime_web.py")),
    "opencv": Spec("opencv", OTHERS),
    "openvino": Spec("openvino", OTHERS),
    "tract": Spec("tract", OTHERS),
}
SECONDS = 20


def subject(name, catalog):
    with opened(BACKENDS[name]) as backend:
        loads = what_it_loads(backend, catalog, onnx.IR_VERSION, SECONDS)
    runtime, _, release = name.partition("-1.")
    assert not release or loads.version.startswith(f"1.{release}."), f"{name} is {loads.version}"
    return Subject(BACKENDS[name], replace(loads, name=runtime))


def row(name, conclusion):
    """Of the table in docs/conformance.md."""
    runtime, outcomes = conclusion.runtime, conclusion.outcomes
    counts = [sum(bool(op.supports) for op in runtime.operators), outcomes.total()]
    counts += outcomes["refused"], outcomes["wrong"], outcomes["crash"] + outcomes["hang"]
    return f"| `{name}` | {runtime.version} | {' | '.join(f'{count:,}' for count in counts)} |"


def main(names):
    catalog = measuring.catalog_of(())
    units = generate.units(catalog)
    subjects = [subject(name, catalog) for name in names]
    journals = [running.Journal(JOURNALS / name, name) for name in names]
    with progress() as tell:
        job = measuring.Job(subjects, seconds=SECONDS)
        running.run_units(job, units, journals, running.cores(), tell)
    for name, each, journal in zip(names, subjects, journals, strict=True):
        conclusion = conclude(each.loads, journal, units, catalog)
        shipped(name).write_text(text_of(conclusion, is_quick=False))
        print(row(name, conclusion))
    shutil.rmtree(JOURNALS)


if __name__ == "__main__":
    main(sys.argv[1:] or list(BACKENDS))
