"""Reads many operator calls at once, where they differ only in their literals.

The grammar reads one call of each form. That shows where each literal belongs, and the others need
only their values. Whatever is in doubt is left out, for the grammar to read or to report.
"""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

from google.protobuf.message import Message
from onnx import AttributeProto, NodeProto

from opforge._text.numbers import FEW, FLOAT, INT, ONLY_INTEGERS, NumberKind
from opforge._text.parse_tensors import listed_kind
from opforge._text.storage import STORAGE
from opforge._text.syntax import KIND_OF, PLAIN_CHARACTERS
from opforge._text.wire import Prefixes, number_fields

# These only find a literal. Whether it is made of numbers is for a NumberKind to say.
_WORD = r"[-0-9][-+.\w]*+"
_WORDS = r"[-0-9][-+.\w, ]*+"
_LITERAL = re.compile(
    rf'= ?+(?:({_WORD})|\[({_WORDS})\]|"({PLAIN_CHARACTERS})")|\{{({_WORDS})\}}', re.ASCII
)
_NUMBER, _LIST, _STRING, _BRACES, _STRIDE = range(1, 6)
_GROUP_OF = {"int": _NUMBER, "float": _NUMBER, "ints": _LIST, "floats": _LIST}
_GROUP_OF |= {"string": _STRING, "tensor": _BRACES}
# No call has a backslash.
_NEXT, _HOLE = "\\;", "\\?"
_DECLARED = re.compile(r":\s*+\w++\s*+\Z").search

_ATTRIBUTE_PREFIX = Prefixes(NodeProto, "attribute")
_STRING_PREFIX = Prefixes(AttributeProto, "s")
_TENSOR_PREFIX = Prefixes(AttributeProto, "t")


class _Form(NamedTuple):
    calls: list[str]
    # Where each call's literals start among the parts of the split text.
    starts: list[int]


def similar_calls(
    calls: Sequence[str], read: Callable[[str], NodeProto | None]
) -> dict[str, bytes]:
    """The wire form of some of the calls. `read` is the grammar."""
    parts = _LITERAL.split(_NEXT.join(calls))
    forms: dict[str, _Form] = {}
    start = 0
    for call, text in zip(calls, _HOLE.join(parts[::_STRIDE]).split(_NEXT), strict=True):
        if (form := forms.get(text)) is None:
            form = forms[text] = _Form([], [])
        form.calls.append(call)
        form.starts.append(start)
        start += _STRIDE * text.count(_HOLE)
    wires: dict[str, bytes] = {}
    for text, form in forms.items():
        # In a quoted name, what looks like a literal is none.
        if len(form.calls) >= FEW and '"' not in text and (sample := read(form.calls[0])):
            columns = _columns(sample, text.split(_HOLE)[:-1], parts, form.starts)
            wires.update(zip(form.calls, map(b"".join, zip(*columns, strict=False)), strict=False))
    return wires


def _columns(
    sample: NodeProto, heads: list[str], parts: list[str], starts: list[int]
) -> list[list[bytes]]:
    """The operator, then each attribute, of every call. `heads` is what precedes each literal."""
    if len(heads) != len(sample.attribute):
        return []
    columns = []
    for index, (head, attribute) in enumerate(zip(heads, sample.attribute, strict=True)):
        kind = KIND_OF.get(attribute.type)
        if kind is None or kind.name not in _GROUP_OF:
            return []
        offset = index * _STRIDE + _GROUP_OF[kind.name]
        literals = [parts[start + offset] for start in starts]
        if None in literals or not (values := _values(attribute, head, literals)):
            return []
        attribute.ClearField(kind.field)
        rest = attribute.SerializePartialToString()
        columns.append(_ATTRIBUTE_PREFIX.each([rest + value for value in values]))
    sample.ClearField("attribute")
    return [[sample.SerializePartialToString()] * len(starts), *columns]


def _values(sample: AttributeProto, head: str, literals: list[str]) -> list[bytes]:
    """The field that holds each literal, or nothing if any of them is not like the sample's."""
    kind = KIND_OF[sample.type]
    if kind.name == "string":
        return _STRING_PREFIX.each([literal.encode() for literal in literals])
    if kind.name == "tensor":
        return _tensors(sample, literals)
    if "int" in (kind.name, kind.item):
        return _numbers(AttributeProto, kind.field, INT, literals)
    if not _DECLARED(head) and any(map(ONLY_INTEGERS, literals)):
        return []
    return _numbers(AttributeProto, kind.field, FLOAT, literals)


def _tensors(sample: AttributeProto, literals: list[str]) -> list[bytes]:
    tensor = sample.t
    storage = STORAGE.get(tensor.data_type)
    if storage is None or storage.small_float or storage.bits:
        return []
    if len(set(map(str.count, literals, repeat(",")))) > 1:
        return []
    values = _numbers(type(tensor), storage.field, listed_kind(tensor.data_type), literals)
    tensor.ClearField(storage.field)
    rest = tensor.SerializePartialToString()
    return _TENSOR_PREFIX.each([rest + value for value in values])


def _numbers(owner: type[Message], field: str, kind: NumberKind, lists: list[str]) -> list[bytes]:
    values = kind.many(",".join(lists))
    if values is None:
        return []
    fields = number_fields(owner, field, values)
    if len(fields) == len(lists):
        return list(fields.tolist())
    wire, width = fields.tobytes(), fields.itemsize
    ends = accumulate([width * (1 + one.count(",")) for one in lists], initial=0)
    return [wire[start:end] for start, end in pairwise(ends)]
