"""What a rule is, and the sets in which files collect theirs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from opforge import model as m
from opforge._onnx.calls import Call, Values
from opforge._onnx.value_info import Shape, ValueInfo

# A tuple is the shape of the first result, and a list has an entry for each result. An entry is a
# ValueInfo where the schema does not tell the result's type.
Shapes = Shape | list[Shape | None] | list[Shape] | list[Shape | ValueInfo | None] | None
Infer = Callable[[Call], Shapes]
Constraint = Callable[[Call], None]
# Given the results' shapes, the elements of the one result, or a list for each of several.
Fold = Callable[[Call, Values], Any]
Key = tuple[str, str]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Unknown(Exception):
    """Ends a rule that needs something which is not known. That is no mistake in the node."""


@dataclass(frozen=True, slots=True)
class Rule:
    """All that opforge knows of one operator beyond its schema, in every version.

    Each part gets only a call that fits the schema, and may raise Mismatch or Unknown. Without
    `shapes`, they come from onnx's inference or from the operator's body.

    An operator `is_disputed` if onnx infers sizes for it that runs contradict. Its rule leaves
    those unknown.
    """

    constraints: Constraint | None = None
    shapes: Infer | None = None
    fold: Fold | None = None
    is_disputed: bool = False


class RuleSet:
    """The rules of one file. Its methods take the operators' names, and most are decorators."""

    def __init__(self, domain: str = m.DEFAULT_DOMAIN) -> None:
        self._domain = domain
        self.parts: list[tuple[Key, str, Any]] = []

    def constraints(self, *names: str) -> Callable[[Constraint], Constraint]:
        return self._adding("constraints", names)

    def shapes(self, *names: str) -> Callable[[Infer], Infer]:
        return self._adding("shapes", names)

    def fold(self, *names: str) -> Callable[[Fold], Fold]:
        return self._adding("fold", names)

    def disputed(self, *names: str) -> None:
        self.parts += (((self._domain, name), "is_disputed", True) for name in names)

    def _adding(self, part: str, names: Sequence[str]) -> Callable[[_Function], _Function]:
        def add(function: _Function) -> _Function:
            self.parts += (((self._domain, name), part, function) for name in names)
            return function

        return add


def merged(sets: Iterable[RuleSet]) -> dict[Key, Rule]:
    rules: dict[Key, Rule] = {}
    for key, part, function in (entry for rule_set in sets for entry in rule_set.parts):
        rule = rules.get(key, Rule())
        if getattr(rule, part):
            raise ValueError(f"{key[1]} of {key[0]} has two rules for its {part}")
        rules[key] = replace(rule, **{part: function})
    return rules
