"""Reads defaults and choices. The attribute's type decides what a scalar means, not YAML."""

import math
import re

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.values import float32_value, float64_value
from opforge._catalog.wording import type_text
from opforge._readers import spellings
from opforge._readers.own import layout
from opforge._readers.spellings import Misspelt
from opforge._readers.yaml_file import Node, Scalar, Sequence
from opforge._readers.yaml_problems import Problems, describe
from opforge._readers.yaml_shapes import FLAGS, Entry, number_in

_Element = bool | int | float | str | m.NonFinite
_NON_FINITE = re.compile(r"[-+]?\.?(inf|infinity|nan)", re.IGNORECASE)
_INTEGER_DTYPE = re.compile(r"(u?)int(\d+)")


def read_value(node: Node, type_: m.Type, problems: Problems) -> m.Value | None:
    if not isinstance(type_, m.ListType):
        return read_atom(node, type_, problems)
    if not isinstance(node, Sequence):
        problems.add(node, f"expected a list, not {describe(node)}", "put the items in `[ ]`")
        return None
    items = [read_atom(item, type_.element, problems) for item in node.items]
    return None if None in items else tuple(item for item in items if item is not None)


def read_atom(node: Node, type_: m.Type, problems: Problems) -> m.Atom | None:
    try:
        match type_:
            case m.ScalarType("bool"):
                return int(_flag(node))
            case m.ScalarType(str(dtype)):
                return _element(node, dtype)
            case m.DTypeType():
                return _dtype(node)
            case m.TensorType():
                entry = layout.TENSOR.read(node, "a tensor", problems)
                return _tensor(entry) if entry and not entry.faulty else None
        raise Misspelt(f"an attribute of type {type_text(type_)} cannot have a value here")
    except Misspelt as error:
        problems.add(node, error.message, error.hint)
        return None


def _element(node: Node, dtype: str) -> _Element:
    if dtype == "string":
        if isinstance(node, Scalar):
            return node.text
        hint = "put text that starts with a bracket in quotes"
        raise Misspelt(f"expected a string, not {describe(node)}", hint)
    if dtype == "bool":
        return _flag(node)
    if integer := _INTEGER_DTYPE.fullmatch(dtype):
        bits = int(integer[2])
        least = 0 if integer[1] else -(2 ** (bits - 1))
        return _integer(node, dtype, range(least, least + 2**bits))
    return _real(node, dtype)


def _flag(node: Node) -> bool:
    words = FLAGS | {"0": False, "1": True}
    if isinstance(node, Scalar) and node.text.lower() in words:
        return words[node.text.lower()]
    raise Misspelt(f"expected true or false, not {describe(node)}")


def _integer(node: Node, dtype: str, fitting: range) -> int:
    number = number_in(node)
    if not isinstance(number, int):
        is_flag = isinstance(node, Scalar) and node.text.lower() in FLAGS
        hint = "write 0 or 1, or give the attribute `type: bool`" if is_flag else ""
        raise Misspelt(f"expected an int, not {describe(node)}", hint)
    if number not in fitting:
        raise Misspelt(f"{describe(node)} does not fit in {dtype}")
    return number


def _real(node: Node, dtype: str) -> float | m.NonFinite:
    if isinstance(node, Scalar) and _NON_FINITE.fullmatch(node.text):
        return float64_value(float(node.text.replace(".", "")))
    number = number_in(node)
    if number is None:
        raise Misspelt(f"expected a float, not {describe(node)}")
    # Through text, because a huge int overflows where its digits give infinity.
    value = (float64_value if dtype == "float64" else float32_value)(float(str(number)))
    if isinstance(value, m.NonFinite):
        raise Misspelt(f"{describe(node)} does not fit in {dtype}", "write `inf` for infinity")
    if number and not value:
        raise Misspelt(f"{describe(node)} is too small for {dtype}, which would make it zero")
    return value


def _dtype(node: Node) -> str:
    if not isinstance(node, Scalar):
        raise Misspelt(f"expected a dtype, not {describe(node)}")
    code = number_in(node)
    return spellings.dtype(DTYPE_BY_CODE.get(code, node.text) if type(code) is int else node.text)


def _tensor(entry: Entry) -> m.TensorValue:
    dtype = spellings.dtype(entry.get("dtype").text)
    if dtype.startswith("complex"):
        raise Misspelt("a default cannot be a complex tensor")
    elements = tuple(_element(node, dtype) for node in entry.get("values"))
    shape = tuple(entry.get("shape", [len(elements)]))
    if math.prod(map(float, shape)) != len(elements):
        raise Misspelt(f"the shape {list(shape[:9])} does not hold {len(elements)} values")
    return m.TensorValue(dtype, shape, elements)
