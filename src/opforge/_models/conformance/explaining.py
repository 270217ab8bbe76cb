"""Finds the shortest rules that cover the cases which failed, and few of those which passed.

Rules are weighed by their description length: the bits that state their conditions, and those that
say which of their cases failed. So a flag that is ignored is one rule, although some cases with it
pass by chance, while two faults that are apart stay two rules.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opforge._models.conformance.conditions import Condition, Table

_FOR_A_RULE = 4.0
_AGAINST_CHANCE = 6.0
_MOST_CONDITIONS = 4
_BEAM = 5


class Rule(NamedTuple):
    """All of its conditions hold of its `cases`."""

    conditions: tuple[Condition, ...]
    cases: int


class Costs(NamedTuple):
    """A rule pays `for_a_pass` bits for each case that it takes in and that passed.

    Where cases `pass_by_chance`, it takes several of them to make a rule narrower.
    """

    for_a_pass: float
    pass_by_chance: bool = False


class Search:
    """`weight` is what a case is worth as evidence, where revisions repeat it."""

    def __init__(self, table: Table, passed: int, costs: Costs, weight: float) -> None:
        self._table, self._passed, self._costs, self._weight = table, passed, costs, weight

    def explain(self, failed: int, within: Rule) -> list[Rule]:
        """Every rule has the conditions of `within`, and all that `failed` is in some rule."""
        self._failed, self._within = failed, within
        rules: list[Rule] = []
        left = within.cases
        best = [within] if failed else []
        while left & failed:
            rules.append(self._next_rule(left))
            left &= ~rules[-1].cases
            if not left & failed and self._length(rules) <= self._length(best):
                best = rules
        while shorter := min(self._simpler(best), key=self._length, default=None):
            if self._length(shorter) >= self._length(best):
                break
            best = shorter
        return best

    def _mixture(self, cases: int) -> float:
        """The bits that say which of these cases failed."""
        failed, passed = (cases & self._failed).bit_count(), (cases & self._passed).bit_count()
        ways = math.lgamma(failed + passed + 1) - math.lgamma(failed + 1) - math.lgamma(passed + 1)
        return self._weight * ways / math.log(2)

    def _cost(self, rule: Rule, cases: int) -> float:
        passes = self._weight * self._costs.for_a_pass * (cases & self._passed).bit_count()
        further = max(len(rule.conditions) - 1, 0) * self._costs.pass_by_chance
        stated = _FOR_A_RULE + sum(c.cost for c in rule.conditions) + _AGAINST_CHANCE * further
        return stated + self._mixture(cases) + passes

    def _length(self, rules: Sequence[Rule]) -> float:
        length, left = 0.0, self._within.cases
        for rule in rules:
            length += self._cost(rule, rule.cases & left)
            left &= ~rule.cases
        return math.inf if left & self._failed else length

    def _next_rule(self, left: int) -> Rule:
        """The one that says the most about the cases that no rule has yet."""

        def score(rule: Rule) -> float:
            rest = left & ~rule.cases
            # Each failure that is left will need a share of some other rule.
            later = self._weight * (rest & self._failed).bit_count()
            return self._cost(rule, rule.cases & left) + self._mixture(rest) + later

        beam, best = [self._within], self._within
        for _ in range(_MOST_CONDITIONS):
            narrower: dict[int, tuple[float, Rule]] = {}
            for rule in (found for each in beam for found in self._narrower(each, left)):
                if (bits := score(rule)) < narrower.get(rule.cases, (math.inf,))[0]:
                    narrower[rule.cases] = bits, rule
            beam = [rule for _, rule in sorted(narrower.values(), key=lambda x: x[0])[:_BEAM]]
            best = min([best, *beam], key=score)
        return best

    def _narrower(self, rule: Rule, left: int) -> Iterator[Rule]:
        failed, passed = (rule.cases & left & cases for cases in (self._failed, self._passed))
        if not passed:
            return
        for each in (*self._table.conditions, *self._table.lists(failed, passed)):
            if each.cases & failed and passed & ~each.cases and _fits(each, rule.conditions):
                yield Rule((*rule.conditions, each), rule.cases & each.cases)

    def _simpler(self, rules: list[Rule]) -> Iterator[list[Rule]]:
        """With one rule made wider, or two made one, and without those that it then takes in."""
        wider = [
            self._rule([each for each in rule.conditions if each is not dropped])
            for rule in rules
            for dropped in rule.conditions[len(self._within.conditions) :]
        ]
        joined = itertools.starmap(self._joined, itertools.combinations(rules, 2))
        for rule in dict.fromkeys([*rules, *wider, *joined]):
            others, left = [], self._failed & ~rule.cases
            for other in rules:
                others += [other] * bool(other.cases & left)
                left &= ~other.cases
            yield [*others, rule]

    def _joined(self, first: Rule, second: Rule) -> Rule:
        conditions = []
        for a, b in itertools.product(first.conditions, second.conditions):
            if a == b:
                conditions.append(a)
            elif a[:3] == b[:3] and a.test == "in" and a.kind != "values":
                conditions.append(self._table.among(a[:2], a.values + b.values))
        return self._rule(conditions)

    def _rule(self, conditions: Sequence[Condition]) -> Rule:
        cases = self._within.cases
        for each in conditions:
            cases &= each.cases
        return Rule(tuple(conditions), cases)


def _fits(new: Condition, others: Sequence[Condition]) -> bool:
    """Whether one entry of a runtime file can say them together."""
    return not any(
        (new.is_opposite and other.is_opposite)
        or new[:3] == other[:3]
        # `dtypes` and `ranks` are either a list or a mapping.
        or (new.kind == other.kind and bool(new.name) != bool(other.name))
        for other in others
    )
