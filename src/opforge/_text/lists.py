"""Bracketed lists, and going on after an item or a node that cannot be read."""

from typing import Any, final

from mypy_extensions import i64, mypyc_attr

from opforge._text import explain, recovery
from opforge._text.scanner import END_OF_TEXT, Mistake, Scanner, Stop
from opforge._text.syntax import Path


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Items:
    """The list that opens at the scanner's token. A loop on `next` stops before each item.

    In a list with a `path`, each item ends with `end_item`, and `recover` drops a broken one.
    """

    def __init__(self, scanner: Scanner, closer: i64, path: Path | None = None) -> None:
        self.scanner = scanner
        self.closer = closer
        self.path = path
        self.opened = scanner.start
        self._count: i64 = 0
        self._needs_comma = False
        # How things stood before the current item.
        self.start: i64 = 0
        self._size: i64 = 0
        self._depth: i64 = 0

    def next(self) -> bool:
        scanner = self.scanner
        if not self._count or scanner.kind == ord(","):
            scanner.advance()
        elif self._needs_comma and scanner.kind != self.closer:
            raise scanner.unclosed(self.opened, f"`,` or `{chr(self.closer)}`")
        if scanner.kind == self.closer:
            if self._count and self.path is not None:
                scanner.mark_end(self.path)
            scanner.advance()
            return False
        self._count += 1
        self._needs_comma = True
        self.start, self._size, self._depth = scanner.start, scanner.out.size(), scanner.out.depth
        return True

    def end_item(self) -> None:
        kind = self.scanner.kind
        if kind != ord(",") and kind != self.closer and kind != END_OF_TEXT:
            raise self.scanner.unexpected(f"`,` or `{chr(self.closer)}`")

    def recover(self, mistake: Mistake) -> None:
        """Raises the mistake again where the list itself has no clear end."""
        scanner = self.scanner
        resume: int = recovery.after_item(scanner.text, self.start, chr(self.closer))
        undo(scanner, self.start, self._size, self._depth)
        if resume < 0:
            raise mistake
        skip(scanner, mistake, self.start, resume, self.path or ())
        self._needs_comma = False


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Names:
    """A set of names. Most lists have only one, which then needs no set."""

    def __init__(self) -> None:
        self._first: str | None = None
        self._others: set[str] | None = None

    def add(self, name: str) -> bool:
        """Returns whether it is new."""
        if self._first is None:
            self._first = name
            return True
        if self._others is None:
            self._others = set()
        is_new = name != self._first and name not in self._others
        self._others.add(name)
        return is_new


def undo(scanner: Scanner, start: int, size: i64, depth: i64) -> None:
    """Takes back what was written, and the positions that were kept, from offset `start` on."""
    scanner.out.buffer.truncate(size)
    scanner.out.depth = depth
    positions = scanner.positions
    if positions is not None:
        for spans in (positions.items, positions.parts, positions.details):
            while spans and spans[next(reversed(spans))][0] >= start:
                spans.popitem()
        while positions.gaps and next(reversed(positions.gaps))[0] >= start:
            positions.gaps.popitem()


def skip(scanner: Scanner, mistake: Mistake, start: int, resume: int, path: Path) -> None:
    """Records the mistake of the text from `start`, and goes on at `resume`, or -1 for the end."""
    text = scanner.text
    end = len(text) if resume < 0 else resume
    if scanner.tolerant and resume >= 0:
        # A half-typed line takes the next ones for its own, and their mistakes mean nothing.
        _forget(scanner.mistakes, end)
        _forget(scanner.warnings, end)
    if scanner.tolerant and mistake.offset >= end and resume >= 0 and text[end] in "\n}":
        _report_unfinished(scanner, start, end)
    else:
        scanner.record(mistake)
    if scanner.positions is not None:
        scanner.positions.gaps[start, end] = path
    if resume < 0:
        if not scanner.tolerant:
            raise Stop
        scanner.is_exhausted = True
    scanner.seek(end)


def _forget(diagnostics: dict[int, Any], start: int) -> None:
    while diagnostics and next(reversed(diagnostics)) >= start:
        diagnostics.popitem()


def _report_unfinished(scanner: Scanner, start: int, end: int) -> None:
    text = scanner.text
    end = start + len(text[start:end].rstrip())
    quote: int = recovery.unclosed_quote(text, start, end)
    if quote >= 0:
        scanner.report(quote, explain.UNCLOSED_STRING, explain.UNCLOSED_STRING_HINT, end)
    else:
        scanner.report(start, "this is not finished", "", end)
