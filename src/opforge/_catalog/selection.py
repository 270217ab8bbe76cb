"""Makes one catalog from several, and smaller catalogs from one."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.limits import OPSETS_IN_DOMAIN
from opforge._base.phrases import code
from opforge._catalog.conventions import convention_of


def merge(catalogs: Sequence[m.Catalog]) -> m.Catalog:
    if len(catalogs) == 1:
        return catalogs[0]
    domains: dict[str, m.Domain] = {}
    for catalog in catalogs:
        for domain in catalog.domains:
            known = domains.get(domain.name)
            domains[domain.name] = _merge_domains(known, domain) if known else domain
    owners = {name: name for name in domains}
    for domain in domains.values():
        for alias in domain.aliases:
            if owners.setdefault(alias, domain.name) != domain.name:
                raise OpforgeError(
                    f"{code(alias)} is an alias of {code(domain.name)}, "
                    f"and in another source it names {code(owners[alias])}"
                )
    return m.Catalog(
        sources=tuple(dict.fromkeys(s for c in catalogs for s in c.sources)),
        domains=tuple(domains.values()),
        kernels=tuple(dict.fromkeys(k for c in catalogs for k in c.kernels)),
        omitted=tuple({(o.domain, o.operator): o for c in catalogs for o in c.omitted}.values()),
        runtimes=tuple(dict.fromkeys(r for c in catalogs for r in c.runtimes)),
    )


def merge_over(lower: m.Catalog, upper: m.Catalog) -> m.Catalog:
    """An operator of `upper` takes the place of one in `lower`, unless that is the standard's."""
    above = operators_by_name(upper)

    def stays(domain: m.Domain, operator: m.Operator) -> bool:
        return operator.latest.origin == "onnx" or (domain.name, operator.name) not in above

    kept = ((d, tuple(op for op in d.operators if stays(d, op))) for d in lower.domains)
    domains = tuple(replace(domain, operators=operators) for domain, operators in kept if operators)
    return merge([replace(lower, domains=domains), upper])


def operators_by_name(catalog: m.Catalog) -> dict[tuple[str, str], m.Operator]:
    """By every name of its domain, and its own."""
    return {(n, op.name): op for d in catalog.domains for n in d.names for op in d.operators}


def _merge_domains(first: m.Domain, second: m.Domain) -> m.Domain:
    if first.backend != second.backend:
        raise OpforgeError(
            f"two sources have the domain {code(first.name)}, one for {first.backend} "
            f"and one for {second.backend}"
        )
    operators = {operator.name: operator for operator in (*first.operators, *second.operators)}
    histories: dict[str, dict[int, m.Revision]] = {}
    for operator in (*first.operators, *second.operators):
        history = histories.setdefault(operator.name, {})
        for revision in operator.revisions:
            known = history.setdefault(revision.since, revision)
            if known != replace(revision, origin=known.origin):
                version = f" version {revision.since}" if first.opsets else ""
                message = (
                    f"{code(operator.name)}{version} of {first.name} is defined differently "
                    f"by {known.origin} and by {revision.origin}"
                )
                raise OpforgeError(Diagnostic(message, hint="`opforge diff` compares two sources"))
    return replace(
        first,
        opsets=_joined_opsets(first.opsets, second.opsets),
        operators=tuple(
            replace(operators[name], revisions=tuple(history[since] for since in sorted(history)))
            for name, history in sorted(histories.items())
        ),
        doc=first.doc or second.doc,
        doc_url=first.doc_url or second.doc_url,
        aliases=tuple(sorted({*first.aliases, *second.aliases})),
    )


