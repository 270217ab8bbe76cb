"""Prints the fields that the grammar has no place for, as structured comments.

Doc strings, metadata and names are written here just as protobuf would, since an exporter may put
them on every node. Anything else is for protobuf to write.
"""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64

from opforge._text import protos
from opforge._text.fields import Entry, MessageKind
from opforge._text.layout import Page, is_utf8
from opforge._text.syntax import NOTE
from opforge._text.wire import Message, bit

_NOTE: Final = NOTE.encode()


def write_notes(
    page: Page, message: Message, kind: MessageKind, shown: i64, indent: i64, always: str = ""
) -> None:
    """For the fields that are not in the set `shown`. An empty one needs none, unless `always`."""
    if not (message.present & ~shown or always) or not page.with_notes:
        return
    size = page.size()
    if (
        page.is_trying
        and kind.name
        and not shown & bit(kind.name)
        and message.find_filled(kind.name)
    ):
        # That there is a comment is all that matters yet.
        page.newline(indent)
        return
    if _write_usual(page, message, kind, shown, indent, always):
        return
    page.buffer.truncate(size)
    from opforge._text import notes

    rest = BytesWriter()
    message.rewind()
    start = message.end
    while message.step():
        if not bit(message.tag) & shown:
            rest.write(message.data[start : message.end])
        start = message.end
    proto = protos.named(kind.proto)()
    proto.MergeFromString(rest.getvalue())
    lines: list[str] = notes.write_notes(proto, always)
    for line in lines:
        page.newline(indent)
        page.buffer.write(line.encode())


def _write_usual(
    page: Page, message: Message, kind: MessageKind, shown: i64, indent: i64, always: str
) -> bool:
    if always and not (always == "name" and message.find(kind.name)):
        return False
    message.rewind()
    while message.step():
        tag = message.tag
        if bit(tag) & shown:
            continue
        if tag == kind.metadata_props:
            page.newline(indent)
            page.put(_NOTE)
            page.put(b" metadata_props {")
            if not _entry(page, Message(message.data, message.start, message.end)):
                return False
            page.put(b" }")
        elif tag != kind.doc_string and tag != kind.name:
            return False
        elif message.end > message.start or (always and tag == kind.name):
            page.newline(indent)
            page.put(_NOTE)
            page.put(b" name: " if tag == kind.name else b" doc_string: ")
            if not _string(page, message):
                return False
    return True


def _entry(page: Page, entry: Message) -> bool:
    while entry.step():
        if entry.tag != Entry.KEY and entry.tag != Entry.VALUE:
            return False
        page.put(b" key: " if entry.tag == Entry.KEY else b" value: ")
        if not _string(page, entry):
            return False
    return True


def _string(page: Page, field: Message) -> bool:
    """Writes it with C's escapes. False unless it is UTF-8."""
    buffer, data, offset, end, is_ascii = page.buffer, field.data, field.start, field.end, True
    buffer.append(ord('"'))
    while offset < end:
        byte = data[offset]
        offset += 1
        if byte > 0x7F:
            is_ascii = False
        elif byte == ord('"') or byte == ord("'") or byte == ord("\\"):
            buffer.append(ord("\\"))
        elif byte < ord(" ") or byte == 0x7F:
            page.put(_control_escape(byte).encode())
            continue
        buffer.append(byte)
    buffer.append(ord('"'))
    return is_ascii or is_utf8(data, field.start, end)


def _control_escape(byte: int) -> str:
    if byte == ord("\n"):
        return "\\n"
    return "\\t" if byte == ord("\t") else "\\r" if byte == ord("\r") else f"\\{byte:03o}"
