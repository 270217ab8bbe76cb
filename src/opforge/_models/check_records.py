"""The report of `check`, for Python and for JSON."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from opforge._base.diagnostics import Diagnostic, Location
from opforge._base.phrases import inert


class Problem(msgspec.Struct, frozen=True, kw_only=True):
    """An error or a warning. Text has a `line` and a `column`; a binary model has `where`."""

    file: str
    line: int | None
    column: int | None
    where: str | None
    severity: Literal["error", "warning"]
    rule: str
    message: str
    hint: str | None

    def __str__(self) -> str:
        place = Location(self.file, self.line or 0, self.column or 0)
        details = "; ".join(filter(None, (self.message, self.where, self.hint)))
        return inert(f"{place}: {self.severity}: {details}")


class CheckReport(msgspec.Struct, frozen=True, kw_only=True):
    """`problems` are in the order of the file. `errors` and `warnings` count them."""

    problems: tuple[Problem, ...]
    errors: int
    warnings: int


def problem_of(diagnostic: Diagnostic) -> Problem:
    file, line, column = diagnostic.location or Location("")
    return Problem(
        file=file,
        line=line or None,
        column=column or None,
        # In a binary model, which has no lines, the excerpt says where the problem is.
        where=None if line else diagnostic.excerpt.strip() or None,
        severity=diagnostic.severity,
        rule=diagnostic.rule,
        message=diagnostic.message,
        # A hint can be a subclass that carries an editor's fix.
        hint=str(diagnostic.hint) or None,
    )


def report_of(diagnostics: Iterable[Diagnostic]) -> CheckReport:
    problems = tuple(map(problem_of, diagnostics))
    errors = sum(problem.severity == "error" for problem in problems)
    return CheckReport(problems=problems, errors=errors, warnings=len(problems) - errors)
