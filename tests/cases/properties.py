"""What must hold for every generated case: of its shapes, its rewrites and its trip through Python.

`make sweep` tries many cases. `python -m tests.cases.properties --help` narrows that.
"""

import argparse
import copy
import dataclasses
import itertools
import random
import re
import runpy
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

import opforge
from opforge import model as m
from opforge._models.to_python import convert_to_python
from opforge._onnx import dims
from opforge._onnx.cases.expected import deviation, expected_of, run_case
from opforge._onnx.cases.generate import FIRST_OPSET, random_cases, units
from opforge._onnx.check.model import model_problems
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.run.child import Child, Crashed, Failed
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.engines import Engines
from opforge._onnx.run.subjects import subject_of
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._onnx.value_types import OMITTED
from tests.contrib.lowering import small
from tests.python import packages

PACKAGE = "cases_ops"
# The engines are less exact here than a rewrite: they keep a constant as a float32, or scale
# integers as floats.
COARSE = {
    **dict.fromkeys(("Attention", "GeGLU", "HammingWindow"), ("float64",)),
    "Gemm": ("int64", "uint64"),
}


class Properties:
    """Each method yields what is wrong. `counts` says how much was really compared."""

    def __init__(self, catalog, folder, engines=None):
        self.catalog, self.folder, self.engines = catalog, folder, engines
        self.counts, self._small = Counter(), small(catalog)
        packages.load(catalog, folder, PACKAGE)

    def faults(self, case):
        yield from (f"check: {p.message}" for p in model_problems(case.model, self.catalog))
        expected = expected_of(case, self.catalog, self.engines)
        self.counts[expected.set_aside or "cases"] += 1
        if not expected.set_aside:
            yield from self.shapes(case, expected.outputs)
            yield from self.rewrites(case, expected)
            yield from self.python(case, expected)

    def shapes(self, case, outputs):
        for first, second in case.call.equalities:
            sizes = {dims.evaluate(size, case.sizes) for size in (first, second)} - {None}
            if len(sizes) > 1:
                yield f"shapes: {first} need not be {second}"
        inferred = (info for info in case.call.outputs if info.type is not OMITTED)
        for info, output in zip(inferred, outputs, strict=True):
            for array in output if isinstance(output, list) else [output]:
                if isinstance(array, np.ndarray) and info.shape is not None:
                    self.counts["shapes"] += 1
                    if _is_contradicted(info.shape, array.shape, case.sizes):
                        yield f"shapes: {info} is {array.shape}"
            if info.items is not None and _is_contradicted(info.items, output.ravel(), case.sizes):
                yield f"shapes: {info.items} are {output}"

    def rewrites(self, case, expected):
        for name, target in self._targets(case):
            model = copy.deepcopy(case.model)
            try:
                migrate_model(model, target, self.catalog)
            except CannotMigrate:
                self.counts["refused"] += 1
                continue
            if model != case.model:
                faults = self._against(case, expected, model, "rewrites")
                yield from (f"{name}: {fault}" for fault in faults)

    def _targets(self, case):
        """One opset up and one down, a small device, and a runtime without the operator."""
        call, chance = case.call, random.Random(case.id)
        domain = call.domain if call.domain == "ai.onnx.ml" else m.DEFAULT_DOMAIN
        opsets = [
            opset
            for opset in self.catalog.domain(domain).opsets
            if opset >= FIRST_OPSET or domain != m.DEFAULT_DOMAIN
        ]
        now = {entry.domain or m.DEFAULT_DOMAIN: entry.version for entry in case.model.opset_import}
        for side in (
            [n for n in opsets if n > now[domain]],
            [n for n in opsets if n < now[domain]],
        ):
            if side:
                opset = chance.choice(side)
                yield f"to {opset}", {domain: opset}
        yield "small", self._small
        opset = {m.DEFAULT_DOMAIN: max(now[m.DEFAULT_DOMAIN], chance.choice([13, 21]))}
        without = [f"{call.domain}/{call.name}"]
        yield (
            f"without it, in {opset}",
            RuntimeTarget(m.Runtime(name=""), self.catalog, opset, without),
        )

    def python(self, case, expected):
        if (case.call.name, case.call.revision.since) == ("Scan", 8):
            return  # The bindings do not have it, and `convert` says so.
        source, script = self.folder / "case.onnx", self.folder / "case.py"
        onnx.save(case.model, source)
        try:
            convert_to_python(str(source), str(script), self.catalog, PACKAGE)
            with warnings.catch_warnings(action="ignore"):
                model = runpy.run_path(str(script))["build"]()
        except Exception as error:
            yield f"python: {type(error).__name__}: {error}"
        else:
            faults = self._against(case, expected, model, "trips")
            yield from (f"python: {fault}" for fault in faults)

    def _against(self, case, expected, model, counted):
        """Either engine may have a fault of its own, so it is enough that one agrees."""
        errors = [p for p in model_problems(model, self.catalog) if p.severity == "error"]
        yield from (problem.message for problem in errors)
        if case.call.outputs[0].dtype in COARSE.get(case.call.name, ()):
            case = dataclasses.replace(case, tolerance=Tolerance(1e-6, 1e-6))
        subject, gaps = subject_of(model, Weights("case", None), self.catalog), {}
        for engine in [] if errors else self.engines.able(subject):
            try:
                found = run_case(case, subject, engine, self.engines)
            except (Failed, Crashed) as error:
                if engine == "runtime" and "runtime" in expected.engines and not expected.note:
                    gaps["refused"] = str(error)[:200]
                continue
            gap = deviation(case, expected.outputs, found)
            if gap.is_equal:
                self.counts[counted] += 1
                return
            gaps[engine] = gap.note or f"{gap.largest:.3g} ({gap.worst:.3g} times too much)"
        if gaps.keys() - {"refused"}:
            yield f"differs: {gaps}"
        self.counts["not run"] += not gaps.keys() - {"refused"}


def _is_contradicted(stated, found, sizes):
    stated = [item if isinstance(item, float) else dims.evaluate(item, sizes) for item in stated]
    return len(stated) != len(found) or any(
        a is not None and not np.isclose(a, float(b), rtol=2e-3)
        for a, b in zip(stated, found, strict=True)
    )


def sweep(properties, chosen, count, seed=0):
    """Tries so many random cases of each unit, and yields each fault."""
    for start in range(0, len(chosen), 50):
        # A child has a limit on its time.
        with Child() as child:
            properties.engines = Engines(child)
            for unit in chosen[start : start + 50]:
                cases = random_cases(properties.catalog, unit, seed=seed)
                for case in itertools.islice(cases, count):
                    for fault in _also_exceptions(properties.faults(case)):
                        yield f"{case.id} {fault}\n    {dict(case.varied)}"


def _also_exceptions(faults):
    try:
        yield from faults
    except Exception:
        yield traceback.format_exc(-2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="?", default=".*", help="a regular expression")
    parser.add_argument("--count", type=int, default=30, help="cases for each revision")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    catalog = opforge.load("onnx", "onnxruntime")
    chosen = [unit for unit in units(catalog) if re.fullmatch(options.operators, unit.operator)]
    with tempfile.TemporaryDirectory() as folder:
        properties = Properties(catalog, Path(folder))
        for fault in sweep(properties, chosen, options.count, options.seed):
            properties.counts["faults"] += 1
            print(fault, flush=True)
    print(dict(properties.counts))
    return int(properties.counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
