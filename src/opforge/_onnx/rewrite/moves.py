"""What moving a node to another opset takes: nothing, a rewrite, or a refusal with its reason."""

import dataclasses
from collections.abc import Mapping, Set
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Values
from opforge._onnx.rewrite.driver import rewritten
from opforge._onnx.rewrite.fragment import Destination, Rewrite, Unmovable
from opforge._onnx.rewrite.node_changes import changes_affecting, changes_between
from opforge._onnx.rewrite.splicing import Usage, splice
from opforge._onnx.value_info import UNKNOWN
from opforge._onnx.walk import Walker


class Refusal(NamedTuple):
    reason: str


class CannotMove(Exception):
    """Its text names a node of a function's body, and says why it cannot go to another opset."""


def move(
    call: Call,
    opset: int,
    destination: Destination | None = None,
    *,
    trust_types: bool = False,
    unused: Set[int] = frozenset(),
    surely_set: Set[str] = frozenset(),
) -> Rewrite | Refusal | None:
    """None where the call's nodes mean the same in that opset as they are.

    A rewrite is made of other operators, so it takes a `destination`; without one, it is a refusal.
    `unused` are the positions of outputs that nothing reads. `surely_set` are attributes that are
    left to a function's caller, and have a value in every call. `trust_types` is as in
    `changes_affecting`.
    """
    if call.operator is None or call.revision is None or call.function is not None:
        return None
    target = call.operator.at(opset)
    compare = destination.changes if destination else changes_between
    changes = compare(call.operator, call.revision, target)
    found = changes_affecting(call, changes, target, trust_types=trust_types)
    if not found:
        return None
    if destination is None:
        return Refusal(found[0].change.message)
    try:
        return rewritten(call, destination.with_opset(call.domain, opset), unused, surely_set)
    except Unmovable as reason:
        return Refusal(str(reason))


def as_written(call: Call, node: onnx.NodeProto) -> Call:
    """Nodes share a call though their tensors differ in weights, which a rewrite may read."""
    own = {s.text_of(a.name): a for a in node.attribute if a.HasField("t")}
    return dataclasses.replace(call, attributes={**call.attributes, **own}) if own else call


def surely_set_by(function: onnx.FunctionProto, call: Call) -> frozenset[str]:
    """The call's attributes that refer to one of the function's with a default."""
    defaults = {attribute.name for attribute in function.attribute_proto}
    return frozenset(name for name, a in call.attributes.items() if a.ref_attr_name in defaults)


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
    destination = Destination(catalog, s.imports_of(function) | dict(opsets))
    usage = Usage(function)
    rewrites: dict[s.Path, Rewrite] = {}
    for call in walker.findings.calls:
        for path in call.nodes if call.domain in opsets else ():
            outcome = move(
                as_written(call, s.follow(function, path)),
                opsets[call.domain],
                destination,
                trust_types=True,
                unused=usage.unused_outputs(path),
                surely_set=surely_set_by(function, call),
            )
            if isinstance(outcome, Refusal):
                raise CannotMove(
                    f"its body uses {code(call.name)} of opset {call.opset}, which differs in "
                    f"opset {opsets[call.domain]}: {outcome.reason}"
                )
            if outcome:
                rewrites[path] = outcome
    moved = onnx.FunctionProto()
    moved.CopyFrom(function)
    splice(moved, rewrites, opsets)
    return moved
