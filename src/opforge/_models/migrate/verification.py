"""Verifies a move: checks the result, runs each rewrite against its node, and then both models."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import onnx

from opforge import model as m
from opforge._base.phrases import code, counted
from opforge._models.migrate.isolation import Case, Isolated, Isolator, distinct_cases
from opforge._models.migrate.real_runtime import run_on
from opforge._models.verdict import Run, concluded
from opforge._onnx import structure as s
from opforge._onnx.check.model import walked_problems
from opforge._onnx.io.weights import Weights
from opforge._onnx.problems import Problem
from opforge._onnx.rewrite.migration import Rewritten
from opforge._onnx.run import whole
from opforge._onnx.run.backends import Spec
from opforge._onnx.run.child import Child, Crashed, Died, Failed
from opforge._onnx.run.engines import Engines
from opforge._onnx.run.inputs import Recipe, required_inputs
from opforge._onnx.run.subjects import Subject, subject_of
from opforge._onnx.run.trial import Status, Trial
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import ValueInfo


class RewriteRun(NamedTuple):
    """One distinct rewrite, run against its node. It stands for all of `rewrites`."""

    rewrites: list[Rewritten]
    status: Status
    reason: str = ""
    engines: tuple[str, ...] = ()
    runs: int = 0
    notes: tuple[str, ...] = ()


@dataclass
class Verdict:
    """`whole` is None where the whole models were not tried."""

    status: Status | Literal["skipped"]
    reason: str = ""
    rewrites: list[RewriteRun] = field(default_factory=list)
    whole: Run | None = None
    has_died: bool = False

    @property
    def is_failure(self) -> bool:
        return self.status in ("different", "invalid")

    @property
    def is_in_doubt(self) -> bool:
        """A model that cannot run is no reason for doubt, if none of its nodes was rewritten."""
        return self.has_died or any(run.status == "unverified" for run in self.rewrites)


class Verifier:
    """Made before the model is moved, since that happens in place.

    Where sizes were fixed or bodies added first, the result must also equal the `original`.
    """

    def __init__(
        self,
        model: onnx.ModelProto,
        weights: Weights,
        catalog: m.Catalog,
        settings: whole.Settings,
        original: onnx.ModelProto | None = None,
        backend: Spec | None = None,
    ) -> None:
        self._backend = backend
        self._weights, self._catalog, self._settings = weights, catalog, settings
        self._source, errors = self._checked(model)
        self._faults = Counter(problem.rule for problem in errors)
        self._original = self._source if original is None else self._checked(original)[0]

    def verify(
        self, model: onnx.ModelProto, rewrites: Sequence[Rewritten], tell: Callable[[str], None]
    ) -> Verdict:
        verdict = Verdict("unverified")
        with Child() as child:
            result, errors = self._checked(model)
            # What was wrong with the source is not the move's doing.
            added = Counter(problem.rule for problem in errors) - self._faults
            for problem in (problem for problem in errors if problem.rule in added):
                return Verdict("invalid", f"{problem.message}, at {s.path_text(problem.path)}")
            engines = Engines(child)
            try:
                if (reason := engines.rejection(result)) and not engines.rejection(self._source):
                    return Verdict("invalid", f"onnx's checker rejects the result: {reason}")
                self._run(verdict, engines, result, rewrites, tell)
            except Died as death:
                verdict.has_died, verdict.reason = True, str(death)
        _settle(verdict)
        return verdict

    def _checked(self, model: onnx.ModelProto) -> tuple[Subject, list[Problem]]:
        subject = subject_of(model, self._weights, self._catalog)
        problems = walked_problems(model, self._catalog, subject.findings)
        return subject, [problem for problem in problems if problem.severity == "error"]

    def _run(
        self,
        verdict: Verdict,
        engines: Engines,
        result: Subject,
        rewrites: Sequence[Rewritten],
        tell: Callable[[str], None],
    ) -> None:
        source, isolator = self._original, Isolator(self._source, result, rewrites)
        groups = distinct_cases(rewrites)
        verdict.rewrites = [RewriteRun([case.done for case in x], "unverified") for x in groups]
        for index, cases in enumerate(groups):
            tell(f"Running rewrite {index + 1:,} of {len(groups):,}")
            verdict.rewrites[index] = self._run_rewrite(engines, cases, isolator.guesses(cases[0]))
        tell("Running both models")
        # It only states which fields may occur, and a runtime refuses one that it does not know.
        source.model.ir_version = min(source.model.ir_version, max(result.model.ir_version, 9))
        labels = "the source", "the result"
        trial = Trial(engines, (source, result), labels, self._settings.tolerance)
        wanted = required_inputs(source.model.graph)
        trial.run(whole.recipes_for(source, wanted, self._settings), is_thorough=False)
        verdict.whole = concluded(trial)
        if self._backend:
            tell(f"Running the result on {self._backend.name}")
            verdict.whole = run_on(self._backend, trial, verdict.whole)
        # Where no valid inputs could be made up for a node, those that it really got may serve.
        pending = [i for i, run in enumerate(verdict.rewrites) if run.status == "unverified"]
        seen = _observed(trial, [groups[index][0] for index in pending])
        for index in pending:
            case = groups[index][0]
            names = isolator.inputs_of(case).keys()
            if names and names <= seen.keys() and case.done.place.path[:-1] == ("graph", "node"):
                models = isolator.isolated(case, {name: seen[name] for name in names})
                verdict.rewrites[index] = self._run_rewrite(engines, groups[index], [models])

    def _run_rewrite(
        self, engines: Engines, cases: Sequence[Case], guesses: Iterable[Isolated]
    ) -> RewriteRun:
        rewrites, runs = [case.done for case in cases], []
        for models in guesses:
            node, rewrite = (
                subject_of(model, self._weights, self._catalog)
                for model in (models.source, models.result)
            )
            labels = "the node", "its rewrite"
            trial = Trial(
                engines, (node, rewrite), labels, self._settings.tolerance, only_wider=True
            )
            try:
                trial.run([Recipe(node, models.inputs, is_node=True)], is_thorough=True)
            except Crashed as crash:
                runs.append(RewriteRun(rewrites, "unverified", str(crash)))
                break
            names = tuple(map(engines.name, trial.used))
            reason = "" if trial.status == "equal" else trial.reason or trial.refusal
            run = RewriteRun(
                rewrites, trial.status, reason, names, len(trial.pairs), (*trial.notes,)
            )
            if trial.status != "unverified":
                return run
            runs.append(run)
        return runs[0]


def _observed(trial: Trial, cases: Sequence[Case]) -> dict[str, ValueInfo]:
    """What these nodes took when the source ran: shapes that fit, and valid short lists."""
    taken = {name for case in cases for name in case.done.node.input if name}
    names = sorted(taken & trial.first.infos.keys()) if taken and trial.pairs else []
    if not names:
        return {}
    try:
        values = trial.engines.load(trial.used[0], trial.first.giving(names))(
            trial.pairs[0].probe.feeds
        )
    except Failed:
        return {}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    infos = {name: from_tensor(onnx.numpy_helper.from_array(x))[0] for name, x in arrays.items()}
    return {n: v if arrays[n].ndim < 2 else ValueInfo(v.type, v.shape) for n, v in infos.items()}


def _settle(verdict: Verdict) -> None:
    """The verdict is the worst that any part showed."""
    runs, model = verdict.rewrites, verdict.whole
    wrong = [run for run in runs if run.status in ("different", "invalid")]
    doubtful = [run for run in runs if run.status == "unverified"]
    if model and model.verdict in ("different", "invalid"):
        verdict.status, verdict.reason = model.verdict, model.reason or ""
    elif wrong:
        place = wrong[0].rewrites[0].place
        verdict.status = "different"
        verdict.reason = f"the rewrite of {code(place.label)} is wrong: {wrong[0].reason}"
    elif doubtful and not verdict.has_died:
        verdict.reason = (
            f"{counted(len(doubtful), 'rewrite')} could not be run: {doubtful[0].reason}"
        )
    elif model and not verdict.has_died:
        verdict.status = "equal" if runs or model.verdict == "equal" else "unverified"
        verdict.reason = model.reason or ""
