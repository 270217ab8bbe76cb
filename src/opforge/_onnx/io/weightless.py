"""Decodes a binary model without reading its weights, by stepping over them in the wire format."""

import functools
import mmap
import re
from typing import Any

from google.protobuf.message import DecodeError

from opforge._base.limits import NESTING
from opforge._text.protos import ModelProto, TensorProto

# A field this small is copied whole, which is quicker than looking inside it.
_SMALL = 2048
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_TENSOR = TensorProto.DESCRIPTOR.full_name
_SKIPPED = "opforge.skipped"

Buffer = bytes | mmap.mmap


def decode_model(data: Buffer) -> ModelProto:
    """Large tensors keep their name, dtype and shape, and have no data. Raises DecodeError.

    `skipped_data` tells what they had.
    """
    try:
        stripped = _strip(data, 0, len(data), ModelProto.DESCRIPTOR, depth=0)
    except IndexError:
        raise DecodeError("it ends inside a field") from None
    return ModelProto.FromString(stripped)


def skipped_data(tensor: TensorProto) -> list[tuple[str, int]]:
    """The field and the size in bytes of each piece of data that was stepped over."""
    notes = (entry for entry in tensor.external_data if entry.key == _SKIPPED)
    pieces = (re.fullmatch(r"(\w+) (\d{1,19})", str(note.value)) for note in notes)
    return [(piece[1], int(piece[2])) for piece in pieces if piece]


def _note(field: str, size: int) -> bytes:
    tensor = TensorProto()
    tensor.external_data.add(key=_SKIPPED, value=f"{field} {size}")
    return tensor.SerializeToString()


def _strip(data: Buffer, position: int, end: int, descriptor: Any, depth: int) -> bytes:
    pieces = []
    copied = position
    while position < end:
        start = position
        key, after_key = _varint(data, position)
        if key & 7 == _VARINT:
            _, position = _varint(data, after_key)
        elif key & 7 == _DELIMITED:
            size, payload = _varint(data, after_key)
            position = payload + size
            if size <= _SMALL or position > end:
                continue
            field = descriptor.fields_by_number.get(key >> 3)
            if field and field.message_type and depth < 2 * NESTING:
                inner = _strip(data, payload, position, field.message_type, depth + 1)
                pieces += [data[copied:after_key], _encoded(len(inner)), inner]
                copied = position
            elif field and descriptor.full_name == _TENSOR and field.name.endswith("_data"):
                pieces += [data[copied:start], _note(field.name, size)]
                copied = position
        elif key & 7 in _FIXED_SIZES:
            position = after_key + _FIXED_SIZES[key & 7]
        else:
            raise DecodeError("a field has no known wire type")
    if position > end:
        raise DecodeError("it ends inside a field")
    return b"".join([*pieces, data[copied:end]])


def _varint(data: Buffer, position: int) -> tuple[int, int]:
    value = data[position]
    if value < 0x80:
        return value, position + 1
    value &= 0x7F
    for index in range(1, 10):
        byte = data[position + index]
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise DecodeError("a number is too long")


@functools.lru_cache(1024)
def field_start(number: int, size: int) -> bytes:
    """What protobuf puts before `size` bytes of a string or a message."""
    return _encoded(number << 3 | _DELIMITED) + _encoded(size)


def _encoded(number: int) -> bytes:
    groups = bytearray()
    while number >= 0x80:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*groups, number])
