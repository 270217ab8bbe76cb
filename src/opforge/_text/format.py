"""The formatter: the printer's layout, with the file's own comments put back."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from opforge._text.document import Document, Root
from opforge._text.layout import Comments, Lines
from opforge._text.printer import print_pieces
from opforge._text.source import STRING_OR_COMMENT
from opforge._text.syntax import END, NOTE, Path

_REMARK = re.compile(rf"{STRING_OR_COMMENT}|\n(?=[ \t\r]*+\n)")
_IS_NOTE = re.compile(rf"{NOTE}[ \t]").match
# Protobuf's text format has comments of its own, and strings in either kind of quotes.
_COMMENT_IN_NOTE = re.compile(
    r"""#(?>(?:[^#"']++|(["'])(?>(?:\\.|(?!\1).)*)\1)*)(?P<comment>#.*)"""
).match
_ONLY_A_COMMA = re.compile(r"[ \t]*+,?[ \t]*+").fullmatch


class _Slot(NamedTuple):
    """A place that can hold comments: the start or the end of an item."""

    offset: int
    is_start: bool
    # Where items start or end together, the outer one starts first and ends last.
    order: int
    path: Path


def format_document(document: Document) -> str:
    return "".join(commented_pieces(document.proto, comments_of(document)))


def commented_pieces(proto: Root, comments: Comments) -> list[str]:
    text = print_pieces(proto, comments)
    # An item that is not printed, such as `metadata_props: []`, leaves its comments behind.
    left = (*comments.before.values(), *comments.after.values())
    return text + [f"{line}\n" for lines in left for line in lines if line]


def comments_of(document: Document) -> Comments:
    text = document.source.text
    before: Lines = {}
    after: Lines = {}
    remarks = list(_remarks(text))
    slots = _slots(document) if remarks else []
    for offset, remark in remarks:
        index = bisect.bisect_right(slots, offset, key=lambda slot: slot.offset)
        following = slots[index]
        previous = slots[index - 1] if index else None
        if not remark:
            _keep_blank_line(before, following)
            continue
        slot = following
        if previous is not None:
            inside = previous.is_start and previous.path == following.path
            if inside or (not previous.is_start and _ONLY_A_COMMA(text, previous.offset, offset)):
                slot = previous
        (before if slot.is_start else after).setdefault(slot.path, []).append(remark)
    for path, lines in before.items():
        if path[-1:] == (END,) and not lines[-1]:
            lines.pop()
    return Comments(before, after)


def _remarks(text: str) -> Iterator[tuple[int, str]]:
    """Each comment that the printer does not write itself, and "" for each blank line."""
    for match in _REMARK.finditer(text):
        if text[match.start()] == '"':
            continue
        if not _IS_NOTE(remark := match[0]):
            yield match.start(), remark.rstrip()
        elif inner := _COMMENT_IN_NOTE(remark):
            remark = inner["comment"].rstrip()
            yield match.start(), f"# {remark}" if _IS_NOTE(remark) else remark


def _slots(document: Document) -> list[_Slot]:
    slots = []
    for path, (start, end) in document.positions.items.items():
        slots.append(_Slot(start, True, len(path), path))
        if end > start:
            slots.append(_Slot(end, False, -len(path), path))
    return sorted(slots, key=lambda slot: slot[:3])


def _keep_blank_line(before: Lines, slot: _Slot) -> None:
    """One blank line stays after a comment, between nodes, and before the file's last comments."""
    if not slot.is_start:
        return
    lines = before.get(slot.path)
    between_nodes = slot.path[-2:-1] == ("node",) and slot.path[-1] not in (0, END)
    if lines[-1] if lines else between_nodes or slot.path == (END,):
        before.setdefault(slot.path, []).append("")
