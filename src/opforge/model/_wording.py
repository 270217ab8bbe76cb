"""Types and values in the words that every page, report and message uses."""

import json
import re
from collections.abc import Iterable

from opforge.model import _types as t
from opforge.model import _values as v

_SCALAR_WORDS = {None: "number", "int64": "int", "float32": "float", "float64": "double"}
_FAMILIES = ("bool", "int", "uint", "float", "bfloat", "complex", "string")
_DTYPE_PARTS = re.compile(r"([a-z]*)(\d{0,9})(.*)", re.DOTALL)


def type_text(type_: t.Type) -> str:
    """A tensor goes by its dtype alone: `float32`, `sequence<float32>`, `list<int>`."""
    match type_:
        case t.TensorType(dtype):
            return dtype or "tensor"
        case t.SparseType(dtype):
            return f"sparse<{dtype}>" if dtype else "sparse tensor"
        case t.ScalarType(dtype):
            return _SCALAR_WORDS.get(dtype) or str(dtype)
        case t.SequenceType(element) | t.OptionalType(element) | t.ListType(element):
            return f"{type_.__struct_config__.tag}<{type_text(element)}>"
        case t.MapType(key, value):
            return (
                f"map<{key}, {t.element_dtype(value) if _is_scalar(value) else type_text(value)}>"
            )
        case t.OpaqueType(name) | t.VariableType(name):
            return name
        case t.UnknownType(text):
            return text or "unknown"
    return str(type_.__struct_config__.tag)


def _is_scalar(type_: t.Type) -> bool:
    return isinstance(type_, t.ScalarType)


def dtype_order(dtype: str) -> tuple[int, str, int, str]:
    """A sort key that keeps families together, narrowest first."""
    parts = _DTYPE_PARTS.fullmatch(dtype)
    assert parts is not None
    family, bits, rest = parts.groups()
    rank = _FAMILIES.index(family) if family in _FAMILIES else len(_FAMILIES)
    return rank, family, int(bits or 0), rest


def group_types(types: Iterable[t.Type]) -> list[tuple[str, list[str]]]:
    """Sorts types by container: [("", ["int8", "float32"]), ("sequence of", ["float32"])].

    Containers that hold the same dtypes share one group.
    """
    containers: dict[str, set[str]] = {}
    for type_ in types:
        words = []
        while isinstance(type_, t.SequenceType | t.OptionalType):
            words.append("optional" if isinstance(type_, t.OptionalType) else "sequence of")
            type_ = type_.element
        if isinstance(type_, t.SparseType) and type_.dtype:
            words.append("sparse")
            type_ = t.TensorType(type_.dtype)
        containers.setdefault(" ".join(words), set()).add(type_text(type_))
    merged: dict[tuple[str, ...], list[str]] = {}
    for container in sorted(containers, key=lambda words: (len(words), words)):
        members = tuple(sorted(containers[container], key=dtype_order))
        merged.setdefault(members, []).append(container)
    return [(_either(heads), list(members)) for members, heads in merged.items()]


def _either(containers: list[str]) -> str:
    if len(containers) == 1:
        return containers[0]
    nouns = [container.removesuffix(" of") or "tensor" for container in containers]
    return f"{', '.join(nouns[:-1])} or {nouns[-1]} of"


def types_text(types: Iterable[t.Type]) -> str:
    """Several types in one phrase: `int8, float32; sequence of float32`."""
    groups = (f"{head} {', '.join(members)}".strip() for head, members in group_types(types))
    return "; ".join(groups)


def value_text(value: v.Value, type_: t.Type | None = None) -> str:
    """A value as a literal. Given its type, a dtype's name goes without quotes."""
    match value:
        case tuple():
            element = type_.element if isinstance(type_, t.ListType) else type_
            return f"[{', '.join(value_text(item, element) for item in value)}]"
        case bool():
            return "true" if value else "false"
        case str():
            bare = type_ in (t.DTypeType(), t.ListType(t.DTypeType()))
            return value if bare else json.dumps(value, ensure_ascii=False)
        case float():
            return re.sub(r"e([+-])0", r"e\1", repr(value))
        case v.NonFinite(text) | v.Expression(text):
            return text
        case v.Binary(data):
            return repr(data)
        case v.ShapeValue(sizes):
            return "unknown rank" if sizes is None else str(list(sizes)).replace("-1", "?")
        case v.TensorValue(dtype, shape, elements):
            return f"{dtype}{list(shape)} {{{', '.join(map(value_text, elements))}}}"
    return str(value)
