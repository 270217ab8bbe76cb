"""Which changes between two revisions of an operator affect a given node."""

from collections.abc import Iterable
from typing import NamedTuple

from opforge import model as m
from opforge._diff.changes import Change, change
from opforge._diff.revisions import compare_revisions, removal
from opforge._diff.steps import unreviewed
from opforge._onnx.calls import Call
from opforge._onnx.rewrite.effects import effect


class NodeChange(NamedTuple):
    """A change that touches a call's nodes; `certain` unless that depends on something unknown."""

    change: Change
    certain: bool


def changes_between(
    operator: m.Operator, old: m.Revision | None, new: m.Revision | None
) -> list[Change]:
    if new is None:
        first = operator.revisions[0].since
        return [change("operator-removed", f"The operator does not exist before opset {first}")]
    if old is new:
        return []
    if new.lifecycle == "removed":
        return [removal(new.lifecycle_note)]
    return [] if old is None else compare_revisions(old, new, between=operator.revisions)


def doubtful_steps(
    operator: m.Operator, old: m.Revision | None, new: m.Revision | None
) -> list[int]:
    """The versions on the way that nobody has reviewed, and whose docs changed.

    A changed doc is the only sign of a change of meaning that is not recorded.
    """
    steps = unreviewed(old, new, operator.revisions) if old and new else []
    return [b.since for a, b in steps if any(c.docs_only for c in compare_revisions(a, b))]


def changes_affecting(
    call: Call, changes: Iterable[Change], target: m.Revision | None, *, trust_types: bool = False
) -> list[NodeChange]:
    """With `trust_types`, a type that is unknown is taken to be one that the target has.

    If it is not, a runtime refuses the node, so no result is wrong.
    """
    found = []
    for entry in changes:
        verdict = effect(entry, call, target)
        is_trusted = trust_types and entry.rule.startswith("types-")
        if verdict == "yes" or (verdict == "maybe" and not is_trusted):
            found.append(NodeChange(entry, verdict == "yes"))
    return found
