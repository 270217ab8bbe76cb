"""An attribute as the field of a struct: the same few kinds for every framework."""

import re
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._catalog.schemas import without_optional
from opforge._catalog.values import float32_value

_SCALAR_KINDS = {"bool": "bool", "float32": "float", "float64": "double", "string": "string"}
_HELD_KINDS = (m.TensorType, m.SparseType, m.GraphType, m.TypeType, m.ShapeType, m.FunctionType)
_PLAIN_KINDS = ("bool", "int", "float", "double", "string", "dtype")


class Field(NamedTuple):
    """docs/templates.md describes these for authors of templates."""

    name: str
    attribute: m.Parameter
    kind: str
    is_list: bool
    is_plain: bool
    required: bool
    default: m.Value | None
    loses_default: bool
    choices: tuple[m.Atom, ...]
    any_case: bool
    empty_is_default: bool
    minimum: m.Atom | None
    maximum: m.Atom | None
    min_length: int | None
    max_length: int | None


def fields(revision: m.Revision) -> list[Field]:
    return [_field(attribute, revision) for attribute in revision.attributes]


def _field(attribute: m.Parameter, revision: m.Revision) -> Field:
    type_ = without_optional(attribute.type)
    is_list = isinstance(type_, m.ListType)
    kind = _kind(type_.element if isinstance(type_, m.ListType) else type_)
    stated = attribute.default
    if stated == m.NoneValue() or (kind == "dtype" and stated == "undefined"):
        stated = None
    default = _default(stated, type_, kind)
    # ONNX Runtime reads an empty `auto_pad` as the default.
    empty_is_default = "" in attribute.tolerated and default is not None and not is_list
    tolerated = (item for item in attribute.tolerated if item != "" or not empty_is_default)
    choices = _choices((*attribute.choices, *tolerated), kind) if attribute.choices else ()
    if kind == "dtype" and not choices:
        choices = _bound_dtypes(attribute, revision)
    if choices and default is not None:
        choices = _choices(
            (*choices, *(default if isinstance(default, tuple) else [default])), kind
        )
    may_be_absent = attribute.presence == "optional" or type_ is not attribute.type
    return Field(
        name=attribute.name,
        attribute=attribute,
        kind=kind,
        is_list=is_list,
        is_plain=kind in _PLAIN_KINDS,
        required=not may_be_absent and attribute.default is None,
        default=default,
        loses_default=default is None and stated not in (None, ()),
        choices=choices,
        any_case=(attribute.any_case or attribute.tolerates_case)
        and kind == "string"
        and bool(choices),
        empty_is_default=empty_is_default,
        minimum=_number(attribute.item_minimum if is_list else attribute.minimum, kind),
        maximum=_number(attribute.item_maximum if is_list else attribute.maximum, kind),
        min_length=_length(attribute.minimum) or None if is_list else None,
        max_length=_length(attribute.maximum) if is_list else None,
    )


def _kind(type_: m.Type) -> str:
    match type_:
        case m.ScalarType(str(dtype)):
            return "int" if re.fullmatch(r"u?int\d+", dtype) else _SCALAR_KINDS.get(dtype, "other")
        case m.DTypeType():
            return "dtype"
    return str(type_.__struct_config__.tag) if isinstance(type_, _HELD_KINDS) else "other"


def _default(value: m.Value | None, type_: m.Type, kind: str) -> m.Value | None:
    if value is None or not isinstance(type_, m.ListType):
        return None if value is None or isinstance(value, tuple) else _fitted(value, kind)
    # In PyTorch's `int[2] stride=1`, one number stands for all.
    items = value if isinstance(value, tuple) else (value,) * (type_.length or 1)
    fitted = tuple(item for each in items if (item := _fitted(each, kind)) is not None)
    return fitted if len(fitted) == len(items) and kind in _PLAIN_KINDS else None


def _choices(values: tuple[m.Atom, ...], kind: str) -> tuple[m.Atom, ...]:
    return tuple(dict.fromkeys(c for value in values if (c := _fitted(value, kind)) is not None))


def _number(value: m.Atom | None, kind: str) -> m.Atom | None:
    return None if value is None or kind not in ("int", "float", "double") else _fitted(value, kind)


def _length(bound: int | float | None) -> int | None:
    return None if bound is None else max(int(bound), 0)


def _fitted(value: m.Atom, kind: str) -> m.Atom | None:
    """The value in the Python type of its kind. Registries write `1` for a float and a bool too."""
    match kind, value:
        case "bool", int() if value in (0, 1):
            return bool(value)
        case "int", int() if -(2**63) <= value < 2**63:
            return int(value)
        case "int", float() if value.is_integer():
            return _fitted(int(value), kind)
        case "float", int() | float():
            return float32_value(float(value))
        case "double", int() | float():
            return float(value)
        case ("float" | "double", m.NonFinite()) | ("string", m.Binary()):
            return value
        case "string" | "dtype", str():
            return value
    return None


def _bound_dtypes(attribute: m.Parameter, revision: m.Revision) -> tuple[m.Atom, ...]:
    """The dtypes of the variable that it sets. That of an optional result binds no node."""
    bound = m.VariableType(attribute.binds)
    slots = (*revision.operands, *revision.results)
    variable = revision.type_variable(attribute.binds)
    if variable is None or not any(s.type == bound and s.presence == "required" for s in slots):
        return ()
    dtypes = [element_dtype(type_) for type_ in variable.allowed]
    return () if None in dtypes else tuple(dict.fromkeys(filter(None, dtypes)))
