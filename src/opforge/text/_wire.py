"""The little of protobuf's wire format that speed needs.

Reaching one field from Python costs as much as onnx spends on a whole node. But apart from its
names, a node's wire form repeats from node to node, and so can be looked up.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from onnx import NodeProto, ValueInfoProto

from opforge.text._memo import LONGEST_KEY
from opforge.text._syntax import spelled

_NUMBERS = {field.name: field.number for field in NodeProto.DESCRIPTOR.fields}
_NAME_FIELDS = ("input", "output", "name")
_LENGTH_DELIMITED = 2
_BATCH = 512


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
        self.number = _NUMBERS[field]

    def __missing__(self, size: int) -> bytes:
        return self.setdefault(size, field_prefix(self.number, size))


_INPUT_PREFIX, _OUTPUT_PREFIX, _NAME_PREFIX = map(_Prefixes, _NAME_FIELDS)


def node_names(name: str | None, outputs: str, inputs: str | None) -> bytes:
    """The wire form of names as they are spelled, with no comma or backslash in any of them."""
    wire = b""
    if inputs:
        for one in inputs.replace(", ", ",").replace('"', "").encode().split(b","):
            wire += _INPUT_PREFIX[len(one)] + one
    for one in outputs.replace(", ", ",").replace('"', "").encode().split(b","):
        wire += _OUTPUT_PREFIX[len(one)] + one
    if name:
        one = name.strip('"').encode()
        wire += _NAME_PREFIX[len(one)] + one
    return wire


def _names_only() -> Any:
    """A message that collects the names of any number of nodes, and keeps the rest as unknown."""
    file = FileDescriptorProto(name="names.proto")
    fields = file.message_type.add(name="Names").field
    for name in _NAME_FIELDS:
        label, kind = FieldDescriptorProto.LABEL_REPEATED, FieldDescriptorProto.TYPE_STRING
        fields.add(name=name, number=_NUMBERS[name], label=label, type=kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Names"))


_Names = _names_only()
# A node that follows each real one, to show where that ends in each field.
_MARK = f"_{os.urandom(12).hex()}"
_DIVIDER = NodeProto(input=[_MARK], output=[_MARK], name=_MARK, op_type=_MARK).SerializeToString()
_REST_DIVIDER = NodeProto(op_type=_MARK).SerializeToString()

# `[name] outputs = `, the inputs, and the rest of the wire form, left empty where it is large.
NodeParts = tuple[str, str, bytes]


def split_nodes(nodes: Sequence[NodeProto]) -> Iterator[NodeParts]:
    batches = (nodes[start : start + _BATCH] for start in range(0, len(nodes), _BATCH))
    return chain.from_iterable(map(_split_batch, batches))


def _split_batch(nodes: Sequence[NodeProto]) -> Iterator[NodeParts]:
    """Works a field at a time, so that the loops run in C."""
    wires = [
        wire if len(wire := node.SerializePartialToString()) <= LONGEST_KEY else _bare(node)
        for node in nodes
    ]
    merged = _Names.FromString(_DIVIDER.join(wires))
    inputs, outputs, names = (_column(getattr(merged, field)[:]) for field in _NAME_FIELDS)
    for field in _NAME_FIELDS:
        merged.ClearField(field)
    heads = [f"{text[2:]} = " if text else "= " for text in outputs]
    if any(names):
        heads = [f"[{n[2:]}] {head}" if n else head for n, head in zip(names, heads, strict=True)]
    rests = merged.SerializeToString().split(_REST_DIVIDER)
    return zip(heads, [text[2:] for text in inputs], rests, strict=True)


def _bare(node: NodeProto) -> bytes:
    name = node.name if node.HasField("name") else None
    return NodeProto(input=node.input[:], output=node.output[:], name=name).SerializeToString()


def _column(names: list[str]) -> list[str]:
    """The spelled names of each node, with ", " before every name."""
    try:
        text = ", ".join(["", *names])
        is_plain = text.isascii() and all(map(str.isidentifier, names))
    except TypeError:
        is_plain = False
    return (text if is_plain else ", ".join(["", *map(spelled, names)])).split(", " + _MARK)


def after_name(info: ValueInfoProto, name: str) -> bytes:
    """The wire form of a value without its name, which comes first."""
    size = len(name.encode())
    return info.SerializePartialToString()[len(field_prefix(1, size)) + size if size else 0 :]
