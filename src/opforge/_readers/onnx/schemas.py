"""Turns a schema, as the probe dumps it, into a revision."""

import base64
import inspect
from collections.abc import Iterator
from typing import Any, Literal

import onnx

from opforge import model as m
from opforge import text
from opforge._catalog.onnx_names import ATTRIBUTE_TYPES, type_from_onnx
from opforge._onnx.attributes import KIND_NAMES, attribute_value

Dump = dict[str, Any]

_DIFFERENTIATION = {
    "Differentiable": ("differentiable",),
    "NonDifferentiable": ("nondifferentiable",),
}


def revision(schema: Dump, origin: str) -> m.Revision:
    variables = {constraint["name"] for constraint in schema["constraints"]}
    operands = _slots(schema["inputs"], "operand", schema["min_inputs"], variables)
    return m.Revision(
        since=schema["since"],
        parameters=(*operands, *map(_attribute, schema["attributes"])),
        results=tuple(_slots(schema["outputs"], "result", schema["min_outputs"], variables)),
        type_variables=tuple(
            type_variable(c["name"], c["allowed"], c["doc"]) for c in schema["constraints"]
        ),
        doc=_doc(schema["doc"]),
        # ONNX says "deprecated", but its checker rejects the operator.
        lifecycle="removed" if schema["deprecated"] else "active",
        bodies=tuple(sorted(map(_body, schema["bodies"]), key=lambda body: body.opset)),
        origin=origin,
        traits=tuple(_traits(schema)),
    )


def type_variable(name: str, allowed: list[str], doc: str = "") -> m.TypeVariable:
    return m.TypeVariable(name=name, allowed=tuple(map(type_from_onnx, allowed)), doc=_doc(doc))


def _doc(raw: str) -> str:
    """Docs are indented as the C++ around them was, which Markdown would take for code."""
    return inspect.cleandoc(raw).strip()


def _traits(schema: Dump) -> Iterator[str]:
    if schema["support"] == "EXPERIMENTAL":
        yield "experimental"
    if schema["determinism"] != "Unknown":
        yield schema["determinism"].lower()
    for flag in ("shape_inference", "data_propagation", "context_dependent"):
        if schema[flag]:
            yield flag


def _slots(
    slots: list[Dump], role: Literal["operand", "result"], least: int, variables: set[str]
) -> Iterator[m.Parameter]:
    for position, slot in enumerate(slots):
        many = None
        if slot["option"] == "Variadic":
            # ONNX Runtime has no min_arity, but a variadic is last, so the total implies it.
            many = m.Many(minimum=max(least - position, 0), homogeneous=slot["homogeneous"])
        spelling = slot["type"]
        yield m.Parameter(
            name=slot["name"],
            role=role,
            type=m.VariableType(spelling) if spelling in variables else type_from_onnx(spelling),
            many=many,
            presence="optional" if slot["option"] == "Optional" else "required",
            doc=_doc(slot["doc"]),
            traits=_DIFFERENTIATION.get(slot["differentiation"], ()),
        )


def _attribute(attribute: Dump) -> m.Parameter:
    # ONNX Runtime's bindings have no name for some kinds, so the code comes first.
    kind: str = KIND_NAMES.get(attribute["kind_code"]) or attribute["kind"]
    return m.Parameter(
        name=attribute["name"],
        role="attribute",
        type=ATTRIBUTE_TYPES.get(kind, m.UnknownType(kind)),
        presence="required" if attribute["required"] else "optional",
        default=_default(onnx.AttributeProto.FromString(base64.b64decode(attribute["default"]))),
        doc=_doc(attribute["doc"]),
    )


def _default(proto: onnx.AttributeProto) -> m.Value | None:
    value = attribute_value(proto)
    if value is None and proto.type != proto.UNDEFINED:
        return m.Expression(text.to_text(proto).partition("=")[2].strip())
    return value


def _body(body: Dump) -> m.Body:
    if "function" not in body:
        return m.Body(opset=body["opset"], text="")
    function = onnx.FunctionProto.FromString(base64.b64decode(body["function"]))
    # It repeats the operator's doc.
    function.ClearField("doc_string")
    printed = text.to_text(function)
    return m.Body(opset=body["opset"], text=printed, context=body.get("context", ""))
