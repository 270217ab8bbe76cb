"""Opens a file of ONNX text or a binary model, and says where its parts are.

It does not import onnx, so that `fmt` and `convert` start at once.
"""

import contextlib
import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from google.protobuf.message import DecodeError

from opforge._base import files, limits
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._onnx.io.weightless import Buffer, decode_model
from opforge._text import syntax
from opforge._text.document import Document, Root, is_binary, parse_document
from opforge._text.protos import ModelProto
from opforge._text.source import decoded

TEXT_SUFFIXES = (".onnxtxt", ".onnxtext", ".txt")
# Any text with a graph has one, whatever its encoding.
_ARROW = re.compile(rb"=\0*>")


class ModelFile(NamedTuple):
    """Only text has a `document`. A binary model has no lines."""

    name: str
    root: Root
    document: Document | None = None

    def locate(self, path: syntax.Path) -> Location:
        return self.document.locate(path) if self.document else Location(self.name)


def shown_name(name: str) -> str:
    return "<stdin>" if name == "-" else name


def read_model(name: str, *, weights: bool = False, positions: bool = True) -> ModelFile:
    """`-` is standard input. Raises ParseError for bad text, and OpforgeError for the rest.

    A binary model is read without its large tensors' data, unless `weights` asks for it.
    Text without `positions` takes less memory, but cannot say where its parts or comments are.
    """
    shown, suffix = shown_name(name), Path(name).suffix.lower()
    with contents(name) as data:
        if not len(data) and suffix not in TEXT_SUFFIXES:
            raise _no_model(shown, ": the file is empty")
        if is_binary(data[:64]):
            try:
                return ModelFile(shown, _binary(data, shown, weights))
            except _NoModel:
                # In a file that is named as text, the parser can point at the stray character.
                if suffix not in TEXT_SUFFIXES:
                    raise
        elif suffix == ".onnx" and not _ARROW.search(data):
            is_pointer = data[:64].startswith(b"version https://git-lfs")
            hint = "it is a Git LFS pointer: run `git lfs pull`" if is_pointer else ""
            raise _no_model(shown, "", hint)
        text = decoded(data, shown)
    del data
    document = parse_document(text, shown, positions=positions)
    return ModelFile(shown, document.proto, document)


@contextlib.contextmanager
def contents(name: str) -> Iterator[Buffer]:
    """A file's bytes, mapped where possible, so that what is skipped is never read."""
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


class _NoModel(OpforgeError):
    pass


def _no_model(name: str, reason: str, hint: str = "") -> OpforgeError:
    return _NoModel(Diagnostic(f"this is not an ONNX model{reason}", Location(name), hint=hint))


def _binary(data: Buffer, name: str, weights: bool) -> ModelProto:
    if len(data) >= limits.MODEL_BYTES:
        message = f"it is larger than the limit of {limits.MODEL_BYTES // limits.MIB} MiB"
        hint = "protobuf cannot read a larger model: save it with external data"
        raise error_at(Location(name), message, hint)
    try:
        with memoryview(data) as view:
            # protobuf takes a view, though its types say bytes.
            model = ModelProto.FromString(cast("bytes", view)) if weights else decode_model(data)
    except DecodeError:
        raise _no_model(name, ", or it is cut short, damaged or nested too deeply") from None
    if not model.HasField("graph"):
        raise _no_model(name, ", or it is cut short: it has no graph")
    return model
