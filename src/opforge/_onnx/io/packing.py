"""Tells when a command has changed so many weights that a model's data files no longer suit it."""

from pathlib import Path

from opforge._base.atomic import is_stream
from opforge._base.limits import MIB
from opforge._onnx.io.reading import WholeModel
from opforge._onnx.io.references import Tensors, is_external
from opforge._onnx.io.weights import UnusableData
from opforge._text.storage import raw_size


class Packing:
    """Made before the model changes."""

    def __init__(self, whole: WholeModel) -> None:
        self._model, self._weights = whole.model, whole.weights
        self._inside, self._outside = self._measure()

    def external_data(self, target: str, asked: str | None, embed: bool) -> str | None:
        """For `write_whole`. A fresh data file takes in new weights, and leaves out dead ones."""
        if asked is not None or embed or not self._outside:
            return asked
        inside, outside = self._measure()
        has_changed = max(inside - self._inside, self._outside - outside) >= MIB
        is_file = target != "-" and not is_stream(Path(target))
        return "" if has_changed and is_file and self._is_readable() else None

    def _measure(self) -> tuple[int, int]:
        """The bytes of its tensors that are in the model, and in data files."""
        sizes = {False: 0, True: 0}
        for tensor, _, _ in Tensors(self._model).all:
            is_outside = is_external(tensor) and not self._weights.is_inside(tensor)
            sizes[is_outside] += raw_size(tensor) or 0
        return sizes[False], sizes[True]

    def _is_readable(self) -> bool:
        try:
            for tensor in Tensors(self._model).external():
                self._weights.extent(tensor)
        except UnusableData:
            return False
        return True
