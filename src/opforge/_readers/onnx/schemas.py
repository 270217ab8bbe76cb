"""Turns a schema, as the probe dumps it, into a revision."""

import base64
import inspect
from collections.abc import Iterator
from typing import Any, Literal

import onnx

from opforge import model as m
from opforge import text
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.onnx_names import ATTRIBUTE_TYPES, type_from_onnx
from opforge._catalog.values import float32_value, float64_value, string_value

Dump = dict[str, Any]

_DIFFERENTIATION = {
    "Differentiable": ("differentiable",),
    "NonDifferentiable": ("nondifferentiable",),
}
_KINDS = {code: name for name, code in onnx.AttributeProto.AttributeType.items()}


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
    kind: str = _KINDS.get(attribute["kind_code"]) or attribute["kind"]
    return m.Parameter(
        name=attribute["name"],
        role="attribute",
        type=ATTRIBUTE_TYPES.get(kind, m.UnknownType(kind)),
        presence="required" if attribute["required"] else "optional",
        default=_default(onnx.AttributeProto.FromString(base64.b64decode(attribute["default"]))),
        doc=_doc(attribute["doc"]),
    )


def _default(proto: onnx.AttributeProto) -> m.Value | None:
    match proto.type:
        case proto.UNDEFINED:
            return None
        case proto.INT:
            return proto.i
        case proto.FLOAT:
            return float32_value(proto.f)
        case proto.STRING:
            return string_value(proto.s)
        case proto.INTS:
            return tuple(proto.ints)
        case proto.FLOATS:
            return tuple(map(float32_value, proto.floats))
        case proto.STRINGS:
            return tuple(map(string_value, proto.strings))
        case proto.TENSOR if tensor := _tensor(proto.t):
            return tensor
    return m.Expression(text.to_text(proto).partition("=")[2].strip())


def _tensor(proto: onnx.TensorProto) -> m.TensorValue | None:
    dtype = DTYPE_BY_CODE.get(proto.data_type, "undefined")
    if dtype == "string":
        return m.TensorValue(dtype, tuple(proto.dims), tuple(map(string_value, proto.string_data)))
    if dtype == "undefined" or dtype.startswith("complex"):
        return None
    items = onnx.numpy_helper.to_array(proto).ravel().tolist()
    real = float64_value if dtype == "float64" else float32_value
    elements = tuple(real(item) if isinstance(item, float) else item for item in items)
    return m.TensorValue(dtype, tuple(proto.dims), elements)


def _body(body: Dump) -> m.Body:
    if "function" not in body:
        return m.Body(opset=body["opset"], text="")
    function = onnx.FunctionProto.FromString(base64.b64decode(body["function"]))
    # It repeats the operator's doc.
    function.ClearField("doc_string")
    printed = text.to_text(function)
    return m.Body(opset=body["opset"], text=printed, context=body.get("context", ""))
