"""Finds inputs that a model takes, by running it, and keeps what it gives for them."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from opforge._onnx.run.child import Crashed, Failed
from opforge._onnx.run.differences import is_telling
from opforge._onnx.run.engines import Run, cause
from opforge._onnx.run.inputs import NoInputs, Probe, Recipe
from opforge._onnx.run.sizes import Sizes
from opforge._onnx.run.values import KINDS, NOT_FINITE, Kind

# Guesses at the first inputs; each that fails costs a run, and each crash a new process.
_MOST_GUESSES = 300
_MOST_CRASHES = 3
# Few elements hold no tie and no outlier, so a small input is drawn several times.
_ENOUGH_ELEMENTS = 100
_MOST_DRAWS = 6
# How often a NaN, or an infinity, is put into one input or another.
_FEWEST_TURNS = 3
# Past this, only the kinds of value that tell the most are tried.
_MANY_ELEMENTS = 2**20


class Sample(NamedTuple):
    probe: Probe
    outputs: dict[str, Any]


class Sampler:
    """Runs a model. If it `is_thorough`, on every kind of value and empty inputs. Raises Died."""

    def __init__(self, run: Run, recipe: Recipe, is_thorough: bool) -> None:
        self._run, self._recipe, self._is_thorough = run, recipe, is_thorough
        self._seeds = itertools.count()
        self._crashes: list[Crashed] = []
        self._errors: list[str] = []

    def samples(self) -> list[Sample]:
        """Raises Failed if the model takes none of the inputs."""
        first = self._first()
        recipe, (_, kind, sizes, _) = self._recipe, first.probe
        if recipe.given or not recipe.wanted:
            return [first]
        found, is_large = [first], first.probe.elements > _MANY_ELEMENTS
        if self._is_thorough:
            draws = min(_MOST_DRAWS, 1 + _ENOUGH_ELEMENTS // max(first.probe.elements, 1))
            kinds = [*KINDS][:3] if is_large else [*KINDS][:-2] * draws + [*KINDS][-2:]
            found += filter(
                None, (self._attempt(sizes, other) for other in kinds[kind == "plain" :])
            )
        most = None if self._is_thorough and not is_large else 1
        for size in (None, 1, 0) if self._is_thorough else (None, 1):
            # The last size is the likeliest to matter: the first is usually a batch.
            choices = reversed(list(recipe.search.variations(sizes, size)))
            varied = (next(self._running(ways, kind), None) for ways in choices)
            found += itertools.islice(filter(None, varied), most)
        if self._is_thorough and not is_large:
            found += self._not_finite(first.probe)
        return found

    def _not_finite(self, probe: Probe) -> Iterator[Sample]:
        count = len(self._recipe.data_inputs)
        turns = range(min(max(count, _FEWEST_TURNS), _MOST_DRAWS) if count else 0)
        for kind in NOT_FINITE:
            # A kernel that turns such a value into an index may fail or crash.
            with contextlib.suppress(Failed, Crashed):
                for turn in turns:
                    spoiled = self._recipe.not_finite(probe, kind, turn)
                    yield Sample(spoiled, self._run(spoiled.feeds))

    def _first(self) -> Sample:
        """With inputs that give something finite in every output, or else in the most."""
        recipe = self._recipe
        starts = list(recipe.search.starts())
        # Where there are few sizes to try, other values may help.
        rounds = 1 + 12 // len(starts) if recipe.wanted else 1
        kinds: list[Kind] = ["plain", "tame"] if recipe.wanted else ["plain"]
        guesses = itertools.islice(itertools.product(starts * rounds, kinds), _MOST_GUESSES)
        best: list[Sample] = []
        for sample in filter(None, itertools.starmap(self._attempt, guesses)):
            best.append(sample)
            if all(map(is_telling, sample.outputs.values())) or len(best) == 8:
                break
        if best:
            return max(best, key=lambda sample: sum(map(is_telling, sample.outputs.values())))
        raise self._crashes[0] if self._crashes else Failed(self._errors[0])

    def _running(self, ways: Iterable[Sizes], kind: Kind) -> Iterator[Sample]:
        return filter(None, (self._attempt(sizes, kind) for sizes in ways))

    def _attempt(self, sizes: Sizes, kind: Kind) -> Sample | None:
        try:
            probe = self._recipe.probe(sizes, kind, next(self._seeds))
            # A kernel that divides by a size crashes on every empty input.
            if probe.is_empty and len(self._crashes) == _MOST_CRASHES:
                return None
            return Sample(probe, self._run(probe.feeds))
        except (Failed, NoInputs) as error:
            self._errors.append(cause(error))
        except Crashed as crash:
            # A kernel may crash on a made-up input that its operator does not allow.
            self._crashes.append(crash)
            if len(self._crashes) > _MOST_CRASHES:
                raise
        return None
