"""The little of protobuf's wire format that speed needs.

Reaching one field from Python costs as much as onnx spends on a whole node. But apart from its
names, a node's wire form repeats from node to node, and so can be looked up.
"""

import functools
import secrets
import string
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import Message
from numpy.typing import NDArray
from onnx import NodeProto, ValueInfoProto

from opforge._text.memo import LONGEST_KEY
from opforge._text.syntax import spelled

# How many nodes are handled together.
BATCH = 1024
# Stands between the values of two messages, and in no model.
MARK = "".join(secrets.choice(string.ascii_letters) for _ in range(14))

_NAME_FIELDS = ("input", "output", "name")
_VARINT, _FIXED_64, _LENGTH_DELIMITED, _FIXED_32 = 0, 1, 2, 5
_SHIFTS = np.arange(0, 64, 7, dtype="u8")
_CONTINUING_BYTES = bytes(range(0x80, 0x100))
# A field that no message of ONNX has, number 2047, holding the mark.
_DIVIDER = b"\xfa\x7f" + bytes([len(MARK)]) + MARK.encode()


def field_prefix(number: int, size: int) -> bytes:
    """What stands before `size` bytes of a string or a packed array. `number` is under 16."""
    prefix = bytearray([number << 3 | _LENGTH_DELIMITED])
    while size > 0x7F:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    prefix.append(size)
    return bytes(prefix)


class Prefixes(dict[int, bytes]):
    """A field's prefix for each size."""

    def __init__(self, owner: type[Message], field: str) -> None:
        self.number = owner.DESCRIPTOR.fields_by_name[field].number

    def __missing__(self, size: int) -> bytes:
        return self.setdefault(size, field_prefix(self.number, size))

    def each(self, values: list[bytes]) -> list[bytes]:
        return [self[len(value)] + value for value in values]


_INPUT_PREFIX, _OUTPUT_PREFIX, _NAME_PREFIX = (Prefixes(NodeProto, name) for name in _NAME_FIELDS)


def number_fields(
    owner: type[Message], field: str, numbers: list[int] | NDArray[Any]
) -> NDArray[np.void]:
    """Each number as a field of its own. All have one width, since a varint may be padded."""
    if isinstance(numbers, list):
        unsigned = np.array(numbers, "i8" if min(numbers) < 0 else "u8").view("u8")
        encoding, data = _VARINT, (unsigned[:, None] >> _SHIFTS).astype("u1")
        data[:, :-1] |= 0x80
    else:
        encoding = _FIXED_32 if numbers.itemsize == 4 else _FIXED_64
        data = numbers.astype(f"<f{numbers.itemsize}").view("u1").reshape(len(numbers), -1)
    fields = np.empty((len(data), 1 + data.shape[1]), "u1")
    fields[:, 0] = owner.DESCRIPTOR.fields_by_name[field].number << 3 | encoding
    fields[:, 1:] = data
    return fields.view(f"V{fields.shape[1]}").ravel()


def numbers_in(field: str, packed: list[bytes]) -> list[int]:
    """A measure of how many numbers each packed field of a tensor holds."""
    if "int" in field:
        return [len(data.translate(None, _CONTINUING_BYTES)) for data in packed]
    return list(map(len, packed))


def node_names(name: str, outputs: str, inputs: str) -> bytes:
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


@functools.cache
def _collector(owner: Descriptor, names: tuple[str, ...]) -> Any:
    """A message that collects these fields of any number of others, and keeps the rest unknown."""
    file = FileDescriptorProto(name="collector.proto")
    fields = file.message_type.add(name="Collector").field
    for name in names:
        field: Any = owner.fields_by_name[name]
        is_bytes = field.message_type or field.GetOptions().packed
        kind = FieldDescriptorProto.TYPE_BYTES if is_bytes else field.type
        label = FieldDescriptorProto.LABEL_REPEATED
        fields.add(name=name, number=field.number, label=label, type=kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Collector"))


def take_fields(
    owner: type[Message], wires: Sequence[bytes], fields: tuple[str, ...], between: object = None
) -> tuple[list[list[Any]], list[bytes]]:
    """Each field's values in all of the messages, and what is left of each message.

    The loops run in C. A message or a packed array is given as bytes. The value `between` shows
    where one message's values end and the next one's begin.
    """
    collector, divider = _collector(owner.DESCRIPTOR, fields), _DIVIDER
    if between is not None:
        divider += collector(**{field: [between] for field in fields}).SerializeToString()
    merged = collector.FromString(divider.join(wires))
    columns = [getattr(merged, field)[:] for field in fields]
    for field in fields:
        merged.ClearField(field)
    return columns, merged.SerializeToString().split(_DIVIDER)


def batches(nodes: Sequence[NodeProto]) -> Iterator[tuple[int, Sequence[NodeProto]]]:
    return ((start, nodes[start : start + BATCH]) for start in range(0, len(nodes), BATCH))


def split_nodes(nodes: Sequence[NodeProto]) -> tuple[list[str], list[str], list[bytes]]:
    """Each `[name] outputs = `, the inputs, and the rest of the wire form unless it is large."""
    whole = zip(map(NodeProto.SerializePartialToString, nodes), nodes, strict=True)
    wires = [wire if len(wire) <= LONGEST_KEY else _bare(node) for wire, node in whole]
    columns, rests = take_fields(NodeProto, wires, _NAME_FIELDS, between=MARK)
    inputs, outputs, names = columns
    heads = [f"{text} = " if text else "= " for text in _listed(outputs)]
    if len(names) >= len(nodes):
        named = zip(_listed(names), heads, strict=True)
        heads = [f"[{name}] {head}" if name else head for name, head in named]
    return heads, _listed(inputs), rests


def _bare(node: NodeProto) -> bytes:
    name = node.name if node.HasField("name") else None
    return NodeProto(input=node.input[:], output=node.output[:], name=name).SerializeToString()


def _listed(names: list[str]) -> list[str]:
    """The spelled names of each node."""
    try:
        text = ", ".join(names)
        is_plain = text.isascii() and all(map(str.isidentifier, names))
    except TypeError:
        is_plain = False
    return between_marks(text if is_plain else ", ".join(map(spelled, names)))


def between_marks(text: str, separator: str = ", ") -> list[str]:
    """Cuts a list of items at each one that is the mark. Two marks in a row enclose ""."""
    runs = text.split(f"{separator}{MARK}{separator}")
    if len(runs) > text.count(MARK):
        return runs
    return [run.removeprefix(separator).removesuffix(separator) for run in text.split(MARK)]


def after_name(info: ValueInfoProto, name: str) -> bytes:
    """The wire form of a value without its name, which comes first."""
    size = len(name.encode())
    return info.SerializePartialToString()[len(field_prefix(1, size)) + size if size else 0 :]
