"""What moving a node to another opset takes: nothing, a rewrite, or a refusal with its reason."""

from collections.abc import Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._diff.changes import Change, change
from opforge._diff.revisions import compare_revisions, removal
from opforge._onnx.calls import Call, Values
from opforge._onnx.effects import effect
from opforge._onnx.known import UNKNOWN
from opforge._onnx.structure import domain_name
from opforge._onnx.walk import Walker


class Refusal(NamedTuple):
    reason: str


class CannotMove(Exception):
    """Its text names a node of a function's body, and says why it cannot go to another opset."""


def changes_between(
    operator: m.Operator, old: m.Revision | None, new: m.Revision | None
) -> list[Change]:
    if new is None:
        first = operator.revisions[0].since
        return [change("operator-removed", f"The operator does not exist before opset {first}")]
    if new.lifecycle == "removed":
        return [removal(new.lifecycle_note)]
    if old is None or old is new:
        return []
    return compare_revisions(old, new, between=operator.revisions)


def move(call: Call, opset: int) -> Refusal | None:
    """None where the call's nodes mean the same in that opset as they are."""
    if call.operator is None or call.revision is None or call.function is not None:
        return None
    target = call.operator.at(opset)
    for found in changes_between(call.operator, call.revision, target):
        if effect(found, call, target) != "no":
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
        if call.domain in opsets and (refusal := move(call, opsets[call.domain])):
            raise CannotMove(
                f"its body uses {code(call.name)} of opset {call.opset}, which differs in opset "
                f"{opsets[call.domain]}: {refusal.reason}"
            )
    moved = onnx.FunctionProto()
    moved.CopyFrom(function)
    for entry in moved.opset_import:
        entry.version = opsets.get(domain_name(entry.domain), entry.version)
    return moved
