"""Runs two models on the same inputs, and says whether they compute the same."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from opforge._base.phrases import code, listed
from opforge._onnx.run import randomness
from opforge._onnx.run.child import Crashed, Failed
from opforge._onnx.run.differences import Tolerance, worst_of
from opforge._onnx.run.engines import REFERENCE, Engine, Engines, cause
from opforge._onnx.run.inputs import Probe, Recipe
from opforge._onnx.run.judging import Gaps, Judge, Pair
from opforge._onnx.run.sampling import Sample, Sampler
from opforge._onnx.run.sessions import is_lacking
from opforge._onnx.run.subjects import Subject

Status = Literal["equal", "different", "invalid", "unverified"]

# The reference evaluator is Python, and too slow for a second opinion on a large model.
_FEW_NODES = 64
_DRAWS = 48
_HALVES = frozenset({"float16", "bfloat16"})
_EXTREME = ("large", "offset", "small")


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
        pairs = [p for p in pairs if p.sample.probe.kind == pairs[0].sample.probe.kind]
        names = pairs[0].gaps if pairs else ()
        return {name: worst_of([pair.gaps[name] for pair in pairs]) for name in names}

    def run(self, recipes: Sequence[Recipe], is_thorough: bool) -> None:
        samples = self._run_first(recipes, is_thorough)
        if not samples or not self._run_second(samples):
            return
        if self.used[0] == "reference":
            self._allow_for_narrow_range()
        self.judge.measure_noise(self.pairs, self.used[0])
        for probe, pair in ((pair.sample.probe, pair) for pair in self._suspects()):
            # ONNX Runtime takes some empty inputs that have no meaning, as with `-1` in a Reshape.
            if probe.is_empty and pair is not self.pairs[0] and not probe.file:
                pair.is_excused = self.engines.is_forbidden(self.first, probe.feeds)
                # The reference evaluator fails on many empty inputs that are valid.
                pair.is_excused |= bool(pair.error) and self.used == ["runtime", "reference"]
        if self._suspects() and (self.first.is_random or self.second.is_random):
            self._allow_for_randomness()
        if self._suspects():
            self._ask_the_reference()
        self.conclude(self.pairs, self.engines.name(self.used[1]))
        # Outputs that are empty at any size leave only shapes to compare.
        sizes = (getattr(value, "size", 1) for x in samples for value in x.outputs.values())
        may_tell = any(sizes) and any(sample.probe.feeds for sample in samples)
        told = (gap.is_telling for p in self.pairs if not p.is_excused for gap in p.gaps.values())
        if self.status == "equal" and may_tell and not any(told):
            self.status = "unverified"
            self.reason = "".join(self.notes[:1]) or "no output holds a finite number to compare"

    def conclude(self, pairs: Sequence[Pair], engine: str) -> None:
        self.culprit = culprit = next((pair for pair in pairs if pair.unequal()), None)
        self.status = "equal" if culprit is None else "different"
        if culprit and culprit.error:
            self.status = "different" if culprit is not pairs[0] else "invalid"
            self.reason = (
                f"{engine} runs {self.labels[0]} on {culprit.sample.probe}, "
                f"but not {self.labels[1]}: {cause(culprit.error)}"
            )
        elif culprit:
            self.reason = f"they differ on {engine} for {culprit.sample.probe}"

    def _suspects(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.unequal()]

    def _run_first(self, recipes: Sequence[Recipe], is_thorough: bool) -> list[Sample]:
        errors = []
        for engine in self.engines.able(self.first):
            try:
                run = self.engines.load(engine, self.first)
                samples = [x for r in recipes for x in Sampler(run, r, is_thorough).samples()]
            except Failed as error:
                errors.append(f"{self.engines.name(engine)}: {cause(error)}")
                is_large = len(self.first.model.graph.node) > _FEW_NODES
                if is_large and not is_lacking(error):
                    break
            else:
                self.used.append(engine)
                return samples
        why = errors[0] if errors else "ONNX Runtime is not installed"
        self.reason = f"{self.labels[0]} does not run ({why}{_why_not(self.first)})"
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
        self.reason = f"{label} does not run ({''.join(others[:1])}{_why_not(self.second)})"
        self.reason = self.reason.replace("(; ", "(")
        return False

    def _allow_for_narrow_range(self) -> None:
        pairs = [pair for pair in self._suspects() if not pair.error]
        dtypes = (info.dtype for call in self.first.calls for info in call.outputs)
        if not pairs or _HALVES.isdisjoint(dtypes):
            return
        with contextlib.suppress(Failed):
            run = self.engines.load("reference", self.first.in_float32())
            for pair in pairs:
                feeds = {name: _widened(value) for name, value in pair.sample.probe.feeds.items()}
                gaps = self.judge.gaps(run(feeds), pair.outputs)
                pair.gaps = gaps if _agree(gaps) else pair.gaps

    def _allow_for_randomness(self) -> None:
        """With equal seeds the same nodes draw the same numbers. Others can only draw alike."""
        subjects = self.first, self.second
        kinds = [[n.op_type for n in randomness.random_nodes(x.model)] for x in subjects]
        if kinds[0] == kinds[1] and self.used[0] == self.used[1]:
            return
        random = set().union(*(randomness.random_values(x.model) for x in subjects))
        suspects = [p for p in self._suspects() if not p.error and random.issuperset(p.unequal())]
        if len(self.first.model.graph.node) > _FEW_NODES:
            through = listed(map(code, sorted({*kinds[0], *kinds[1]})))
            self.notes.append(f"outputs that are random, through {through}, were not compared")
            for pair in suspects:
                pair.gaps = {name: gap for name, gap in pair.gaps.items() if name not in random}
            return
        probes = [pair.sample.probe for pair in suspects[:3]]
        with contextlib.suppress(Failed):
            # The specification is the judge: ONNX Runtime has Bernoulli the wrong way round.
            before = self._draws(self.engines.able(self.first)[-1], self.first, probes)
            after = self._draws(self.used[1], self.second, probes)
            if all(map(randomness.are_distributed_alike, before, after)):
                self.notes.append("random outputs were compared by their mean and spread")
                for pair in suspects:
                    pair.noise.append(pair.gaps)

    def _draws(self, engine: Engine, subject: Subject, probes: Sequence[Probe]) -> list[list[Any]]:
        """For each probe and output, what the runs with different seeds gave."""
        rounds = []
        for seed in range(_DRAWS):
            run = self.engines.load(engine, subject.reseeded(seed + 1))
            results = [run(probe.feeds) for probe in probes]
            rounds.append([np.asarray(r[name]) for r in results for name in self.pairs[0].gaps])
        return [list(draws) for draws in zip(*rounds, strict=True)]

    def _ask_the_reference(self) -> None:
        """An engine has faults and roundings of its own, which are not the second model's."""
        is_mixed = self.used[0] != self.used[1]
        if not is_mixed and len(self.first.model.graph.node) > _FEW_NODES:
            return
        suspects, judge = self._suspects(), self.judge
        befores = list(self._on_reference(self.first, suspects))
        afters = self._on_reference(self.second, suspects)
        for pair, before, after in zip(suspects, befores, afters, strict=True):
            if before is None:
                continue
            probe, spread = pair.sample.probe, judge.gaps(pair.sample.outputs, before)
            # ONNX Runtime computes some float64 operators in float32.
            if judge.allows_noise and _agree(judge.gaps(pair.sample.outputs, before, "float32")):
                pair.noise.append(spread)
            if (
                after is not None
                and _agree(judge.gaps(before, after))
                and (is_mixed or probe.is_empty)
            ):
                pair.gaps, pair.error = judge.gaps(before, after), None
                if self.used[1] == "runtime":
                    self.notes.append(f"for {probe}, they are equal only on {REFERENCE}")
            elif not pair.error and pair.unequal() and _agree(judge.gaps(before, pair.outputs)):
                # The second model follows the specification where the runtime is plainly wrong.
                has_overflowed = all(spread[name].unlike for name in pair.unequal())
                pair.is_excused = probe.is_empty or has_overflowed or probe.kind in _EXTREME

    def _on_reference(self, subject: Subject, pairs: Sequence[Pair]) -> Iterator[Any]:
        run = None
        with contextlib.suppress(Failed):
            run = None if subject.misread else self.engines.load("reference", subject)
        for pair in pairs:
            try:
                yield run(pair.sample.probe.feeds) if run else None
            except (Failed, Crashed):
                yield None


def _widened(value: Any) -> Any:
    is_half = isinstance(value, np.ndarray) and value.dtype.name in _HALVES
    return value.astype("float32") if is_half else value


def _agree(gaps: Gaps) -> bool:
    return all(gap.is_equal for gap in gaps.values())


def _why_not(subject: Subject) -> str:
    return subject.misread and f"; {REFERENCE} gives {code(subject.misread)} a later meaning"
