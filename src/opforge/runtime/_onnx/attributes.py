"""The attributes of ONNX nodes: from Python values to onnx-ir's, which writes most of them."""

from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import onnx
import onnx_ir as ir
from google.protobuf.message import Message

from opforge._catalog.dtypes import DTYPE_CODES
from opforge._onnx.value_info import from_type_proto, to_type_proto
from opforge.runtime._attributes import PLAIN_KINDS, Kind, converted
from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.definitions import Definition
from opforge.runtime._onnx.values import is_eager
from opforge.runtime._schema import Attribute, Invocation


class Setting(NamedTuple):
    """An attribute with a value in normal form. One that is not `written` is a default."""

    attribute: Attribute
    value: Any
    written: bool = True


Settings = dict[str, Setting]

_Proto = TypeVar("_Proto", bound=Message)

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
_STORED_AS = {
    (kind, many): ir.AttributeType[name + "S" * many]
    for kind, name in _STORAGE.items()
    for many in (False, True)
}
_CONSTANT_DTYPES = {"int": "int64", "float": "float32"}


def _tensor(value: Any) -> onnx.TensorProto | None:
    if isinstance(value, onnx.TensorProto):
        return _copy(value)
    if not is_eager(value) and isinstance(value, ir.TensorProtocol):
        return ir.serde.serialize_tensor(value)
    try:
        _, array = literals.usual_array(value.numpy() if is_eager(value) else value)
    except literals.Unsuitable:
        return None
    return ir.serde.serialize_tensor(literals.to_tensor(array))


def _copy(proto: _Proto) -> _Proto:
    """A caller may change a proto and use it again, which must not reach earlier nodes."""
    copy = type(proto)()
    copy.CopyFrom(proto)
    return copy


def _proto(kind: type[Message]) -> Callable[[object], object]:
    return lambda value: _copy(value) if isinstance(value, kind) else None


_KINDS = PLAIN_KINDS | {
    "dtype": Kind("a dtype, such as `dtypes.float32`", types.dtype_from),
    "tensor": Kind("an array or a TensorProto", _tensor),
    "sparse": Kind("a SparseTensorProto", _proto(onnx.SparseTensorProto)),
    "type": Kind("a TypeProto", _proto(onnx.TypeProto)),
    "graph": Kind(
        "a callable or a GraphProto",
        lambda value: value if callable(value) or isinstance(value, onnx.GraphProto) else None,
    ),
    # For a kind that this release does not know.
    "any": Kind("an AttributeProto", _proto(onnx.AttributeProto)),
}


def read(definition: Definition, call: Invocation, given: Collection[str]) -> Settings:
    """A node has the attributes that its caller spelt out.

    The call of a function has the defaults too, because not every runtime reads them from the
    function. The core needs to be told the defaults of operators outside the standard.
    """
    operator = call.operator
    settings: Settings = {}
    for keyword, value in call.attributes.items():
        if keyword in given or not definition.is_standard:
            attribute = operator.attributes[keyword]
            if (value := converted(operator, attribute, value, _KINDS)) is not None:
                written = keyword in given or bool(definition.functions)
                settings[attribute.name] = Setting(attribute, value, written)
    if definition.name == "ConstantOfShape" and definition.is_standard and "value" in settings:
        # It takes a vector of one element, for which a number stands.
        filler = settings["value"].value
        filler.dims[:] = filler.dims or [1]
    return settings


def cache_key(settings: Settings, ignored: Collection[str] = ()) -> Hashable | None:
    """What tells these attributes from others; None for subgraphs and large tensors."""
    key: list[object] = []
    for name, (attribute, value, _) in settings.items():
        if attribute.kind in ("int", "bool", "string", "dtype"):
            key += name, value
        elif attribute.kind in ("float", "number"):
            # As text, because 0.0 equals -0.0, and NaN nothing.
            key += name, None if name in ignored else repr(value)
        elif attribute.kind == "graph" or attribute.many or value.ByteSize() > _LARGEST_KEY:
            return None
        else:
            key += name, value.SerializeToString()
    return tuple(key)


def to_ir(setting: Setting) -> ir.Attr:
    attribute, value, _ = setting
    storage = _STORED_AS.get((attribute.kind, attribute.many), ir.AttributeType.UNDEFINED)
    if convert := _TO_IR.get(attribute.kind):
        value = list(map(convert, value)) if attribute.many else convert(value)
    return ir.Attr(attribute.name, storage, value)


def _type_to_ir(proto: onnx.TypeProto) -> ir.TypeAndShape:
    info = from_type_proto(proto)
    return ir.TypeAndShape(types.to_ir(info.type), types.shape_to_ir(info.shape))


_TO_IR: dict[str, Callable[[Any], Any]] = {
    "bool": int,
    "dtype": DTYPE_CODES.__getitem__,
    "tensor": ir.serde.deserialize_tensor,
    "type": _type_to_ir,
}


def to_proto(setting: Setting) -> onnx.AttributeProto:
    """Of a subgraph, only what the core reads: how many values it takes and gives."""
    attribute, value, _ = setting
    proto = onnx.AttributeProto(name=attribute.name)
    if attribute.kind != "graph":
        write(proto, to_ir(setting))
        return proto
    proto.type = proto.GRAPHS if attribute.many else proto.GRAPH
    if not attribute.many and ir.Graph in type(value).__mro__:
        proto.g.input.extend(onnx.ValueInfoProto(name=v.name) for v in value.inputs)
        proto.g.output.extend(onnx.ValueInfoProto(name=v.name) for v in value.outputs)
        proto.g.initializer.extend(onnx.TensorProto(name=name) for name in value.initializers)
    return proto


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
        proto.tp.CopyFrom(to_type_proto(types.info_from_ir(value.type, value.shape)))
    else:
        ir.serde.serialize_attribute_into(proto, attribute)
        return
    proto.name = attribute.name
    proto.type = getattr(onnx.AttributeProto, kind.name)


def _encoded(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def constant_data(settings: Settings) -> Any:
    """The onnx-ir tensor that a Constant with these attributes gives; None if sparse or unsound."""
    if len(settings) != 1:
        return None
    ((attribute, value, _),) = settings.values()
    if attribute.kind == "tensor":
        return ir.serde.deserialize_tensor(value)
    if attribute.kind == "string":
        return literals.to_tensor(literals.convert(literals.read(value), "string"))
    dtype = _CONSTANT_DTYPES.get(attribute.kind)
    return literals.to_tensor(np.array(value, dtype)) if dtype else None
