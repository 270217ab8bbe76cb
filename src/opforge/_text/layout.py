"""Lays items out on one line where they fit, and one to a line with their comments otherwise."""

from typing import Final, final

from librt.strings import BytesWriter, read_i16_le, read_i64_le, write_i16_le, write_i64_le
from mypy_extensions import i64, mypyc_attr

from opforge._text.syntax import END, Path, is_digit, starts_word
from opforge._text.wire import Message, copy, written_since

WIDTH: Final = 100
# A node's attributes stay on its line up to this length, and a list of values up to the next.
ATTRIBUTES_WIDTH: Final = 80
SHORT: Final = 72
STEP: Final = 2
# The room for one line of a list of values.
ROW: Final = WIDTH - 4
_PIECE_SIZE: Final = 1 << 13
# What a byte of a string can be.
_ESCAPED: Final = 1
_NOT_ASCII: Final = 2
# The bytes 01 and 80, eight times each.
_ONES: Final[i64] = 0x0101_0101_0101_0101
_HIGH_BITS: Final[i64] = -0x7F7F_7F7F_7F7F_7F80

Lines = dict[Path, list[str]]


@final
class Comments:
    """A file's comments, by the item that they stand before or after. "" is a blank line.

    Each is removed as it is written.
    """

    def __init__(self, before: Lines | None = None, after: Lines | None = None) -> None:
        self.before: Lines = before or {}
        self.after: Lines = after or {}
        paths = [*self.before, *self.after]
        # The items that have a comment, on themselves or anywhere inside.
        self.touched = {path[:length] for path in paths for length in range(len(path) + 1)}


@mypyc_attr(acyclic=True)
class Item:
    """Something that can stand on a line of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write_notes(self, page: "Page", indent: i64) -> None:
        """Its structured comments, each on a new line."""

    def write(self, page: "Page", indent: i64) -> bool:
        """Returns whether it took only the rest of this line."""
        raise NotImplementedError


@final
class Page:
    """The text so far: finished `pieces`, and then `buffer` in UTF-8.

    A list is first tried on one line. While `is_trying`, an item may give up as soon as it knows
    that it needs several, since what it wrote will be taken back.
    """

    def __init__(self, comments: Comments, with_notes: bool) -> None:
        self.comments = comments
        self.has_comments = bool(comments.touched)
        self.with_notes = with_notes
        self.pieces: list[str] = []
        self.buffer = BytesWriter()
        self.is_trying = False
        self._is_ascii = True
        self._word_starts = BytesWriter()

    def size(self) -> i64:
        return len(self.buffer)

    def width(self, start: i64) -> i64:
        """How many characters were written from `start` on."""
        if self._is_ascii:
            return self.size() - start
        buffer = self.buffer
        count: i64 = 0
        while start < len(buffer):
            if buffer[start] & 0xC0 != 0x80:
                count += 1
            start += 1
        return count

    def flush(self) -> None:
        self.pieces.append(self.buffer.getvalue().decode())
        self.buffer.truncate(0)

    def put(self, text: bytes) -> None:
        if len(text) == 1:
            self.buffer.append(text[0])
        elif len(text) == 2:
            write_i16_le(self.buffer, read_i16_le(text, 0))
        else:
            self.buffer.write(text)

    def comma(self) -> None:
        write_i16_le(self.buffer, ord(",") | ord(" ") << 8)

    def newline(self, indent: i64) -> None:
        buffer = self.buffer
        buffer.append(ord("\n"))
        while indent > 0:
            buffer.append(ord(" "))
            indent -= 1

    def name(self, message: Message, tag: i64) -> None:
        if message.find(tag):
            self.spelled(message.data, message.start, message.end)
        else:
            self.put(b'""')

    def spelled(self, data: bytes, start: i64, end: i64) -> None:
        if is_word(data, start, end):
            copy(self.buffer, data, start, end)
        else:
            self.quoted(data, start, end)

    def dotted(self, message: Message, tag: i64) -> None:
        """A name such as a domain's, which needs no quotes for dots between its words."""
        message.find(tag)
        data, start, end = message.data, message.start, message.end
        word = offset = start
        while offset < end:
            if data[offset] == ord(".") and is_word(data, word, offset):
                word = offset + 1
            offset += 1
        if is_word(data, word, end):
            copy(self.buffer, data, start, end)
        else:
            self.quoted(data, start, end)

    def string(self, message: Message, tag: i64) -> None:
        if message.find(tag):
            self.quoted(message.data, message.start, message.end)
        else:
            self.put(b'""')

    def quoted(self, data: bytes, start: i64, end: i64) -> None:
        """Raises UnicodeDecodeError unless the bytes are UTF-8."""
        buffer, found = self.buffer, _classes(data, start, end)
        if found & _NOT_ASCII:
            data[start:end].decode()
            self._is_ascii = False
        buffer.append(ord('"'))
        if found & _ESCAPED:
            buffer.write(data[start:end].replace(b"\\", b"\\\\").replace(b'"', b'\\"'))
        else:
            copy(buffer, data, start, end)
        buffer.append(ord('"'))

    def step(self, path: Path, field: str, index: i64 = -1) -> Path:
        """The path of a field, or of one item of it. Only comments have a use for paths."""
        if not self.has_comments:
            return path
        return path + ((field,) if index < 0 else (field, index))

    def above(self, path: Path, indent: i64) -> None:
        if self.has_comments:
            for line in self.comments.before.pop(path, []):
                self.newline(indent if line else 0)
                self.buffer.write(line.encode())

    def line(self, item: Item, indent: i64, has_comma: bool = False) -> None:
        """An item on a new line, with its comments."""
        if self.has_comments:
            self.above(item.path, indent)
        item.write_notes(self, indent)
        self.finish_line(item, indent, has_comma)

    def finish_line(self, item: Item, indent: i64, has_comma: bool = False) -> None:
        """What follows the comments above an item."""
        self.newline(indent)
        item.write(self, indent)
        if has_comma:
            self.put(b",")
        if self.has_comments:
            after = self.comments.after.pop(item.path, [])
            if after:
                self.buffer.write(("  " + ("\n" + " " * indent).join(after)).encode())
        if self.size() > _PIECE_SIZE and not self.is_trying:
            self.flush()

    def bracketed(
        self, brackets: bytes, items: list[Item], path: Path, indent: i64, room: i64
    ) -> i64:
        """A list with commas. Returns its width if that fits in `room`, and otherwise -1."""
        width = self.inline(brackets, items, path, room)
        if width < 0 and not self.is_trying:
            self.block(brackets, items, path, indent)
        return width

    def block(self, brackets: bytes, items: list[Item], path: Path, indent: i64) -> None:
        self.buffer.append(brackets[0])
        for index, item in enumerate(items):
            self.line(item, indent + STEP, index + 1 < len(items))
        self.above(self.step(path, END), indent + STEP)
        self.newline(indent)
        self.buffer.append(brackets[1])

    def inline(self, brackets: bytes, items: list[Item], path: Path, room: i64) -> i64:
        """Writes the list on this line and returns its width, or writes nothing and returns -1."""
        if self.has_comments:
            touched = self.comments.touched
            if (*path, END) in touched or any(item.path in touched for item in items):
                return -1
        start, was_trying, fits = self.size(), self.is_trying, True
        self.is_trying = True
        self.buffer.append(brackets[0])
        for index, item in enumerate(items):
            if index:
                self.comma()
            before = self.size()
            item.write_notes(self, 0)
            # A character takes four bytes at most.
            if self.size() > before or not item.write(self, 0) or self.size() - start > 4 * room:
                fits = False
                break
        self.buffer.append(brackets[1])
        self.is_trying = was_trying
        width = self.width(start)
        if not fits or (len(items) > 0 and width > room):
            self.buffer.truncate(start)
            return -1
        return width

    def open_words(self, brackets: bytes) -> i64:
        """Starts a list of values. `word` comes before each, and `close_words` gets the result."""
        self.buffer.append(brackets[0])
        self._word_starts.truncate(0)
        return self.size()

    def word(self) -> None:
        if len(self._word_starts):
            self.comma()
        write_i64_le(self._word_starts, self.size())

    def gives_up(self, start: i64) -> bool:
        """Whether a list of numbers that is being tried on one line is already too long."""
        return self.is_trying and self.size() - start > SHORT

    def close_words(self, start: i64, brackets: bytes, indent: i64, row: int = 0) -> bool:
        """Wraps a long list, by a tensor's own rows where they fit. Returns whether it is short."""
        count: i64 = len(self._word_starts) // 8
        is_short = self.size() - start <= SHORT or count == 1 or self.width(start) <= SHORT
        if not is_short and not self.is_trying:
            self._wrap(start, count, indent + STEP, row)
            self.newline(indent)
        self.buffer.append(brackets[1])
        return is_short

    def _wrap(self, start: i64, count: i64, indent: i64, row: int) -> None:
        self.word()
        text, starts = written_since(self.buffer, start), self._word_starts.getvalue()
        self.buffer.truncate(start)
        # Each word is measured with the comma and the space after it.
        longest: i64 = 0
        for index in range(count):
            first, last = read_i64_le(starts, 8 * index), read_i64_le(starts, 8 * index + 8)
            width = last - first
            if not self._is_ascii:
                width = len(text[first - start : last - start].decode())
            longest = width if width > longest else longest
        fitting: int = ROW // longest if longest < ROW else 1
        per_line: i64 = row if 1 < row <= fitting else fitting
        index = 0
        while index < count:
            following = index + per_line if index + per_line < count else count
            first, last = read_i64_le(starts, 8 * index), read_i64_le(starts, 8 * following)
            self.newline(indent)
            copy(self.buffer, text, first - start, last - start - 1)
            index = following
        # The last line needs no comma.
        self.buffer.truncate(self.size() - 1)


