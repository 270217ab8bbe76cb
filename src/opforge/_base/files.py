"""Reads files as people really save them. Every reader goes through here."""

import json
import mmap
import os
import sys
from pathlib import Path

from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.limits import MIB, REGISTRY_BYTES
from opforge._base.positions import Lines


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


def decode_verbatim(data: bytes | mmap.mmap, file: str, errors: str = "strict") -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, without its byte-order mark."""
    try:
        return str(data, json.detect_encoding(data[:4]), errors)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        message = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        place = Lines(file, before).location(len(before))
        raise error_at(place, message, "save the file as UTF-8") from None


def decode(data: bytes, file: str, errors: str = "strict") -> str:
    """The same, with "\\n" for every line ending."""
    text = decode_verbatim(data, file, errors)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, limit: int = REGISTRY_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))
