"""Lays items out on one line where they fit, and one to a line with their comments otherwise."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from opforge._text.syntax import END, Path

WIDTH = 100
# A node's attributes stay on its line up to this length.
ATTRIBUTES_WIDTH = 80
STEP = "  "

# A `str` is one line. Several lines are a list, so that a large tensor is never copied.
Text: TypeAlias = "str | list[Text]"
Lines = dict[Path, list[str]]


class Item(NamedTuple):
    text: Text
    path: Path
    notes: Sequence[str] = ()


class Comments:
    """A file's comments, by the item that they stand before or after. "" is a blank line.

    Each is removed as it is written.
    """

    def __init__(self, before: Lines | None = None, after: Lines | None = None) -> None:
        self.before, self.after = before or {}, after or {}
        paths = (*self.before, *self.after)
        # The items that have a comment, on themselves or anywhere inside.
        self.touched = {path[:length] for path in paths for length in range(len(path) + 1)}

    def block(self, items: Sequence[Item], indent: str, separator: str = "") -> list[Text]:
        """Each item on a new line."""
        lines: list[Text] = []
        newline = "\n" + indent
        for count, (text, path, notes) in enumerate(items, 1):
            head, tail = newline, separator if count < len(items) else ""
            if notes or path in self.touched:
                head = self.above(path, indent, notes) + head
                if after := self.after.pop(path, None):
                    tail += "  " + newline.join(after)
            lines.append(joined(head, text, tail))
        return lines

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
        touched = self.touched
        if touched and ((*path, END) in touched or any(item.path in touched for item in items)):
            return None
        return ", ".join(texts)


def joined(head: str, text: Text, tail: str = "") -> Text:
    return f"{head}{text}{tail}" if isinstance(text, str) else [head, text, tail]


def pieces(text: Text, flat: list[str] | None = None) -> list[str]:
    flat = [] if flat is None else flat
    for piece in [text] if isinstance(text, str) else text:
        if isinstance(piece, str):
            flat.append(piece)
        else:
            pieces(piece, flat)
    return flat
