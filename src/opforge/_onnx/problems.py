"""What the checks yield."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from opforge._onnx.structure import Path

Severity = Literal["error", "warning"]

# For errors and for warnings alike. Nobody reads further, and suggestions take time.
MOST_PROBLEMS = 1000
STOPPED = f"checking stopped after {MOST_PROBLEMS:,} errors"


class Problem(NamedTuple):
    """`rule` is a stable name; docs/check.md has a row for each.

    Where only a declaration `is_stale`, the graph still computes, and only `check` fails.
    """

    path: Path
    rule: str
    message: str
    hint: str = ""
    severity: Severity = "error"
    is_stale: bool = False


def first_problems(problems: Iterable[Problem]) -> tuple[list[Problem], bool]:
    """As many as are worth showing, and whether there were so many errors that checking stopped."""
    found: dict[str, dict[Problem, None]] = {"error": {}, "warning": {}}
    for problem in problems:
        if len(found[problem.severity]) < MOST_PROBLEMS:
            found[problem.severity][problem] = None
        if len(found["error"]) == MOST_PROBLEMS:
            break
    return [*found["error"], *found["warning"]], len(found["error"]) == MOST_PROBLEMS


class Mismatch(Exception):
    """A node's inputs and attributes do not fit together. Its text is a clause that says why."""

    def __init__(self, cause: str, rule: str = "shape-mismatch") -> None:
        super().__init__(cause)
        self.rule = rule
