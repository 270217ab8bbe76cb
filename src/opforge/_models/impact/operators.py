"""What moving a model to other opsets means for the operators that it uses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._diff.changes import Change
from opforge._onnx.calls import Call
from opforge._onnx.rewrite.effects import holds_only_default
from opforge._onnx.rewrite.node_changes import (
    NodeChange,
    changes_affecting,
    changes_between,
    doubtful_steps,
)
from opforge._onnx.structure import Path


class Consequence(NamedTuple):
    """A change with the nodes that it touches; `certain` unless it only may touch them all."""

    change: Change
    nodes: tuple[Path, ...]
    certain: bool


class OperatorImpact(NamedTuple):
    """`old` and `new` are versions of the operator; None where the catalog has none.

    `read_docs` is set where the docs changed at a step that nobody has reviewed.
    """

    domain: str
    name: str
    old: int | None
    new: int | None
    nodes: int
    consequences: tuple[Consequence, ...]
    read_docs: bool

    @property
    def action_needed(self) -> bool:
        return any(consequence.nodes for consequence in self.consequences)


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
        consequences=tuple(c for found in changes for c in _consequences(found, calls, new)),
        read_docs=bool(first.operator and doubtful_steps(first.operator, old, new)),
    )


def _consequences(
    found: Change, calls: list[Call], target: m.Revision | None
) -> Iterator[Consequence]:
    """Nodes that only spell out the default of a removed attribute are told apart."""
    touched = [(call, hit) for call in calls for hit in changes_affecting(call, [found], target)]
    plain = [(call, hit) for call, hit in touched if holds_only_default(found, call)]
    others = [(call, hit) for call, hit in touched if not holds_only_default(found, call)]
    if others or not plain:
        yield _consequence(found, others)
    if plain:
        message = f"{found.message}; it only holds its default here, so drop it"
        yield _consequence(replace(found, message=message), plain)


def _consequence(found: Change, touched: list[tuple[Call, NodeChange]]) -> Consequence:
    nodes = dict.fromkeys(path for call, _ in touched for path in call.nodes)
    return Consequence(found, tuple(nodes), certain=any(hit.certain for _, hit in touched))
