"""From what a user names as a runtime, to its record."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.limits import NESTING
from opforge._base.phrases import code
from opforge._catalog import selection
from opforge._catalog.runtime_names import ONNXRUNTIME, SHIPPED, Key
from opforge._readers.frameworks import read_framework, split_opset
from opforge._readers.options import ReadOptions
from opforge._readers.runtimes import files, installed
from opforge._readers.runtimes.saved_cases import with_case_texts
from opforge._readers.yaml_file import Scalar

_HINT = (
    f"a runtime is a file, an opset such as onnx@17, or one of onnxruntime, {', '.join(SHIPPED)}"
)


def read_runtime(
    name: str | os.PathLike[str],
    catalog: m.Catalog,
    python: str | None = None,
    used: Sequence[Key] = (),
    *,
    with_cases: bool = False,
    unsaved: Callable[[Path], bytes | None] = lambda path: None,
) -> m.Runtime:
    """`catalog` has the standard. `python` is the interpreter whose ONNX Runtime is meant.

    `used` are a model's operators, which a file may name without their domain. `with_cases`
    also reads the failing cases that a file names. `unsaved` gives an editor's text of a file.
    """
    used = [key for key in used if key[0] != m.DEFAULT_DOMAIN]
    try:
        return _Finder(catalog, python, used, with_cases, unsaved).find(name, Path(), None)
    except OpforgeError as error:
        # It may name ONNX Runtime's operators in that way too, which take a while to read.
        try:
            own = read_framework(ONNXRUNTIME, ReadOptions())
        except OpforgeError:
            raise error from None
    used += ((domain.name, operator.name) for domain, operator in own.operators())
    return _Finder(catalog, python, used, with_cases, unsaved).find(name, Path(), None)


class _Finder:
    def __init__(
        self,
        catalog: m.Catalog,
        python: str | None,
        others: Sequence[Key],
        with_cases: bool,
        unsaved: Callable[[Path], bytes | None],
    ) -> None:
        self._with_cases, self._unsaved = with_cases, unsaved
        self._catalog, self._python, self._others = catalog, python, others
        self._open: list[Path] = []

    def find(self, name: str | os.PathLike[str], folder: Path, place: Location | None) -> m.Runtime:
        """`place` is where a file names it as its base."""
        if name == ONNXRUNTIME:
            return installed.read_installed(self._python) if self._python else installed.own()
        if isinstance(name, str) and (parts := split_opset(name))[0] == "onnx":
            return self._standard(parts[1], place)
        if name in SHIPPED:
            return files.read_file(installed.shipped(str(name)), self._catalog, is_shipped=True)
        path = folder / name
        data = self._unsaved(path)
        if data is None and ("\0" in str(path) or not os.path.lexists(path)):
            hint = suggest(str(name), [ONNXRUNTIME, *SHIPPED]) or _HINT
            message = f"there is no runtime or file {code(str(name))}"
            raise OpforgeError(Diagnostic(message, place, hint=hint))
        real = Path(os.path.realpath(path))
        if place and real in self._open:
            raise error_at(place, f"{code(str(name))} extends this file in turn")
        if place and len(self._open) >= NESTING:
            raise error_at(place, f"files extend each other more than {NESTING} deep")
        self._open.append(real)

        def find_base(scalar: Scalar) -> m.Runtime:
            return self.find(scalar.text, path.parent, scalar.location)

        runtime = files.read_file(path, self._catalog, find_base, self._others, data=data)
        return with_case_texts(runtime, path.parent) if self._with_cases else runtime

    def _standard(self, opset: str | None, place: Location | None) -> m.Runtime:
        ranges = []
        try:
            if opset is not None:
                domain, last = selection.parse_opset(self._catalog, opset)
                ranges.append(m.OpsetRange(domain=domain, last=last))
        except OpforgeError as error:
            raise OpforgeError(error.diagnostics[0]._replace(location=place)) from None
        return m.Runtime(
            name=f"onnx@{opset}" if opset else "onnx",
            opsets=tuple(ranges),
            operators=files.standard_operators(self._catalog),
        )
