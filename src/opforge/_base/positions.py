"""Turns offsets in a text into lines and columns, and back."""

import bisect
import functools
import itertools

from opforge._base.diagnostics import Location

# Lines are counted by the block, so that a text of many lines needs no table of them all.
_BLOCK = 4096


class Lines:
    """Offsets and columns count characters, and only "\\n" ends a line."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text

    @functools.cached_property
    def _breaks_before_block(self) -> list[int]:
        starts = range(0, len(self.text), _BLOCK)
        counts = (self.text.count("\n", start, start + _BLOCK) for start in starts)
        return list(itertools.accumulate(counts, initial=0))

    @property
    def count(self) -> int:
        return self._breaks_before_block[-1] + 1

    def location(self, offset: int) -> Location:
        offset = min(offset, len(self.text))
        block = offset // _BLOCK
        line = self._breaks_before_block[block] + self.text.count("\n", block * _BLOCK, offset) + 1
        # On a very long line, searching back for its start would take time at every call.
        nearby = self.text.rfind("\n", max(0, offset - _BLOCK), offset)
        return Location(self.file, line, offset - (nearby + 1 or self.start_of(line)) + 1)

    def offset(self, location: Location) -> int:
        return min(self.start_of(location.line) + max(location.column, 1) - 1, len(self.text))

    def start_of(self, line: int) -> int:
        """The offset of a line's first character. A line past the last starts at the end."""
        if line <= 1:
            return 0
        if line > self.count:
            return len(self.text)
        block = bisect.bisect_left(self._breaks_before_block, line - 1) - 1
        start = block * _BLOCK
        for _ in range(line - 1 - self._breaks_before_block[block]):
            start = self.text.find("\n", start) + 1
        return start
