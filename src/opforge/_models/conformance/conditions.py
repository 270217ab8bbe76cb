"""The things that could be said of an operator's cases, each with the cases of which it holds.

A set of cases is an integer with one bit for each, so that a search can try very many.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from opforge._models.conformance.observations import Observation, Value

# What it takes to state a condition, in bits. Of two that explain the same, the cheaper one wins.
_COSTS = {
    "choice": 3.0,
    "dtypes": 3.1,
    "attribute": 3.6,
    "ranks": 3.4,
    "present": 3.25,
    "absent": 4.5,
    "computed": 4.0,
    "constant": 5.0,
    "dynamic": 4.0,
    "mixed": 4.0,
    "broadcast": 4.0,
    "inputs": 3.2,
    "opset": 3.0,
    "operand": 7.0,
    "values": 9.0,
}
_FOR_A_FURTHER_VALUE = 1.0
# These can be stated only as the opposite of a limit, and an exception has room for one of those.
_OPPOSITES = frozenset({"computed", "dynamic", "mixed", "broadcast", "inputs"})
_LISTABLE = frozenset({"choice", "dtypes", "ranks", "attribute"})
_ORDERED = frozenset({"attribute", "operand", "inputs", "opset"})

Column = tuple[str, str]


class Condition(NamedTuple):
    """Some item is `in` the values, `above` or `below` the one value, `not` it, or `even`."""

    kind: str
    name: str
    test: Literal["in", "above", "below", "not", "even"]
    values: tuple[Value, ...]
    cases: int
    cost: float

    @property
    def is_opposite(self) -> bool:
        return self.kind in _OPPOSITES or (self.test != "in" and self.kind != "opset")


class Table:
    def __init__(self, observations: Sequence[Observation]) -> None:
        self.everything = (1 << len(observations)) - 1
        self.columns: dict[Column, dict[Value, int]] = defaultdict(lambda: defaultdict(int))
        has_one_dtype = all(seen.data for seen in observations)
        # An attribute that later became an input has one column, as it has one name in a file.
        inputs = {n for seen in observations for k, n, _ in seen.facts if k in ("operand", "fed")}
        for index, seen in enumerate(observations):
            facts = [*seen.facts, ("opset", "", seen.opset), ("values", "", seen.values)]
            for kind, name, value in facts:
                is_data = kind == "dtypes" and has_one_dtype and name == seen.data
                is_input = kind == "fed" or (kind == "attribute" and name in inputs)
                column = "operand" if is_input else kind, "" if is_data else name
                self.columns[column][value] |= 1 << index
        cheapest: dict[int, Condition] = {}
        for each in sorted(self._all(), key=lambda each: each.cost):
            if each.cases != self.everything:
                cheapest.setdefault(each.cases, each)
        self.conditions = list(cheapest.values())

    def among(self, column: Column, values: Iterable[Value]) -> Condition:
        chosen = tuple(sorted(set(values), key=lambda value: (isinstance(value, str), value)))
        cost = _cost(column) + _FOR_A_FURTHER_VALUE * (len(chosen) - 1)
        if column[0] == "ranks" and chosen == tuple(sorted(self.columns[column]))[-len(chosen) :]:
            # The highest ranks are one thing to say, and a common limit.
            cost = _cost(column) - 0.1
        # Single numbers say nothing of those that were not tried, where a range does.
        cost += 3 * (column[0] == "attribute" and not isinstance(chosen[0], str))
        # That an attribute is spelt out seldom matters, where it has a default.
        cost += 3 * (column[0] in ("present", "absent") and chosen == ("default",))
        return Condition(*column, "in", chosen, self._cases(column, chosen), cost)

    def lists(self, failed: int, passed: int) -> Iterator[Condition]:
        """For each column, the values with which cases failed, and those with which none passed."""
        for column, values in self.columns.items():
            if column[0] in _LISTABLE:
                suspects = [value for value, cases in values.items() if cases & failed]
                certain = [value for value in suspects if not values[value] & passed]
                for chosen in (suspects, certain)[: 1 + (suspects != certain)]:
                    if 1 < len(chosen) < len(values):
                        yield self.among(column, chosen)

    def _cases(self, column: Column, values: Iterable[Value]) -> int:
        cases = 0
        for value in values:
            cases |= self.columns[column][value]
        return cases

    def _all(self) -> Iterator[Condition]:
        for column, values in self.columns.items():
            kind = column[0]
            # The one dtype of an optional input only says that the input is given.
            if kind not in ("operand", "inputs", "opset") and (kind != "dtypes" or len(values) > 1):
                yield from (self.among(column, [value]) for value in values)
            if kind in _ORDERED and len(values) > 1:
                yield from self._ranges(column)

    def _ranges(self, column: Column) -> Iterator[Condition]:
        """They are a little cheaper than one value, as they also speak for those not tried."""
        kind, values = column[0], self.columns[column]
        numbers = sorted(value for value in values if not isinstance(value, str))
        cost = _cost(column) - 0.2
        # Of two bounds that take in the same cases the wider comes first, and so is the one kept.
        for index, number in enumerate(numbers):
            if above := self._cases(column, numbers[index + 1 :]):
                yield Condition(*column, "above", (number,), above, cost)
        for index, number in reversed(list(enumerate(numbers))) if kind != "inputs" else ():
            if below := self._cases(column, numbers[:index]):
                yield Condition(*column, "below", (number,), below, cost)
        if kind in ("attribute", "operand"):
            usual = max(values, key=lambda value: values[value].bit_count())
            others = self._cases(column, (value for value in values if value != usual))
            # An attribute that is ignored is wrong on both sides of its default.
            is_count = all(isinstance(n, int) for n in numbers)
            yield Condition(*column, "not", (usual,), others, cost + (0.1 if is_count else -0.1))
            even = [n for n in numbers if is_count and n % 2 == 0]
            if kind == "attribute" and len(even) > 1 and numbers[0] > 0:
                yield Condition(*column, "even", (), self._cases(column, even), cost + 0.5)


def _cost(column: Column) -> float:
    kind, name = column
    return _COSTS[kind] + 2 * (kind == "ranks" and name != "")
