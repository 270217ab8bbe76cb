"""Checks attribute values against the schema. Backends add the kinds that are their own."""

import functools
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from opforge.runtime._schema import Attribute, Operator
from opforge.runtime.dtypes import DType


class Kind(NamedTuple):
    """`convert` gives a value in its normal form, or None where it is not of this kind."""

    words: str
    convert: Callable[[Any], Any]


def _int(value: Any) -> int | None:
    whole = type(value) is int or isinstance(value, numbers.Integral | np.bool_)
    return int(value) if whole and -(2**63) <= int(value) < 2**63 else None


def _float(value: Any) -> float | None:
    return float(value) if type(value) is float or isinstance(value, numbers.Real) else None


def _number(value: Any) -> object:
    plain = value.item() if isinstance(value, np.generic) else value
    return plain if isinstance(plain, numbers.Complex) else None


def _bool(value: Any) -> bool | None:
    return bool(value) if _int(value) in (0, 1) else None


def _string(value: Any) -> str | bytes | None:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return str.__str__(value) if isinstance(value, str) else None


PLAIN_KINDS = {
    "int": Kind("a 64-bit int", _int),
    "float": Kind("a float", _float),
    "number": Kind("a number", _number),
    "bool": Kind("a bool", _bool),
    "string": Kind("a string", _string),
    "any": Kind("any value", lambda value: value),
}


def dtype_name(value: object) -> str | None:
    """The name of one of our dtypes or of numpy's."""
    if isinstance(value, type) and value.__base__ is DType:
        return value.__name__
    if isinstance(value, type) and issubclass(value, np.generic):
        try:
            value = np.dtype(value)
        except TypeError:
            return None
    return _numpy_name(value) if isinstance(value, np.dtype) else None


@functools.lru_cache(maxsize=128)
def _numpy_name(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OSUT" else dtype.name


def shown(value: object) -> str:
    """A value as a message quotes it."""
    return dtype_name(value) or reprlib.repr(value)


def converted(
    operator: Operator, attribute: Attribute, value: object, kinds: Mapping[str, Kind]
) -> Any:
    """A value in its normal form: a tuple for a list, and None for one that is left out."""
    if value is None and not attribute.required:
        return None
    kind = kinds.get(attribute.kind) or PLAIN_KINDS["any"]
    if not attribute.many:
        if (item := kind.convert(value)) is not None:
            return item
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set):
        items = (None,) if getattr(value, "ndim", 1) == 0 else tuple(map(kind.convert, value))
        if all(item is not None for item in items):
            return items
    wanted = f"a list, each item {kind.words}" if attribute.many else kind.words
    raise operator.error(f"attribute `{attribute.name}` must be {wanted}, not {shown(value)}")


def checked(
    operator: Operator, attribute: Attribute, value: object, kinds: Mapping[str, Kind]
) -> Any:
    """The normal form of a value that is allowed. ONNX's nodes go to the core's checker instead."""
    normal = converted(operator, attribute, value, kinds)
    if normal is None:
        return None
    items, what = normal if attribute.many else [normal], f"attribute `{attribute.name}`"
    if attribute.choices and any(item not in attribute.choices for item in items):
        choices = list(map(str if attribute.kind == "dtype" else repr, attribute.choices))
        raise operator.not_allowed(what, shown(value), choices)
    if attribute.minimum is not None:
        size = len(items) if attribute.many else items[0]
        if isinstance(size, int) and size < attribute.minimum:
            unit = " items long" if attribute.many else ""
            raise operator.error(f"{what} must be at least {attribute.minimum}{unit}, not {size}")
    return normal
