"""Lets a structured comment replace the fields of a message, unless it contradicts the text."""

from collections.abc import Sequence

from google.protobuf.message import Message

from opforge._base.diagnostics import OpforgeError
from opforge._text.notes import NoteError, read_notes
from opforge._text.printer import appearance
from opforge._text.protos import AttributeProto, TensorProto
from opforge._text.storage import DATA_FIELDS
from opforge._text.syntax import DEPTH_HINT, MESSAGE_DEPTH, TOO_DEEP


def override(
    message: Message, lines: Sequence[str], depth: int, *, verify: bool
) -> tuple[int, str, str] | None:
    """Gives the index of a faulty line, a message and a hint. `depth` is that of the message."""
    try:
        extra = read_notes(type(message), lines)
    except NoteError as error:
        index, cause, hint = error.args
        return index, cause, hint
    if depth + _depth(extra) > MESSAGE_DEPTH:
        return 0, TOO_DEEP, DEPTH_HINT
    names = {field.name for field, _ in extra.ListFields()}
    before = _appearance(message) if verify else None
    replaces_data = isinstance(message, TensorProto) and names & DATA_FIELDS
    for name in names | DATA_FIELDS if replaces_data else names:
        message.ClearField(name)
    message.MergeFrom(extra)
    if isinstance(message, AttributeProto) and not message.type:
        message.ClearField("type")
    if verify and (before is None or before != _appearance(message)):
        hint = "make the two agree, or remove the comment"
        return 0, "this comment contradicts the text below it", hint
    return None


def _appearance(message: Message) -> list[str] | None:
    try:
        return appearance(message)
    except OpforgeError:
        return None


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
