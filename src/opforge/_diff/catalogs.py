"""Compares two catalogs, operator by operator."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.conventions import Convention, convention_of
from opforge._catalog.selection import is_internal, with_internal
from opforge._diff.changes import Change, change
from opforge._diff.revisions import compare_revisions, removal, retirement
from opforge._diff.schemas import compare_schemas, membership_changes


class Finding(NamedTuple):
    """A change from version `old` to version `new` of an operator.

    A version is None on the side that lacks the operator, and in a domain without opsets.
    """

    domain: str
    operator: str
    old: int | None
    new: int | None
    change: Change

    @property
    def in_place(self) -> bool:
        """Whether a version that the old source had released is now different."""
        return self.old is not None and self.old == self.new


_Step = tuple[m.Revision | None, m.Revision | None, Change]


def compare_catalogs(
    old: m.Catalog, new: m.Catalog, *, history: bool = True, internal: bool = False
) -> list[Finding]:
    """By domain and operator. Without `history`, only the revisions last in force are compared.

    Operators that a framework keeps out of saved graphs are left out unless `internal` is set.
    """
    old, new = with_internal(old), with_internal(new)
    left_out_before, left_out_now = (
        {(o.domain, o.operator): o.reason for o in catalog.omitted} for catalog in (old, new)
    )
    is_like = _is_installed(old) == _is_installed(new)
    old, new = _comparable(old, new), _comparable(new, old)
    old_kernels, new_kernels = _providers(old), _providers(new)
    findings = []
    # A domain that was renamed and keeps its old name as an alias is still the same one.
    domains = (new.domain(domain.name) or domain for domain in (*old.domains, *new.domains))
    for domain in {domain.name: domain for domain in domains}.values():
        earlier = next(filter(old.domain, domain.names), domain.name)
        olds, news = _operators(old, earlier), _operators(new, domain.name)
        convention = convention_of(domain)
        renamings = _alias_changes(old.domain(earlier), new.domain(domain.name))
        # Of an operator that an earlier release left out of a catalog, only the name is known.
        named = (name for owner, name in left_out_before if owner == domain.name)
        for name in sorted({*olds, *news, *(named if convention.saves_internal else ())}):
            was, now, key = olds.get(name), news.get(name), (domain.name, name)
            is_private = all(map(is_internal, filter(None, (was, now))))
            if is_private and not (internal or convention.saves_internal):
                continue
            if was and now and convention_of(domain).declared:
                steps = _redeclared(was.latest, now.latest, old_kernels[key], new_kernels[key])
            elif was and now:
                steps = chain(_evolved(was, now, history, convention), renamings)
            elif was:
                steps = _gone(
                    was, left_out_now.get(key), history and bool(domain.opsets), convention
                )
            elif now:
                steps = _arrived(now, left_out_before.get(key))
            else:
                is_gone = is_like and key not in left_out_now
                steps = iter([(None, None, removal())] if is_gone else [])
            for before, after, found in steps:
                old_since, new_since = (
                    r.since if r and domain.opsets else None for r in (before, after)
                )
                findings.append(Finding(domain.name, name, old_since, new_since, found))
    return findings


def _alias_changes(old: m.Domain | None, new: m.Domain | None) -> list[_Step]:
    """They hold for each operator of the domain."""
    if old is None or new is None:
        return []
    was, now = set(old.names), set(new.names)
    lost = (("alias-removed", f"no longer call its domain {code(n)}") for n in sorted(was - now))
    gained = (("alias-added", f"now also call its domain {code(n)}") for n in sorted(now - was))
    return [(None, None, change(rule, f"Models can {what}")) for rule, what in (*lost, *gained)]


def _comparable(catalog: m.Catalog, other: m.Catalog) -> m.Catalog:
    """An installed framework knows more than its file of definitions. That is no change."""
    if not _is_installed(catalog) or _is_installed(other):
        return catalog
    domains = []
    for domain in catalog.domains:
        implied, named = convention_of(domain).implied_tags, _operators(other, domain.name)
        operators = (
            replace(operator, revisions=tuple(_untagged(r, implied) for r in operator.revisions))
            for operator in domain.operators
            if "live_only" not in operator.latest.traits or operator.name in named
        )
        domains.append(replace(domain, operators=tuple(operators)))
    declared = {(kernel.domain, kernel.operator, kernel.provider) for kernel in other.kernels}
    kernels = (
        k
        for k in catalog.kernels
        if not k.live_only or (k.domain, k.operator, k.provider) in declared
    )
    return replace(catalog, domains=tuple(domains), kernels=tuple(kernels))


def _is_installed(catalog: m.Catalog) -> bool:
    return any(kernel.live_only for kernel in catalog.kernels)


def _untagged(revision: m.Revision, tags: tuple[str, ...]) -> m.Revision:
    return replace(revision, tags=tuple(tag for tag in revision.tags if tag not in tags))


def _providers(catalog: m.Catalog) -> defaultdict[tuple[str, str], list[str]]:
    providers = defaultdict(list)
    for kernel in catalog.kernels:
        providers[kernel.domain, kernel.operator].append(kernel.provider)
    return providers


def _redeclared(
    old: m.Revision, new: m.Revision, old_kernels: list[str], new_kernels: list[str]
) -> Iterator[_Step]:
    kernels = membership_changes(
        old_kernels, new_kernels, "kernel", "kernel-added", "kernel-removed"
    )
    return ((old, new, found) for found in (*compare_schemas(old, new), *kernels))


def _operators(catalog: m.Catalog, name: str) -> dict[str, m.Operator]:
    domain = catalog.domain(name)
    return {operator.name: operator for operator in domain.operators} if domain else {}


def _works(revision: m.Revision) -> bool:
    return revision.lifecycle != "removed"


def _is_shown(revision: m.Revision) -> bool:
    return _works(revision) and revision.surface.visibility == "visible"


def _arrived(operator: m.Operator, left_out: str | None) -> Iterator[_Step]:
    """`left_out` is why the other catalog was saved without the operator, if it was."""
    latest = operator.latest
    if left_out is None and _works(latest):
        yield None, latest, change("operator-added", "The operator is new")
    elif left_out == "deprecated" and _works(latest):
        yield None, latest, change("operator-restored", "The operator is back")
    elif left_out and _is_shown(latest):
        yield None, latest, change("binding-added", f"Bindings now have it: it was {left_out}")


def _gone(
    operator: m.Operator, left_out: str | None, history: bool, convention: Convention
) -> Iterator[_Step]:
    latest = operator.latest
    if convention.runs_removed and left_out == "deprecated" and _works(latest):
        yield latest, None, retirement()
    elif convention.runs_removed and left_out is None and not _works(latest):
        yield latest, None, replace(removal(), breaks=("models",))
    elif left_out in (None, "deprecated") and _works(latest):
        yield latest, None, removal()
    elif left_out and _is_shown(latest):
        yield (
            latest,
            None,
            change("operator-hidden", f"Bindings now leave it out: it is {left_out}"),
        )
    elif left_out is None and history:
        yield from map(_withdrawn, filter(_works, operator.revisions))


def _withdrawn(revision: m.Revision) -> _Step:
    message = f"Version {revision.since} was released and is now gone"
    return revision, None, change("revision-removed", message)


def _evolved(
    old: m.Operator, new: m.Operator, history: bool, convention: Convention
) -> Iterator[_Step]:
    was = {revision.since: revision for revision in old.revisions}
    now = {revision.since: revision for revision in new.revisions}
    pairs = [(old.latest, new.latest)]
    if history:
        # Edits to the last released version are reported there, and not again in the step from it.
        start = now.get(old.latest.since, old.latest)
        pairs = [(start, new.latest)] if start.since != new.latest.since else []
        pairs += [(was[since], now[since]) for since in reversed(was) if since in now]
        for since in sorted(now.keys() - was.keys()):
            if since >= min(old.latest.since, new.latest.since):
                continue
            if replaced := old.at(since):
                pairs.append((replaced, now[since]))
            elif _works(now[since]):
                message = f"The operator now also has the earlier version {since}"
                yield None, now[since], change("operator-added", message)
        yield from (_withdrawn(r) for r in old.revisions if r.since not in now and _works(r))
    between = (*old.revisions, *new.revisions)
    for before, after in pairs:
        if before != after:
            exported = (_exported(revision, old.name) for revision in (before, after))
            changes = compare_revisions(*exported, between=between, convention=convention)
            yield from ((before, after, found) for found in changes)


def _exported(revision: m.Revision, name: str) -> m.Revision:
    """An operator without endpoints is exported under its own name."""
    surface = revision.surface
    return replace(revision, surface=replace(surface, endpoints=surface.endpoints or (name,)))
