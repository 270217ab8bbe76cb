"""Where a tensor's data lies, by one rule for every command, and that data on demand."""

import itertools
import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from opforge._base.atomic import resolved
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.limits import MIB
from opforge._base.phrases import code, counted
from opforge._onnx.io.forms import LFS_HINT, is_lfs_pointer
from opforge._onnx.io.references import (
    Holder,
    Tensors,
    entries_of,
    fill,
    is_external,
    is_left_inside,
    relocate,
)
from opforge._onnx.io.wire import Payload
from opforge._text.listed import raw_bytes
from opforge._text.protos import ModelProto, TensorProto
from opforge._text.storage import raw_size

_OUTSIDE = "is outside the model's folder"


class Extent(NamedTuple):
    """Where a tensor's bytes lie. The path has no links in it."""

    path: Path
    offset: int
    length: int


class Stamp(NamedTuple):
    """Differs once a file has been written to or replaced."""

    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


class UnusableData(OpforgeError):
    """A tensor's data is not where it says. `location` is set if the fault is that file's."""

    location = ""


class OutsideFolder(UnusableData):
    """A reference that must not be followed."""


class Weights:
    """The data of the tensors of one model, and of any model or node that is made from it.

    It holds no data and no open file, so it can be pickled for another process.
    """

    def __init__(
        self, name: str, folder: Path | None, file: Path | None = None, stamp: Stamp | None = None
    ) -> None:
        """`name` is for messages. `file` is the model's, and `stamp` its state when it was read.

        Without a `folder`, references can be checked but not followed.
        """
        self.name, self.folder = name, folder
        self.file = file and resolved(file)
        self._base = folder and folder.absolute()
        # As in ONNX Runtime, a model that is a link may also use the folder that it really is in.
        # Hugging Face's cache links both a model and its data to files in one folder of blobs.
        real_folders = (folder and resolved(folder), self.file and self.file.parent)
        self._roots = [root for root in real_folders if root]
        self._paths: dict[str, Path | None] = {}
        self._stamps = {self.file: stamp} if self.file and stamp else {}
        self._has_own = bool(self._stamps)

    @classmethod
    def of_file(cls, file: Path, stamp: Stamp | None = None) -> "Weights":
        return cls(str(file), file.parent, file, stamp)

    def extent(self, tensor: TensorProto) -> Extent | None:
        """None for a tensor that holds its data. Raises UnusableData. No data is read."""
        if not is_external(tensor):
            return None
        offset, length = self.stated_range(tensor)
        path, location = self.path_of(tensor), entries_of(tensor)["location"]
        size = self._size(path)
        if isinstance(size, str):
            raise self._unusable(tensor, f"is in {code(location)}, which {size}", location)
        end = max(offset, size) if length is None else offset + length
        if end <= size:
            return Extent(path, offset, end - offset)
        with suppress(OSError), path.open("rb") as stream:
            if is_lfs_pointer(stream.read(64)):
                fault = f"is in {code(location)}, which is a Git LFS pointer"
                raise self._unusable(tensor, fault, location, LFS_HINT)
        fault = f"ends at byte {end:,} of {code(location)}, which has only {counted(size, 'byte')}"
        raise self._unusable(tensor, fault, location)

    def stated_range(self, tensor: TensorProto) -> tuple[int, int | None]:
        """An external tensor's offset and length. Raises UnusableData, without opening a file."""
        entries = entries_of(tensor)
        self._location(tensor)
        for key in ("offset", "length"):
            if not re.fullmatch(r"[0-9]{1,19}", entries.get(key, "0")):
                fault = f"has the {key} {code(entries[key])}, which is no count of bytes"
                raise self._unusable(tensor, fault)
        if tensor.data_type == TensorProto.STRING:
            raise self._unusable(tensor, "is strings, which cannot be external")
        # A length of 0 is how some writers say that they do not state one.
        length, needed = int(entries.get("length", 0)) or None, raw_size(tensor)
        if length and needed is not None and length != needed:
            takes = counted(needed, "byte")
            fault = f"has the length {length:,}, but its dtype and shape take {takes}"
            raise self._unusable(tensor, fault)
        return int(entries.get("offset", 0)), length or needed

    def path_of(self, tensor: TensorProto) -> Path:
        """The file that an external tensor names, which may not exist. Raises UnusableData."""
        if self.file and self.is_inside(tensor):
            return self.file
        location = self._location(tensor)
        if self._base is None:
            fault = f"is in {code(location)}, and the model's folder is not known"
            raise self._unusable(tensor, fault, location)
        if path := self.followed(location):
            return path
        hint = "keep the file itself, not a link, beside the model"
        fault = f"is in {code(location)}, which {_OUTSIDE}"
        raise self._unusable(tensor, fault, location, hint, OutsideFolder)

    def followed(self, location: str) -> Path | None:
        """The real file at a location, or None where that is outside the model's folder."""
        if location not in self._paths:
            path = None if self._base is None or escapes(location) else self._base / location
            real = path and resolved(path)
            is_within = real and any(map(real.is_relative_to, self._roots))
            self._paths[location] = real if is_within else None
        return self._paths[location]

    def is_inside(self, tensor: TensorProto) -> bool:
        """Whether reading the model left the tensor's data in the model's own file."""
        return self._has_own and is_left_inside(tensor)

    def require(self, model: ModelProto) -> None:
        """Raises OpforgeError if the data of a tensor that the model uses cannot be read."""
        # Imported here, since it imports onnx and `convert` does not.
        from opforge._onnx.structure import used_names

        faults: dict[str, Diagnostic] = {}
        used: set[str] = set()
        for tensor, name, is_initializer in Tensors(model).all:
            try:
                self.extent(tensor)
            except UnusableData as error:
                used = used or used_names(model)
                # Runtimes drop an initializer that nothing uses.
                if name in used or not is_initializer:
                    faults.setdefault(error.location, error.diagnostics[0])
        if faults:
            raise OpforgeError(*faults.values())

    def data(self, tensor: TensorProto) -> bytes | None:
        """As `raw_data` would hold it, wherever it lies. None for strings and misfit data."""
        extent = self.extent(tensor)
        return raw_bytes(tensor) if extent is None else b"".join(self._chunks(extent, 1024 * MIB))

    def payload(self, extent: Extent) -> Payload:
        """For streaming the data, a little at a time."""
        return Payload(extent.length, lambda: self._chunks(extent, MIB))

    def whole_file(self, path: Path) -> Payload:
        size = self._size(path)
        if isinstance(size, str):
            raise error_at(Location(str(path)), f"it {size}")
        return self.payload(Extent(path, 0, size))

    def loaded(self, tensor: TensorProto) -> TensorProto:
        """The tensor if it holds its data, and otherwise a copy that does."""
        if not is_external(tensor):
            return tensor
        copy = TensorProto()
        copy.CopyFrom(tensor)
        self.embed(copy)
        return copy

    def embed(self, part: TensorProto | Holder) -> None:
        """Loads the data of a tensor, or of every tensor in a model, graph or function, into it."""
        for tensor in [part] if isinstance(part, TensorProto) else Tensors(part).external():
            if is_external(tensor):
                fill(tensor, self.data(tensor) or b"")

    @contextmanager
    def small_ones_embedded(self, model: ModelProto, most_elements: int) -> Iterator[None]:
        """For a while. A tensor that cannot be read stays as it is."""
        lent = []
        for tensor in Tensors(model).external():
            if math.prod(tensor.dims) <= most_elements:
                with suppress(OpforgeError):
                    before = tensor.SerializeToString()
                    self.embed(tensor)
                    lent.append((tensor, before))
        try:
            yield
        finally:
            for tensor, before in lent:
                tensor.ParseFromString(before)

    def for_runtime(self, model: ModelProto) -> tuple[ModelProto, Path]:
        """A copy whose references lead straight to real files, and the folder that they start from.

        A runtime that gets a model as bytes cannot know that it was a link, and refuses its data.
        """
        copy = ModelProto()
        copy.CopyFrom(model)
        folder = Path(os.path.commonpath(self._roots)) if self._roots else Path()
        for tensor in Tensors(copy).external():
            with suppress(UnusableData, UnicodeError):
                relocate(tensor, self.path_of(tensor).relative_to(folder).as_posix())
        return copy, folder

    def _location(self, tensor: TensorProto) -> str:
        location = entries_of(tensor).get("location", "")
        if not location:
            raise self._unusable(tensor, "has no `location`")
        if not can_be_spelled(location):
            fault = f"is in {location[:200]!a}, which cannot be spelled in this locale"
            raise self._unusable(tensor, fault, location, kind=OutsideFolder)
        if not self._paths.get(location) and not self.is_inside(tensor) and escapes(location):
            fault = f"is in {code(location)}, which {_OUTSIDE}"
            raise self._unusable(tensor, fault, location, kind=OutsideFolder)
        return location

    def _size(self, path: Path) -> int | str:
        """The file's size when it was first seen, or why it has none."""
        if path not in self._stamps:
            try:
                status = path.stat()
            except (FileNotFoundError, NotADirectoryError):
                return "does not exist"
            except OSError as error:
                return f"cannot be read: {error.strerror}"
            if not stat.S_ISREG(status.st_mode):
                return "is not a file"
            self._stamps[path] = Stamp.of(status)
        return self._stamps[path].size

    def _chunks(self, extent: Extent, most: int) -> Iterator[bytes]:
        path, offset, length = extent
        place = Location(self.name if path == self.file else str(path))
        try:
            with path.open("rb") as stream:
                stream.seek(offset)
                for start in range(0, length, most):
                    chunk = stream.read(min(most, length - start))
                    if Stamp.of(os.fstat(stream.fileno())) != self._stamps[path]:
                        message = "the file has changed since the model was read"
                        raise error_at(place, message, "run the command again")
                    yield chunk
        except OSError as error:
            raise error_at(place, f"cannot read its weights: {error.strerror}") from None

    def _unusable(
        self,
        tensor: TensorProto,
        fault: str,
        location: str = "",
        hint: str = "",
        kind: type[UnusableData] = UnusableData,
    ) -> UnusableData:
        subject = code(tensor.name) if tensor.name else "this tensor"
        error = kind(Diagnostic(f"the data of {subject} {fault}", Location(self.name), hint=hint))
        error.location = location
        return error


def escapes(location: str) -> bool:
    """By the rules of any system, since a model travels. Windows' rules include the others'."""
    path = PureWindowsPath(location)
    depths = itertools.accumulate(-1 if part == ".." else 1 for part in path.parts)
    return bool(path.anchor) or -1 in depths or "\0" in location


def can_be_spelled(location: str) -> bool:
    """Both in a model, which holds UTF-8, and for the file system."""
    try:
        location.encode(), os.fsencode(location)
    except UnicodeError:
        return False
    return True
