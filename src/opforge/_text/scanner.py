"""Tokens, and the record of a parse: its mistakes, warnings and positions."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import cast

from opforge._base.diagnostics import Diagnostic
from opforge._text.memo import Memo
from opforge._text.source import ParseError, Source, printable
from opforge._text.syntax import END, IDENTIFIER, NOTE, STRING, TRIVIA, Path

# A number takes any letters that follow it, so that `0x10` is refused as one word.
_NUMBER = r"(?:[+-]?\.?[0-9]|[+-][A-Za-z])(?:[A-Za-z0-9_.]++|(?<=[eE])[+-])*+"
_TOKENS = re.compile(
    rf"{TRIVIA}(?:({IDENTIFIER})|({_NUMBER})|({STRING})|(#[^\n]*+)|(=>|[\s\S]|\Z))"
)
WORD, NUMBER, QUOTED, NOTE_LINE, SIGN = range(1, 6)
# It matches anywhere.
_TOKEN = cast("Callable[[str, int], re.Match[str]]", _TOKENS.match)

_ESCAPE = re.compile(r"\\([\s\S])")
_NAME_LIKE = re.compile(r'[^\s,()<>\[\]{}="#]{0,80}')
_MOST_MISTAKES = 20
_MOST_WARNINGS = 100


class Mistake(Exception):
    """Unwinds to the nearest production that can resume."""

    def __init__(self, offset: int, message: str, hint: str = "") -> None:
        self.offset, self.message, self.hint = offset, message, hint


@dataclass
class Positions:
    """Offsets by path. `spans` are the items that can stand on a line of their own."""

    spans: dict[Path, tuple[int, int]] = field(default_factory=dict)
    points: dict[Path, int] = field(default_factory=dict)


class Scanner:
    """Always holds the next token: `token` is its text, empty at the end, and `kind` its class."""

    def __init__(self, source: Source, positions: Positions | None = None) -> None:
        self.source = source
        self.text = source.text
        self.positions = positions
        self.mistakes: dict[int, Diagnostic] = {}
        self.warnings: list[Diagnostic] = []
        # Counts warnings and mistakes, also those that are not kept.
        self.remarks = 0
        # Serialized messages, by the text that they were parsed from.
        self.calls: Memo[str, bytes] = Memo()
        self.types: Memo[str, bytes] = Memo()
        self._last_string = (0, 0)
        self.seek(0)

    def seek(self, offset: int) -> None:
        match = _TOKEN(self.text, offset)
        kind = self.kind = match.lastindex or SIGN
        self.previous_end = offset
        self.start, self.end = match.span(kind)
        self.token: str = match[kind]

    def advance(self) -> str:
        """Moves on, and returns the token that was passed. This is `seek`, spelt out for speed."""
        token = self.token
        offset = self.previous_end = self.end
        match = _TOKEN(self.text, offset)
        kind = self.kind = match.lastindex or SIGN
        self.start, self.end = match.span(kind)
        self.token = match[kind]
        return token

    def peek(self) -> str:
        """The token after this one."""
        match = _TOKEN(self.text, self.end)
        return match[match.lastindex or SIGN]

    def accept(self, sign: str) -> bool:
        if self.token != sign:
            return False
        self.advance()
        return True

    def expect(self, sign: str, purpose: str = "") -> None:
        if self.token != sign:
            raise self.unexpected(f"`{sign}` {purpose}".rstrip())
        self.advance()

    def name(self, what: str) -> str:
        if self.kind == WORD:
            return self.advance()
        return self.string(what)

    def string(self, what: str = "a string in double quotes") -> str:
        if self.kind != QUOTED:
            raise self.unexpected(what)
        start, _ = self._last_string = self.start, self.end
        body = self.advance()[1:-1]
        if "\\" not in body:
            return body
        if dropped := next((m for m in _ESCAPE.finditer(body) if m[1] not in '"\\'), None):
            self.warn(
                start + 1 + dropped.start(),
                "dropped-backslash",
                f"this backslash is dropped: {shown(dropped[0])} means {shown(dropped[1])}",
                "write `\\\\` for a backslash, and a real line break for a new line",
            )
        return _ESCAPE.sub(lambda escape: escape[1], body)

    def items(self, closer: str, path: Path | None = None) -> Iterator[int]:
        """Passes an opening bracket, and stops before each item for the caller to read it."""
        opened = self.start
        self.advance()
        index = 0
        while self.token != closer:
            yield index
            index += 1
            if self.token == ",":
                self.advance()
            elif self.token != closer:
                raise self.unclosed(opened, f"`,` or `{closer}`")
        if index and path is not None:
            self.mark_end(path)
        self.advance()

    def mark(self, path: Path) -> None:
        if self.positions is not None:
            self.positions.points[path] = self.start

    def mark_span(self, path: Path, start: int) -> None:
        if self.positions is not None:
            self.positions.spans[path] = (start, max(start, self.previous_end))

    def mark_end(self, path: Path) -> None:
        self.mark_span((*path, END), self.start)

    def warn(self, offset: int, rule: str, message: str, hint: str = "") -> None:
        self.remarks += 1
        if len(self.warnings) < _MOST_WARNINGS:
            found = self.source.diagnostic(offset, message, hint)
            self.warnings.append(found._replace(severity="warning", rule=rule))

    def report(self, offset: int, message: str, hint: str = "") -> None:
        """Records a mistake and carries on."""
        self.remarks += 1
        self.mistakes.setdefault(offset, self.source.diagnostic(offset, message, hint))
        if len(self.mistakes) >= _MOST_MISTAKES:
            raise self.failure()

    def record(self, mistake: Mistake) -> None:
        self.report(mistake.offset, mistake.message, mistake.hint)

    def stop(self, offset: int, message: str, hint: str = "") -> ParseError:
        """For a mistake after which nothing more can be trusted."""
        self.report(offset, message, hint)
        return self.failure()

    def failure(self) -> ParseError:
        return ParseError(*self.mistakes.values())

    def unclosed(self, opened: int, expected: str) -> Exception:
        if self.token:
            return self.unexpected(expected)
        line = self.source.location(opened).line
        return self.stop(opened, f"the `{self.text[opened]}` on line {line} is never closed")

    def unexpected(self, expected: str) -> Exception:
        """The most likely reason why this token is not what the grammar needs."""
        start, end = self._last_string
        if end == self.previous_end == self.start and "\n" in self.text[start:end]:
            line = self.source.location(end).line
            return self.stop(start, f"this string runs on to line {line}", 'is a `"` missing?')
        if self.token == '"':
            hint = 'end it with `"`; a backslash just before that quote is written `\\\\`'
            return Mistake(self.start, "this string is never closed", hint)
        if not self.token:
            return self.stop(self.previous_end, f"expected {expected}, but the text ends here")
        if self.kind == NOTE_LINE:
            hint = "put it before a header, graph, value, tensor, node or attribute"
            return Mistake(self.start, f"a `{NOTE}` comment cannot stand here", hint)
        if self.kind == SIGN and not self.token.isprintable():
            hint = "replace it with a plain space" if self.token.isspace() else "remove it"
            return Mistake(self.start, f"unexpected character {_described(self.token)}", hint)
        return Mistake(self.start, f"expected {expected}, found {shown(self.token)}", self._hint())

    def _hint(self) -> str:
        text, start = self.text, self.start
        if text.startswith(("//", "/*"), start):
            return "comments start with `#`"
        if self.token in "'`‘’“”":
            return 'strings take plain double quotes: "text"'
        if self.token == ";":
            return "remove it: there are no semicolons in this syntax"
        if self.token == "@":
            return "a reference such as `@alpha` can only be the whole value of an attribute"
        if text.startswith("...", start):
            return "onnx's printer writes `...` for values that it drops; use `opforge convert`"
        if text.startswith("->", start):
            return "the arrow is written `=>`"
        if self.kind == WORD:
            return ""
        before = _NAME_LIKE.match(text[max(0, start - 80) : start][::-1])
        after = _NAME_LIKE.match(text, start)
        if before and after and after[0]:
            name = printable(before[0][::-1] + after[0])
            if any(map(str.isalpha, name)):
                return f'a name with more than ASCII letters, digits and `_` needs quotes: "{name}"'
        return ""


def shown(token: str) -> str:
    return f"`{printable(token if len(token) <= 40 else token[:40] + '...')}`"


def _described(character: str) -> str:
    name = "NUL" if character == "\0" else unicodedata.name(character, "control code").lower()
    return f"U+{ord(character):04X} ({name})"
