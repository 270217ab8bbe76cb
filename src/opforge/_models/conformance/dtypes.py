"""Finds the dtypes that a runtime lacks nearly everywhere, so that its file says so once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._models.conformance.conditions import Table
from opforge._models.conformance.observations import Observation, dtypes_of

# A dtype is lacking throughout, and not in an operator, where this many were tried with it.
_MANY_OPERATORS = 10
# It may still pass where it is a constant, which the runtime computes as it loads the model.
_MOSTLY_REFUSED = 0.8


class Lacks(NamedTuple):
    """The `dtypes` that the file leaves out. With `rounds`, double is computed as float."""

    dtypes: frozenset[str]
    rounds: bool

    def beyond(self, observations: Sequence[Observation]) -> list[Observation]:
        """Those cases of one operator that the file's own list does not account for."""
        answered = (dtypes_of(seen) for seen in observations if seen.outcome != "refused")
        absent = self.dtypes.difference(*answered) | ({"float64"} if self.rounds else set())
        return [seen for seen in observations if absent.isdisjoint(dtypes_of(seen))]

    def restated(self, support: m.Support, observations: Sequence[Observation]) -> m.Support:
        """An operator lists its dtypes only where they differ from the file's."""
        columns = Table(observations, sees_feeds=False).columns
        stated = {limit.parameter: limit for limit in support.limits if limit.kind == "dtypes"}
        listed = {}
        for name in (name for kind, name in columns if kind == "dtypes"):
            tried = set(columns["dtypes", name])
            taken = set(stated[name].values) if name in stated else tried
            if taken != tried - self.dtypes:
                listed[name] = tuple(sorted(taken, key=str))
        if "" in listed and len(listed) > 1:
            # `dtypes` is either a list or a mapping.
            listed[observations[0].data] = listed.pop("")
        limits = [m.Limit(kind="dtypes", parameter=n, values=taken) for n, taken in listed.items()]
        limits += (limit for limit in support.limits if limit.kind != "dtypes")
        return replace(support, limits=tuple(limits))


def lacks_of(operators: Iterable[Sequence[Observation]]) -> Lacks:
    """`operators` gives the cases of each in turn."""
    users: Counter[str] = Counter()
    outcomes: dict[str, Counter[bool]] = defaultdict(Counter)
    rounding = 0
    for observations in operators:
        users.update({dtype for seen in observations for dtype in dtypes_of(seen)})
        rounding += any(seen.is_rounded for seen in observations)
        for seen in observations:
            for dtype in dtypes_of(seen):
                outcomes[dtype][seen.outcome == "refused"] += 1
    refused = {d for d, each in outcomes.items() if each[True] >= _MOSTLY_REFUSED * each.total()}
    lacking = {dtype for dtype in refused if users[dtype] >= _MANY_OPERATORS}
    if refused == outcomes.keys():
        return Lacks(frozenset(), False)
    rounds = rounding >= max(_MANY_OPERATORS, users["float64"] / 3)
    if lacking or rounds:
        # The file then lists the others, and must not list one that hardly ever ran.
        lacking |= refused | ({dtype.name for dtype in DTYPES} - outcomes.keys())
    return Lacks(frozenset(lacking | ({"float64"} if rounds else set())), rounds)
