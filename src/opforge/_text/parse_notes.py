"""Applies structured comments to the messages that they stand before."""

from collections.abc import Sequence
from typing import NamedTuple

from google.protobuf.message import Message
from onnx import TensorProto

from opforge._base.diagnostics import OpforgeError
from opforge._text.notes import NoteError, read_notes
from opforge._text.printer import SHOWN, appearance
from opforge._text.scanner import NOTE_LINE, Mistake, Scanner
from opforge._text.storage import DATA_FIELDS
from opforge._text.syntax import DEPTH_HINT, NOTE, TOO_DEEP, Path, too_deep

_NEVER_SHOWN = frozenset({"doc_string", "metadata_props"})


class NoteLine(NamedTuple):
    offset: int
    text: str


Notes = Sequence[NoteLine]


def take_notes(scanner: Scanner) -> Notes:
    if scanner.kind != NOTE_LINE:
        return ()
    lines = []
    while scanner.kind == NOTE_LINE:
        start = scanner.start
        if scanner.previous_end and scanner.text.find("\n", scanner.previous_end, start) < 0:
            scanner.report(start, f"a `{NOTE}` comment needs a line of its own, above its subject")
        lines.append(NoteLine(start, scanner.advance().removeprefix(NOTE).strip(" \t\r")))
    return lines


def apply_notes(scanner: Scanner, notes: Notes, message: Message, path: Path) -> None:
    """Each field in the notes replaces the message's own, but may not contradict the plain text."""
    if notes and (problem := _apply(notes, message, path, verify=not scanner.mistakes)):
        scanner.record(problem)


def _apply(notes: Notes, message: Message, path: Path, *, verify: bool) -> Mistake | None:
    try:
        extra = read_notes(type(message), [line.text for line in notes])
    except NoteError as error:
        index, cause, hint = error.args
        return Mistake(notes[index].offset, cause, hint)
    if too_deep(path, _depth(extra)):
        return Mistake(notes[0].offset, TOO_DEEP, DEPTH_HINT)
    names = {field.name for field, _ in extra.ListFields()}
    verify = verify and bool(names & SHOWN.get(type(message), names - _NEVER_SHOWN))
    before = _appearance(message) if verify else None
    _override(message, extra, names)
    if verify and (before is None or before != _appearance(message)):
        hint = "make the two agree, or remove the comment"
        return Mistake(notes[0].offset, "this comment contradicts the text below it", hint)
    return None


def _appearance(message: Message) -> str | None:
    try:
        return appearance(message)
    except (UnicodeDecodeError, OpforgeError):
        return None


def _override(message: Message, extra: Message, names: set[str]) -> None:
    replaces_data = isinstance(message, TensorProto) and names & DATA_FIELDS
    for name in names | DATA_FIELDS if replaces_data else names:
        message.ClearField(name)
    message.MergeFrom(extra)


def _depth(message: Message) -> int:
    level, depth = [message], -1
    while level:
        depth += 1
        level = [
            child
            for parent in level
            for field, value in parent.ListFields()
            if field.message_type
            for child in ([value] if isinstance(value, Message) else value)
        ]
    return depth
