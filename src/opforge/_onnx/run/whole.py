"""Runs two whole models: with the optimiser off, and then in the session that a user gets."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge._base.diagnostics import OpforgeError
from opforge._onnx import structure as s
from opforge._onnx.run import given, randomness
from opforge._onnx.run.child import Died, Failed
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.engines import cause
from opforge._onnx.run.inputs import Recipe, declared_inputs
from opforge._onnx.run.judging import Pair
from opforge._onnx.run.sampling import Sample
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.trial import Trial
from opforge._onnx.value_info import ValueInfo

_RUNS_IN_A_DEFAULT_SESSION = 2


class Settings(NamedTuple):
    """What a user asks of the runs. Each of the `inputs` makes one."""

    inputs: Sequence[given.Given] = ()
    sizes: Mapping[str, int] = {}
    tolerance: Tolerance = Tolerance()


def settings_for(
    graph: onnx.GraphProto,
    inputs: Sequence[given.Source],
    sizes: Mapping[str, int],
    tolerance: Tolerance,
) -> Settings:
    """Raises OpforgeError for what does not fit the graph."""
    for name, value in tolerance._asdict().items():
        if value is not None and not 0 <= value < math.inf:
            raise OpforgeError(f"{name} must be a number that is not negative, not {value}")
    declared = declared_inputs(graph)
    given.require_sizes(sizes, declared)
    return Settings([given.read(source, declared) for source in inputs], sizes, tolerance)


def recipes_for(
    subject: Subject, wanted: Mapping[str, ValueInfo], settings: Settings
) -> list[Recipe]:
    return [
        Recipe(subject, {n: v for n, v in wanted.items() if n not in x.feeds}, settings.sizes, x)
        for x in settings.inputs
    ] or [Recipe(subject, wanted, settings.sizes)]


def run_in_default_session(trial: Trial) -> bool:
    """False if it cannot. The optimiser may move the second model as far as it moves the first."""
    if trial.status != "equal" or trial.used != ["runtime", "runtime"]:
        return False
    engines, judge, (first, second) = trial.engines, trial.judge, trial.labels
    plain = _ordinary(trial.pairs)
    session, refusal = f"a default session of {engines.name('default')}", None
    try:
        run = engines.load("default", trial.second)
        pairs = [judge.pair(pair.sample, run) for pair in plain]
    except Failed as error:
        pairs, refusal = [], error
    for pair, earlier in zip(pairs, plain, strict=False):
        pair.noise = list(earlier.noise)
        pair.gaps = {name: pair.gaps[name] for name in earlier.gaps}
    if refusal or any(pair.unequal() for pair in pairs):
        try:
            run = engines.load("default", trial.first)
            optimised = [Sample(p.probe, run(p.probe.feeds)) for p in pairs]
        except Failed as error:
            trial.notes.append(f"{session} cannot run {first}: {cause(error)}")
            return False
        if refusal:
            trial.status = "invalid"
            trial.refusal = f"{session} cannot load {second}: {cause(refusal)}"
            return False
        for pair, sample in zip(pairs, optimised, strict=True):
            if not pair.error:
                gaps = judge.gaps(sample.outputs, pair.outputs)
                pair.is_excused = all(gaps[name].is_equal for name in pair.gaps)
                pair.noise += [judge.gaps(pair.sample.outputs, sample.outputs)] * judge.allows_noise
        judge.measure_noise(pairs, "runtime")
    trial.conclude(pairs, session)
    return True


def _ordinary(pairs: Sequence[Pair]) -> list[Pair]:
    """All that a user gave, or else one kind of value at a few sizes."""
    usable = [pair for pair in pairs if not pair.is_excused]
    if all(pair.probe.file for pair in usable):
        return usable
    alike = [p for p in usable if p.probe.kind == usable[0].probe.kind and not p.probe.is_empty]
    by_sizes = {str(pair.probe.sizes): pair for pair in alike}
    return [*by_sizes.values()][:_RUNS_IN_A_DEFAULT_SESSION] or usable[:1]


def first_difference(trial: Trial) -> str:
    """The name of the earliest value that differs, among those that lead to a wrong output."""
    if trial.culprit is None or trial.culprit.error:
        return ""
    outputs = trial.culprit.unequal()
    needed = set(outputs)
    for node in reversed(trial.first.model.graph.node):
        if not needed.isdisjoint(node.output):
            needed.update(s.names_used_by([node]))
    needed &= set(_computed(trial.second)) - randomness.random_values(trial.first.model)
    names = [name for name in _computed(trial.first) if name in needed]
    first, second = trial.first.giving(names), trial.second.giving(names)
    # The verdict stands, whatever becomes of this search.
    with contextlib.suppress(Failed, Died):
        probe = trial.culprit.probe
        sample = Sample(probe, trial.engines.load(trial.used[0], first)(probe.feeds))
        pair = trial.judge.pair(sample, trial.engines.load(trial.used[1], second))
        trial.judge.measure_noise([pair], trial.used[0], first)
        outputs = outputs if pair.error else pair.unequal() or outputs
    return outputs[0]


def _computed(subject: Subject) -> list[str]:
    return [name for node in subject.model.graph.node for name in node.output if name]
