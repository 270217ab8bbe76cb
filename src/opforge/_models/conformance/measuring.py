"""What a worker process does: it makes the cases of a revision, and runs each on the back ends."""

import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from opforge import model as m
from opforge._base.atomic import cannot_write
from opforge._models.conformance.observations import Measured
from opforge._models.conformance.trying import Answers, Runs, Subject
from opforge._onnx.cases.case import Case
from opforge._onnx.cases.generate import Unit, cases_near, cases_of
from opforge._onnx.run import backends, folders
from opforge._onnx.run.child import Child
from opforge._onnx.run.engines import Engines
from opforge._readers.standard import load_standard, with_installed_runtime

_FEW_CASES, _WIDELY_LOADED = 2, 18


class Job(NamedTuple):
    """Several back ends share the cases, which take longer to make than to run.

    Of the revisions that are `brief`, only the first few cases are run.
    """

    subjects: Sequence[Subject]
    sources: Sequence[str] = ()
    seed: int = 0
    seconds: float = 10
    export: Path | None = None
    brief: Sequence[Unit] = ()


def catalog_of(sources: Sequence[str]) -> m.Catalog:
    return with_installed_runtime(load_standard(sources))


def alike(units: Sequence[Unit], catalog: m.Catalog) -> list[Unit]:
    """The revisions that differ only in dtypes from one that can stand for them."""

    def signature(unit: Unit) -> object:
        operator = catalog.operator(unit.operator, unit.domain)
        revision = operator and operator.at(unit.opset)
        parameters = (*revision.parameters, *revision.results) if revision else ()
        return unit[:2], [(p.name, p.role, p.presence, p.default, p.choices) for p in parameters]

    found: list[Unit] = []
    for _, group in itertools.groupby(units, signature):
        same = list(group)
        chosen = max(same, key=lambda u: u.opset if u.opset <= _WIDELY_LOADED else -u.opset)
        found += (unit for unit in same if unit != chosen)
    return found


class _Worker:
    def __init__(self, job: Job, scratch: str) -> None:
        self._job, self._catalog = job, catalog_of(job.sources)
        self.stack = stack = contextlib.ExitStack()
        self._engines = Engines(stack.enter_context(Child(is_timed=False)))
        self._backends = [
            stack.enter_context(backends.opened(x.spec, scratch)) for x in job.subjects
        ]

    def measure(self, unit: Unit) -> list[Measured]:
        job, catalog = self._job, self._catalog
        answers = Answers(catalog, unit, self._engines)
        runs = [
            Runs(subject, backend, answers, job.seed, job.seconds)
            for subject, backend in zip(job.subjects, self._backends, strict=True)
        ]
        exported, wanted = 0, [each for each in runs if each.is_wanted]
        cases = cases_of(catalog, unit, seed=job.seed) if wanted or job.export else ()
        for case in itertools.islice(cases, _FEW_CASES if unit in job.brief else None):
            if job.export and (answer := answers.of(case)):
                _export(job.export, case, answer[0])
                exported += 1
            for each in wanted:
                each.run(case)
        for each in wanted if unit not in job.brief else ():
            for case in cases_near(catalog, unit, job.seed, each.start) if each.start else ():
                each.run(case)
        found = [each.observations for each in runs] or [[]]
        return [Measured(each, dict(answers.set_aside), answers.dtypes, exported) for each in found]


_worker: list[_Worker] = []


def start(job: Job, scratch: str) -> None:
    _worker.append(_Worker(job, scratch))


def measure(unit: Unit) -> list[Measured]:
    """One for each subject, or for the export alone."""
    return _worker[0].measure(unit)


def _export(root: Path, case: Case, outputs: list[Any]) -> None:
    folder = root / f"test_{case.id}"
    try:
        folders.write_case(folder, case.model, case.feeds, outputs)
    except OSError as error:
        raise cannot_write(folder, error) from None
