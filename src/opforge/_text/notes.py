"""Structured comments, which carry the fields that ONNX's grammar has no place for.

A note is protobuf's text format behind `#@proto`, on the lines before the message it belongs to.
"""

import base64
import contextlib
import re
from collections.abc import Sequence
from typing import TypeVar

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from opforge._base.diagnostics import suggest
from opforge._text.source import printable
from opforge._text.syntax import NOTE, TOO_DEEP

M = TypeVar("M", bound=Message)

_BINARY = "base64 "
_WIDTH = 88
_NO_FIELD = re.compile(r'Message type "onnx\.([\w.]+)" has no field named "(\w+)"')


class NoteError(Exception):
    """Its arguments are the index of the faulty line, a message and a hint."""


def write_notes(rest: Message, always: str = "") -> list[str]:
    """The comment lines for these fields. An empty one needs none, unless it is `always`."""
    for field, value in rest.ListFields():
        if not value:
            rest.ClearField(field.name)
    if always:
        setattr(rest, always, getattr(rest, always))
    elif not rest.ListFields():
        return []
    return [f"{NOTE} {line}" for line in _as_text(rest) or _as_binary(rest)]


def _as_text(rest: Message) -> list[str]:
    """Nothing where the text format would lose something, such as the payload of a NaN."""
    with contextlib.suppress(NoteError, ValueError):
        lines = _folded(text_format.MessageToString(rest, as_utf8=True).split("\n")[:-1])
        if read_notes(type(rest), lines).SerializeToString() == rest.SerializeToString():
            return lines
    return []


def _folded(lines: list[str]) -> list[str]:
    """Puts each nested message that is short, or only a key and a value, on one line."""
    folded: list[str] = []
    opened: list[int] = []
    for line in lines:
        folded.append(line)
        if line.endswith("{"):
            opened.append(len(folded) - 1)
        elif line.endswith("}"):
            start = opened.pop()
            joined = " ".join([folded[start], *map(str.lstrip, folded[start + 1 :])])
            if len(joined) <= _WIDTH or len(folded) - start <= 4:
                folded[start:] = [joined]
    return folded


def _as_binary(rest: Message) -> list[str]:
    return [
        _BINARY + line for line in base64.encodebytes(rest.SerializeToString()).decode().split()
    ]


def read_notes(kind: type[M], lines: Sequence[str]) -> M:
    message = kind()
    try:
        if all(line.startswith(_BINARY) for line in lines):
            encoded = "".join(line.removeprefix(_BINARY).strip() for line in lines)
            message.ParseFromString(base64.b64decode(encoded, validate=True))
        else:
            text_format.Parse("\n".join(lines), message)
    except text_format.ParseError as error:
        raise _explained(error, kind, len(lines)) from None
    except RecursionError:
        raise NoteError(0, TOO_DEEP, "") from None
    except (DecodeError, ValueError) as error:
        raise NoteError(0, f"this comment cannot be read: {_brief(str(error))}", "") from None
    return message


def _explained(error: text_format.ParseError, kind: type[Message], lines: int) -> NoteError:
    index = min(max((error.GetLine() or 1) - 1, 0), lines - 1)
    if missing := _NO_FIELD.search(str(error)):
        fields = kind.DESCRIPTOR.fields_by_name if missing[1] == kind.__name__ else ()
        message = f"{missing[1]} has no field `{missing[2][:40]}`"
        return NoteError(index, message, suggest(missing[2], fields))
    # protobuf starts with a position and the whole line, which the excerpt shows better.
    cause = re.sub(r"^\d+:\d+ : (?:'.*': )?", "", str(error))
    return NoteError(index, f"this comment is not protobuf text: {_brief(cause)}", "")


def _brief(cause: str) -> str:
    return printable(cause[:120])
