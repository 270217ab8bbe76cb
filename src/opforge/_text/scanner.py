"""Tokens, and the record of a parse: its wire form, mistakes, warnings and positions."""

from typing import Any, Final, final

from mypy_extensions import i64

from opforge._text import explain
from opforge._text.source import Source, shown
from opforge._text.syntax import END, NOTE, Path, is_digit, starts_word
from opforge._text.wire import Writer

# The kinds of token. Any other character is a token whose kind is its code.
WORD: Final = -1
NUMBER: Final = -2
QUOTED: Final = -3
NOTE_LINE: Final = -4
ARROW: Final = -5
END_OF_TEXT: Final = -6

_MOST_MISTAKES: Final = 20
_MOST_WARNINGS: Final = 100
# How many bytes are written before protobuf gets them.
_FLUSH_SIZE: Final = 1 << 18
_STRETCH: Final = 4096

Span = tuple[int, int]


class Mistake(Exception):
    """Unwinds to the nearest production that can resume."""

    def __init__(self, offset: int, message: str, hint: str = "") -> None:
        super().__init__()
        self.offset = offset
        self.message = message
        self.hint = hint
        # Set once a subgraph has found no node after it, so the graphs around it need not search.
        self.ends_the_nodes = False


class Stop(Exception):
    """Ends a parse that need not be tolerant, once no more of its mistakes are worth finding."""


@final
class Positions:
    """Where things start and end, by path.

    `items` can stand on a line of their own, and so can have comments. `parts` are what else a
    message can point at, such as an input of a node. `details` are only of use to an editor.
    `gaps` are the stretches that were passed over, each with the path of the list it is in.
    """

    def __init__(self) -> None:
        self.items: dict[Path, Span] = {}
        self.parts: dict[Path, Span] = {}
        self.details: dict[Path, Span] = {}
        self.gaps: dict[Span, Path] = {}


