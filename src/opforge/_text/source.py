"""The text being parsed: how it is decoded, and how a place in it is shown."""

import mmap
import re
import unicodedata

from opforge._base import files
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError
from opforge._base.positions import Lines

_OPEN_STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"?'
# For a search to pass over. It takes an unclosed string too, or each quote in one would be tried.
STRING_OR_COMMENT = rf"{_OPEN_STRING}|#[^\n]*"
_LINE_END = re.compile(rf"{STRING_OR_COMMENT}|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXCERPT_REACH = 60


class ParseError(OpforgeError, ValueError):
    """Text that is not valid. `diagnostics` holds every mistake that was found."""

    __module__ = "opforge.text"

    @property
    def line(self) -> int:
        """The line of the first mistake, counted from 1."""
        return self._first.line

    @property
    def column(self) -> int:
        """The column of the first mistake, in characters, counted from 1."""
        return self._first.column

    @property
    def _first(self) -> Location:
        return self.diagnostics[0].location or Location("")


class Source(Lines):
    def __init__(self, content: str | bytes, file: str) -> None:
        text = content if isinstance(content, str) else decoded(bytes(content), file)
        super().__init__(file, _with_line_feeds(text.removeprefix("\ufeff")))
        if not self.text.isascii() and (half := _SURROGATE.search(self.text)):
            message = f"U+{ord(half[0]):04X} is half of a surrogate pair, and not a character"
            raise ParseError(self.diagnostic(half.start(), message, "", half.end()))

    def excerpt(self, location: Location) -> str:
        """The text around a place, cut to a short line, over a caret."""
        if not 0 < location.line <= self.count:
            return ""
        start = self.start_of(location.line)
        offset = start + max(location.column, 1) - 1
        before = self.text[max(start, offset - _EXCERPT_REACH) : offset]
        after = self.text[offset : offset + _EXCERPT_REACH + 1].partition("\n")[0]
        if offset - start > _EXCERPT_REACH:
            before = "..." + before
        if len(after) > _EXCERPT_REACH:
            after = after[:_EXCERPT_REACH] + "..."
        before = printable(before).lstrip()
        line = f"    {before}{printable(after)}".rstrip()
        return f"{line}\n    {' ' * sum(map(_cells, before))}^" if line else ""

    def diagnostic(self, offset: int, message: str, hint: str, end: int) -> Diagnostic:
        place, after = self.location(offset), self.location(end)
        if after.line > place.line:
            # An unclosed string takes the lines after it, which are not at fault.
            after = self.location(self.text.index("\n", offset))
        return Diagnostic(message, place, hint=hint, excerpt=self.excerpt(place), end=after)


def shown(token: str) -> str:
    return f"`{printable(token if len(token) <= 40 else token[:40] + '...')}`"


def printable(text: str) -> str:
    """The text without anything that a terminal would act on."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _cells(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def decoded(data: bytes | mmap.mmap, file: str) -> str:
    try:
        return files.decode_verbatim(data, file)
    except OpforgeError as error:
        raise ParseError(*error.diagnostics) from None


def _with_line_feeds(text: str) -> str:
    """The first line's ending decides, so that a string in an LF file can hold a real CR."""
    if "\r" not in text:
        return text
    if "\n" not in text:
        return text.replace("\r", "\n") if "\r" in re.sub(_OPEN_STRING, "", text) else text
    first = next((found.end() for found in _LINE_END.finditer(text) if found[0] == "\n"), 0)
    return text.replace("\r\n", "\n") if text.endswith("\r\n", 0, first) else text
