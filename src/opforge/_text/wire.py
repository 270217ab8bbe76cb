"""Writes and reads protobuf's wire form.

Reaching one field through protobuf's Python API costs as much as onnx spends on a whole node. So
the parser writes the wire form and the printer reads it, and protobuf converts it all at once.

A byte is appended as `int(byte)`, for which mypyc makes a direct call that checks its range.
"""

from typing import Final, final

from librt.strings import BytesWriter, read_i64_le, write_i32_le, write_i64_le
from mypy_extensions import i64, mypyc_attr

from opforge._text.fields import FIXED_32, FIXED_64, GROUP_END, GROUP_START, SIZED, VARINT

# A size is not known when a message opens, so it gets room for the largest. A varint may be padded.
_SIZE_ROOM: Final = 5
_LARGEST_MESSAGE: Final = (1 << 31) - 1
# Up to this length, copying in a loop is quicker than making a slice.
_SHORT: Final = 256
# All fields from this number on share one bit in a set of fields. ONNX has none of them.
_LAST_BIT: Final = 60
# Bytes that each say that more of their number follows.
_TOO_LONG: Final[i64] = -1


def bit(tag: i64) -> i64:
    """A field's place in a set of fields."""
    one: i64 = 1
    if tag >> 3 < _LAST_BIT:
        return one << (tag >> 3)
    return one << _LAST_BIT


def bits(*tags: i64) -> i64:
    found: i64 = 0
    for tag in tags:
        found |= bit(tag)
    return found


def copy(buffer: BytesWriter, data: bytes, start: i64, end: i64) -> None:
    if end - start > _SHORT or end + 8 > len(data):
        buffer.write(data[start:end])
        return
    # Eight bytes at a time, and then back by what was too much.
    size = len(buffer) + end - start
    while start < end:
        write_i64_le(buffer, read_i64_le(data, start))
        start += 8
    buffer.truncate(size)


def written_since(buffer: BytesWriter, start: i64) -> bytes:
    end: i64 = len(buffer)
    if (end - start) * 64 > end:
        return buffer.getvalue()[start:]
    tail = BytesWriter()
    while start < end:
        tail.append(buffer[start])
        start += 1
    return tail.getvalue()


@final
class Writer:
    """`depth` counts the messages around what is being written."""

    def __init__(self) -> None:
        self.buffer = BytesWriter()
        self.depth: i64 = 0

    def size(self) -> i64:
        return len(self.buffer)

    def varint(self, value: i64) -> None:
        if 0 <= value <= 0x7F:
            self.buffer.append(int(value))
            return
        if value < 0:
            # The tenth byte holds the sign.
            for _ in range(9):
                self.buffer.append(int(value & 0x7F | 0x80))
                value >>= 7
            value = 1
        while value > 0x7F:
            self.buffer.append(int(value & 0x7F | 0x80))
            value >>= 7
        self.buffer.append(int(value))

    def integer(self, tag: i64, value: i64) -> None:
        if 0 <= tag | value <= 0x7F:
            self.buffer.append(int(tag))
            self.buffer.append(int(value))
            return
        self.varint(tag)
        self.varint(value)

    def sized(self, tag: i64, data: bytes, start: i64, end: i64) -> None:
        self.integer(tag, end - start)
        copy(self.buffer, data, start, end)

    def string(self, tag: i64, text: str) -> None:
        data = text.encode()
        self.sized(tag, data, 0, len(data))

    def open(self, tag: i64) -> i64:
        """Starts a message or a packed list. Returns where its content starts, for `close`."""
        self.varint(tag)
        # The bytes 80 80 80 80 00, which are a size of 0.
        write_i32_le(self.buffer, -0x7F7F_7F80)
        self.buffer.append(0)
        self.depth += 1
        return len(self.buffer)

    def close(self, start: i64) -> None:
        buffer, offset = self.buffer, start - _SIZE_ROOM
        size: i64 = len(buffer) - start
        if size > _LARGEST_MESSAGE:
            raise OverflowError
        while size:
            byte: int = size & 0x7F
            buffer[offset] = byte | 0x80 if offset < start - 1 else byte
            size >>= 7
            offset += 1
        self.depth -= 1

    def take(self, start: i64) -> bytes:
        """Removes what was written from `start` on, and returns it."""
        if start == 0:
            data = self.buffer.getvalue()
            self.buffer = BytesWriter()
            return data
        data = written_since(self.buffer, start)
        self.buffer.truncate(start)
        return data


