"""Decides which differences between two models' results are more than rounding."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opforge._onnx.run import rounding, uses
from opforge._onnx.run.child import Crashed, Failed
from opforge._onnx.run.differences import RELATIVE, Difference, Tolerance, difference, mismatch
from opforge._onnx.run.engines import Engine, Engines, Run
from opforge._onnx.run.inputs import Probe, required_inputs
from opforge._onnx.run.sampling import Sample
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.values import NOT_FINITE, is_float

Gaps = dict[str, Difference]

# Each copy sends a value that lies on a step the other way about half of the time.
_JITTERED_COPIES = 8
# A difference may be this many times what those copies showed. Values with a large mean are there
# to show a loss of most digits, and make the noise itself erratic.
_MARGIN, _WIDE_MARGIN = 3, 10
_EXACT_KINDS = ("ties", "zeros")
# As a share of the relative tolerance: for float32, a few units in the last place of 1.
_CANCELLED = 0.004


@dataclass(eq=False)
class Pair:
    """What two models gave for one input. Where the second failed, there is an `error`.

    `noise` has differences that are known to be no fault of the second model. A pair that
    `is_excused` for the runtime's fault `is_confirmed` if the reference evaluator bears it out.
    """

    sample: Sample
    outputs: dict[str, Any]
    gaps: Gaps
    error: Exception | None = None
    noise: list[Gaps] = field(default_factory=list)
    is_excused: bool = False
    is_confirmed: bool = False

    @property
    def probe(self) -> Probe:
        return self.sample.probe

    def unequal(self) -> list[str]:
        """The outputs that differ by more than the noise."""
        margin = _WIDE_MARGIN if self.probe.kind == "offset" else _MARGIN
        return [
            name
            for name, gap in self.gaps.items()
            if not (self.is_excused or gap.is_equal)
            and not gap.is_within([gaps[name] for gaps in self.noise if name in gaps], margin)
        ]


class Judge:
    """Compares results. A user's `tolerance` replaces the usual one, unless it is `only_wider`."""

    def __init__(
        self, engines: Engines, first: Subject, tolerance: Tolerance, only_wider: bool
    ) -> None:
        self._engines, self._first = engines, first
        self._tolerance, self._only_wider = tolerance, only_wider
        self._precisions = rounding.precisions(first)
        self._takes_floats = any(
            is_float(v.dtype) for v in required_inputs(first.model.graph).values()
        )
        self.allows_noise = only_wider or tolerance == Tolerance()

    def gaps(self, before: Mapping[str, Any], after: Mapping[str, Any], least: str = "") -> Gaps:
        """`least` is a precision to assume where the first model has a finer one."""
        return {n: self._gap(n, before[n], after[n], least) for n in before if n in after}

    def _gap(self, name: str, before: Any, after: Any, least: str) -> Difference:
        precision = self._precisions.get(name, "float64")
        precision = least if least and precision == "float64" else precision
        gap = difference(before, after, precision, self._tolerance)
        if not gap.is_equal and self._only_wider and self._tolerance != Tolerance():
            gap = difference(before, after, precision)
        return gap

    def pair(self, sample: Sample, run: Run) -> Pair:
        """Runs the second model. Raises Died, but for a crash on an empty or non-finite input."""
        try:
            outputs = run(sample.probe.feeds)
        except (Failed, Crashed) as error:
            if isinstance(error, Crashed) and not (
                sample.probe.is_empty or sample.probe.kind in NOT_FINITE
            ):
                raise
            return Pair(sample, {}, dict.fromkeys(sample.outputs, mismatch("no result")), error)
        compared = dict(outputs)
        if sample.probe.kind == "infinite" or (
            self._only_wider and sample.probe.kind in _EXACT_KINDS
        ):
            # For 0 / 0 or 0 * inf in the first model, the second may give a number.
            for name in sample.outputs.keys() & outputs.keys():
                compared[name] = _with_nans_of(sample.outputs[name], outputs[name])
        gaps = self.gaps(sample.outputs, compared)
        if self.allows_noise and (sample.probe.kind in _EXACT_KINDS or not self._takes_floats):
            gaps = {name: self._but_for_cancellation(name, gap) for name, gap in gaps.items()}
        return Pair(sample, outputs, gaps)

    def _but_for_cancellation(self, name: str, gap: Difference) -> Difference:
        """What is left of 0.42 - 0.5 + 0.08 is no guide to its error, and no input jitters it."""
        floor = RELATIVE[self._precisions.get(name, "float64")] * _CANCELLED
        is_rest = gap.largest is not None and gap.largest <= floor and not gap.is_equal
        return gap._replace(worst=0, typical=0) if is_rest else gap

    @functools.cached_property
    def _steering(self) -> set[str]:
        return uses.steering_values(self._first)

    def measure_noise(
        self, pairs: Sequence[Pair], engine: Engine, first: Subject | None = None
    ) -> None:
        """Runs copies of the first model that round otherwise, until they explain the gaps."""
        first = first or self._first
        first = first.for_reference() if engine == "reference" else first
        for seed in range(_JITTERED_COPIES if self.allows_noise else 0):
            pending = [pair for pair in pairs if pair.unequal() and not pair.error]
            if not pending:
                return
            try:
                copy = rounding.jittered(first, self._steering, seed)
                run = self._engines.load(engine, copy)
            except Failed:
                # The engine may lack a kernel for the noise, which then is in the inputs alone.
                run = self._engines.load(engine, first)
            for pair in pending:
                with contextlib.suppress(Failed):
                    outputs = run(rounding.jittered_feeds(pair.probe, self._steering, seed))
                    pair.noise.append(self.gaps(pair.sample.outputs, outputs))


def _with_nans_of(first: Any, second: Any) -> Any:
    are_arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    if are_arrays and (first.shape, first.dtype) == (second.shape, second.dtype):
        return np.where(first != first, first, second)
    return second
