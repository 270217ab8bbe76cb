"""Makes schemas from schemas.json when they are first needed, and registers none."""

import base64
import functools
import json
import re
from importlib import resources
from typing import Any, NamedTuple

import onnx
from onnx.defs import OpSchema
from onnxscript import ir

_TENSORS = re.compile(r"(?:seq\(|optional\()*tensor\((\w+)\)+")
_DTYPES = set(ir.DataType.__members__) & set(onnx.TensorProto.DataType.keys())


class Definition(NamedTuple):
    """`attributes` gives the graph's name for each keyword of the operator's method.

    `moves` has, by domain, runs of opsets in which the body stays, has other `nodes`,
    or meets a `refusal`. Where attributes choose the body, `cases` names an operator
    with a body for each of their values, and `case_of` leads back from there.
    """

    schema: OpSchema
    attributes: dict[str, str]
    body: onnx.FunctionProto | None
    moves: dict[str, list[dict[str, Any]]]
    cases: dict[str, dict[str, Any]]
    any_case: list[str]
    case_of: str


@functools.cache
def histories(domain: str) -> dict[str, list[dict[str, Any]]]:
    """The versions of each operator of a domain, oldest first."""
    found: dict[str, list[dict[str, Any]]] = _domains().get(domain, {})
    return found


@functools.cache
def _domains() -> Any:
    file = resources.files(__name__.rpartition(".")[0]) / "schemas.json"
    return json.loads(file.read_bytes())


def version_in(domain: str, opset: int, name: str) -> dict[str, Any] | None:
    """The version in force in an opset. If it is unusable, its `absent` says why."""
    versions = reversed(histories(domain).get(name, []))
    return next((version for version in versions if version["since"] <= opset), None)


@functools.cache
def find(domain: str, opset: int, name: str) -> Definition | None:
    version = version_in(domain, opset, name)
    if version is None or "absent" in version:
        return None
    schema = OpSchema(
        name,
        domain,
        version["since"],
        inputs=[_slot(*slot) for slot in version["inputs"]],
        outputs=[_slot(*slot) for slot in version["outputs"]],
        type_constraints=[(t, _readable(of), "") for t, of in version["types"].items()],
        attributes=[_attribute(*each) for each in version["attributes"].values()],
    )
    names = {keyword: each[0] for keyword, each in version["attributes"].items()}
    body = base64.b64decode(version["body"])
    function = onnx.FunctionProto.FromString(body) if body else None
    return Definition(
        schema,
        names,
        function,
        version.get("moves", {}),
        version.get("cases", {}),
        version.get("any_case", []),
        version.get("case_of", ""),
    )


def _slot(
    name: str,
    type_name: str,
    option: str,
    homogeneous: bool,
    least: int,
) -> OpSchema.FormalParameter:
    return OpSchema.FormalParameter(
        name,
        type_name,
        param_option=getattr(OpSchema.FormalParameterOption, option),
        is_homogeneous=homogeneous,
        min_arity=least,
    )


def _readable(types: list[str]) -> list[str]:
    """onnxscript fails on maps and on dtypes that it lacks, and on an empty list.

    It checks no value against these types, so a stand-in does no harm.
    """
    tensors = filter(None, map(_TENSORS.fullmatch, types))
    known = [found[0] for found in tensors if found[1].upper() in _DTYPES]
    return known or ["tensor(float)"]


def _attribute(name: str, kind: str, required: bool, default: str) -> Any:
    if not default:
        type_ = getattr(OpSchema.AttrType, kind)
        return OpSchema.Attribute(name, type_, required=required)
    proto = onnx.AttributeProto.FromString(base64.b64decode(default))
    return OpSchema.Attribute(name, proto)
