"""Attribute values, between the catalog's form and ONNX's protos."""

from typing import Any

import onnx

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE, DTYPE_CODES
from opforge._catalog.onnx_names import attribute_kind
from opforge._catalog.values import float32_value, float64_value, string_value
from opforge._onnx.value_types import declared_type, dtype_name, tensor_type

KIND_NAMES = {code: name for name, code in onnx.AttributeProto.AttributeType.items()}

_Kind = onnx.AttributeProto
_DTYPE_TYPES = (m.DTypeType(), m.ListType(m.DTypeType()))
_HELD_DTYPES: dict[int, str] = {
    **dict.fromkeys((_Kind.INT, _Kind.INTS), "int64"),
    **dict.fromkeys((_Kind.FLOAT, _Kind.FLOATS), "float32"),
    **dict.fromkeys((_Kind.STRING, _Kind.STRINGS), "string"),
}


def attribute_items(proto: onnx.AttributeProto, type_: m.Type | None = None) -> tuple[m.Atom, ...]:
    """The numbers or strings in an attribute, whether it holds one or a list.

    Given the parameter's type, the code of a dtype becomes its name.
    """
    match proto.type:
        case _Kind.INT | _Kind.INTS:
            codes = (proto.i,) if proto.type == _Kind.INT else tuple(proto.ints[:])
            return tuple(dtype_name(c) or c for c in codes) if type_ in _DTYPE_TYPES else codes
        case _Kind.FLOAT:
            return (float32_value(proto.f),)
        case _Kind.FLOATS:
            return tuple(map(float32_value, proto.floats[:]))
        case _Kind.STRING:
            return (string_value(proto.s),)
        case _Kind.STRINGS:
            return tuple(map(string_value, proto.strings[:]))
    return ()


def attribute_value(proto: onnx.AttributeProto, type_: m.Type | None = None) -> m.Value | None:
    """The value as a catalog holds a default; None for a kind that has no such form."""
    if proto.type in (_Kind.INT, _Kind.FLOAT, _Kind.STRING):
        return attribute_items(proto, type_)[0]
    if proto.type in _HELD_DTYPES:
        return attribute_items(proto, type_)
    return _tensor_value(proto.t) if proto.type == _Kind.TENSOR else None


def _tensor_value(proto: onnx.TensorProto) -> m.TensorValue | None:
    dtype = DTYPE_BY_CODE.get(proto.data_type, "undefined")
    if dtype == "string":
        return m.TensorValue(dtype, tuple(proto.dims), tuple(map(string_value, proto.string_data)))
    if dtype == "undefined" or dtype.startswith("complex") or proto.external_data:
        return None
    items = onnx.numpy_helper.to_array(proto).ravel().tolist()
    real = float64_value if dtype == "float64" else float32_value
    elements = tuple(real(item) if isinstance(item, float) else item for item in items)
    return m.TensorValue(dtype, tuple(proto.dims), elements)


def plain_value(value: m.Value | None, type_: m.Type) -> Any:
    """A value as `onnx.helper` takes it, or None where ONNX cannot store it."""
    if not isinstance(value, tuple):
        return _plain(value, type_ in _DTYPE_TYPES)
    items = tuple(_plain(item, type_ in _DTYPE_TYPES) for item in value)
    return None if None in items else items


def _plain(value: m.Atom | None, names_dtype: bool) -> Any:
    match value:
        case str() if names_dtype:
            return DTYPE_CODES.get(value)
        case m.NonFinite():
            return float(value)
        case m.Binary(data):
            return data
        case m.TensorValue(dtype, shape, elements) if dtype in DTYPE_CODES:
            items = [_plain(element, False) for element in elements]
            try:
                return onnx.helper.make_tensor("", DTYPE_CODES[dtype], shape, items)
            except (KeyError, OverflowError, TypeError, ValueError):
                # The installed onnx lacks the dtype, or a saved catalog has been edited.
                return None
    return value if isinstance(value, int | float | str) else None


def attribute_proto(parameter: m.Parameter, value: m.Value | None) -> onnx.AttributeProto | None:
    """The attribute that gives a parameter this value, or None where ONNX cannot store it."""
    plain, kind = plain_value(value, parameter.type), attribute_kind(parameter.type)
    if plain is None or kind is None:
        return None
    try:
        return onnx.helper.make_attribute(parameter.name, plain, attr_type=getattr(_Kind, kind))
    except (TypeError, ValueError):
        # A saved catalog can hold a default that is not of its attribute's type.
        return None


def held_type(proto: onnx.AttributeProto, parameter: m.Parameter) -> m.Type | None:
    """The type that an attribute names, or that its values have."""
    if isinstance(parameter.type, m.DTypeType):
        return tensor_type(proto.i)
    match proto.type:
        case _Kind.TENSOR:
            return tensor_type(proto.t.data_type)
        case _Kind.SPARSE_TENSOR:
            return tensor_type(proto.sparse_tensor.values.data_type)
        case _Kind.TYPE_PROTO:
            return declared_type(proto.tp)
        case _Kind.INTS | _Kind.FLOATS | _Kind.STRINGS:
            if not (proto.ints or proto.floats or proto.strings):
                return None
    dtype = _HELD_DTYPES.get(proto.type)
    return m.TensorType(dtype) if dtype else None