def _class_of(byte: int) -> int:
    return _NOT_ASCII if byte > 0x7F else _ESCAPED if chr(byte) in '"\\' else 0


_CLASSES: Final = bytes([_class_of(byte) for byte in range(256)])


def _are_ordinary(eight: i64) -> bool:
    """Whether none of eight bytes is a quote, a backslash or outside ASCII."""
    if eight & _HIGH_BITS:
        return False
    # A byte that matches becomes 0, and subtracting 1 from that sets its high bit.
    quotes, backslashes = eight ^ ord('"') * _ONES, eight ^ ord("\\") * _ONES
    return not ((quotes - _ONES) | (backslashes - _ONES)) & _HIGH_BITS


def _classes(data: bytes, start: i64, end: i64) -> i64:
    classes = _CLASSES
    found: i64 = 0
    while end - start >= 8 and _are_ordinary(read_i64_le(data, start)):
        start += 8
    while start < end:
        byte: i64 = data[start]
        found |= classes[byte]
        start += 1
    return found


def is_word(data: bytes, start: i64, end: i64) -> bool:
    """Whether a name needs no quotes."""
    if start >= end or not starts_word(data[start]):
        return False
    start += 1
    while start < end:
        byte: i64 = data[start]
        if not starts_word(byte) and not is_digit(byte):
            return False
        start += 1
    return True


def is_utf8(data: bytes, start: i64, end: i64) -> bool:
    offset = start
    while offset < end and data[offset] < 0x80:
        offset += 1
    if offset < end:
        try:
            data[offset:end].decode()
        except UnicodeDecodeError:
            return False
    return True
