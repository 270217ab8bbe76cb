"""What running two models showed, for `migrate` and for `compare`."""

from typing import Literal

import msgspec

from opforge._onnx import structure as s
from opforge._onnx.run import whole
from opforge._onnx.run.trial import Trial


class Output(msgspec.Struct, frozen=True, kw_only=True):
    """`largest_difference` is None where the two cannot be subtracted; `note` then says why."""

    name: str
    largest_difference: float | None
    equal: bool
    note: str | None = None


class Node(msgspec.Struct, frozen=True, kw_only=True):
    """`label` is its name, or else its first output. `path` leads to it from the model."""

    operator: str
    label: str
    path: str


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """Runs of two whole models on as many sets of inputs as `runs` says.

    `engines` ran the first model and the second; a third is the runtime that the second is for.
    `cannot_load` is set where ONNX Runtime ran the first and cannot load the second.
    `notes` say what was not compared, or not in the usual way.
    """

    verdict: Literal["equal", "different", "invalid", "unverified"]
    reason: str | None = None
    engines: tuple[str, ...] = ()
    cannot_load: str | None = None
    runs: int = 0
    default_session: bool = False
    notes: tuple[str, ...] = ()
    first_difference: str | None = None
    first_node: Node | None = None
    outputs: tuple[Output, ...] = ()


def concluded(trial: Trial) -> Run:
    """Takes a trial of whole models that has run through a default session, and finds the cause."""
    in_default_session = whole.run_in_default_session(trial)
    first = whole.first_difference(trial)
    return Run(
        verdict=trial.status,
        reason="; ".join(filter(None, (trial.refusal, trial.reason))) or None,
        engines=tuple(map(trial.engines.name, trial.used)) if trial.pairs else (),
        cannot_load=trial.refusal or None,
        runs=len(trial.pairs),
        default_session=in_default_session,
        notes=tuple(dict.fromkeys(trial.notes)),
        first_difference=first or None,
        first_node=_producer(trial, first),
        outputs=outputs_of(trial),
    )


def outputs_of(trial: Trial) -> tuple[Output, ...]:
    unequal = trial.culprit.unequal() if trial.culprit else []
    return tuple(
        Output(name=n, largest_difference=x.largest, equal=n not in unequal, note=x.note or None)
        for n, x in trial.outputs.items()
    )


def _producer(trial: Trial, value: str) -> Node | None:
    model = trial.first.model
    for index, node in enumerate(model.graph.node if value else ()):
        if value in node.output:
            path = "graph", "node", index
            label = s.node_label(model, path)
            return Node(operator=s.text_of(node.op_type), label=label, path=s.path_text(path))
    return None
