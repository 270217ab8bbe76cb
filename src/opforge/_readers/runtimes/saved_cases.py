"""The failing cases that a runtime file names, for pages to show."""

import os
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import OpforgeError


def with_case_texts(runtime: m.Runtime, folder: Path) -> m.Runtime:
    """`folder` is the runtime file's. A fault that it inherits has its text already."""

    def filled(support: m.Support) -> m.Support:
        faults = (
            replace(fault, case_text=_case_text(folder, fault.case))
            if fault.case and not fault.case_text
            else fault
            for fault in support.faults
        )
        return replace(support, faults=tuple(faults))

    operators = runtime.operators and tuple(
        replace(operator, supports=tuple(map(filled, operator.supports)))
        for operator in runtime.operators
    )
    return replace(runtime, operators=operators)


def _case_text(folder: Path, name: str) -> str:
    """Pages get published, so they take only a model in ONNX text, from within the folder."""
    from opforge import text

    try:
        path = Path(os.path.realpath(folder / name))
        if not path.is_relative_to(os.path.realpath(folder)) or not path.is_file():
            return ""
        source = files.read_text(path, limits.SAVED_CASE_BYTES)
        text.parse_model(source)
    except (OpforgeError, OSError, ValueError):
        return ""
    return source