def _joined_opsets(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    """Operators from opset 1 in one file and from 3 in another make an opset 2 as well."""
    lower, upper = sorted([first, second])
    between = range(lower[-1], upper[0]) if lower else ()
    if len(between) > OPSETS_IN_DOMAIN:
        raise OpforgeError(f"the sources give one domain more than {OPSETS_IN_DOMAIN} opsets")
    return tuple(sorted({*lower, *between, *upper}))


def without_hidden(catalog: m.Catalog) -> m.Catalog:
    """Leaves out the operators that are not for general use, and records why."""
    omitted = list(catalog.omitted)
    domains = []
    for domain in catalog.domains:
        kept = []
        for operator in domain.operators:
            if reason := _reason_to_hide(domain, operator.latest):
                omission = m.Omission(domain=domain.name, operator=operator.name, reason=reason)
                is_saved = convention_of(domain).saves_internal
                omitted.append(replace(omission, definition=operator if is_saved else None))
            else:
                kept.append(operator)
        if kept or not domain.operators:
            domains.append(replace(domain, operators=tuple(kept)))
    return replace(catalog, domains=tuple(domains), omitted=tuple(omitted))


def with_internal(
    catalog: m.Catalog, wanted: Callable[[m.Omission], bool] = lambda omission: True
) -> m.Catalog:
    """Takes back the operators that were left out with their definitions, which are PyTorch's."""
    taken: dict[str, dict[str, m.Operator]] = {}
    for omission in catalog.omitted:
        if omission.definition and wanted(omission):
            taken.setdefault(omission.domain, {})[omission.operator] = omission.definition
    omitted = tuple(o for o in catalog.omitted if o.operator not in taken.get(o.domain, ()))
    domains = tuple(
        m.Domain(name=name, backend="torch", operators=tuple(operators.values()))
        for name, operators in taken.items()
    )
    return merge([replace(catalog, omitted=omitted), m.Catalog(domains=domains)])


def _reason_to_hide(domain: m.Domain, revision: m.Revision) -> str:
    if revision.surface.visibility != "visible":
        return revision.surface.visibility
    # Where there are opsets, an operator that is gone still belongs to the older ones.
    return "deprecated" if revision.lifecycle == "removed" and not domain.opsets else ""


def as_of(catalog: m.Catalog, opset: int | str, source: str) -> m.Catalog:
    """The catalog as it stood when its main domain had an opset, or another as `ai.onnx.ml/3`."""
    chosen = catalog.domains[0] if catalog.domains else None
    if "/" in str(opset):
        name, last = parse_opset(catalog, str(opset))
        chosen = catalog.domain(name)
    elif chosen is None or not chosen.opsets:
        raise OpforgeError(f"{source} has no opsets, so `@{opset}` does not apply to it")
    else:
        _require_opset(chosen, last := int(opset))
    # ONNX marks GroupNormalization as removed from its first version on, yet models hold it.
    return keep_opsets(catalog, lambda d, n: d is not chosen or n <= last, keep_removed=True)


def select_opsets(catalog: m.Catalog, include: Iterable[str], exclude: Iterable[str]) -> m.Catalog:
    """Applies `-i` and `-x`. Domains without opsets are not affected."""
    included = {parse_opset(catalog, spelling) for spelling in include}
    excluded = {parse_opset(catalog, spelling) for spelling in exclude}
    if not included and not excluded:
        return catalog

    def wanted(domain: m.Domain, opset: int) -> bool:
        key = domain.name, opset
        return key not in excluded and (not included or key in included)

    selected = keep_opsets(catalog, wanted)
    if not selected.domains:
        raise OpforgeError("the choice of opsets leaves nothing")
    return selected


def parse_opset(catalog: m.Catalog, spelling: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:(.*)/)?([0-9]{1,9})", spelling.strip())
    if parts is None:
        raise OpforgeError(f"{code(spelling)} is not an opset; write `19` or `ai.onnx.ml/3`")
    name = parts[1]
    versioned = [domain for domain in catalog.domains if domain.opsets]
    if not versioned:
        raise OpforgeError(f"these sources have no opsets, so {code(spelling)} selects nothing")
    domain = catalog.domain(name or "") or (versioned[0] if name is None else None)
    if domain is None:
        hint = suggest(name, (domain.name for domain in versioned))
        raise OpforgeError(Diagnostic(f"these sources have no domain {code(name)}", hint=hint))
    _require_opset(domain, int(parts[2]))
    return domain.name, int(parts[2])


def _require_opset(domain: m.Domain, opset: int) -> None:
    if opset not in domain.opsets:
        known = f"; it has {domain.opsets[0]} to {domain.opsets[-1]}" if domain.opsets else ""
        raise OpforgeError(f"{domain.name} has no opset {opset}{known}")


def keep_opsets(
    catalog: m.Catalog, wanted: Callable[[m.Domain, int], bool], *, keep_removed: bool = False
) -> m.Catalog:
    """Keeps the wanted opsets, and the revisions that are in force in one of them."""
    domains = []
    for domain in catalog.domains:
        opsets = tuple(opset for opset in domain.opsets if wanted(domain, opset))
        if opsets == domain.opsets:
            domains.append(domain)
        elif opsets:
            in_force = (_in_force(operator, opsets) for operator in domain.operators)
            operators = (
                operator
                for operator in in_force
                if any(keep_removed or r.lifecycle != "removed" for r in operator.revisions)
            )
            domains.append(replace(domain, opsets=opsets, operators=tuple(operators)))
    return replace(catalog, domains=tuple(domains))


def _in_force(operator: m.Operator, opsets: tuple[int, ...]) -> m.Operator:
    revisions = {r.since: r for r in map(operator.at, opsets) if r is not None}
    trimmed = (
        replace(r, bodies=tuple(body for body in r.bodies if _serves(body, r, opsets[-1])))
        for r in revisions.values()
    )
    return replace(operator, revisions=tuple(trimmed))


def _serves(body: m.Body, revision: m.Revision, last_opset: int) -> bool:
    return body.opset <= last_opset or body.opset == revision.bodies[0].opset


def target_opsets(
    catalog: m.Catalog, spellings: Iterable[str], imported: Collection[str] = ()
) -> dict[str, int]:
    """What `--to` names, by each name under which a model has `imported` the domain."""
    targets: dict[str, int] = {}
    for domain, opset in (parse_opset(catalog, spelling) for spelling in spellings):
        if targets.setdefault(domain, opset) != opset:
            raise OpforgeError(f"--to names two opsets of {domain}")
    names = {d.name: [name for name in d.names if name in imported] for d in catalog.domains}
    return {name: opset for domain, opset in targets.items() for name in names[domain] or [domain]}


def left_out_opsets(catalog: m.Catalog) -> set[tuple[str, int]]:
    """Opsets that a catalog saved with `-i` or `-x` lacks. Its revisions do not speak for them."""
    left_out = set()
    for domain in catalog.domains:
        if domain.opsets and domain.operators:
            first = min(operator.revisions[0].since for operator in domain.operators)
            earlier = range(max(first, domain.opsets[-1] - OPSETS_IN_DOMAIN), domain.opsets[-1])
            gaps = [opset for opset in earlier if opset not in domain.opsets]
            left_out |= {(name, opset) for name in domain.names for opset in gaps}
    return left_out


def with_whole_standard(catalog: m.Catalog, standard: m.Catalog) -> m.Catalog:
    """With every operator and opset of `standard`, whatever part of it the sources have."""
    domains = {domain.name: domain for domain in catalog.domains}
    for whole in standard.domains:
        own = domains.get(whole.name, whole)
        operators = {op.name: op for op in (*own.operators, *whole.operators)}
        opsets = tuple(sorted({*own.opsets, *whole.opsets}))
        domains[whole.name] = replace(whole, operators=tuple(operators.values()), opsets=opsets)
    return replace(catalog, domains=tuple(domains.values()))


def is_internal(operator: m.Operator) -> bool:
    return operator.latest.surface.visibility == "internal"
