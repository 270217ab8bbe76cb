"""Prints tensors, and lists of numbers and strings."""

from typing import Final, final

from librt.strings import read_f64_le
from mypy_extensions import i64, mypyc_attr

from opforge._text import fields
from opforge._text.decimals import write_float32, write_float64, write_integer
from opforge._text.fields import EXTERNAL, Entry, Tensor
from opforge._text.layout import ROW, SHORT, STEP, Item, Page, is_utf8, is_word
from opforge._text.listed import DATA_BITS, FEW, Numbers, data_tag, element_count, listed_numbers
from opforge._text.print_notes import write_notes
from opforge._text.print_types import write_dtype
from opforge._text.syntax import DTYPE_NAMES, STRING_DTYPE, Path
from opforge._text.wire import Message, bit

# A list of more than FEW numbers goes without spaces, which would add half to the time it takes.
# One of more than this goes without indentation, which would add a twentieth to a model's size.
_INDENTED: Final = 16_384


def write_numbers(page: Page, brackets: bytes, numbers: Numbers, indent: i64, row: int = 0) -> bool:
    """Returns whether they stay on this line."""
    storage, count = numbers.storage, numbers.count
    if page.is_trying and 3 * count - 2 > SHORT:
        return False
    start = page.open_words(brackets)
    if count > FEW:
        from opforge._text import arrays

        page.flush()
        newline = "\n" + " " * (indent + STEP if count <= _INDENTED else 0)
        page.pieces += arrays.lines(numbers.data, storage.unit, count, numbers.start, newline, ROW)
        page.newline(indent)
        page.put(brackets[1:])
        return False
    for index in range(count):
        if page.gives_up(start):
            return False
        page.word()
        if not storage.is_float:
            write_integer(page.buffer, numbers.integer(index))
        elif storage.size == 4:
            write_float32(page.buffer, numbers.data, numbers.start + 4 * index)
        else:
            write_float64(page.buffer, read_f64_le(numbers.data, numbers.start + 8 * index))
    return page.close_words(start, brackets, indent, row)


def are_utf8(message: Message, tag: i64) -> bool:
    more = message.find(tag)
    while more:
        if not is_utf8(message.data, message.start, message.end):
            return False
        more = message.next(tag)
    return True


def write_string(page: Page, field: Message, is_exact: bool) -> None:
    """Text cannot show what is not UTF-8."""
    if is_exact:
        page.quoted(field.data, field.start, field.end)
    else:
        mended = field.data[field.start : field.end].decode(errors="replace").encode()
        page.quoted(mended, 0, len(mended))


def write_strings(
    page: Page,
    brackets: bytes,
    message: Message,
    tag: i64,
    is_exact: bool,
    indent: i64,
    row: int = 0,
) -> bool:
    start, more = page.open_words(brackets), message.find(tag)
    while more:
        page.word()
        write_string(page, message, is_exact)
        more = message.next(tag)
    return page.close_words(start, brackets, indent, row)


def write_entry(page: Page, entry: Message) -> None:
    page.string(entry, Entry.KEY)
    page.put(b": ")
    page.string(entry, Entry.VALUE)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class TensorItem(Item):
    """Empty braces stand in for data that no literal can hold."""

    def __init__(self, path: Path, tensor: Message, is_initializer: bool) -> None:
        self.path = path
        self.tensor = tensor
        self.dtype: int = tensor.integer(Tensor.DATA_TYPE)
        # Outside a graph's initializers, onnx cannot read a quoted name.
        self.has_name = is_initializer or (
            tensor.find(Tensor.NAME) and is_word(tensor.data, tensor.start, tensor.end)
        )
        location, dtype = tensor.integer(Tensor.DATA_LOCATION), self.dtype
        self.is_external = location == EXTERNAL and tensor.find(Tensor.EXTERNAL_DATA)
        self.numbers = None if self.is_external else listed_numbers(tensor, dtype)
        self.has_strings = dtype == STRING_DTYPE and not self.is_external and _lists_strings(tensor)
        self.is_exact = self.has_strings and are_utf8(tensor, Tensor.STRING_DATA)
        if self.numbers is not None:
            self.is_exact = not self.numbers.has_nan_payload()
        self.shown = bit(Tensor.DIMS)
        if self.has_name:
            self.shown |= bit(Tensor.NAME)
        if self.numbers is not None or dtype in DTYPE_NAMES:
            self.shown |= bit(Tensor.DATA_TYPE)
        if self.is_external:
            self.shown |= bit(Tensor.EXTERNAL_DATA)
        # These two need no comment where they are empty.
        if self.is_external or not location:
            self.shown |= bit(Tensor.DATA_LOCATION)
        if self.is_exact:
            self.shown |= DATA_BITS
        elif not tensor.find_filled(Tensor.RAW_DATA):
            self.shown |= bit(Tensor.RAW_DATA)

    def write_notes(self, page: Page, indent: i64) -> None:
        write_notes(page, self.tensor, fields.TENSOR, self.shown, indent)

    def write(self, page: Page, indent: i64) -> bool:
        tensor = self.tensor
        write_dtype(page, self.dtype)
        row = self._write_dims(page)
        if self.has_name:
            page.put(b" ")
            page.name(tensor, Tensor.NAME)
        page.put(b" = " if self.has_name or self.is_external else b" ")
        if self.is_external:
            page.put(b"[")
            for index, entry in enumerate(tensor.children(Tensor.EXTERNAL_DATA)):
                page.put(b", " if index else b"")
                write_entry(page, entry)
            page.put(b"]")
        elif self.has_strings:
            return write_strings(
                page, b"{}", tensor, Tensor.STRING_DATA, self.is_exact, indent, row
            )
        elif self.numbers is not None:
            count: int = self.numbers.count
            row = row if row and count == element_count(tensor) else 0
            return write_numbers(page, b"{}", self.numbers, indent, row)
        else:
            page.put(b"{}")
        return True

    def _write_dims(self, page: Page) -> int:
        """Returns the length of a row, or 0 if the tensor has no rows."""
        tensor, rank, last = self.tensor, 0, 0
        more = tensor.find(Tensor.DIMS)
        while more:
            page.put(b", " if rank else b"[")
            last = tensor.value
            write_integer(page.buffer, last)
            rank += 1
            more = tensor.next(Tensor.DIMS)
        page.put(b"]" if rank else b"")
        return last if rank > 1 else 0


def _lists_strings(tensor: Message) -> bool:
    if data_tag(tensor) != Tensor.STRING_DATA:
        return False
    count, more = 0, tensor.find(Tensor.STRING_DATA)
    while more:
        count += 1
        more = tensor.next(Tensor.STRING_DATA)
    return count == element_count(tensor)
