"""The three kinds of pattern, and the tables that the driver finds them in.

A pattern changes its Draft or replaces it, and raises Unmovable where it knows no equivalent.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from opforge import model as m
from opforge._onnx.rewrite.draft import Draft

Pattern = Callable[[Draft], None]
_Decorator = Callable[[Pattern], Pattern]


class Rule(NamedTuple):
    name: str
    apply: Pattern
    about: frozenset[str] = frozenset()


MENDS: dict[str, Rule] = {}
ADAPTS: defaultdict[tuple[str, str, int, bool], list[Rule]] = defaultdict(list)
REPLACES: dict[tuple[str, str], Rule] = {}


def mends(name: str) -> _Decorator:
    """For the nodes that the finding of this name in steps.toml touches, in either direction."""

    def register(pattern: Pattern) -> Pattern:
        MENDS[name] = Rule(name, pattern)
        return pattern

    return register


def adapts(
    operators: str, about: str, *, up_to: int = 0, below: int = 0, domain: str = m.DEFAULT_DOMAIN
) -> _Decorator:
    """For a node that a change to one of the parameters `about` touches, as it crosses a version.

    The rule has the name of the pattern's function.
    """

    def register(pattern: Pattern) -> Pattern:
        for operator in operators.split():
            rule = Rule(_name(pattern), pattern, frozenset(about.split()))
            ADAPTS[domain, operator, up_to or below, bool(up_to)].append(rule)
        return pattern

    return register


def replaces(operators: str, domain: str = m.DEFAULT_DOMAIN) -> _Decorator:
    """For an operator that the target lacks. Its function body is the next choice."""

    def register(pattern: Pattern) -> Pattern:
        for operator in operators.split():
            REPLACES[domain, operator] = Rule(_name(pattern), pattern)
        return pattern

    return register


def _name(pattern: Pattern) -> str:
    return pattern.__name__.replace("_", "-")
