"""What the nodes of a graph imply about its sizes, since a run fails where they do not fit.

Adding a mask of length T to scores of length L gives either, as either may be 1. When the sum is
then multiplied by L values, it has the length L, and so has everything that came from it.
"""

from collections.abc import Iterable

from opforge._onnx import dims
from opforge._onnx.calls import Call, Subgraph, Values
from opforge._onnx.dims import Size, zeros
from opforge._onnx.value_info import ValueInfo

# Each fact is applied to those before it, so without a limit they would take quadratic time.
_MOST_FACTS = 64


class Facts:
    """Plainer sizes for parts of expressions, such as `S` for `min(512, S)`. Names stay."""

    def __init__(self) -> None:
        self._parts: dict[str, Size] = {}
        self._positive: frozenset[str] = frozenset()
        self._equalities: dict[tuple[Size, Size], None] = {}
        self._simplified: dict[ValueInfo, ValueInfo] = {}

    def learn(self, call: Call) -> None:
        """Takes in what a node needs of its sizes. Every run must go through that node."""
        if not call.positive <= self._positive and len(self._positive) < _MOST_FACTS:
            self._positive |= call.positive
            self._simplified.clear()
        for pair in call.equalities:
            if pair in self._equalities or len(self._equalities) >= _MOST_FACTS:
                continue
            self._equalities[pair] = None
            solved = dims.solutions(*(dims.substitute(size, self._parts) for size in pair))
            part = max(solved, key=len, default="")
            value = solved.get(part)
            if value is not None and dims.names(part) != {part} and len(str(value)) < len(part):
                known = {old: dims.substitute(s, {part: value}) for old, s in self._parts.items()}
                self._parts = {old: s for old, s in known.items() if s is not None}
                self._parts[part] = value
                self._simplified.clear()

    def simplified(self, values: Values) -> Values:
        return tuple(map(self._simplify, values)) if self._parts or self._positive else values

    def apply(self, calls: Iterable[Call]) -> None:
        """Simplifies the sizes of calls, which may have come before a fact was learnt."""
        for call in calls if self._parts or self._positive else ():
            call.inputs, call.inferred, call.outputs = map(
                self.simplified, (call.inputs, call.inferred, call.outputs)
            )
            for name, graph in call.subgraphs.items():
                call.subgraphs[name] = Subgraph(*map(self.simplified, graph))

    def fitting(self) -> dict[str, Size]:
        """Values for some names, in terms of the others, that make the sizes fit together.

        They need not be the only ones: a mask of length 1 would fit too.
        """
        chosen: dict[str, Size] = {}
        for pair in self._equalities:
            first, second = (dims.substitute(size, chosen) for size in pair)
            if choice := _choice(first, second) or _choice(second, first):
                chosen = {name: dims.substitute(s, choice) for name, s in chosen.items()} | choice
        return chosen

    def _simplify(self, info: ValueInfo) -> ValueInfo:
        if (found := self._simplified.get(info)) is None:
            shape = info.shape and tuple(map(self._size, info.shape))
            items = info.items and tuple(
                self._size(item) if isinstance(item, str) else item for item in info.items
            )
            found = self._simplified[info] = ValueInfo(info.type, shape, items, info.stored)
        return found

    def _size(self, size: Size) -> Size:
        plainer = dims.substitute(size, self._parts) if self._parts else size
        return zeros.given_positive(size if plainer is None else plainer, self._positive)


def _choice(size: Size, wanted: Size) -> dict[str, Size]:
    """A value for a name of `size` that makes it `wanted`, and is never negative."""
    solved = dims.solutions(size, wanted)
    for name in sorted(dims.names(size) - dims.names(wanted)):
        value = solved.get(name, wanted if isinstance(wanted, str) else None)
        if dims.lowest(value) >= 0 and dims.substitute(size, {name: value}) == wanted:
            return {name: value}
    return {}