@final
class Scanner:
    """Always holds the next token: its `kind`, and its `start` and `end` in the text.

    `is_plain` says that a number is an integer, or that a name is surely ASCII with no escape.
    Paths are only built where positions are kept. Those inside nodes are kept only if `detailed`.
    """

    def __init__(
        self,
        source: Source,
        positions: Positions | None = None,
        *,
        detailed: bool = False,
        tolerant: bool = False,
    ) -> None:
        self.source = source
        self.text: str = source.text
        self._length: i64 = len(self.text)
        self.out = Writer()
        self.positions = positions
        self.detailed = detailed
        self.tolerant = tolerant
        # Where a brace is known to be missing, one that is indented too little closes no subgraph.
        self.lacks_a_brace = False
        # Diagnostics by their offset.
        self.mistakes: dict[int, Any] = {}
        self.warnings: dict[int, Any] = {}
        # The nodes that could not be read, by their offset, so that none is tried twice.
        self.failures: dict[int, Mistake] = {}
        # Set once a mistake has used up the text, so that its end is not reported again.
        self.is_exhausted = False
        self.kind: i64 = END_OF_TEXT
        self.start: i64 = 0
        self.end: i64 = 0
        self.is_plain = False
        self.previous_start: i64 = 0
        self.previous_end: i64 = 0
        self._unclosed_quote = self._length
        self._is_ascii = self.text.isascii()
        # The next backslash from some offset on, which is rarely near.
        self._searched_from: i64 = 0
        self._backslash: i64 = -1
        self._stretch = b""
        self._stretch_start: i64 = 0
        self.seek(0)

    def seek(self, offset: i64) -> None:
        self.start = self.end = offset
        self.advance()

    def advance(self) -> None:
        text, length = self.text, self._length
        offset = self.previous_end = self.end
        self.previous_start = self.start
        while offset < length:
            character: i64 = ord(text[offset])
            if character == ord(" ") or ord("\t") <= character <= ord("\r"):
                offset += 1
                continue
            self.start = offset
            if character != ord("#"):
                self.kind, self.end = character, offset + 1
                if starts_word(character):
                    self._word(offset + 1)
                elif is_digit(character):
                    self._number(offset + 1, True)
                elif character < ord("?") and character not in (ord(","), ord("("), ord(")")):
                    self._other_token(character, offset + 1)
                return
            line_end: i64 = text.find("\n", offset)
            self.end = offset = length if line_end < 0 else line_end
            if self._is_note():
                self.kind = NOTE_LINE
                return
        self.kind = END_OF_TEXT
        self.start = self.end = length

    def _is_note(self) -> bool:
        after = self.at(self.start + len(NOTE))
        return self.has(NOTE, self.start) and (after == ord(" ") or after == ord("\t"))

    def at(self, offset: i64) -> i64:
        """The code of a character, or -1 past the end."""
        if offset < self._length:
            return ord(self.text[offset])
        return -1

    def has(self, word: str, offset: i64) -> bool:
        if offset + len(word) > self._length:
            return False
        index: i64 = 0
        while index < len(word):
            if ord(self.text[offset + index]) != ord(word[index]):
                return False
            index += 1
        return True

    def _word(self, offset: i64) -> None:
        text = self.text
        while offset < len(text):
            character: i64 = ord(text[offset])
            if not starts_word(character) and not is_digit(character):
                break
            offset += 1
        self.kind, self.end, self.is_plain = WORD, offset, True

    def _other_token(self, first: i64, offset: i64) -> None:
        if first == ord('"'):
            self._string(offset)
        elif first == ord("="):
            if self.at(offset) == ord(">"):
                self.kind, self.end = ARROW, offset + 1
        elif first == ord(".") and is_digit(self.at(offset)):
            self._number(offset, False)
        elif first == ord("-") or first == ord("+"):
            second = self.at(offset)
            is_letter = starts_word(second) and second != ord("_")
            if is_letter or is_digit(self.at(offset + 1) if second == ord(".") else second):
                self._number(offset + 1, is_digit(second))

    def _string(self, offset: i64) -> None:
        """Leaves a quote that is never closed as a token of its own."""
        if offset > self._unclosed_quote:
            return
        end = self.unescaped_end(offset)
        if end >= 0:
            self.kind, self.end, self.is_plain = QUOTED, end, self._is_ascii
            return
        while offset < self._length:
            character: i64 = ord(self.text[offset])
            offset += 1
            if character == ord("\\"):
                offset += 1
            elif character == ord('"'):
                self.kind, self.end, self.is_plain = QUOTED, offset, False
                return
        self._unclosed_quote = self.start

    def unescaped_end(self, offset: i64) -> i64:
        """The end of the string whose first character is here, or -1 if a backslash comes first."""
        if not self._searched_from <= offset <= self._backslash:
            self._searched_from, self._backslash = offset, self.text.find("\\", offset)
            if self._backslash < 0:
                self._backslash = self._length
        quote: i64 = self.text.find('"', offset)
        if 0 <= quote < self._backslash:
            return quote + 1
        return -1

    def _number(self, offset: i64, is_integer: bool) -> None:
        """A number takes any letters that follow it, so that `0x10` is refused as one word."""
        text = self.text
        while offset < len(text):
            character: i64 = ord(text[offset])
            if not is_digit(character):
                if character == ord("-") or character == ord("+"):
                    if self.at(offset - 1) | 0x20 != ord("e"):
                        break
                elif character != ord(".") and not starts_word(character):
                    break
                is_integer = False
            offset += 1
        self.kind, self.end, self.is_plain = NUMBER, offset, is_integer

    def token(self) -> str:
        return self.text[self.start : self.end]

    def peek(self) -> i64:
        """The kind of the token after this one."""
        return self._look_at(self.end)[0]

    def _look_at(self, offset: i64) -> tuple[i64, i64, i64]:
        """The kind, start and end of the first token from `offset` on."""
        kind, start, end, is_plain = self.kind, self.start, self.end, self.is_plain
        previous_start, previous_end = self.previous_start, self.previous_end
        self.seek(offset)
        found = self.kind, self.start, self.end
        self.kind, self.start, self.end, self.is_plain = kind, start, end, is_plain
        self.previous_start, self.previous_end = previous_start, previous_end
        return found

    def at_name(self) -> bool:
        return self.kind == WORD or self.kind == QUOTED

    def accept(self, sign: i64) -> bool:
        if self.kind != sign:
            return False
        self.advance()
        return True

    def expect(self, sign: i64, purpose: str = "") -> None:
        if self.kind != sign:
            raise self.unexpected(f"`{'=>' if sign == ARROW else chr(sign)}` {purpose}".rstrip())
        self.advance()

    def name(self, what: str) -> str:
        if self.kind != WORD:
            return self.string(what)
        word = self.token()
        self.advance()
        return word

    def string(self, what: str = "a string in double quotes") -> str:
        if self.kind != QUOTED:
            raise self.unexpected(what)
        body = self.text[self.start + 1 : self.end - 1]
        if not self.is_plain and "\\" in body:
            body = self._unescaped(body)
        self.advance()
        return body

    def _unescaped(self, body: str) -> str:
        pieces = []
        start, is_warned = 0, False
        backslash = body.find("\\")
        while backslash >= 0:
            escaped = body[backslash + 1]
            if escaped not in '"\\' and not is_warned:
                is_warned = True
                escape = body[backslash : backslash + 2]
                message = f"this backslash is dropped: {shown(escape)} means {shown(escaped)}"
                hint = "write `\\\\` for a backslash, and a real line break for a new line"
                self.warn(self.start + 1 + backslash, "dropped-backslash", message, hint)
            pieces.append(body[start:backslash])
            start = backslash + 1
            backslash = body.find("\\", start + 1)
        pieces.append(body[start:])
        return "".join(pieces)

    def write_name(self, tag: i64, what: str) -> None:
        if self.kind != WORD:
            self.write_string(tag, what)
            return
        self._write_ascii(tag, self.start, self.end)
        self.advance()

    def write_string(self, tag: i64, what: str = "a string in double quotes") -> None:
        if self.kind == QUOTED and self.is_plain:
            self._write_ascii(tag, self.start + 1, self.end - 1)
            self.advance()
        else:
            self.out.string(tag, self.string(what))

    def _write_ascii(self, tag: i64, start: i64, end: i64) -> None:
        """Encoding a stretch of text at once is quicker than encoding each name in it."""
        if start < self._stretch_start or end > self._stretch_start + len(self._stretch):
            # Any other character becomes one `?`, so that offsets stay the same.
            self._stretch = self.text[start : end + _STRETCH].encode("ascii", "replace")
            self._stretch_start = start
        self.out.sized(tag, self._stretch, start - self._stretch_start, end - self._stretch_start)

    def flush(self, proto: Any) -> None:
        """Moves the fields written so far into `proto`, so that no large model is held twice."""
        proto.MergeFromString(self.out.take(0))

    def flush_if_large(self, proto: Any) -> None:
        """`proto` is None inside a message that is still open."""
        if proto is not None and self.out.size() > _FLUSH_SIZE:
            self.flush(proto)

    def step(self, path: Path, field: str, index: i64 = -1) -> Path:
        """The path of a field, or of one item of it."""
        if self.positions is None:
            return path
        return path + ((field,) if index < 0 else (field, index))

    def mark_item(self, path: Path, start: i64) -> None:
        """From `start` to the end of the last token that was passed."""
        if self.positions is not None:
            self.positions.items[path] = self._since(start)

    def mark_end(self, path: Path) -> None:
        """A closing bracket, which comments can stand before."""
        if self.positions is not None:
            self.positions.items[(*path, END)] = (self.start, self.start)

    def mark_part(self, path: Path, start: i64, field: str = "", index: i64 = -1) -> None:
        if self.positions is not None:
            place = self.step(path, field, index) if field else path
            self.positions.parts[place] = self._since(start)

    def mark_detail(self, path: Path, start: i64, field: str) -> None:
        if self.detailed and self.positions is not None:
            self.positions.details[(*path, field)] = self._since(start)

    def _since(self, start: i64) -> Span:
        return start, self.previous_end if self.previous_end > start else start

    def _diagnostic(self, offset: int, message: str, hint: str, end: int = -1) -> Any:
        """Unless it has an `end`, it covers the token at `offset`."""
        if end < 0:
            _, start, token_end = self._look_at(offset)
            end = token_end if start == offset else offset
        return self.source.diagnostic(offset, message, hint, end)

    def warn(self, offset: int, rule: str, message: str, hint: str = "") -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            found = self._diagnostic(offset, message, hint)
            self.warnings[offset] = found._replace(severity="warning", rule=rule)

    def report(self, offset: int, message: str, hint: str = "", end: int = -1) -> None:
        """Records a mistake and carries on."""
        if offset not in self.mistakes and not self.is_exhausted:
            self.mistakes[offset] = self._diagnostic(offset, message, hint, end)
        if len(self.mistakes) >= _MOST_MISTAKES and not self.tolerant:
            raise Stop

    def record(self, mistake: Mistake) -> None:
        self.report(mistake.offset, mistake.message, mistake.hint)

    def unclosed(self, opened: i64, expected: str) -> Mistake:
        if self.kind != END_OF_TEXT:
            return self.unexpected(expected)
        line = self.source.location(opened).line
        return Mistake(opened, f"the `{self.text[opened]}` on line {line} is never closed")

    def unexpected(self, expected: str) -> Mistake:
        """The most likely reason why this token is not what the grammar needs."""
        start, end = self.previous_start, self.previous_end
        if self.start == end and self.at(start) == ord('"') and "\n" in self.text[start:end]:
            line = self.source.location(end).line
            return Mistake(start, f"this string runs on to line {line}", 'is a `"` missing?')
        if self.kind == END_OF_TEXT:
            return Mistake(end, f"expected {expected}, but the text ends here")
        message, hint = explain.unexpected(self.text, self.start, self.token(), expected)
        return Mistake(self.start, message, hint)
