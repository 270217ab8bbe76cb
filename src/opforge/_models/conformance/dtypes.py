"""Finds the dtypes that a runtime lacks nearly everywhere, so that its file says so once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.dtypes import DTYPES
from opforge._models.conformance.conditions import Table
from opforge._models.conformance.observations import Observation, dtypes_of

# A dtype is lacking throughout, and not in an operator, where this many were tried with it.
_MANY_OPERATORS = 10


class Lacks(NamedTuple):
    """The `dtypes` that the file leaves out. With `rounds`, double is computed as float."""

    dtypes: frozenset[str]
    rounds: bool

    def beyond(self, observations: Sequence[Observation]) -> list[Observation]:
        """Those cases of one operator that the file's own list does not account for."""
        absent = self.dtypes - _answered(observations) | ({"float64"} if self.rounds else set())
        return [seen for seen in observations if absent.isdisjoint(dtypes_of(seen))]

    def restated(self, support: m.Support, observations: Sequence[Observation]) -> m.Support:
        """An operator lists its dtypes only where they differ from the file's."""
        columns = Table(observations).columns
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


def _answered(observations: Sequence[Observation]) -> set[str]:
    """A runtime may fold a node of constants as it loads it, in a dtype that no kernel has."""
    fed = [seen for seen in observations if any(kind == "computed" for kind, _, _ in seen.facts)]
    answered = (seen for seen in fed or observations if seen.outcome != "refused")
    return {dtype for seen in answered for dtype in dtypes_of(seen)}


def lacks_of(operators: Iterable[Sequence[Observation]]) -> Lacks:
    """`operators` gives the cases of each in turn. Most of them decide."""
    tried: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    rounding = 0
    for observations in operators:
        if answered := _answered(observations):
            tried.update({dtype for seen in observations for dtype in dtypes_of(seen)})
            taken.update(answered)
            rounding += any(seen.is_rounded for seen in observations)
    refused = {dtype for dtype in tried if 2 * taken[dtype] < tried[dtype]}
    rounds = rounding >= max(_MANY_OPERATORS, tried["float64"] / 3)
    if not rounds and all(tried[dtype] < _MANY_OPERATORS for dtype in refused):
        return Lacks(frozenset(), False)
    # The file lists the others, and must not list one that no case had.
    untried = {dtype.name for dtype in DTYPES} - tried.keys()
    return Lacks(frozenset(refused | untried | ({"float64"} if rounds else set())), rounds)
