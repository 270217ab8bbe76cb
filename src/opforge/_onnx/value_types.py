"""The catalog's types for what protos declare and hold. None stands for a type that is unknown."""

import functools
from collections.abc import Collection

import onnx

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE, dtype_from_onnx
from opforge._catalog.parameters import element_dtype

# In the place of an input or output whose name is empty.
OMITTED = m.OpaqueType("<omitted>")

_INSTALLED_DTYPES = {
    code: DTYPE_BY_CODE.get(code) or dtype_from_onnx(name.lower())
    for name, code in onnx.TensorProto.DataType.items()
}
_DTYPES = DTYPE_BY_CODE | _INSTALLED_DTYPES
_CODES = {name: code for code, name in _DTYPES.items()}


def dtype_name(code: int) -> str | None:
    return _DTYPES.get(code) if code else None


def dtype_code(name: str | None) -> int | None:
    return _CODES.get(name or "")


@functools.lru_cache(256)
def tensor_type(code: int) -> m.TensorType | None:
    dtype = dtype_name(code)
    return m.TensorType(dtype) if dtype else None


def declared_type(proto: onnx.TypeProto) -> m.Type | None:
    match proto.WhichOneof("value"):
        case "tensor_type":
            return tensor_type(proto.tensor_type.elem_type)
        case "sparse_tensor_type" if dtype := dtype_name(proto.sparse_tensor_type.elem_type):
            return m.SparseType(dtype)
        case "sequence_type" if element := declared_type(proto.sequence_type.elem_type):
            return m.SequenceType(element)
        case "optional_type" if element := declared_type(proto.optional_type.elem_type):
            return m.OptionalType(element)
        case "map_type" if value := declared_type(proto.map_type.value_type):
            key = dtype_name(proto.map_type.key_type)
            return comparable(m.MapType(key, value)) if key else None
        case "opaque_type":
            parts = (proto.opaque_type.domain, proto.opaque_type.name)
            return m.OpaqueType(",".join(ascii(part)[1:-1] for part in parts if part) or "opaque")
    return None


def comparable(type_: m.Type) -> m.Type:
    """Registries spell a map's values as `float` or as `tensor(float)`; protos have one form."""
    match type_:
        case m.MapType(key, m.TensorType(dtype)):
            return m.MapType(key, m.ScalarType(dtype))
        case m.SequenceType(element) | m.OptionalType(element):
            return type(type_)(comparable(element))
        case m.ScalarType(dtype):
            return m.TensorType(dtype)
    return type_


def admits(allowed: Collection[m.Type], type_: m.Type) -> bool:
    """Where the catalog states no types, or one that cannot be read, nothing is ruled out."""
    if not allowed or type_ in allowed:
        return True
    return any(
        comparable(other) == type_
        or isinstance(other, m.UnknownType)
        or (other == m.TensorType() and isinstance(type_, m.TensorType))
        for other in allowed
    )


def nearest(source: m.Type, allowed: Collection[m.Type]) -> m.Type | None:
    """The allowed type that has the dtype of `source`, if it is clear which."""
    unwrapped = source.element if isinstance(source, m.OptionalType) else source
    for candidate in (unwrapped, source, m.OptionalType(source)):
        if admits(allowed, candidate):
            return candidate
    dtype = element_dtype(source)
    alike = [type_ for type_ in allowed if element_dtype(type_) == dtype]
    return comparable(alike[0]) if len(alike) == 1 else None
