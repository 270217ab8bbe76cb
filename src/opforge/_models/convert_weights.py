"""Moves a model's tensors into and out of external data files, never outside its folder."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Set
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from google.protobuf.message import Message
from onnx import ModelProto, TensorProto

from opforge._base.atomic import replacing
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._text.storage import DATA_FIELDS, raw_bytes, raw_size

# Smaller tensors stay in the model: they are worth reading, and shape inference needs them.
_LEAST_EXTERNAL_BYTES = 1024
# What ONNX recommends, so that a runtime can map each tensor.
_ALIGNMENT = 4096
_WITHOUT_TENSORS = frozenset({"ValueInfoProto", "TypeProto", "StringStringEntryProto"})
# onnx.load does not look for external data in these.
_ALWAYS_INLINE = frozenset({"SparseTensorProto", "TrainingInfoProto"})


def _tensors(message: Message, skipped: Set[str] = _WITHOUT_TENSORS) -> Iterator[TensorProto]:
    for field, value in message.ListFields():
        if field.message_type is None or field.message_type.name in skipped:
            continue
        for child in [value] if isinstance(value, Message) else value:
            if isinstance(child, TensorProto):
                yield child
            else:
                yield from _tensors(child, skipped)


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def _escapes(location: str) -> bool:
    """By the rules of any system, since a model travels."""
    path, depth = PureWindowsPath(location), 0
    for part in path.parts:
        depth += -1 if part == ".." else 1
        if depth < 0:
            return True
    return bool(path.anchor) or "\0" in location


def inside(folder: Path, location: str, file: str) -> Path:
    """The data file at `location`. `file` is the model that an error names."""
    path = folder / location
    try:
        location.encode(), os.fsencode(location)
    except UnicodeError:
        message = f"the file name {location[:200]!a} cannot be spelled in this locale"
        raise error_at(Location(file), message) from None
    if _escapes(location) or not real(path).is_relative_to(real(folder)):
        message = f"the external data file {location[:200]!r} is outside the model's folder"
        raise error_at(
            Location(file), message, "keep the file itself, not a link, beside the model"
        )
    return path


class Weights:
    """The tensors of a model that was read from `file`, in `folder`."""

    def __init__(self, model: ModelProto, folder: Path, file: str) -> None:
        self._model, self._file = model, file
        self._external = [t for t in _tensors(model) if t.data_location == TensorProto.EXTERNAL]
        locations = {self._entries(tensor)["location"] for tensor in self._external}
        self.files = {where: inside(folder, where, file) for where in sorted(locations)}

    def _entries(self, tensor: TensorProto) -> dict[str, str]:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        if not entries.get("location") or not isinstance(entries["location"], str):
            raise self._error(tensor, "is external, but names no `location`")
        return entries

    def _error(self, tensor: TensorProto, problem: str) -> OpforgeError:
        return error_at(Location(self._file), f"the tensor {tensor.name[:200]!r} {problem}")

    def _read(self, tensor: TensorProto) -> bytes:
        entries = self._entries(tensor)
        path = self.files[entries["location"]]
        if not path.is_file():
            raise self._error(tensor, f"has its data in {str(path)!r}, which is missing")
        size, needed = path.stat().st_size, raw_size(tensor)
        try:
            offset = int(entries.get("offset") or 0)
            length = int(entries.get("length") or (size - offset if needed is None else needed))
        except ValueError:
            raise self._error(tensor, "has an `offset` or a `length` that is no number") from None
        if min(offset, length) < 0 or offset + length > size:
            raise self._error(tensor, f"reaches outside {str(path)!r}, which has {size} bytes")
        if needed not in (None, length):
            raise self._error(tensor, f"has a `length` of {length}, but its shape needs {needed}")
        with path.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)

    def embed(self) -> None:
        for tensor in self._external:
            self._embed(tensor)

    def _embed(self, tensor: TensorProto) -> None:
        tensor.raw_data = self._read(tensor)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")

    def move_to(self, stream: BinaryIO, location: str) -> None:
        """Writes every large tensor to one new file, a tensor at a time."""
        waiting = {id(tensor): tensor for tensor in self._external}
        for tensor in _tensors(self._model, _WITHOUT_TENSORS | _ALWAYS_INLINE):
            data = self._read(tensor) if id(tensor) in waiting else raw_bytes(tensor)
            if data is None or len(data) < _LEAST_EXTERNAL_BYTES:
                continue
            waiting.pop(id(tensor), None)
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            for field in (*DATA_FIELDS, "external_data"):
                tensor.ClearField(field)
            tensor.data_location = TensorProto.EXTERNAL
            entries = {"location": location, "offset": stream.tell(), "length": len(data)}
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
            stream.write(data)
        for tensor in waiting.values():
            self._embed(tensor)
        stream.flush()

    def copy_beside(self, target: Path, drafts: ExitStack) -> Iterator[Diagnostic]:
        """Keeps the references working from `target`, and warns of those that never did."""
        for location, source in self.files.items():
            if not source.is_file():
                message = f"its external data file {location[:200]!r} is missing"
                yield Diagnostic(message, Location(self._file), "warning")
                continue
            copy = inside(target.parent, location, str(target))
            if real(copy) == real(target) or (
                copy.exists() and not (copy.samefile(source) or filecmp.cmp(copy, source, False))
            ):
                hint = "move it away, or use --external-data or --embed"
                message = "the model's external data belongs here, but this is another file"
                raise error_at(Location(str(copy)), message, hint)
            if not copy.exists():
                with source.open("rb") as stream:
                    shutil.copyfileobj(stream, draft(copy, target.parent, drafts))


def draft(path: Path, folder: Path, drafts: ExitStack) -> BinaryIO:
    """A data file that appears once all of `drafts` are written, in a subfolder if need be."""
    if folder.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    return drafts.enter_context(replacing(path))
