"""Runs the result of a move on the runtime that it is for, where `--runtime-python` has that."""

import copy
from typing import Any

from msgspec.structs import replace

from opforge import model as m
from opforge._base import limits
from opforge._catalog.runtime_names import ONNXRUNTIME
from opforge._models.verdict import Run, outputs_of
from opforge._onnx.run import backends
from opforge._onnx.run.child import Died, Failed
from opforge._onnx.run.engines import cause
from opforge._onnx.run.trial import Trial
from opforge._onnx.run.values import Feeds

_MOST_RUNS = 3


def backend_for(runtime: m.Runtime, python: str) -> backends.Spec | None:
    """By the runtime's name. Raises OpforgeError if the interpreter lacks it."""
    name = ONNXRUNTIME if runtime.providers else runtime.name.lower()
    if name not in backends.PACKAGES:
        return None
    with backends.opened(spec := backends.Spec(name, python)) as backend:
        backend.version()
    return spec


def run_on(spec: backends.Spec, trial: Trial, earlier: Run) -> Run:
    """Holds the runtime's outputs against what the source gave in the trial."""
    usable = [p for p in trial.pairs if not p.sample.probe.is_empty and not p.is_excused]
    if earlier.verdict != "equal" or not usable:
        return earlier
    if not usable[0].sample.probe.file:
        usable = [p for p in usable if p.sample.probe.kind == usable[0].sample.probe.kind]
        del usable[_MOST_RUNS:]
    model = copy.deepcopy(trial.second.at_full_accuracy())
    trial.second.weights.embed(model)
    names = [entry.name for entry in model.graph.output]
    with backends.opened(spec) as backend:
        title = f"{spec.name} {backend.version()}"

        def run(feeds: Feeds) -> dict[str, Any]:
            try:
                return dict(
                    zip(names, backend.run(model, feeds, limits.seconds("VERIFY")), strict=True)
                )
            except (Died, ValueError) as error:
                raise Failed(str(error)) from None

        pairs = [trial.judge.pair(pair.sample, run) for pair in usable]
    for pair, before in zip(pairs, usable, strict=True):
        pair.noise, pair.gaps = list(before.noise), {name: pair.gaps[name] for name in before.gaps}
        # Another runtime draws other numbers.
        pair.is_excused = trial.second.is_random and not pair.error
    trial.judge.measure_noise(pairs, trial.used[0])
    trial.conclude(pairs, title)
    if trial.status == "equal":
        return replace(earlier, engines=(*earlier.engines, title))
    error = trial.culprit and trial.culprit.error
    return replace(
        earlier,
        verdict=trial.status,
        reason=f"{title} cannot run {trial.labels[1]}: {cause(error)}" if error else trial.reason,
        engines=(*earlier.engines, title),
        outputs=() if error else outputs_of(trial),
    )
