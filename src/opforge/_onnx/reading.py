"""Opens a file of ONNX text or a binary model, and says where its parts are."""

import contextlib
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import onnx
from google.protobuf.message import DecodeError

from opforge._base import files, limits
from opforge._base.diagnostics import Location, error_at
from opforge._onnx import structure
from opforge._onnx.weightless import Buffer, decode_model
from opforge._text.document import Document, is_binary, parse_document
from opforge.text import ParseError

_TEXT_SUFFIXES = (".onnxtxt", ".onnxtext", ".txt")


class ModelFile(NamedTuple):
    """Only text has a `document`. A binary model has no lines, and is read without its weights."""

    name: str
    root: structure.Root
    document: Document | None = None

    def locate(self, path: structure.Path) -> Location:
        return self.document.locate(path) if self.document else Location(self.name)


def read_model(name: str) -> ModelFile:
    """`-` is standard input. Raises ParseError for bad text, and OpforgeError for the rest."""
    shown, suffix = "<stdin>" if name == "-" else name, Path(name).suffix.lower()
    with _contents(name) as data:
        if not len(data) and suffix not in _TEXT_SUFFIXES:
            raise error_at(Location(shown), "the file is empty")
        if is_binary(data[:64]) and suffix not in _TEXT_SUFFIXES:
            return ModelFile(shown, _binary(data, shown))
        source = data[:]
    try:
        document = parse_document(source, shown)
    except ParseError:
        if suffix != ".onnx" or b"=>" in source.replace(b"\0", b""):
            raise
        is_pointer = source.startswith(b"version https://git-lfs")
        hint = "it is a Git LFS pointer: run `git lfs pull`" if is_pointer else ""
        raise error_at(Location(shown), "this is not an ONNX model", hint) from None
    return ModelFile(shown, document.proto, document)


@contextlib.contextmanager
def _contents(name: str) -> Iterator[Buffer]:
    """Mapped where possible, so that what is skipped is never read."""
    if name == "-":
        yield files.read_standard_input(limits.TEXT_BYTES)
        return
    mapped = None
    path = Path(name)
    # Whatever cannot be mapped is left to the shared reader, which words the errors.
    with contextlib.suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= limits.TEXT_BYTES:
            with path.open("rb") as stream:
                mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    if mapped is None:
        yield files.read_bytes(path, limits.TEXT_BYTES)
    else:
        with mapped:
            yield mapped


def _binary(data: Buffer, name: str) -> onnx.ModelProto:
    if len(data) > limits.MODEL_BYTES:
        limit = limits.MODEL_BYTES // limits.MIB
        raise error_at(Location(name), f"it is larger than the limit of {limit} MiB")
    try:
        model = decode_model(data)
    except DecodeError:
        message = "this is not an ONNX model, or it is cut short, damaged or nested too deeply"
        raise error_at(Location(name), message) from None
    if not model.HasField("graph"):
        raise error_at(Location(name), "this is not an ONNX model, or it is cut short: no graph")
    return model
