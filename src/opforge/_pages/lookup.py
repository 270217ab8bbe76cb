"""Finds the operator that a person means."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code, listed
from opforge._catalog.conventions import CONVENTIONS, convention_of
from opforge._catalog.overloads import by_base_name
from opforge._catalog.selection import is_internal
from opforge._codegen.endpoints import aliases


class Found(NamedTuple):
    """`others` are the further operators that answer to the name, each spelt in full.

    Where names have overloads, `overloads` are those that it stands for, `operator` first.
    """

    domain: m.Domain
    operator: m.Operator
    revision: m.Revision
    others: list[str]
    overloads: tuple[m.Operator, ...] = ()


def find(catalog: m.Catalog, spelling: str) -> Found:
    """Takes `Conv`, `ai.onnx.ml.ZipMap` or an endpoint, each with an optional `@opset`."""
    parts = re.fullmatch(r"(.+)@([0-9]{1,9})", spelling)
    name, opset = (parts[1], int(parts[2])) if parts else (spelling, None)
    if found := _overloads_named(catalog, name):
        return found
    everything = list(catalog.operators())
    matches = [(d, op) for d, op in everything if name in _graph_names(d, op)]
    claims = [
        (d, op) for d, op in everything if name in op.latest.surface.endpoints and op.name != name
    ]
    matches += sorted(claims, key=lambda claim: name not in aliases(claim[0])[claim[1].name])
    # ONNX Runtime's own optimiser has a `Conv` too, and nobody means that one.
    matches.sort(key=lambda match: is_internal(match[1]))
    if not matches:
        known = (n for _, op in everything for n in (*op.latest.surface.endpoints, op.base_name))
        hint = (
            _near_overloads(catalog, name)
            or suggest(name, known)
            or "`opforge list` names them all"
        )
        raise OpforgeError(Diagnostic(f"there is no operator {code(name)}", hint=hint))
    (domain, operator), *others = matches
    revision = operator.latest if opset is None else operator.at(opset)
    if revision is None:
        first = operator.revisions[0].since
        raise OpforgeError(
            f"{code(operator.name)} is not in opset {opset}; it was added in {first}"
        )
    return Found(domain, operator, revision, [f"{d.name}.{op.name}" for d, op in others])


def framework_meant(spelling: str) -> str | None:
    """The source that a name such as `aten::relu` or `torch.ops.aten.relu` belongs to."""
    for convention in CONVENTIONS.values():
        starts = (f"{convention.python_objects}.", *_prefixes(convention.main_domain))
        if convention.python_objects and spelling.startswith(starts):
            return convention.name
    return None


def _readings(catalog: m.Catalog, name: str) -> Iterator[tuple[m.Domain, str]]:
    """Each domain with overloads that a name could be in, with the rest of the name."""
    for domain in catalog.domains:
        if (convention := convention_of(domain)).declared:
            path = name.removeprefix(f"{convention.python_objects}.")
            starts = [start for start in _prefixes(domain.name) if path.startswith(start)]
            yield from ((domain, path.removeprefix(start)) for start in starts)
            if path == name and "::" not in name:
                yield domain, name


def _overloads_named(catalog: m.Catalog, name: str) -> Found | None:
    """`add` is all its overloads, and `add.Tensor` or `relu.default` just one."""
    matches = []
    for domain, rest in _readings(catalog, name):
        base_name, _, overload = rest.partition(".")
        family = by_base_name(domain).get(base_name, [])
        if chosen := [op for op in family if overload in ("", op.overload or "default")]:
            matches.append((domain, rest, chosen))
    plain = (d for d in catalog.domains if not convention_of(d).declared and d.operator(name))
    position = {domain.name: at for at, domain in enumerate(catalog.domains)}
    if not matches or any(position[d.name] < position[matches[0][0].name] for d in plain):
        return None
    (domain, _, chosen), *others = matches
    spelt = [f"{other.name}.{rest}" for other, rest, _ in others]
    return Found(domain, chosen[0], chosen[0].latest, spelt, tuple(chosen))


def _near_overloads(catalog: m.Catalog, name: str) -> str:
    for domain, rest in _readings(catalog, name):
        families = by_base_name(domain)
        base_name = rest.partition(".")[0]
        if family := families.get(base_name):
            overloads = (code(operator.overload or "default") for operator in family)
            return f"{code(base_name)} has the overloads {listed(overloads)}"
        if rest != name:
            return suggest(base_name, families)
    return ""


def _prefixes(domain: str) -> tuple[str, ...]:
    return tuple(f"{domain}{mark}" for mark in (".", "/", "::"))


def wants_the_standard(catalog: m.Catalog, spelling: str) -> bool:
    """Whether the name means a standard operator, of which a runtime's catalog has only kernels."""
    if any(source.name == "onnx" for source in catalog.sources):
        return False
    name = re.sub(r"@[0-9]+$", "", spelling)
    public = (pair for pair in catalog.operators() if not is_internal(pair[1]))
    has_kernels = any(kernel.domain == m.DEFAULT_DOMAIN for kernel in catalog.kernels)
    return has_kernels and not any(name in _graph_names(*pair) for pair in public)


def _graph_names(domain: m.Domain, operator: m.Operator) -> tuple[str, ...]:
    return operator.name, *(start + operator.name for start in _prefixes(domain.name))
