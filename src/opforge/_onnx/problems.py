"""What the checks yield."""

from typing import Literal, NamedTuple

from opforge._onnx.structure import Path

Severity = Literal["error", "warning"]


class Problem(NamedTuple):
    """`rule` is a stable name; docs/check.md has a row for each."""

    path: Path
    rule: str
    message: str
    hint: str = ""
    severity: Severity = "error"
