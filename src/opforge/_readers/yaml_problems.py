"""Collects the mistakes in YAML files, so that one run reports them all."""

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError
from opforge._base.phrases import code
from opforge._readers.yaml_file import Mapping, Node, Scalar, is_null

_MOST_REPORTED = 200
_MOST_WITH_REPEATS = 2000


class Problems:
    def __init__(self) -> None:
        self.count = 0
        # An alias repeats the mistakes of its anchor, which are worth reporting once.
        self._distinct: dict[Diagnostic, None] = {}

    def add(self, place: Node | Location, message: str, hint: str = "") -> None:
        location = place if isinstance(place, Location) else place.location
        self.extend(Diagnostic(message, location, hint=hint))

    def extend(self, *diagnostics: Diagnostic) -> None:
        for diagnostic in diagnostics:
            if len(self._distinct) == _MOST_REPORTED or self.count == _MOST_WITH_REPEATS:
                raise OpforgeError(*self._in_order(), f"stopped after {self.count} mistakes")
            self.count += 1
            self._distinct[diagnostic] = None

    def raise_any(self) -> None:
        if self._distinct:
            raise OpforgeError(*self._in_order())

    def _in_order(self) -> list[Diagnostic]:
        return sorted(self._distinct, key=lambda problem: problem.location or Location(""))


def describe(node: Node) -> str:
    if isinstance(node, Scalar):
        return "nothing" if is_null(node) else code(node.text)
    return "a mapping" if isinstance(node, Mapping) else "a list"
