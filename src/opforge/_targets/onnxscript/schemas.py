"""What the generated package knows of each revision at run time: the rows of schemas.json.

support/_schemas.py reads them.
"""

import base64
import itertools
from typing import Any

import onnx
from google.protobuf.message import Message

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_CODES, dtype_to_onnx
from opforge._catalog.onnx_names import attribute_kind, type_to_onnx
from opforge._catalog.parameters import bounds
from opforge._codegen.body_moves import BodyMover, Outcome
from opforge._codegen.names import unique
from opforge._codegen.signature import Signature
from opforge._onnx.attributes import attribute_proto, plain_value
from opforge._onnx.bodies import is_own
from opforge._onnx.structure import graph_domain, imports_of

_ANY_TENSOR = [f"tensor({dtype_to_onnx(dtype)})" for dtype in DTYPE_CODES if dtype != "undefined"]


def row(
    revision: m.Revision, signature: Signature, body: onnx.FunctionProto | None, mover: BodyMover
) -> dict[str, Any]:
    # Inputs go by their Python names, which `@script` then accepts as keywords.
    taken = [option.parameter.name for option in signature.options]
    names = unique((given.name for given in signature.inputs), str, taken=taken)
    slots = (*revision.operands, *revision.results)
    described = {
        "since": revision.since,
        "inputs": [_slot(*named) for named in zip(names, revision.operands, strict=True)],
        "outputs": [_slot(result.name, result) for result in revision.results],
        "types": {_type_name(slot): _type_strings(revision, slot) for slot in slots},
        "attributes": {
            option.name: [
                option.parameter.name,
                attribute_kind(option.parameter.type),
                option.required,
                _packed(attribute_proto(option.parameter, option.parameter.default)),
            ]
            for option in signature.options
        },
        "body": _packed(body),
    }
    if body is not None:
        described["moves"] = _moves(body, revision, mover)
    if is_own(revision) and (ruled := [a for a in revision.attributes if a.choices or bounds(a)]):
        described["rules"] = {attribute.name: _rule(attribute) for attribute in ruled}
    return described


def _rule(attribute: m.Parameter) -> dict[str, Any]:
    type_ = attribute.type.element if isinstance(attribute.type, m.ListType) else attribute.type
    return {
        "choices": [plain_value(choice, type_) for choice in attribute.choices],
        "any_case": attribute.any_case,
        "is_float": type_ == m.ScalarType("float32"),
        "bounds": [[bound.of, bound.is_upper, bound.limit] for bound in bounds(attribute)],
    }


def _moves(body: onnx.FunctionProto, revision: m.Revision, mover: BodyMover) -> dict[str, Any]:
    """For each domain whose opset matters: runs of opsets, each with what becomes of the body."""
    moves: dict[str, list[dict[str, Any]]] = {}
    for domain in imports_of(body):
        outcomes = ((n, _outcome(found)) for n, found in mover.outcomes(body, revision, domain))
        for outcome, run in itertools.groupby(outcomes, key=lambda pair: pair[1]):
            opsets = [opset for opset, _ in run]
            entry = {"first": opsets[0], "last": opsets[-1], **outcome}
            moves.setdefault(graph_domain(domain), []).append(entry)
    return moves


def _outcome(outcome: Outcome) -> dict[str, str]:
    if outcome is None or isinstance(outcome, str):
        return {"refusal": outcome} if outcome else {}
    return {"nodes": _packed(onnx.FunctionProto(node=outcome.node))}


def _slot(name: str, slot: m.Parameter) -> list[object]:
    if slot.many:
        return [name, _type_name(slot), "Variadic", slot.many.homogeneous, slot.many.minimum]
    return [
        name,
        _type_name(slot),
        "Optional" if slot.presence == "optional" else "Single",
        True,
        1,
    ]


def _type_name(slot: m.Parameter) -> str:
    """A fixed type gets a variable too, so that one place can make up for unknown types."""
    return (
        slot.type.name
        if isinstance(slot.type, m.VariableType)
        else f"type of {slot.role} {slot.name}"
    )


def _type_strings(revision: m.Revision, slot: m.Parameter) -> list[str]:
    try:
        return list(map(type_to_onnx, revision.allowed_types(slot))) or _ANY_TENSOR
    except ValueError:
        return _ANY_TENSOR


def _packed(proto: Message | None) -> str:
    return base64.b64encode(proto.SerializeToString(deterministic=True)).decode() if proto else ""
