"""The three kinds of pattern, and the sets in which a caller hands them to the driver.

An upgrade or a downgrade edits a node as it crosses one version of its operator. A decomposition
builds the node's results from other operators. Each raises Refused where it knows no equivalent.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from opforge import model as m
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.expansion import text_decomposition
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.rewriter import Rewriter

Edit = Callable[[Node, Rewriter], None]
# Gives a value for each output. Those that nothing reads may be "" or missing.
Decompose = Callable[[Node, Builder], str | Sequence[str]]
Direction = Literal["upgrade", "downgrade"]

_NEWEST = 2**31
_Edit = TypeVar("_Edit", bound=Edit)
_Decompose = TypeVar("_Decompose", bound=Decompose)


class Step(NamedTuple):
    """An upgrade or a downgrade. One for a finding of steps.toml has its name and no operators."""

    name: str
    kind: Direction
    apply: Edit
    domain: str = m.DEFAULT_DOMAIN
    operators: tuple[str, ...] = ()
    version: int = 0
    about: frozenset[str] = frozenset()


class Decomposition(NamedTuple):
    """It gets nodes of the opsets from `since` to `until`; the driver first moves others there.

    One with a higher `fallback` is tried only where no lower one fits. `body` is its ONNX text.
    """

    name: str
    apply: Decompose
    domain: str
    operators: tuple[str, ...]
    since: int = 1
    until: int = _NEWEST
    fallback: int = 0
    body: str = ""

    @property
    def kind(self) -> str:
        return "decomposition"


Pattern = Step | Decomposition


class PatternSet:
    """Made of other sets, and filled by its decorators. A pattern has the name of its function."""

    def __init__(self, *parts: "PatternSet | Pattern") -> None:
        self._patterns: list[Pattern] = []
        self._named: dict[tuple[str, str], object] = {}
        self._index: dict[Hashable, list[Pattern]] = {}
        for part in parts:
            for pattern in part if isinstance(part, PatternSet) else [part]:
                self.add(pattern)

    def __iter__(self) -> Iterator[Pattern]:
        return iter(self._patterns)

    def add(self, pattern: Pattern) -> None:
        """One function may be added for several operators or versions."""
        first = self._named.setdefault((pattern.kind, pattern.name), pattern.apply)
        if first is not pattern.apply or pattern in self._patterns:
            raise ValueError(f"there is already a pattern named {pattern.name} ({pattern.kind})")
        self._patterns.append(pattern)
        keys = [(pattern.kind, pattern.domain, operator) for operator in pattern.operators]
        for key in keys or [(pattern.kind, "", pattern.name)]:
            self._index.setdefault(key, []).append(pattern)

    def steps(self, direction: Direction, domain: str, operator: str) -> list[Step]:
        found = self._index.get((direction, domain, operator), ())
        return [pattern for pattern in found if isinstance(pattern, Step)]

    def step_for(self, direction: Direction, finding: str) -> Step | None:
        return next(iter(self.steps(direction, "", finding)), None)

    def decompositions(self, domain: str, operator: str) -> list[Decomposition]:
        found = self._index.get(("decomposition", domain, operator), ())
        return [pattern for pattern in found if isinstance(pattern, Decomposition)]

    def upgrade(
        self, operators: str, about: str, *, to: int, domain: str = m.DEFAULT_DOMAIN
    ) -> Callable[[_Edit], _Edit]:
        """For a node that a change to a parameter in `about` touches, on its way `to` a version."""
        return self._step("upgrade", "", domain, operators, to, about)

    def downgrade(
        self, operators: str, about: str, *, below: int, domain: str = m.DEFAULT_DOMAIN
    ) -> Callable[[_Edit], _Edit]:
        """As `upgrade`. It also serves a runtime that lacks what the version brought."""
        return self._step("downgrade", "", domain, operators, below, about)

    def upgrade_for(self, finding: str) -> Callable[[_Edit], _Edit]:
        """For the nodes that the finding of this name in steps.toml touches."""
        return self._step("upgrade", finding)

    def downgrade_for(self, finding: str) -> Callable[[_Edit], _Edit]:
        return self._step("downgrade", finding)

    def _step(
        self,
        direction: Direction,
        name: str,
        domain: str = m.DEFAULT_DOMAIN,
        operators: str = "",
        version: int = 0,
        about: str = "",
    ) -> Callable[[_Edit], _Edit]:
        def register(edit: _Edit) -> _Edit:
            where = domain, tuple(operators.split()), version, frozenset(about.split())
            self.add(Step(name or _name(edit), direction, edit, *where))
            return edit

        return register

    def decomposition(
        self,
        operators: str,
        domain: str = m.DEFAULT_DOMAIN,
        *,
        since: int = 1,
        until: int = _NEWEST,
        fallback: int = 0,
    ) -> Callable[[_Decompose], _Decompose]:
        """It must read, pass on or `ignore` each input and attribute that a node gives."""

        def register(decompose: _Decompose) -> _Decompose:
            where = domain, tuple(operators.split()), since, until, fallback
            self.add(Decomposition(_name(decompose), decompose, *where))
            return decompose

        return register

    def body(
        self,
        name: str,
        operators: str,
        text: str,
        domain: str = m.DEFAULT_DOMAIN,
        *,
        when: Callable[[Node], bool] | None = None,
        since: int = 1,
        until: int = _NEWEST,
        fallback: int = 0,
    ) -> None:
        """A decomposition as a function in ONNX text, for the nodes that `when` accepts."""
        where = domain, tuple(operators.split()), since, until, fallback
        self.add(Decomposition(name, text_decomposition(text, when), *where, text))


def _name(function: Edit | Decompose) -> str:
    return function.__name__.strip("_").replace("_", "-")
