"""Writes the external data of a model that is being written."""

import filecmp
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from opforge._base.atomic import is_file, resolved
from opforge._base.diagnostics import Diagnostic, Location, error_at
from opforge._base.limits import MIB
from opforge._base.phrases import code
from opforge._onnx.io.references import Tensors, entries_of, refer, relocate
from opforge._onnx.io.side_files import free_name, objection
from opforge._onnx.io.weights import (
    OutsideFolder,
    UnusableData,
    Weights,
    can_be_spelled,
    escapes,
)
from opforge._onnx.io.wire import Payload
from opforge._text.protos import TensorProto

# Smaller tensors stay in the model: they are worth reading, and shape inference needs them.
LEAST_EXTERNAL_BYTES = 1024


class DataFiles:
    """`draft` opens a file that will appear once the model is written too."""

    def __init__(
        self, weights: Weights, tensors: Tensors, output: Path, draft: Callable[[Path], BinaryIO]
    ) -> None:
        self.warnings: list[Diagnostic] = []
        self._weights, self._output, self._draft = weights, output, draft
        self._external = [one for one in tensors.external() if not weights.is_inside(one)]
        self._sources = {path for tensor in self._external if (path := self._source(tensor))}
        # The files that the output refers to so far, and the file that each is a copy of.
        self._taken: dict[Path, Path] = {}
        if resolved(output) in self._sources - {weights.file}:
            raise error_at(Location(str(output)), "this is the model's own external data")

    def _source(self, tensor: TensorProto) -> Path | None:
        try:
            return self._weights.path_of(tensor)
        except OutsideFolder:
            raise
        except UnusableData:
            return None

    def gather(self, payloads: Iterable[tuple[TensorProto, Payload]], chosen: str) -> None:
        """Writes tensors to one file, named after the output unless a name was `chosen`."""
        path = self._place(chosen or f"{self._output.name}.data")
        if chosen and (reason := self._objection(path)):
            hint = "give --external-data another name"
            raise error_at(Location(str(path)), f"the weights cannot go here: it {reason}", hint)
        stream, location = None, ""
        for tensor, payload in payloads:
            if stream is None:
                path, self.warnings = (path, []) if chosen else free_name(path, self._objection)
                stream, location = self._draft(path), self._location(path)
            stream.write(bytes(-stream.tell() % _alignment(payload.size)))
            refer(tensor, location, stream.tell(), payload.size)
            stream.writelines(payload.chunks())
        if stream:
            stream.flush()

    def copy(self) -> None:
        """Keeps the references working from the output, and warns of those that never did."""
        faults: dict[str, Diagnostic] = {}
        locations: dict[str, str] = {}
        for tensor in self._external:
            try:
                self._weights.extent(tensor)
            except UnusableData as error:
                faults.setdefault(error.location, error.diagnostics[0]._replace(severity="warning"))
            if (source := self._source(tensor)) and is_file(source):
                location = entries_of(tensor)["location"]
                if location not in locations:
                    locations[location] = self._copy(source, location)
                relocate(tensor, locations[location])
        self.warnings += faults.values()

    def _copy(self, source: Path, location: str) -> str:
        reachable = Weights.of_file(self._output)

        def is_there(path: Path) -> bool:
            real = reachable.followed(self._location(path))
            if real is None or real == resolved(self._output):
                return False
            if real in self._taken:
                return self._taken[real] == source
            return is_file(real) and (real == source or filecmp.cmp(real, source, False))

        wanted = self._place(location)
        path, warnings = free_name(wanted, lambda p: "" if is_there(p) else self._objection(p))
        self.warnings += warnings
        if not is_there(path):
            stream = self._draft(path)
            stream.writelines(self._weights.whole_file(source).chunks())
            stream.flush()
        self._taken[resolved(path)] = source
        return location if path == wanted else self._location(path)

    def _place(self, location: str) -> Path:
        folder, place = self._output.parent, Location(str(self._output))
        if not can_be_spelled(location):
            message = f"the file name {location[:200]!a} cannot be spelled in this locale"
            raise error_at(place, message)
        path = folder / location
        if escapes(location) or not resolved(path.parent).is_relative_to(resolved(folder)):
            message = f"the external data file {code(location)} is outside the model's folder"
            raise error_at(place, message)
        return path

    def _location(self, path: Path) -> str:
        return path.relative_to(self._output.parent).as_posix()

    def _objection(self, path: Path) -> str:
        real, source = resolved(path), self._weights.file
        if real in self._taken:
            return "holds other weights of this model"
        if source != resolved(self._output) and real in {source, *self._sources}:
            return f"belongs to {code(self._weights.name)}"
        return objection(path, self._output)


def _alignment(size: int) -> int:
    """A runtime maps a tensor only if it starts on a page, and on Windows at 64 KiB."""
    return 65536 if size >= MIB else 4096 if size >= LEAST_EXTERNAL_BYTES else 64
