"""What moving a node to another opset takes: nothing, a rewrite, or a refusal with its reason."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._diff.changes import Change, change
from opforge._diff.revisions import compare_revisions, removal
from opforge._diff.steps import unreviewed
from opforge._onnx.calls import Call, Values
from opforge._onnx.effects import effect
from opforge._onnx.known import UNKNOWN
from opforge._onnx.structure import domain_name
from opforge._onnx.walk import Walker


class Refusal(NamedTuple):
    reason: str


class Obstacle(NamedTuple):
    """A change that touches a call's nodes; `certain` unless that hangs on something unknown."""

    change: Change
    certain: bool


class CannotMove(Exception):
    """Its text names a node of a function's body, and says why it cannot go to another opset."""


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
    if old is None:
        return []
    return compare_revisions(old, new, between=operator.revisions)


def doubtful_steps(
    operator: m.Operator, old: m.Revision | None, new: m.Revision | None
) -> list[int]:
    """The versions on the way that nobody has reviewed, and whose docs changed.

    A changed doc is the only sign of a change of meaning that is not recorded.
    """
    steps = unreviewed(old, new, operator.revisions) if old and new else []
    return [b.since for a, b in steps if any(c.docs_only for c in compare_revisions(a, b))]


def obstacles(call: Call, changes: Iterable[Change], target: m.Revision | None) -> list[Obstacle]:
    effects = ((found, effect(found, call, target)) for found in changes)
    return [Obstacle(found, hit == "yes") for found, hit in effects if hit != "no"]


def move(call: Call, opset: int, *, trust_types: bool = False) -> Refusal | None:
    """None where the call's nodes mean the same in that opset as they are.

    With `trust_types`, a type that is unknown is taken to be one that the opset has. If it is not,
    a runtime refuses the node, so no result is wrong.
    """
    if call.operator is None or call.revision is None or call.function is not None:
        return None
    target = call.operator.at(opset)
    changes = changes_between(call.operator, call.revision, target)
    for found, certain in obstacles(call, changes, target):
        if certain or not (trust_types and found.rule.startswith("types-")):
            return Refusal(found.message)
    return None


def moved_function(
    function: onnx.FunctionProto,
    opsets: Mapping[str, int],
    catalog: m.Catalog,
    inputs: Values | None = None,
) -> onnx.FunctionProto:
    """A copy that imports these opsets, by domain, and computes the same. Raises CannotMove.

    `inputs` is what is known of the inputs in every call.
    """
    walker = Walker(catalog, function)
    walker.walk_body(function, inputs or (UNKNOWN,) * len(function.input), None)
    for call in walker.findings.calls:
        if call.domain not in opsets:
            continue
        if refusal := move(call, opsets[call.domain], trust_types=True):
            raise CannotMove(
                f"its body uses {code(call.name)} of opset {call.opset}, which differs in opset "
                f"{opsets[call.domain]}: {refusal.reason}"
            )
    moved = onnx.FunctionProto()
    moved.CopyFrom(function)
    for entry in moved.opset_import:
        entry.version = opsets.get(domain_name(entry.domain), entry.version)
    return moved
