"""TensorFlow's attribute types and values, in the catalog's terms."""

import functools
import math
from typing import Any

from opforge import model as m
from opforge._catalog.values import float32_value, float64_value, string_value
from opforge._catalog.wording import value_text
from opforge._readers.tensorflow import messages as pb

# An attribute's type, the field of AttrValue that holds such a value, and the catalog's type.
_KINDS: dict[str, tuple[str, m.Type]] = {
    "string": ("s", m.ScalarType("string")),
    "int": ("i", m.ScalarType("int64")),
    "float": ("f", m.ScalarType("float32")),
    "bool": ("b", m.ScalarType("bool")),
    "type": ("type", m.DTypeType()),
    "shape": ("shape", m.ShapeType()),
    "tensor": ("tensor", m.TensorType()),
    "func": ("func", m.FunctionType()),
}
_TYPES = {name: type_ for name, (_, type_) in _KINDS.items()}
_TYPES |= {f"list({name})": m.ListType(type_) for name, type_ in _TYPES.items()}
_SIZED_NAMES = {"half": "float16", "float": "float32", "double": "float64"}
# A tensor can state a huge shape and give one element for all of it.
_MOST_REPEATS = 4096


@functools.cache
def dtype_name(enum_name: str) -> str:
    """`DT_HALF` gives `float16`, as `tf.DType.name` does."""
    head, separator, rest = enum_name.removeprefix("DT_").lower().partition("_")
    return _SIZED_NAMES.get(head, head) + separator + rest


def attribute_type(spelling: str) -> m.Type:
    return _TYPES.get(spelling) or m.UnknownType(spelling)


def attribute_value(value: pb.AttrValue | None, spelling: str) -> m.Value | None:
    """The value of an attribute of the type `spelling`. Raises ValueError if it is of another."""
    if value is None:
        return None
    held = _held(value)
    if len(held) > 1:
        raise ValueError("it holds values of several types")
    if not held:
        return () if spelling.startswith("list(") else None
    ((kind, result),) = held.items()
    fits = kind in (spelling, "placeholder") or (kind == "list" and spelling.startswith("list("))
    if spelling in _TYPES and not fits:
        raise ValueError(f"it is of type {kind}, not {spelling}")
    return result


def allowed_values(value: pb.AttrValue | None, spelling: str) -> tuple[m.Atom, ...]:
    listed = attribute_value(value, spelling if "(" in spelling else f"list({spelling})")
    return listed if isinstance(listed, tuple) else ()


def _held(value: pb.AttrValue) -> dict[str, m.Value]:
    """What a value holds, by type. An empty list has the type `list`."""
    held: dict[str, m.Value] = {}
    for kind, (field, _) in _KINDS.items():
        if (single := getattr(value, field)) is not None:
            held[kind] = _atom(kind, single)
        if value.list and (several := getattr(value.list, field)):
            held[f"list({kind})"] = tuple([_atom(kind, item) for item in several])
    if value.placeholder is not None:
        held["placeholder"] = m.Expression(f"${value.placeholder}")
    return held or ({"list": ()} if value.list else {})


def _atom(kind: str, value: Any) -> m.Atom:
    match kind:
        case "type":
            return dtype_name(value)
        case "string":
            return string_value(value)
        case "float":
            return float32_value(value)
        case "shape":
            return shape_value(value)
        case "tensor":
            return _tensor(value)
        case "func":
            return _function(value)
    plain: int | bool = value
    return plain


def shape_value(shape: pb.TensorShapeProto | None) -> m.ShapeValue:
    if shape is None:
        return m.ShapeValue(())
    return m.ShapeValue(None if shape.unknown_rank else tuple(dim.size for dim in shape.dim))


def _function(function: pb.NameAttrList) -> m.Expression:
    settings = ", ".join(
        f"{entry.key}={value_text(value)}"
        for entry in sorted(function.attr, key=lambda entry: entry.key)
        for value in _held(entry.value or pb.AttrValue()).values()
    )
    return m.Expression(f"{function.name}[{settings}]" if settings else function.name)


def _tensor(tensor: pb.TensorProto) -> m.TensorValue | m.Expression:
    dtype, shape = dtype_name(tensor.dtype), shape_value(tensor.tensor_shape).sizes
    if shape is None or min(shape, default=0) < 0 or len(shape) > 254:
        raise ValueError("its tensor has no definite shape")
    elements = _elements(tensor, dtype)
    # The elements of a complex tensor come in pairs, which the catalog has no form for.
    is_complex = dtype.startswith("complex")
    lacking = math.prod(shape) * (2 if is_complex else 1) - len(elements)
    if lacking < 0:
        raise ValueError("its tensor has more elements than its shape holds")
    if is_complex or lacking > _MOST_REPEATS:
        return m.Expression(value_text(m.TensorValue(dtype, shape, tuple(elements))))
    zero = "" if dtype == "string" else False if dtype == "bool" else 0.0 if "float" in dtype else 0
    return m.TensorValue(dtype, shape, (*elements, *(elements[-1:] or [zero]) * lacking))


def _elements(tensor: pb.TensorProto, dtype: str) -> list[Any]:
    packed = tensor.tensor_content or tensor.float8_val
    packed += b"".join((bits & 0xFFFF).to_bytes(2, "little") for bits in tensor.half_val)
    if packed:
        return _unpack(packed, dtype)
    return [
        *map(float32_value, tensor.float_val + tensor.scomplex_val),
        *map(float64_value, tensor.double_val + tensor.dcomplex_val),
        *map(string_value, tensor.string_val),
        *tensor.int_val + tensor.int64_val + tensor.uint32_val + tensor.uint64_val,
        *tensor.bool_val,
    ]


def _unpack(data: bytes, dtype: str) -> list[Any]:
    import ml_dtypes
    import numpy as np

    stored = {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype.removeprefix("q"))
    try:
        array = np.frombuffer(data, getattr(ml_dtypes, stored, stored))
    except (TypeError, ValueError):
        raise ValueError(f"the bytes of its tensor are not {dtype} elements") from None
    if "float" not in stored:
        return list(array.tolist())
    shorten = float64_value if stored == "float64" else float32_value
    return [shorten(float(element)) for element in array]
