"""Breaks calls, lists and unions into lines, in the style of any language."""

from collections.abc import Sequence
from typing import NamedTuple


class Group(NamedTuple):
    """Items between brackets: on one line where they fit, or else on a line each."""

    opening: str
    items: Sequence["Code"]
    closing: str = ""
    # Any other than a comma makes a union, which has no brackets of its own to put on a line.
    separator: str = ","
    # As many items go on each line as fit.
    fill: bool = False
    # A tuple of one item needs its comma on one line too.
    is_tuple: bool = False
    # A comma would turn the one item of a subscript into a tuple.
    is_index: bool = False
    # A comment for each item, which may be empty. Any comment puts each item on its own line.
    remarks: Sequence[str] = ()

    def __str__(self) -> str:
        return Style(width=0, indent="", comment="").flat(self)


Code = str | Group


def enclose(before: str, code: Code, after: str = "") -> Code:
    if isinstance(code, str):
        return before + code + after
    return code._replace(opening=before + code.opening, closing=code.closing + after)


class Style(NamedTuple):
    """How a language's usual formatter lays code out."""

    width: int
    indent: str
    comment: str
    pads_braces: bool = False

    def flat(self, code: Code) -> str:
        if isinstance(code, str):
            return code
        pad = " " if self.pads_braces and code.opening.endswith("{") and code.items else ""
        inside = f"{code.separator} ".join(map(self.flat, code.items))
        comma = "," if code.is_tuple and len(code.items) == 1 else ""
        return f"{code.opening}{pad}{inside}{comma}{pad}{code.closing}"

    def lines(self, code: Code, indent: str = "", reserve: int = 0) -> str:
        """With room for `reserve` more characters, if the code stays on one line."""
        line = indent + self.flat(code)
        if isinstance(code, str) or not code.items:
            return line
        fits = len(line) + reserve <= self.width and not any(code.remarks)
        return line if fits else self.exploded(code, indent)

    def exploded(self, group: Group, indent: str = "") -> str:
        inner = indent + self.indent
        if group.separator != ",":
            members = [f"{group.separator.strip()} {self.flat(item)}" for item in group.items]
            rows = self._filled([*members[:-1], members[-1] + group.closing], inner)
            return "\n".join([indent + group.opening.rstrip(), *rows])
        if group.fill:
            rows = self._filled([f"{self.flat(item)}," for item in group.items], inner)
        else:
            comma = "" if group.is_index and len(group.items) == 1 else ","
            rows = [self.lines(enclose("", item, comma), inner) for item in group.items]
        for at, remark in enumerate(group.remarks):
            rows[at] += f"  {self.comment} {remark}" if remark else ""
        return "\n".join([indent + group.opening, *rows, indent + group.closing])

    def _filled(self, words: Sequence[str], indent: str) -> list[str]:
        rows = [indent + words[0]]
        for word in words[1:]:
            if len(rows[-1]) + len(word) < self.width:
                rows[-1] += f" {word}"
            else:
                rows.append(indent + word)
        return rows
