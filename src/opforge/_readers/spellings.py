"""Reads types as people spell them: in ONNX's words, in numpy's, or as opforge prints them."""

import functools
import re
from collections.abc import Iterable

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.limits import NESTING
from opforge._base.phrases import code
from opforge._catalog.dtypes import DTYPE_CODES, dtype_to_onnx
from opforge._catalog.onnx_names import ATTRIBUTE_TYPES

DTYPES = {
    spelling: dtype
    for dtype in DTYPE_CODES
    if dtype != "undefined"
    for spelling in (dtype, dtype_to_onnx(dtype))
} | {"half": "float16", "str": "string", "boolean": "bool"}
_UNCLEAR_DTYPES = {"int": "int64", "integer": "int64", "long": "int64", "bf16": "bfloat16"}
_ANY_TENSOR = ("tensor", "any")
_CONTAINERS = ("tensor", "sparse_tensor", "seq", "optional", "map", "opaque")
USUAL_VALUE_TYPES = (*DTYPES, *_ANY_TENSOR, "seq(float)", "optional(float)", "map(int64, float)")

_ATTRIBUTE_TYPES: dict[str, m.Type] = {
    **{kind.lower(): type_ for kind, type_ in ATTRIBUTE_TYPES.items()},
    "dtype": m.DTypeType(),
    "dtypes": m.ListType(m.DTypeType()),
    # ONNX has no such kind: it is an int that is 0 or 1.
    "bool": m.ScalarType("bool"),
    "bools": m.ListType(m.ScalarType("bool")),
}
_ATTRIBUTE_SYNONYMS = {
    "int64": "int",
    "integer": "int",
    "float32": "float",
    "str": "string",
    "boolean": "bool",
    "type": "type_proto",
}
USUAL_ATTRIBUTE_TYPES = tuple(_ATTRIBUTE_TYPES)

_APPLICATION = re.compile(r"(\w+)\s*(?:\((.*)\)|<(.*)>|\[(.*)\])", re.DOTALL)


class Misspelt(Exception):
    def __init__(self, message: str, hint: str = "") -> None:
        self.message, self.hint = message, hint


class _UnknownWord(Misspelt):
    def __init__(self, word: str) -> None:
        super().__init__(f"unknown type {code(word)}", _dtype_hint(word))
        self.word = word


def dtype(text: str) -> str:
    word = text.strip()
    if word.lower() not in DTYPES:
        raise _UnknownWord(word)
    return DTYPES[word.lower()]


def _dtype_hint(word: str) -> str:
    if word.count("(") > word.count(")"):
        return "close the bracket; inside `{ }` or `[ ]`, put a type that holds a comma in quotes"
    if "," in word:
        return "put several types in `[ ]`"
    close = suggest(_UNCLEAR_DTYPES.get(word.lower(), word), DTYPES)
    return close or "write a dtype such as `float` or `int64`, or a type variable from `types`"


def value_type(text: str, variables: Iterable[str] = ()) -> m.Type:
    """The type of an input or an output. `variables` serve only to improve a message."""
    if sum(map(text.count, "(<[")) > NESTING:
        raise Misspelt(f"this type is nested deeper than the limit of {NESTING} levels")
    try:
        return _value_type(text.strip())
    except _UnknownWord as error:
        if error.word in variables:
            hint = "declare one more variable that lists these types, and tie the two with `like`"
            raise Misspelt(f"the type variable {code(error.word)} cannot go here", hint) from None
        raise Misspelt(error.message, suggest(error.word, variables) or error.hint) from None


@functools.lru_cache(maxsize=256)
def _value_type(text: str) -> m.Type:
    if text.lower() in _ANY_TENSOR:
        return m.TensorType()
    head, inside = _application(text)
    match head:
        case "":
            return m.TensorType(dtype(text))
        case "tensor":
            return m.TensorType(dtype(inside))
        case "sparse_tensor" | "sparse":
            return m.SparseType(dtype(inside))
        case "seq" | "sequence":
            return m.SequenceType(_value_type(inside))
        case "optional":
            return m.OptionalType(_value_type(inside))
        case "opaque":
            return m.OpaqueType(inside)
        case "map" if "," in inside:
            key, value = map(str.strip, inside.split(",", 1))
            bare = value.lower() in DTYPES
            return m.MapType(dtype(key), m.ScalarType(dtype(value)) if bare else _value_type(value))
    if head in DTYPES:
        raise Misspelt(f"a type has no shape here: {code(text)}", f"write `{head}`")
    forms = "the forms are tensor(D), sparse_tensor(D), seq(T), optional(T) and map(D, T)"
    close = "" if head in _CONTAINERS else suggest(head, _CONTAINERS)
    raise Misspelt(f"unknown type {code(text)}", close or forms)


def attribute_type(text: str) -> m.Type:
    word = text.strip().lower()
    head, inside = _application(word)
    if head in ("list", "seq", "sequence"):
        word = f"{_ATTRIBUTE_SYNONYMS.get(inside, inside)}s"
    elif head and not inside:
        word = f"{_ATTRIBUTE_SYNONYMS.get(head, head)}s"
    word = _ATTRIBUTE_SYNONYMS.get(word, word)
    if word in _ATTRIBUTE_TYPES:
        return _ATTRIBUTE_TYPES[word]
    kinds = "ONNX's kinds are int, float, string, tensor, graph, dtype and lists such as ints"
    raise Misspelt(f"unknown attribute type {code(text)}", suggest(word, _ATTRIBUTE_TYPES) or kinds)


def _application(text: str) -> tuple[str, str]:
    """`seq(float)`, `seq<float>` and `seq[float]` give ("seq", "float"); other text ("", "")."""
    parts = _APPLICATION.fullmatch(text)
    return (parts[1].lower(), parts[parts.lastindex or 0].strip()) if parts else ("", "")


def every_dtype() -> tuple[str, ...]:
    return tuple(dict.fromkeys(DTYPES.values()))
