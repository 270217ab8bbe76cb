"""protobuf's wire format, as far as it takes to step over weights and to stream them back in."""

import bisect
import functools
import mmap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError

_VARINT, _DELIMITED = 0, 2
# By wire type. 3 and 4 start and end a group, and have no bytes of their own.
_FIXED_SIZES = {1: 8, 3: 0, 4: 0, 5: 4}

Buffer = bytes | mmap.mmap
Chunks = Iterable[bytes | memoryview]


class Payload(NamedTuple):
    """A tensor's data, which is not in memory until it is written."""

    size: int
    chunks: Callable[[], Chunks]


class Field(NamedTuple):
    """A string or a message: its key is at `start`, and its contents run from `body` to `end`."""

    number: int
    start: int
    body: int
    end: int


def long_fields(data: Buffer, position: int, end: int, least: int) -> Iterator[Field]:
    """The fields of one message that hold at least `least` bytes. Raises DecodeError."""
    try:
        while position < end:
            start = position
            # Most fields of a large graph are short nodes, whose key and length are a byte each.
            if data[position] & 0x87 == _DELIMITED and data[position] > 7:
                size = data[position + 1]
                if size < 0x80 and size < least:
                    position += size + 2
                    continue
            key, position = _varint(data, position)
            if key < 8:
                raise DecodeError("a field has no number")
            if key & 7 == _DELIMITED:
                size, body = _varint(data, position)
                position = body + size
                if size >= least and position <= end:
                    yield Field(key >> 3, start, body, position)
            elif key & 7 == _VARINT:
                _, position = _varint(data, position)
            else:
                position += _FIXED_SIZES[key & 7]
    except LookupError:
        raise DecodeError("it ends inside a field, or a field has no known wire type") from None
    if position > end:
        raise DecodeError("it ends inside a field")


def spliced(data: bytes, payloads: Mapping[int, Payload], width: int) -> list[Payload]:
    """A message with each payload in place of the `width` bytes of a field at that position.

    A message's length comes before it, so each one that encloses a payload gets a new length.
    """
    positions, view = sorted(payloads), memoryview(data)

    def parts(start: int, end: int) -> Iterator[Payload]:
        for field in long_fields(data, start, end, width):
            if not _any_between(positions, field.body, field.end):
                continue
            is_stand_in = field.body in payloads
            inner = [payloads[field.body]] if is_stand_in else [*parts(field.body, field.end)]
            yield in_memory(view[start : field.start])
            yield in_memory(field_start(field.number, sum(part.size for part in inner)))
            yield from inner
            start = field.end
        yield in_memory(view[start:end])

    return list(parts(0, len(data))) if payloads else [in_memory(data)]


def in_memory(data: bytes | memoryview) -> Payload:
    return Payload(len(data), lambda: [data])


def _any_between(positions: Sequence[int], start: int, end: int) -> bool:
    index = bisect.bisect_left(positions, start)
    return index < len(positions) and positions[index] < end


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
