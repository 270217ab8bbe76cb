"""The attributes of ONNX nodes: from Python values to onnx-ir's, and on to protos."""

from collections.abc import Callable, Collection, Hashable
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from opforge._catalog.dtypes import DTYPE_BY_CODE, DTYPE_CODES
from opforge.runtime._attributes import PLAIN_KINDS, Kind, checked
from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.values import is_eager
from opforge.runtime._schema import Attribute, Invocation

# Checked values, by the schema's description of each.
Attributes = dict[str, tuple[Attribute, Any]]

_LARGEST_KEY = 1024
_STORAGE = {
    "int": "INT",
    "bool": "INT",
    "dtype": "INT",
    "float": "FLOAT",
    "number": "FLOAT",
    "string": "STRING",
    "tensor": "TENSOR",
    "sparse": "SPARSE_TENSOR",
    "graph": "GRAPH",
    "type": "TYPE_PROTO",
}
_DTYPE_OF_KIND = {"int": "int64", "float": "float32", "string": "string"}


def _tensor(value: Any) -> onnx.TensorProto | None:
    if isinstance(value, onnx.TensorProto):
        return value
    if not is_eager(value) and isinstance(value, ir.TensorProtocol):
        return ir.serde.serialize_tensor(value)
    try:
        literal = literals.read(value.numpy() if is_eager(value) else value)
        array = literals.convert(literal, literals.choose_dtype([literal], ()))
    except literals.Unsuitable:
        return None
    return ir.serde.serialize_tensor(literals.to_tensor(array))


def _instance(kind: type) -> Callable[[object], object]:
    return lambda value: value if isinstance(value, kind) else None


_KINDS = PLAIN_KINDS | {
    "dtype": Kind("a dtype, such as `dtypes.float32`", types.dtype_from),
    "tensor": Kind("an array or a TensorProto", _tensor),
    "sparse": Kind("a SparseTensorProto", _instance(onnx.SparseTensorProto)),
    "type": Kind("a TypeProto", _instance(onnx.TypeProto)),
    "graph": Kind(
        "a callable or a GraphProto",
        lambda value: value if callable(value) or isinstance(value, onnx.GraphProto) else None,
    ),
    # For a kind that this release does not know.
    "any": Kind("an AttributeProto", _instance(onnx.AttributeProto)),
}


def read(call: Invocation, given: Collection[str]) -> tuple[Attributes, dict[str, tuple[str, str]]]:
    """The attributes that a node gets, and the dtype and attribute that set each type variable.

    A node has those that its caller spelt out. The call of a function has the defaults too,
    because not every runtime reads them from the function.
    """
    operator = call.operator
    attributes: Attributes = {}
    named = {}
    for keyword, value in call.attributes.items():
        attribute = operator.attributes[keyword]
        written = keyword in given or bool(operator.functions)
        if not written and not attribute.binds:
            continue
        value = checked(operator, attribute, value, _KINDS)
        if value is None:
            continue
        if written:
            attributes[attribute.name] = attribute, value
        dtype = _dtype_within(attribute, value) if attribute.binds else ""
        if dtype and dtype != "undefined":
            named[attribute.binds] = dtype, attribute.name
        elif dtype and attribute.required:
            allowed = operator.variables[attribute.binds].allowed
            raise operator.not_allowed(f"attribute `{attribute.name}`", dtype, allowed)
    return attributes, named


def _dtype_within(attribute: Attribute, value: Any) -> str:
    if isinstance(value, onnx.TypeProto):
        return types.from_proto(value).type
    if isinstance(value, onnx.SparseTensorProto):
        value = value.values
    if isinstance(value, onnx.TensorProto):
        return DTYPE_BY_CODE.get(value.data_type, "")
    if attribute.kind == "dtype" and not attribute.many:
        return str(value)
    return _DTYPE_OF_KIND.get(attribute.kind, "")


def value_of(attributes: Attributes, name: str) -> Any:
    return attributes[name][1] if name in attributes else None


def cache_key(attributes: Attributes, *, floats: bool = True) -> Hashable | None:
    """What tells these attributes from others; None for subgraphs and large tensors.

    Without `floats`, the value of a lone float makes no difference.
    """
    key: list[object] = []
    for name, (attribute, value) in attributes.items():
        if attribute.kind in ("int", "bool", "string", "dtype"):
            key += name, value
        elif attribute.kind in ("float", "number"):
            # As text, because 0.0 equals -0.0, and NaN nothing.
            key += name, repr(value) if floats or attribute.many else None
        elif attribute.kind == "graph" or attribute.many or value.ByteSize() > _LARGEST_KEY:
            return None
        else:
            key += name, value.SerializeToString()
    return tuple(key)


def to_ir(attribute: Attribute, value: Any) -> ir.Attr:
    if attribute.kind not in _STORAGE:
        return ir.Attr(attribute.name, ir.AttributeType.UNDEFINED, value)
    storage = ir.AttributeType[_STORAGE[attribute.kind] + "S" * attribute.many]
    if convert := _TO_IR.get(attribute.kind):
        value = list(map(convert, value)) if attribute.many else convert(value)
    return ir.Attr(attribute.name, storage, value)


def _type_to_ir(proto: onnx.TypeProto) -> ir.TypeAndShape:
    name, shape = types.from_proto(proto)
    return ir.TypeAndShape(types.to_ir(name), shape)


_TO_IR: dict[str, Callable[[Any], Any]] = {
    "bool": int,
    "dtype": DTYPE_CODES.__getitem__,
    "tensor": ir.serde.deserialize_tensor,
    "type": _type_to_ir,
}


def write(proto: onnx.AttributeProto, attribute: ir.Attr) -> None:
    """Serialises any attribute but a subgraph, including those that onnx-ir cannot."""
    kind, value = attribute.type, attribute.value
    if kind is ir.AttributeType.UNDEFINED:
        proto.CopyFrom(value)
        proto.name = attribute.name
        return
    if kind is ir.AttributeType.STRING:
        proto.s = _encoded(value)
    elif kind is ir.AttributeType.STRINGS:
        proto.strings.extend(map(_encoded, value))
    elif kind is ir.AttributeType.SPARSE_TENSOR:
        proto.sparse_tensor.CopyFrom(value)
    elif kind is ir.AttributeType.SPARSE_TENSORS:
        proto.sparse_tensors.extend(value)
    elif kind is ir.AttributeType.TYPE_PROTO:
        proto.tp.CopyFrom(types.to_proto(types.Typed(types.name_from_ir(value.type), value.shape)))
    else:
        ir.serde.serialize_attribute_into(proto, attribute)
        return
    proto.name = attribute.name
    proto.type = getattr(onnx.AttributeProto, kind.name)


def _encoded(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def constant_data(attributes: Attributes) -> Any:
    """The onnx-ir tensor that a Constant with these attributes gives; None if sparse or unsound."""
    if len(attributes) != 1:
        return None
    ((attribute, value),) = attributes.values()
    if attribute.kind == "tensor":
        return ir.serde.deserialize_tensor(value)
    if attribute.kind == "string":
        return literals.to_tensor(literals.convert(literals.read(value), "string"))
    dtype = _DTYPE_OF_KIND.get(attribute.kind)
    return literals.to_tensor(np.array(value, dtype)) if dtype else None
