"""Lays out the overloads of a name as docutils nodes."""

from collections.abc import Iterator

from docutils import nodes
from sphinx.environment import BuildEnvironment

from opforge import model as m
from opforge._pages.overloads import OverloadsPage, OverloadView
from opforge.sphinx import _deferred as deferred
from opforge.sphinx._nodes import bullets, joined, link, literal, paragraph, sentence
from opforge.sphinx._reference import reference_of


def overload_nodes(env: BuildEnvironment, domain: m.Domain, view: OverloadView) -> list[nodes.Node]:
    def variant(operator: m.Operator) -> nodes.Node:
        return link(reference_of(env).overload_label(domain, operator), operator.name, env.docname)

    lists = {
        "Tags": list(map(literal, view.tags)),
        **{f"{kind} variant": list(map(variant, ops)) for kind, ops in view.variants.items()},
        "Devices with a kernel": list(map(literal, view.devices)),
        "Other kernels": list(map(literal, view.other_kernels)),
    }
    facts = [
        *(paragraph(*sentence(text)) for text in view.memory),
        *(paragraph(f"{label}: ", *joined(values)) for label, values in lists.items() if values),
        *(paragraph(*sentence(text)) for text in view.notes),
    ]
    return [deferred.code(view.schema, ""), bullets(facts), deferred.code(view.sample, "python")]


def doc_nodes(page: OverloadsPage) -> Iterator[nodes.Node]:
    if page.doc_note:
        yield paragraph(*sentence(page.doc_note))
    yield from deferred.doc(page.doc, page.domain.doc_url)
