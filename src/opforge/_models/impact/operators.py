"""What moving a model to other opsets means for the operators that it uses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from opforge import model as m
from opforge._diff.changes import Change
from opforge._onnx.calls import Call
from opforge._onnx.effects import effect
from opforge._onnx.moves import changes_between
from opforge._onnx.structure import Path


class Consequence(NamedTuple):
    """A change with the nodes that it touches; `certain` unless it only may touch them all."""

    change: Change
    nodes: tuple[Path, ...]
    certain: bool


class OperatorImpact(NamedTuple):
    """`old` and `new` are versions of the operator; None where the catalog has none."""

    domain: str
    name: str
    old: int | None
    new: int | None
    nodes: int
    consequences: tuple[Consequence, ...]

    @property
    def action_needed(self) -> bool:
        return any(consequence.nodes for consequence in self.consequences)

    @property
    def read_docs(self) -> bool:
        """A changed description is the only sign of a change of meaning that nobody recorded."""
        return any(consequence.change.docs_only for consequence in self.consequences)


def assess(calls: Iterable[Call], targets: Mapping[str, int]) -> list[OperatorImpact]:
    """`targets` gives the new opset of each domain that moves."""
    groups: defaultdict[tuple[str, str, int], list[Call]] = defaultdict(list)
    for call in calls:
        # A local function is no operator; the nodes in it have calls of their own.
        if call.revision or call.function is None:
            groups[call.domain, call.name, call.revision.since if call.revision else 0].append(call)
    return [_impact(groups[key], targets) for key in sorted(groups)]


def target_revision(call: Call, targets: Mapping[str, int]) -> m.Revision | None:
    if call.operator and call.domain in targets:
        return call.operator.at(targets[call.domain])
    return call.revision


def _impact(calls: list[Call], targets: Mapping[str, int]) -> OperatorImpact:
    first = calls[0]
    old, new = first.revision, target_revision(first, targets)
    changes = changes_between(first.operator, old, new) if first.operator else []
    return OperatorImpact(
        domain=first.domain,
        name=first.name,
        old=old.since if old else None,
        new=new.since if new else None,
        nodes=len({path for call in calls for path in call.nodes}),
        consequences=tuple(_consequence(found, calls, new) for found in changes),
    )


def _consequence(found: Change, calls: list[Call], target: m.Revision | None) -> Consequence:
    effects = [(call, effect(found, call, target)) for call in calls]
    nodes = dict.fromkeys(path for call, hit in effects if hit != "no" for path in call.nodes)
    return Consequence(found, tuple(nodes), certain=any(hit == "yes" for _, hit in effects))
