"""Lays items out on one line where they fit, and one to a line with their comments otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from opforge.text._syntax import END, Path

WIDTH = 100
STEP = "  "

# A `str` is one line. Several lines are a list, so that a large tensor is never copied.
Text: TypeAlias = "str | list[Text]"


class Item(NamedTuple):
    text: Text
    path: Path
    notes: Sequence[str] = ()


@dataclass
class Comments:
    """A file's comments, by the item that they stand before or after. "" is a blank line.

    Each is removed as it is written.
    """

    before: dict[Path, list[str]] = field(default_factory=dict)
    after: dict[Path, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.before or self.after)

    def touch(self, path: Path) -> bool:
        return path in self.before or path in self.after

    def block(self, items: Sequence[Item], indent: str, separator: str = "") -> list[Text]:
        """Each item on a new line."""
        text: list[Text] = []
        for count, item in enumerate(items, 1):
            text += self.above(item.path, indent, item.notes), "\n" + indent, item.text
            if count < len(items):
                text.append(separator)
            if after := self.after.pop(item.path, None):
                text.append("  " + f"\n{indent}".join(after))
        return text

    def above(self, path: Path, indent: str, notes: Sequence[str] = ()) -> str:
        lines = (*self.before.pop(path, ()), *notes)
        return "".join([f"\n{indent}{line}" if line else "\n" for line in lines])

    def bracketed(
        self, brackets: str, items: Sequence[Item], path: Path, indent: str, room: int
    ) -> Text:
        """A list with commas, on one line if it takes no more than `room` characters."""
        opener, closer = brackets[0], brackets[1]
        line = self.inline(items, path)
        if line is not None and (len(line) + 2 <= room or not items):
            return f"{opener}{line}{closer}"
        inner = indent + STEP
        body = self.block(items, inner, ",")
        return [opener, body, self.above((*path, END), inner), f"\n{indent}{closer}"]

    def inline(self, items: Sequence[Item], path: Path) -> str | None:
        texts = [text for text, _, notes in items if isinstance(text, str) and not notes]
        if len(texts) < len(items):
            return None
        if self and (self.touch((*path, END)) or any(self.touch(item.path) for item in items)):
            return None
        return ", ".join(texts)


def joined(head: str, text: Text, tail: str = "") -> Text:
    return f"{head}{text}{tail}" if isinstance(text, str) else [head, text, tail]


def pieces(text: Text) -> Iterator[str]:
    pending = [text]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            yield piece
        else:
            pending += reversed(piece)
