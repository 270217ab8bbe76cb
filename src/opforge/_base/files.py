"""Reads files as people really save them. Every reader goes through here."""

import codecs
import os
import sys
from pathlib import Path

from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.limits import MIB, REGISTRY_BYTES

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_bytes(path: Path, limit: int = REGISTRY_BYTES) -> bytes:
    try:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            # A pipe or device reports no size, so its read is bounded instead.
            data = (
                b"" if size > limit else stream.read() if size else _drain(stream.fileno(), limit)
            )
    except OSError as error:
        raise error_at(Location(str(path)), f"cannot read it: {error.strerror}") from None
    if max(size, len(data)) > limit:
        raise _too_large(str(path), limit)
    return data


def read_standard_input(limit: int) -> bytes:
    if sys.stdin is None:
        raise error_at(Location("<stdin>"), "cannot read it: it is closed")
    data = bytearray()
    while chunk := sys.stdin.buffer.read(MIB):
        data += chunk
        if len(data) > limit:
            raise _too_large("<stdin>", limit)
    return bytes(data)


def _too_large(file: str, limit: int) -> OpforgeError:
    return error_at(Location(file), f"it is larger than the limit of {limit // MIB} MiB")


def _drain(descriptor: int, limit: int) -> bytes:
    data = bytearray()
    while len(data) <= limit and (chunk := os.read(descriptor, MIB)):
        data += chunk
    return bytes(data)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: these formats start with ASCII, so every other byte is zero.
    head = data[:8]
    if len(head) >= 4 and all(head[::2]) and not any(head[1::2]):
        return "utf-16-le"
    if len(head) >= 4 and all(head[1::2]) and not any(head[::2]):
        return "utf-16-be"
    return "utf-8"


def decode(data: bytes, file: str) -> str:
    """The text of a file, without its byte-order mark and with "\\n" for every line ending."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        place = Location(file, before.count("\n") + 1, len(before) - before.rfind("\n"))
        message = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise error_at(place, message, "save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, limit: int = REGISTRY_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))