def _two_bytes(head: i64) -> i64:
    """The varint in the lowest two bytes."""
    return head & 0x7F | head >> 1 & 0x3F80


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Message:
    """A cursor over the fields of a message that protobuf wrote, and that is therefore sound.

    It stands on one field: `tag`, and either `value` or the bytes from `start` to `end`.
    `present` is the set of all the message's fields.
    """

    def __init__(self, data: bytes, first: i64, last: i64) -> None:
        self.data = data
        self.first = first
        self.last = last
        self.tag: i64 = 0
        self.value: i64 = 0
        self.start = first
        self.end = first
        self.present: i64 = 0
        # How many fields have the tag of the one before them.
        self.repeats: i64 = 0
        # The last run of fields with one tag, which a search need not walk to.
        self.last_tag: i64 = 0
        self.last_run = first
        # Where the last search ended. The same field is often asked for twice.
        self._found_end: i64 = -1

    def varint(self) -> i64:
        """The signed number at `end`, which moves past it."""
        offset = self.end
        byte: i64 = self.data[offset]
        if byte <= 0x7F:
            self.end = offset + 1
            return byte
        value = byte & 0x7F
        shift: i64 = 7
        while byte > 0x7F:
            offset += 1
            byte = self.data[offset]
            if shift < 63:
                value |= (byte & 0x7F) << shift
            elif byte & 1:
                # The 64th bit is the sign. Shifting it into place would overflow.
                value = value - 0x7FFF_FFFF_FFFF_FFFF - 1
            shift += 7
        self.end = offset + 1
        return value

    def step(self) -> bool:
        """Moves to the next field, if there is one."""
        offset = self.end
        if offset >= self.last:
            return False
        # Most fields show their tag, and their size or value, in their first three bytes.
        data = self.data
        head = read_i64_le(data, offset) if offset + 8 <= len(data) else _TOO_LONG
        if head & 0x8087 == SIZED:
            self.tag, self.start = head & 0xFF, offset + 2
            self.end = offset + 2 + (head >> 8 & 0xFF)
        elif head & 0x8087 == VARINT:
            self.tag, self.value, self.start = head & 0xFF, head >> 8 & 0xFF, offset + 1
            self.end = offset + 2
        elif head & 0x80_0087 == VARINT:
            self.tag, self.value, self.start = head & 0xFF, _two_bytes(head >> 8), offset + 1
            self.end = offset + 3
        elif head & 0x87 == FIXED_32:
            self.tag, self.start, self.end = head & 0xFF, offset + 1, offset + 5
        elif head & 0x80_8007 == VARINT:
            self.tag, self.value, self.start = _two_bytes(head), head >> 16 & 0xFF, offset + 2
            self.end = offset + 3
        else:
            self._read_field()
        return True

    def _read_field(self) -> None:
        tag = self.tag = self.varint()
        encoding = tag & 7
        if encoding == SIZED:
            size = self.varint()
            self.start = self.end
            self.end += size
            return
        self.start = self.end
        if encoding == VARINT:
            self.value = self.varint()
        elif encoding == FIXED_32:
            self.end += 4
        elif encoding == FIXED_64:
            self.end += 8
        elif encoding == GROUP_START:
            while self.step() and self.tag != tag - GROUP_START + GROUP_END:
                pass
            self.tag = tag

    def rewind(self) -> None:
        self.tag, self.end = 0, self.first

    def next(self, tag: i64) -> bool:
        """Moves on to the next field, and says whether it has this tag too."""
        return self.step() and self.tag == tag

    def find(self, tag: i64) -> bool:
        """Moves to the first field with this tag."""
        if not self.present & bit(tag):
            return False
        if self.tag != tag or self.end != self._found_end:
            if not self._search(tag):
                return False
            self._found_end = self.end
        return True

    def _search(self, tag: i64) -> bool:
        if tag == self.last_tag:
            self.end = self.last_run
            return self.step()
        # protobuf writes fields in the order of their numbers, but those it does not know last.
        if self.tag >= tag or self.end >= self.last:
            self.rewind()
        is_from_first = self.end == self.first
        while self.step():
            if self.tag == tag:
                return True
        return not is_from_first and self._search(tag)

    def find_filled(self, tag: i64) -> bool:
        return self.find(tag) and self.end > self.start

    def integer(self, tag: i64) -> i64:
        if self.find(tag):
            return self.value
        return 0

    def string(self, tag: i64) -> str:
        return self.data[self.start : self.end].decode() if self.find(tag) else ""

    def inner(self) -> "Message":
        """The message that the cursor stands on."""
        return message_at(self.data, self.start, self.end)

    def child(self, tag: i64) -> "Message":
        """The message in a field. As in protobuf, one that is absent is empty."""
        return self.inner() if self.find(tag) else message_at(self.data, 0, 0)

    def children(self, tag: i64) -> "list[Message]":
        found = []
        more = self.find(tag)
        while more:
            found.append(self.inner())
            more = self.next(tag)
        return found


def message_at(data: bytes, first: i64, last: i64) -> Message:
    message = Message(data, first, last)
    previous: i64 = 0
    while message.step():
        if message.tag == previous:
            message.repeats += 1
        else:
            previous = message.tag
            # A field that is known only in part, such as an unknown enum, comes a second time.
            if not message.present & bit(previous):
                message.last_tag, message.last_run = previous, first
            message.present |= bit(previous)
        first = message.end
    return message


def varints(data: bytes) -> list[int]:
    """The numbers of a packed list."""
    cursor = Message(data, 0, len(data))
    values: list[int] = []
    while cursor.end < cursor.last:
        values.append(cursor.varint())
    return values
