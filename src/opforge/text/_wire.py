"""The little of protobuf's wire format that speed needs.

Reaching a field from Python costs as much as onnx spends on a whole node. But a node's names come
first in its wire form, and what follows them repeats from node to node and can be looked up.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import add, attrgetter, itemgetter

from onnx import NodeProto, ValueInfoProto

from opforge.text._syntax import spelled

_LENGTH_DELIMITED = 2
_BATCH = 256
# A slice reads a repeated field several times faster than its iterator does.
_ALL = itemgetter(slice(None))


def field_prefix(number: int, size: int) -> bytes:
    """What stands before `size` bytes of a string or a packed array. `number` is under 16."""
    prefix = bytearray([number << 3 | _LENGTH_DELIMITED])
    while size > 0x7F:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    prefix.append(size)
    return bytes(prefix)


class _Prefixes(dict[int, bytes]):
    def __init__(self, field: str) -> None:
        self.number = NodeProto.DESCRIPTOR.fields_by_name[field].number

    def __missing__(self, size: int) -> bytes:
        return self.setdefault(size, field_prefix(self.number, size))


_INPUT_PREFIX, _OUTPUT_PREFIX, _NAME_PREFIX = map(_Prefixes, ("input", "output", "name"))


def node_names(name: str | None, outputs: str, inputs: str | None) -> bytes:
    """The wire form of names as they are spelled, with no comma or backslash in any of them."""
    wire = b""
    if inputs:
        for one in inputs.replace('"', "").encode().split(b", "):
            wire += _INPUT_PREFIX[len(one)] + one
    for one in outputs.replace('"', "").encode().split(b", "):
        wire += _OUTPUT_PREFIX[len(one)] + one
    if name:
        one = name.strip('"').encode()
        wire += _NAME_PREFIX[len(one)] + one
    return wire


def split_nodes(nodes: Sequence[NodeProto]) -> Iterator[tuple[str, str, bytes]]:
    """Each node's `[name] outputs = ` and its inputs, spelled, and the rest of its wire form."""
    batches = (nodes[start : start + _BATCH] for start in range(0, len(nodes), _BATCH))
    return chain.from_iterable(map(_split_batch, batches))


def _split_batch(nodes: Sequence[NodeProto]) -> Iterator[tuple[str, str, bytes]]:
    """Works a field at a time, so that the loops run in C."""
    inputs, sizes = _spelled_lists([*map(_ALL, map(attrgetter("input"), nodes))])
    outputs, more = _spelled_lists([*map(_ALL, map(attrgetter("output"), nodes))])
    heads = [f"{names} = " if names else "= " for names in outputs]
    offsets = map(add, sizes, more)
    if any(names := [*map(attrgetter("name"), nodes)]):
        labels, more = _spelled_lists([[name] if name else [] for name in names])
        heads = [
            f"[{one}] {head}" if one else head for one, head in zip(labels, heads, strict=True)
        ]
        offsets = map(add, offsets, more)
    wires = map(NodeProto.SerializePartialToString, nodes)
    rests = (wire[offset:] for wire, offset in zip(wires, offsets, strict=True))
    return zip(heads, inputs, rests, strict=True)


def _spelled_lists(lists: list[list[str]]) -> tuple[list[str], list[int]]:
    """Each list of names as text, and its size on the wire."""
    names = [*chain.from_iterable(lists)]
    if (
        bytes in map(type, names)
        or not "".join(names).isascii()
        or max(map(len, ["", *names])) > 0x7F
    ):
        return _spelled(lists), [sum(map(_size, one)) for one in lists]
    texts = [*map(", ".join, lists)]
    # A tag and a short length take two bytes, as a comma and a space do.
    sizes = [len(text) + 2 if one else 0 for text, one in zip(texts, lists, strict=True)]
    return texts if all(map(str.isidentifier, names)) else _spelled(lists), sizes


def _spelled(lists: list[list[str]]) -> list[str]:
    return [", ".join(map(spelled, names)) for names in lists]


def _size(name: str) -> int:
    size = len(name.encode())
    return size + 1 + max(1, -(-size.bit_length() // 7))


def after_name(info: ValueInfoProto, name: str) -> bytes:
    """The wire form of a value without its name."""
    return info.SerializePartialToString()[_size(name) if name else 0 :]
