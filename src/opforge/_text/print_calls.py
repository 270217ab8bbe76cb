"""Prints many operator calls at once, a field at a time, from their wire form.

What has a structured comment, a graph, or a value of several lines is left to the printer.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto

from opforge._text import print_values as values
from opforge._text.layout import ATTRIBUTES_WIDTH, STEP
from opforge._text.storage import DATA_FIELDS, STORAGE, Array, filled_field, listed_numbers
from opforge._text.syntax import KIND_OF, AttributeKind, spelled, spelled_with_dots
from opforge._text.wire import MARK, between_marks, field_prefix, numbers_in, take_fields

K = TypeVar("K")
# What stands before a node's inputs, and after them.
Call = tuple[str, str]

# Half of a surrogate pair, which no text of a model has.
_LEFT_OUT = "\ud800"
# No attribute has this wire form.
_NEXT_NODE = b"\xff"
# Stands between lists of numbers. One that really holds it shows in the count of lists.
_NEXT_LIST = -8_765_432
_NUMBER_FIELDS = tuple(sorted(DATA_FIELDS - {"string_data"}))


def operator_text(node: NodeProto) -> str:
    text = spelled(node.op_type)
    if node.domain:
        text = f"{spelled_with_dots(node.domain)}.{text}"
    return f"{text}:{spelled(node.overload)}" if node.HasField("overload") else text


def calls(wires: Sequence[bytes], indent: str) -> dict[bytes, Call]:
    """`wires` are nodes without their names."""
    (listed,), rests = take_fields(NodeProto, wires, ("attribute",), between=_NEXT_NODE)
    operators = {rest: _operator(NodeProto.FromString(rest)) for rest in set(rests)}
    texts = _by_group(listed, [wire[-1] if wire else 0 for wire in listed], _attributes)
    lines = blocks = between_marks(", ".join(texts))
    room, newline = ATTRIBUTES_WIDTH - len("<>"), f"\n{indent}{STEP}"
    if max(map(len, lines)) > room:
        blocks = between_marks(f",{newline}".join(texts), f",{newline}")
    return {
        wire: (operator, f" <{newline}{block}\n{indent}>")
        if len(line) > room
        else (f"{operator} <{line}> " if line else operator, "")
        for wire, rest, line, block in zip(wires, rests, lines, blocks, strict=True)
        if (operator := operators[rest]) and _LEFT_OUT not in line
    }


def _operator(node: NodeProto) -> str:
    fields = {field.name for field, _ in node.ListFields()}
    return operator_text(node) if fields <= {"op_type", "domain", "overload"} else ""


def _by_group(
    wires: list[bytes], keys: Sequence[K], show: Callable[[K, list[bytes]], list[str]]
) -> list[str]:
    """Shows the wires of each key together. A group is left out unless each of them gets a text."""
    groups: dict[K, list[bytes]] = {key: [] for key in set(keys)}
    for key, wire in zip(keys, wires, strict=True):
        groups[key].append(wire)
    texts: dict[K, Iterator[str]] = {}
    for key, group in groups.items():
        shown = show(key, group)
        texts[key] = iter(shown) if len(shown) == len(group) else repeat(_LEFT_OUT)
    return list(map(next, map(texts.__getitem__, keys)))


def _attributes(last_byte: int, wires: list[bytes]) -> list[str]:
    """The last byte is a guess at their kind, which `_head` checks."""
    if last_byte == _NEXT_NODE[0]:
        return [MARK if wire == _NEXT_NODE else _LEFT_OUT for wire in wires]
    kind = KIND_OF.get(last_byte)
    if kind is None or kind.name not in _LITERALS:
        return []
    between = _NEXT_LIST if kind.item else None
    (column,), rests = take_fields(AttributeProto, wires, (kind.field,), between)
    if len(column) < len(wires) or len(literals := _LITERALS[kind.name](column)) != len(wires):
        return []
    heads = {rest: _head(AttributeProto.FromString(rest), kind) for rest in set(rests)}
    return [heads[rest] + literal for rest, literal in zip(rests, literals, strict=True)]


def _head(attribute: AttributeProto, kind: AttributeKind) -> str:
    is_plain = attribute.type == kind.code and len(attribute.ListFields()) == 2
    return f"{spelled(attribute.name)} = " if is_plain and attribute.name else _LEFT_OUT


def _floats(column: list[float]) -> list[str]:
    array = np.array(column, "f4")
    return values.commas(array).split(",") if not values.has_nan_payload(array) else []


def _strings(column: list[bytes]) -> list[str]:
    words, exact = values.string_words(column)
    return words if exact else []


def _lists(array: Array) -> list[str]:
    if values.has_nan_payload(array):
        return []
    between = values.commas(np.array([_NEXT_LIST], array.dtype))
    lines = f",{values.commas(array)}".replace(",", ", ").split(f", {between}")
    return [f"[{line[2:]}]" if 0 < len(line) - 2 <= values.SHORT else _LEFT_OUT for line in lines]


def _tensors(wires: list[bytes]) -> list[str]:
    _, rests = take_fields(TensorProto, wires, _NUMBER_FIELDS)
    return _by_group(wires, rests, lambda _, group: _similar_tensors(group))


def _similar_tensors(wires: Sequence[bytes]) -> list[str]:
    """They differ only in their data, so they are printed as the rows of one tensor."""
    tensor = TensorProto.FromString(wires[0])
    text, hidden = values.tensor_text(tensor, values.tensor_name(tensor), "")
    if not isinstance(text, str) or any(getattr(tensor, field) for field in hidden):
        return []
    field = filled_field({field.name: value for field, value in tensor.ListFields()})
    storage = STORAGE.get(tensor.data_type)
    if storage is None or storage.bits or not text.endswith("}") or field not in _NUMBER_FIELDS:
        return []
    if len(wires) == 1:
        return [text]
    (data,), rests = take_fields(TensorProto, wires, (field,))
    if len(data) != len(wires) or len(set(rests)) > 1 or len(set(numbers_in(field, data))) > 1:
        return []
    whole, number = b"".join(data), TensorProto.DESCRIPTOR.fields_by_name[field].number
    rows = TensorProto(data_type=tensor.data_type, dims=[len(wires), *tensor.dims])
    rows.MergeFromString(field_prefix(number, len(whole)) + whole)
    array = listed_numbers(rows, {field.name: value for field, value in rows.ListFields()})
    if array is None or values.has_nan_payload(array):
        return []
    head = text.partition("{")[0]
    lines = values.commas(array.reshape(len(wires), -1))[1:-1].replace(",", ", ").split("], [")
    return [f"{head}{{{line}}}" if len(line) <= values.SHORT else _LEFT_OUT for line in lines]


_LITERALS: dict[str, Callable[[list[Any]], list[str]]] = {
    "int": lambda column: list(map(str, column)),
    "float": _floats,
    "string": _strings,
    "ints": lambda column: _lists(np.array(column, "i8")),
    "floats": lambda column: _lists(np.array(column, "f4")),
    "tensor": _tensors,
}
