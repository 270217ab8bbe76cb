"""Moves a model's tensors into and out of external data files, never outside its folder."""

import filecmp
import math
import os
import shutil
from collections.abc import Iterable, Iterator, Set
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from google.protobuf.message import Message

from opforge._base.atomic import replacing, resolved
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._text.listed import raw_bytes
from opforge._text.protos import FunctionProto, GraphProto, ModelProto, TensorProto
from opforge._text.storage import DATA_FIELDS, raw_size

# Smaller tensors stay in the model: they are worth reading, and shape inference needs them.
_LEAST_EXTERNAL_BYTES = 1024
# What ONNX recommends, so that a runtime can map each tensor.
_ALIGNMENT = 4096
_WITHOUT_TENSORS = frozenset({"ValueInfoProto", "TypeProto", "StringStringEntryProto"})
# Shape inference reads an input of these that has one number for each piece or element.
_READ_BY_INFERENCE = frozenset({"Split", "SplitToSequence", "OneHot"})


def messages_in(message: Message, skipped: Set[str] = frozenset()) -> Iterator[Message]:
    """All that it holds at any depth, except for the types that are `skipped`."""
    for field, value in message.ListFields():
        if field.message_type is None or field.message_type.name in skipped:
            continue
        for child in [value] if isinstance(value, Message) else value:
            yield child
            # Listing a tensor's fields would copy its data.
            if not isinstance(child, TensorProto):
                yield from messages_in(child, skipped)


def _tensors(model: ModelProto) -> Iterator[TensorProto]:
    return (one for one in messages_in(model, _WITHOUT_TENSORS) if isinstance(one, TensorProto))


def _movable(model: ModelProto) -> Iterator[TensorProto]:
    """The initializers and Constants that onnx and its runtimes can load from another file.

    They do not look for the data of other attributes, function defaults or sparse tensors.
    """
    owners = list(_with_subgraphs([model.graph, *model.functions]))
    readers = _READ_BY_INFERENCE | {function.name for function in model.functions}
    nodes = [node for owner in owners for node in owner.node]
    read = {name for node in nodes if node.op_type in readers for name in node.input}
    read.update(name for function in model.functions for name in function.output)
    for owner in owners:
        named = [(tensor.name, tensor) for tensor in getattr(owner, "initializer", ())]
        for node in owner.node:
            if node.op_type == "Constant":
                values = [one.t for one in node.attribute if one.HasField("t")]
                named += zip(node.output, values, strict=False)
        for name, tensor in named:
            is_sizes = len(tensor.dims) == 1 and tensor.data_type in (tensor.INT32, tensor.INT64)
            if not (is_sizes and name in read):
                yield tensor


def _with_subgraphs(
    owners: Iterable[GraphProto | FunctionProto],
) -> Iterator[GraphProto | FunctionProto]:
    for owner in owners:
        yield owner
        for attribute in (one for node in owner.node for one in node.attribute):
            yield from _with_subgraphs(
                [attribute.g] if attribute.HasField("g") else attribute.graphs
            )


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
    if _escapes(location) or not resolved(path).is_relative_to(resolved(folder)):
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

    def _place(self, tensor: TensorProto) -> tuple[Path, int, int]:
        """The file, the offset and the length of its data."""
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
        return path, offset, length

    def external_size(self) -> int:
        return sum(self._place(tensor)[2] for tensor in self._external)

    def _read(self, tensor: TensorProto) -> bytes:
        path, offset, length = self._place(tensor)
        with path.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)

    @contextmanager
    def small_ones_embedded(self, most_elements: int) -> Iterator[None]:
        """For a while. A tensor that cannot be read stays as it is."""
        lent = []
        for tensor in self._external:
            if math.prod(tensor.dims) <= most_elements:
                with suppress(OpforgeError):
                    before = tensor.SerializeToString()
                    self._embed(tensor)
                    lent.append((tensor, before))
        try:
            yield
        finally:
            for tensor, before in lent:
                tensor.ParseFromString(before)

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
        movable = {id(tensor): tensor for tensor in _movable(self._model)}
        for tensor in (one for one in _tensors(self._model) if id(one) in movable):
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
            if resolved(copy) == resolved(target) or (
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
