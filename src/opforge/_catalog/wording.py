"""Types and values in the words that every page, report and message uses."""

import itertools
import json
import re
from collections.abc import Iterable

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.parameters import bounds, element_dtype

_SCALAR_WORDS = {None: "number", "int64": "int", "float32": "float", "float64": "double"}
ROLE_NOUNS = {"operand": "input", "attribute": "attribute", "result": "output"}
_FAMILIES = ("bool", "int", "uint", "float", "bfloat", "complex", "string")
_DTYPE_PARTS = re.compile(r"([a-z]*)(\d{0,9})(.*)", re.DOTALL)
# The data for which alone a runtime's fault shows.
FAULT_VALUES = {
    "large": "large values",
    "small": "small values",
    "offset": "values with a large mean",
    "empty": "empty tensors",
    "containers": "sequences, maps and optionals",
}


def type_text(type_: m.Type) -> str:
    """A tensor goes by its dtype alone: `float32`, `sequence<float32>`, `list<int>`."""
    match type_:
        case m.TensorType(dtype):
            return dtype or "tensor"
        case m.SparseType(dtype):
            return f"sparse<{dtype}>" if dtype else "sparse tensor"
        case m.ScalarType(dtype):
            return _SCALAR_WORDS.get(dtype) or str(dtype)
        case m.SequenceType(element) | m.OptionalType(element) | m.ListType(element):
            return f"{type_.__struct_config__.tag}<{type_text(element)}>"
        case m.MapType(key, value):
            return f"map<{key}, {element_dtype(value) if _is_scalar(value) else type_text(value)}>"
        case m.OpaqueType(name) | m.VariableType(name):
            return name
        case m.UnknownType(text):
            return text or "unknown"
    return str(type_.__struct_config__.tag)


def _is_scalar(type_: m.Type) -> bool:
    return isinstance(type_, m.ScalarType)


def dtype_order(dtype: str) -> tuple[int, str, int, str]:
    """A sort key that keeps families together, narrowest first."""
    parts = _DTYPE_PARTS.fullmatch(dtype)
    assert parts is not None
    family, bits, rest = parts.groups()
    rank = _FAMILIES.index(family) if family in _FAMILIES else len(_FAMILIES)
    return rank, family, int(bits or 0), rest


def group_types(types: Iterable[m.Type]) -> list[tuple[str, list[str]]]:
    """Sorts types by container: [("", ["int8", "float32"]), ("sequence of", ["float32"])].

    Containers that hold the same dtypes share one group.
    """
    containers: dict[str, set[str]] = {}
    for type_ in types:
        words = []
        while isinstance(type_, m.SequenceType | m.OptionalType):
            words.append("optional" if isinstance(type_, m.OptionalType) else "sequence of")
            type_ = type_.element
        if isinstance(type_, m.SparseType) and type_.dtype:
            words.append("sparse")
            type_ = m.TensorType(type_.dtype)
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


def types_text(types: Iterable[m.Type]) -> str:
    """Several types in one phrase: `int8, float32; sequence of float32`."""
    groups = (f"{head} {', '.join(members)}".strip() for head, members in group_types(types))
    return "; ".join(groups)


def bounds_text(parameter: m.Parameter) -> list[str]:
    """Sentences such as: It is at least 0 and at most 1."""
    subjects = {"value": "It", "length": "Its length", "items": "Each item"}
    return [
        f"{subjects[of]} is {listed(bound.words for bound in group)}."
        for of, group in itertools.groupby(bounds(parameter), key=lambda bound: bound.of)
    ]


def value_text(value: m.Value, type_: m.Type | None = None) -> str:
    """A value as a literal. Given its type, a dtype's name goes without quotes."""
    match value:
        case tuple():
            element = type_.element if isinstance(type_, m.ListType) else type_
            return f"[{', '.join(value_text(item, element) for item in value)}]"
        case bool():
            return "true" if value else "false"
        case str():
            bare = type_ in (m.DTypeType(), m.ListType(m.DTypeType()))
            return value if bare else json.dumps(value, ensure_ascii=False)
        case float():
            return re.sub(r"e([+-])0", r"e\1", repr(value))
        case m.NonFinite(text) | m.Expression(text):
            return text
        case m.NoneValue():
            return "None"
        case m.Binary(data):
            return repr(data)
        case m.ShapeValue(sizes):
            return "unknown rank" if sizes is None else str(list(sizes)).replace("-1", "?")
        case m.TensorValue(dtype, shape, elements):
            return f"{dtype}{list(shape)} {{{', '.join(map(value_text, elements))}}}"
    return str(value)


def names(parameters: Iterable[m.Parameter]) -> str:
    return listed(dict.fromkeys(code(parameter.name) for parameter in parameters))


def noun(parameter: m.Parameter) -> str:
    return ROLE_NOUNS[parameter.role]
