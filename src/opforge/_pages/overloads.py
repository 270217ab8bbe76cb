"""What the page of a name with overloads says. The site, Sphinx and `show` only lay it out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog import schemas
from opforge._catalog.conventions import convention_of
from opforge._catalog.overloads import by_base_name, memory_sentences
from opforge._codegen import names, python_layout
from opforge._codegen.declared_calls import arguments, attribute_name, overload_attribute
from opforge._codegen.layout import Group
from opforge._pages.back_ends import named_kernels
from opforge._pages.summary import summary

_STYLE = python_layout.STYLE._replace(width=96)
# What a kernel that calls other operators means to a reader, by the start of its name.
_COMPOSITES = {
    "CompositeImplicit": "It always decomposes into other operators, and runs wherever they do.",
    "CompositeExplicit": "On a device without a kernel, it runs by calling other operators.",
}


class OverloadView(NamedTuple):
    """`variants` are the related operators under their kind. `notes` are plain sentences."""

    operator: m.Operator
    schema: str
    memory: list[str]
    tags: list[str]
    variants: dict[str, list[m.Operator]]
    devices: list[str]
    other_kernels: list[str]
    notes: list[str]
    sample: str

    @property
    def title(self) -> str:
        return f"{self.operator.base_name}.{self.operator.overload or 'default'}"


class OverloadsPage(NamedTuple):
    """`doc_note` says whose doc it is, where that is not the operator's own."""

    domain: m.Domain
    name: str
    summary: str
    doc: str
    doc_title: str
    doc_note: str
    overloads: list[OverloadView]


class OverloadPages:
    def __init__(self, catalog: m.Catalog, package: str = "ops") -> None:
        self._package = package
        self._modules = names.module_names(catalog)
        declared = [domain for domain in catalog.domains if convention_of(domain).declared]
        self._families = {domain.name: by_base_name(domain) for domain in declared}
        self._providers: dict[tuple[str, str], list[str]] = {}
        for kernel in catalog.kernels:
            self._providers.setdefault((kernel.domain, kernel.operator), []).append(kernel.provider)
        for named, kernel_name in named_kernels(catalog):
            self._providers.setdefault(named, []).append(kernel_name)
        # By the one that changes no argument, which is among them.
        self._related: dict[tuple[str, str], list[m.Operator]] = {}
        for domain in declared:
            for operator in domain.operators:
                key = domain.name, operator.latest.variant_of or operator.name
                self._related.setdefault(key, []).append(operator)

    def families(self, domain: m.Domain) -> dict[str, list[m.Operator]]:
        """The overloads of each name; nothing for a domain whose operators have a page each."""
        return self._families.get(domain.name, {})

    def providers(self, domain: m.Domain, operator: m.Operator) -> list[str]:
        return self._providers.get((domain.name, operator.name), [])

    def page(self, domain: m.Domain, operators: list[m.Operator]) -> OverloadsPage:
        """Of the overloads of one name, or of some of them."""
        revision = _documented(operators)
        source = revision.doc_from
        note = (
            f"This describes the Python function `{source}`. Its arguments may differ from the "
            "schema's, and it often says `input` for `self`."
        )
        return OverloadsPage(
            domain=domain,
            name=operators[0].base_name,
            summary=summary(revision.doc),
            doc=revision.doc,
            doc_title=f"Doc of {source}" if source else "Doc",
            doc_note=note if source else "",
            overloads=[self._view(domain, operator) for operator in operators],
        )

    def _view(self, domain: m.Domain, operator: m.Operator) -> OverloadView:
        revision, convention = operator.latest, convention_of(domain)
        providers = self.providers(domain, operator)
        variants: dict[str, list[m.Operator]] = {}
        for other in self._related[domain.name, revision.variant_of or operator.name]:
            if other is not operator:
                variants.setdefault(_variant_kind(other.latest), []).append(other)
        head = f"{domain.name}::{operator.name}("
        schema = Group(
            head, schemas.argument_texts(revision), f") -> {schemas.results_text(revision)}"
        )
        return OverloadView(
            operator=operator,
            # A schema has no comma after its last argument.
            schema=re.sub(r",(?=\n\))", "", _STYLE.lines(schema)),
            memory=list(memory_sentences(revision)),
            tags=list(revision.tags),
            variants=dict(sorted(variants.items())),
            devices=[name for name in providers if name in convention.devices],
            other_kernels=[name for name in providers if name not in convention.devices],
            notes=list(_notes(revision, providers, convention.composite_kernels)),
            sample=self._sample(domain, operator),
        )

    def _sample(self, domain: m.Domain, operator: m.Operator) -> str:
        """With the arguments that are required."""
        revision, module = operator.latest, self._modules[domain.name, None]
        given = [
            f"{each.name}={each.name}" if each.parameter.keyword_only else each.name
            for each in arguments(revision)
            if not each.default
        ]
        several = len(revision.results) > 1
        wanted = (
            r.name or f"result{at if several else ''}" for at, r in enumerate(revision.results, 1)
        )
        results = ", ".join(names.unique(wanted, names.python_identifier, taken=[module]))
        function = f"{module}.{attribute_name(operator.base_name)}.{overload_attribute(operator)}"
        call = Group(f"{results}{' = ' if results else ''}{function}(", given, ")")
        return f"from {self._package} import {module}\n\n{_STYLE.lines(call)}"


def as_listed(catalog: m.Catalog) -> m.Catalog:
    """With one operator for each page, as an index or a search wants it.

    That of a name with overloads has the parameters of them all.
    """

    def folded(domain: m.Domain) -> m.Domain:
        operators = map(_as_one, by_base_name(domain).values())
        # Nobody comes for the names with an underscore first.
        ordered = sorted(operators, key=lambda operator: operator.name.startswith("_"))
        return replace(domain, operators=tuple(ordered))

    domains = (folded(d) if convention_of(d).declared else d for d in catalog.domains)
    return replace(catalog, domains=tuple(domains))


def outline(operator: m.Operator) -> str:
    """`(self, dim) -> Tensor`, which stands in for a summary where there is no doc."""
    revision = operator.latest
    results = ", ".join(schemas.spelt_type(result.type) for result in revision.results)
    return (
        f"({', '.join(parameter.name for parameter in revision.parameters)}) -> {results or '()'}"
    )


def _as_one(family: list[m.Operator]) -> m.Operator:
    parameters = {p.name: p for operator in family for p in operator.latest.parameters}
    revision = replace(
        _documented(family),
        parameters=tuple(parameters.values()),
        results=tuple(result for op in family for result in op.latest.results if result.name),
        surface=m.Surface(),
    )
    return m.Operator(name=family[0].base_name, revisions=(revision,))


def _documented(family: list[m.Operator]) -> m.Revision:
    return next((op.latest for op in family if op.latest.doc), family[0].latest)


def _variant_kind(revision: m.Revision) -> str:
    if any(map(schemas.is_out, revision.parameters)):
        return "Out"
    return "In-place" if any(map(schemas.is_written, revision.parameters)) else "Functional"


def _notes(
    revision: m.Revision, providers: list[str], composites: tuple[str, ...]
) -> Iterator[str]:
    composite = [name for name in providers if name in composites]
    for start, sentence in _COMPOSITES.items():
        if any(name.startswith(start) for name in composite):
            yield sentence
    if "decomposes" in revision.traits:
        yield "It has a decomposition that compilers can use, in `torch._decomp`."
    if not providers:
        yield "No kernel is known for it."
