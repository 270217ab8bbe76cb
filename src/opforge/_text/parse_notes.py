"""Applies structured comments to the messages that they stand before.

Doc strings, metadata and names are read here as the printer writes them, since an exporter may put
them on every node. Any other protobuf text is for protobuf to read.
"""

from typing import Any, Final

from mypy_extensions import i64

from opforge._text import protos
from opforge._text.fields import GRAPH, Entry, MessageKind
from opforge._text.scanner import NOTE_LINE, Scanner
from opforge._text.syntax import NOTE, subgraph_name, tensor_name

# Where each line starts and ends.
Notes = list[tuple[int, int]]

_PREFIX: Final = len(NOTE) + 1


def take_notes(scanner: Scanner) -> Notes | None:
    if scanner.kind != NOTE_LINE:
        return None
    lines: Notes = []
    while scanner.kind == NOTE_LINE:
        start = scanner.start
        if scanner.previous_end and scanner.text.find("\n", scanner.previous_end, start) < 0:
            scanner.report(start, f"a `{NOTE}` comment needs a line of its own, above its subject")
        lines.append((start, scanner.end))
        scanner.advance()
    return lines


def apply_notes(
    scanner: Scanner, notes: Notes, kind: MessageKind, start: i64, name: str = "", proto: Any = None
) -> Any:
    """Applies them to the message written from `start` on, or to `proto` if that holds it.

    `name` is that of a graph or a tensor. Returns the message, if protobuf had to read the notes.
    """
    out = scanner.out
    size, depth = out.size(), out.depth
    if _write_usual(scanner, notes, kind, name):
        return None
    out.buffer.truncate(size)
    out.depth = depth
    from opforge._text import overrides

    message = protos.named(kind.proto)() if proto is None else proto
    message.MergeFromString(out.take(start))
    lines = [scanner.text[first + _PREFIX : last].strip(" \t\r") for first, last in notes]
    problem = overrides.override(message, lines, depth, verify=not scanner.mistakes)
    if problem is not None:
        index, cause, hint = problem
        scanner.report(notes[index][0], cause, hint)
    if proto is None:
        out.buffer.write(message.SerializePartialToString())
    return message


def _write_usual(scanner: Scanner, notes: Notes, kind: MessageKind, name: str) -> bool:
    out = scanner.out
    has_doc = has_name = False
    for first, last in notes:
        offset: i64 = first + _PREFIX
        if kind.metadata_props and scanner.has('metadata_props { key: "', offset):
            entry = out.open(kind.metadata_props)
            offset = _string(scanner, Entry.KEY, offset + len('metadata_props { key: "'), last)
            if offset < 0 or not scanner.has(' value: "', offset):
                return False
            offset = _string(scanner, Entry.VALUE, offset + len(' value: "'), last)
            if offset < 0 or not scanner.has(" }", offset):
                return False
            offset += len(" }")
            out.close(entry)
        elif kind.doc_string and not has_doc and scanner.has('doc_string: "', offset):
            offset = _string(scanner, kind.doc_string, offset + len('doc_string: "'), last)
            has_doc = True
        elif kind.name and not has_name and scanner.has('name: "', offset):
            real = scanner.text[offset + len('name: "') : last - 1]
            offset, has_name = scanner.unescaped_end(offset + len('name: "')), True
            if not _looks_alike(kind, real, name):
                return False
            out.string(kind.name, real)
        else:
            return False
        if offset != last:
            return False
    return True


def _looks_alike(kind: MessageKind, real: str, written: str) -> bool:
    if kind is GRAPH:
        return subgraph_name(real) == subgraph_name(written)
    return tensor_name(real) == tensor_name(written)


def _string(scanner: Scanner, tag: i64, offset: i64, end: i64) -> i64:
    """Writes the string whose first character is here. Returns its end, or -1 if it is unusual."""
    out, text = scanner.out, scanner.text
    plain_end = scanner.unescaped_end(offset)
    if 0 <= plain_end <= end:
        out.string(tag, text[offset : plain_end - 1])
        return plain_end
    start, buffer = out.open(tag), out.buffer
    while offset < end:
        character = ord(text[offset])
        offset += 1
        if character == ord('"'):
            out.close(start)
            return offset
        if character > 0x7F:
            buffer.write(chr(character).encode())
        elif character != ord("\\"):
            buffer.append(character)
        else:
            escaped = _escaped(scanner.at(offset))
            if escaped < 0:
                return -1
            buffer.append(escaped)
            offset += 1
    return -1


def _escaped(character: int) -> int:
    if character == ord("n"):
        return ord("\n")
    if character == ord("t"):
        return ord("\t")
    if character == ord("r"):
        return ord("\r")
    is_itself = character == ord("'") or character == ord('"') or character == ord("\\")
    return character if is_itself else -1
