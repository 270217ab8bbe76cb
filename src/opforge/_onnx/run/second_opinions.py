"""Looks again at differences that rounding does not explain. Some are the engine's own doing."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opforge._catalog.dtypes import HALVES
from opforge._onnx.run import randomness
from opforge._onnx.run.child import Crashed, Failed
from opforge._onnx.run.engines import REFERENCE, Engine, Engines
from opforge._onnx.run.inputs import Probe
from opforge._onnx.run.judging import Gaps, Judge, Pair
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.values import NOT_FINITE, widened

_DRAWS = 48
_EXTREME = ("large", "offset", "small")
# ONNX leaves open whether these pick a NaN, weigh it with 0, round it to some integer, or take an
# infinity from itself on the way. The two engines often agree on one of the ways by chance.
_UNDEFINED_UNLESS_FINITE = frozenset(
    {"GlobalMaxPool", "MaxPool", "MaxRoiPool", "NonMaxSuppression", "ReduceMax", "ReduceMin"}
    | {"DynamicQuantizeLinear", "GridSample", "Resize", "RoiAlign", "Upsample"}
    | {"DFT", "STFT", "LogSoftmax", "SoftmaxCrossEntropyLoss"}
)

_Outputs = dict[str, Any]


@dataclass
class SecondOpinions:
    """Rejudges `pairs`, from the engines `used`. `random` gets the outputs that it cannot judge."""

    engines: Engines
    judge: Judge
    first: Subject
    second: Subject
    used: Sequence[Engine]
    pairs: Sequence[Pair]
    notes: list[str] = field(default_factory=list)
    random: set[str] = field(default_factory=set)

    def excuse_undefined(self) -> None:
        """A NaN or an infinity has a right result where two engines agree on the first model."""
        for kind in NOT_FINITE:
            pairs = [pair for pair in self.pairs if pair.probe.kind == kind]
            if any(pair.unequal() for pair in pairs) and not self._is_defined(pairs):
                for pair in pairs:
                    pair.is_excused = True

    def _is_defined(self, pairs: Sequence[Pair]) -> bool:
        if [*self.used] != ["runtime", "runtime"] or self.first.is_large:
            return False
        if any(call.name in _UNDEFINED_UNLESS_FINITE for call in self.first.calls):
            return False
        return all(
            other is not None and _agree(self.judge.gaps(pair.sample.outputs, other, "float32"))
            for pair, other in zip(pairs, self._reference_outputs(self.first, pairs), strict=True)
        )

    def ask(self) -> None:
        """Excuses the pairs that it can, or gives them noise or truer gaps."""
        for step in (self._in_float32, self._on_empty_inputs, self._as_draws, self._on_reference):
            if suspects := [pair for pair in self.pairs if pair.unequal()]:
                step(suspects)

    def _in_float32(self, suspects: Sequence[Pair]) -> None:
        dtypes = (info.dtype for call in self.first.calls for info in call.outputs)
        if self.used[0] != "reference" or set(HALVES).isdisjoint(dtypes):
            return
        with contextlib.suppress(Failed):
            run = self.engines.load("reference", self.first.in_float32())
            for pair in (pair for pair in suspects if not pair.error):
                feeds = widened(pair.probe.feeds)
                gaps = self.judge.gaps(run(feeds), pair.outputs)
                pair.gaps = gaps if _agree(gaps) else pair.gaps

    def _on_empty_inputs(self, suspects: Sequence[Pair]) -> None:
        usual = self.pairs[0].probe
        empty = [pair for pair in suspects if pair.probe.is_empty and not pair.probe.file]
        if not empty or usual.is_empty:
            return
        is_inferred_rightly = not self.engines.is_forbidden(self.first, usual.feeds)
        for pair in empty:
            # The reference evaluator fails on many empty inputs that are valid.
            if pair.error and [*self.used] == ["runtime", "reference"]:
                pair.is_excused = True
            # ONNX Runtime takes some that have no meaning, as with `-1` in a Reshape.
            elif is_inferred_rightly:
                pair.is_excused = self.engines.is_forbidden(self.first, pair.probe.feeds)

    def _as_draws(self, suspects: Sequence[Pair]) -> None:
        """With equal seeds the same nodes draw the same numbers. Others can only draw alike."""
        subjects = self.first, self.second
        kinds = [[node.op_type for node in randomness.random_nodes(x.model)] for x in subjects]
        if not any(x.is_random for x in subjects) or (kinds[0] == kinds[1] and not self._is_mixed):
            return
        random = set().union(*(randomness.random_values(x.model) for x in subjects))
        suspects = [p for p in suspects if not p.error and random.issuperset(p.unequal())]
        if self.first.is_large:
            self.random = {name for pair in suspects for name in pair.unequal()}
            for pair in suspects:
                pair.is_excused = True
            return
        probes = [pair.probe for pair in suspects[:3]]
        with contextlib.suppress(Failed):
            # The specification is the judge: ONNX Runtime has Bernoulli the wrong way round.
            before = self._draws(self.engines.able(self.first)[-1], self.first, probes)
            after = self._draws(self.used[1], self.second, probes)
            if probes and all(map(randomness.are_distributed_alike, before, after)):
                self.notes.append("random outputs were compared by their mean and spread")
                for pair in suspects:
                    pair.noise.append(pair.gaps)

    def _draws(self, engine: Engine, subject: Subject, probes: Sequence[Probe]) -> list[list[Any]]:
        """For each probe and output, what the runs with different seeds gave."""
        rounds = []
        for seed in range(_DRAWS if probes else 0):
            run = self.engines.load(engine, subject.reseeded(seed + 1))
            results = [run(probe.feeds) for probe in probes]
            rounds.append([np.asarray(r[name]) for r in results for name in self.pairs[0].gaps])
        return [list(draws) for draws in zip(*rounds, strict=True)]

    @property
    def _is_mixed(self) -> bool:
        return self.used[0] != self.used[1]

    def _on_reference(self, suspects: Sequence[Pair]) -> None:
        if self.first.is_large and not self._is_mixed:
            return
        befores = list(self._reference_outputs(self.first, suspects))
        afters = self._reference_outputs(self.second, suspects)
        for pair, before, after in zip(suspects, befores, afters, strict=True):
            # It has no kernels for ONNX Runtime's own operators.
            if before is not None or pair.probe.is_empty:
                self._weigh(pair, pair.sample.outputs if before is None else before, after)

    def _weigh(self, pair: Pair, before: _Outputs, after: _Outputs | None) -> None:
        """`before` and `after` are what the reference evaluator gives for the two models."""
        judge, probe = self.judge, pair.probe
        spread = judge.gaps(pair.sample.outputs, before)
        # ONNX Runtime computes some float64 operators in float32.
        if judge.allows_noise and _agree(judge.gaps(pair.sample.outputs, before, "float32")):
            pair.noise.append(spread)
        gaps = None if after is None else judge.gaps(before, after)
        if gaps is not None and _agree(gaps) and (self._is_mixed or probe.is_empty):
            pair.gaps, pair.error = gaps, None
            if self.used[1] == "runtime":
                self.notes.append(f"for {probe}, they are equal only on {REFERENCE}")
        elif not pair.error and pair.unequal() and _agree(judge.gaps(before, pair.outputs)):
            # The second model follows the specification where the runtime is plainly wrong.
            has_overflowed = all(spread[name].unlike for name in pair.unequal())
            pair.is_excused = probe.is_empty or has_overflowed or probe.kind in _EXTREME
            pair.is_confirmed = pair.is_excused and not probe.is_empty

    def _reference_outputs(
        self, subject: Subject, pairs: Sequence[Pair]
    ) -> Iterator[_Outputs | None]:
        run = None
        with contextlib.suppress(Failed):
            run = None if subject.misread else self.engines.load("reference", subject)
        for pair in pairs:
            try:
                yield run(pair.probe.feeds) if run else None
            except (Failed, Crashed):
                yield None


def _agree(gaps: Gaps) -> bool:
    return all(gap.is_equal for gap in gaps.values())
