"""Which kernels a revision has, and for which combinations of types."""

from collections.abc import Iterable
from typing import NamedTuple

from opforge import model as m
from opforge._base.phrases import listed
from opforge._catalog.conventions import convention_of
from opforge._catalog.wording import group_types, type_text

# The types that a kernel takes for each variable that it limits.
Combination = dict[str, frozenset[m.Type]]


class Constraint(NamedTuple):
    name: str
    groups: list[tuple[str, list[str]]]
    doc: str = ""


class Support(NamedTuple):
    """A node runs when its types fit one row. A row without constraints takes every type."""

    provider: str
    rows: list[list[Constraint]]


def constraint(name: str, allowed: Iterable[m.Type], doc: str = "") -> Constraint:
    return Constraint(name, group_types(allowed) or [("any tensor", [])], doc)


class Kernels:
    """A catalog's kernels, by the operator that they implement."""

    def __init__(self, catalog: m.Catalog) -> None:
        backends = {domain.name: domain.backend for domain in catalog.domains}
        self._by_operator: dict[tuple[str, str], list[m.Kernel]] = {}
        self._providers: dict[str, set[str]] = {}
        self._newest: dict[str, int] = {}
        for kernel in catalog.kernels:
            if kernel.domain in backends:
                self._by_operator.setdefault((kernel.domain, kernel.operator), []).append(kernel)
                self._providers.setdefault(backends[kernel.domain], set()).add(kernel.provider)
                known = self._newest.get(kernel.domain, 0)
                self._newest[kernel.domain] = max(known, kernel.first, kernel.last or 0)

    def providers(self, domain: m.Domain) -> list[str]:
        """Those that were looked at for this domain's framework; none without a list of kernels."""
        return sorted(self._providers.get(domain.backend, ()))

    def devices(self, domain: m.Domain) -> list[str]:
        """The providers that a reader chooses between."""
        providers = self.providers(domain)
        return [name for name in convention_of(domain).devices if name in providers] or providers

    def newest_opset(self, domain: m.Domain) -> int | None:
        """The last one that a kernel names. The runtime may not load a later one at all."""
        return self._newest.get(domain.name)

    def combinations(
        self, domain: m.Domain, operator: m.Operator, revision: m.Revision
    ) -> dict[str, list[Combination]]:
        """By provider. Together, a provider's take just what its kernels and the schema do."""
        found: dict[str, list[Combination]] = {}
        for kernel in self._by_operator.get((domain.name, operator.name), ()):
            if kernel.implements(revision):
                combination = {
                    v.name: _also_allowed(v, revision) for v in kernel.types if v.allowed
                }
                if all(combination.values()):
                    found.setdefault(kernel.provider, []).append(combination)
        return {provider: _joined(found[provider]) for provider in sorted(found)}

    def support(
        self, domain: m.Domain, operator: m.Operator, revision: m.Revision
    ) -> list[Support] | None:
        if not self.providers(domain) or revision.lifecycle == "removed":
            return None
        return [
            Support(provider, [[constraint(*each) for each in sorted(row.items())] for row in rows])
            for provider, rows in self.combinations(domain, operator, revision).items()
        ]

    def note(
        self,
        domain: m.Domain,
        operator: m.Operator,
        revision: m.Revision,
        support: list[Support] | None,
    ) -> str:
        """What goes with a table of kernels, or stands in for an empty one."""
        if support is None:
            return ""
        sentences = []
        if operator.name in convention_of(domain).built_in:
            sentences.append("The runtime needs no kernel for this operator.")
        elif not support:
            sentences.append("No kernel was found for this version.")
            if is_expandable(revision):
                sentences.append("A runtime can expand the function body instead.")
        elif any(len(each.rows) > 1 for each in support):
            sentences.append("The types of a node must all fit one row.")
        return " ".join([*sentences, self.looked_at(domain)])

    def looked_at(self, domain: m.Domain) -> str:
        devices = self.devices(domain)
        others = len(self.providers(domain)) - len(devices)
        names = [*devices, f"{others} other kinds of kernel"] if others else devices
        return f"Looked at: {listed(names)}. The sources list no others."


def _also_allowed(variable: m.TypeVariable, revision: m.Revision) -> frozenset[m.Type]:
    """A kernel often serves several revisions, and takes types that the older ones refuse."""
    declared = revision.type_variable(variable.name)
    if declared is None or not declared.allowed:
        return frozenset(variable.allowed)
    # By their words, because kernels and schemas spell the values of a map differently.
    taken = {type_text(type_) for type_ in variable.allowed}
    return frozenset(type_ for type_ in declared.allowed if type_text(type_) in taken)


def _joined(rows: list[Combination]) -> list[Combination]:
    """Joins rows that differ in one variable alone, which adds no combination of types."""
    for name in sorted({name for row in rows for name in row}, reverse=True):
        by_rest: dict[object, Combination] = {}
        for row in rows:
            rest = name in row, frozenset(item for item in row.items() if item[0] != name)
            known = by_rest.setdefault(rest, dict(row))
            if name in row:
                known[name] |= row[name]
        rows = list(by_rest.values())
    return rows if rows[0] else rows[:1]


def is_expandable(revision: m.Revision) -> bool:
    """The bodies of ONNX Runtime's own operators are opforge's, and no runtime has them."""
    return bool(revision.bodies) and revision.origin != "onnxruntime"
