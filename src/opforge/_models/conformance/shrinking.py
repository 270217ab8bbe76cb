"""Finds which of a failing case's changes make it fail, by putting each back in turn.

A random combination changes many things, and a rule that rests on it alone would name the wrong
ones. The cases that are tried on the way are evidence like any other.
"""

from collections.abc import Callable

from opforge._onnx.cases.case import Case

# For each revision. A back end that fails at random would otherwise be tried without end.
_MOST_SHRUNK = 12


class Shrinker:
    """Serves one revision on one back end. `outcome_of` runs a case, unless that was done."""

    def __init__(
        self, without_change: Callable[[Case, str], Case | None], outcome_of: Callable[[Case], str]
    ) -> None:
        self._without_change, self._outcome_of = without_change, outcome_of
        self._causes: list[tuple[str, frozenset[tuple[str, int]]]] = []
        self._shrunk = 0

    def shrink(self, case: Case, outcome: str) -> None:
        """Does nothing where a smaller case that failed in the same way is known."""
        if any(outcome == known and cause <= case.changes for known, cause in self._causes):
            return
        if len(case.varied) > 2 and self._shrunk < _MOST_SHRUNK:
            self._shrunk += 1
            for key in case.varied:
                simpler = self._without_change(case, key) if key in case.varied else None
                if simpler and self._outcome_of(simpler) == outcome:
                    case = simpler
        self._causes.append((outcome, case.changes))
