"""Runs two models on the same inputs, and says whether they compute the same."""

from collections.abc import Sequence
from typing import Literal

from opforge._base.phrases import code, listed
from opforge._onnx.run.child import Failed
from opforge._onnx.run.differences import Tolerance, worst_of
from opforge._onnx.run.engines import REFERENCE, Engine, Engines, cause
from opforge._onnx.run.inputs import Recipe
from opforge._onnx.run.judging import Gaps, Judge, Pair
from opforge._onnx.run.sampling import Sample, Sampler
from opforge._onnx.run.second_opinions import SecondOpinions
from opforge._onnx.run.sessions import is_lacking
from opforge._onnx.run.subjects import Subject

Status = Literal["equal", "different", "invalid", "unverified"]


class Trial:
    """`labels` are what reports call the two models. Its methods raise Died.

    `refusal` is set where ONNX Runtime ran the first model and cannot load the second.
    """

    def __init__(
        self,
        engines: Engines,
        subjects: tuple[Subject, Subject],
        labels: tuple[str, str],
        tolerance: Tolerance,
        only_wider: bool = False,
    ) -> None:
        self.engines, self.labels = engines, labels
        self.first, self.second = subjects
        self.judge = Judge(engines, self.first, tolerance, only_wider)
        self.status: Status = "unverified"
        self.reason = self.refusal = ""
        self.notes: list[str] = []
        self.used: list[Engine] = []
        self.pairs: list[Pair] = []
        self.culprit: Pair | None = None

    @property
    def outputs(self) -> Gaps:
        """Each output's gap: where the models differ, or else the largest for ordinary inputs."""
        pairs = [self.culprit] if self.culprit else [p for p in self.pairs if not p.is_excused]
        pairs = [p for p in pairs if p.probe.kind == pairs[0].probe.kind]
        names = pairs[0].gaps if pairs else ()
        return {name: worst_of([pair.gaps[name] for pair in pairs]) for name in names}

    def run(self, recipes: Sequence[Recipe], is_thorough: bool) -> None:
        samples = self._run_first(recipes, is_thorough)
        if not samples or not self._run_second(samples):
            return
        opinions = SecondOpinions(
            self.engines, self.judge, self.first, self.second, self.used, self.pairs
        )
        opinions.excuse_undefined()
        self.judge.measure_noise(self.pairs, self.used[0])
        opinions.ask()
        self.notes += opinions.notes
        self.conclude(self.pairs, self.engines.name(self.used[1]))
        if self.status == "equal" and opinions.random:
            names = listed(map(code, sorted(opinions.random)[:3]))
            self.status, self.reason = "unverified", f"other random nodes lead to {names}"
        elif self.status == "equal" and not self._has_told():
            self.status, self.reason = "unverified", "no output holds a finite number to compare"

    def _has_told(self) -> bool:
        samples = [pair.sample for pair in self.pairs]
        sizes = (getattr(value, "size", 1) for x in samples for value in x.outputs.values())
        judged = (pair for pair in self.pairs if pair.is_confirmed or not pair.is_excused)
        told = (gap.is_telling for pair in judged for gap in pair.gaps.values())
        # Of outputs that are always empty, or always the same, there is no more to see.
        return any(told) or not any(sizes) or not any(x.probe.elements for x in samples)

    def conclude(self, pairs: Sequence[Pair], engine: str) -> None:
        self.culprit = culprit = next((pair for pair in pairs if pair.unequal()), None)
        self.status = "equal" if culprit is None else "different"
        if culprit and culprit.error:
            self.status = "different" if culprit is not pairs[0] else "invalid"
            self.reason = (
                f"{engine} runs {self.labels[0]} on {culprit.probe}, "
                f"but not {self.labels[1]}: {cause(culprit.error)}"
            )
        elif culprit:
            self.reason = f"they differ on {engine} for {culprit.probe}"

    def _run_first(self, recipes: Sequence[Recipe], is_thorough: bool) -> list[Sample]:
        errors = []
        for engine in self.engines.able(self.first):
            try:
                run = self.engines.load(engine, self.first)
                samples = [x for r in recipes for x in Sampler(run, r, is_thorough).samples()]
            except Failed as error:
                errors.append(f"{self.engines.name(engine)}: {cause(error)}")
                if self.first.is_large and not is_lacking(error):
                    break
            else:
                self.used.append(engine)
                return samples
        errors = errors or ["ONNX Runtime is not installed"]
        self.reason = _not_running(self.labels[0], self.first, errors)
        return []

    def _run_second(self, samples: Sequence[Sample]) -> bool:
        errors, label = [], self.labels[1]
        for engine in self.engines.able(self.second):
            try:
                run = self.engines.load(engine, self.second)
                pairs = [self.judge.pair(sample, run) for sample in samples]
                error = pairs[0].error
                is_beyond = error and (engine == "reference" or is_lacking(error))
                if error and (is_beyond or engine != self.used[0]):
                    raise error
            except Failed as error:
                errors.append(f"{self.engines.name(engine)} cannot load {label}: {cause(error)}")
                if engine == self.used[0] == "runtime":
                    self.refusal = errors[0]
                    if not is_lacking(error):
                        self.status, self.reason = "invalid", ""
                        return False
            else:
                self.used.append(engine)
                self.pairs = pairs
                return True
        others = [error for error in errors if error != self.refusal]
        self.reason = _not_running(label, self.second, others)
        return False


def _not_running(label: str, subject: Subject, errors: Sequence[str]) -> str:
    misread = subject.misread and f"{REFERENCE} gives {code(subject.misread)} a later meaning"
    causes = subject.bodiless or "; ".join(filter(None, (*errors[:1], misread)))
    return f"{label} does not run ({causes})"
