"""Adds what the registries do not say, from overlay.toml."""

import functools
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._readers.onnx import rules, steps


class Fact(rules.Coverage):
    """One `[[fact]]`. overlay.toml explains the fields."""

    dtypes: tuple[str, ...] = ()
    binds: dict[str, str] = msgspec.field(default_factory=dict)
    like: dict[str, str] = msgspec.field(default_factory=dict)
    default_dtype: dict[str, str] = msgspec.field(default_factory=dict)
    count_from: tuple[str, ...] = ()
    graphs: dict[str, m.GraphType] = msgspec.field(default_factory=dict)


class Overlay(msgspec.Struct, forbid_unknown_fields=True):
    fact: list[Fact]
    context: dict[str, Any]


@functools.cache
def overlay() -> Overlay:
    text = Path(__file__).with_suffix(".toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), Overlay)


def apply(domain: str, operator: str, revision: m.Revision) -> m.Revision:
    """Everything that opforge knows beyond the registry. Applying it again changes nothing."""
    for fact in overlay().fact:
        if fact.covers(domain, operator, revision.since):
            revision = _with_fact(revision, fact)
    return steps.apply(domain, operator, rules.apply(domain, operator, revision))


def updated(catalog: m.Catalog) -> m.Catalog:
    """A saved catalog with today's overlay on the revisions that came from onnx or its runtime."""

    def operator_of(domain: m.Domain, operator: m.Operator) -> m.Operator:
        revisions = (
            apply(domain.name, operator.name, r) if r.origin in ("onnx", "onnxruntime") else r
            for r in operator.revisions
        )
        return replace(operator, revisions=tuple(revisions))

    domains = (
        replace(domain, operators=tuple(operator_of(domain, op) for op in domain.operators))
        for domain in catalog.domains
    )
    return replace(catalog, domains=tuple(domains))


def _with_fact(revision: m.Revision, fact: Fact) -> m.Revision:
    # Facts name operands and results, because the names of type variables change over time.
    variable_of = {
        slot.name: slot.type.name
        for slot in (*revision.operands, *revision.results)
        if isinstance(slot.type, m.VariableType)
    }
    like = {variable_of.get(a): variable_of.get(b, "") for a, b in fact.like.items()}
    defaults = {variable_of.get(slot): dtype for slot, dtype in fact.default_dtype.items()}
    names = {parameter.name for parameter in revision.parameters}
    count_from = tuple(name for name in fact.count_from if name in names)
    return replace(
        revision,
        parameters=tuple(
            _attribute(p, fact, variable_of) if p.role == "attribute" else p
            for p in revision.parameters
        ),
        results=tuple(
            replace(r, many=replace(r.many, count_from=count_from)) if r.many and count_from else r
            for r in revision.results
        ),
        type_variables=tuple(
            replace(
                v,
                like=v.like if like.get(v.name, v.name) == v.name else like[v.name],
                default_dtype=defaults.get(v.name, v.default_dtype),
            )
            for v in revision.type_variables
        ),
    )


def _attribute(attribute: m.Parameter, fact: Fact, variable_of: dict[str, str]) -> m.Parameter:
    name = attribute.name
    if name in fact.dtypes and attribute.type == m.ScalarType("int64"):
        code = attribute.default
        default = DTYPE_BY_CODE.get(code, code) if isinstance(code, int) else None
        attribute = replace(attribute, type=m.DTypeType(), default=default)
    return replace(
        attribute,
        type=fact.graphs.get(name, attribute.type),
        binds=variable_of.get(fact.binds.get(name, ""), attribute.binds),
    )
