"""The overloads of a name, laid out for a terminal."""

import textwrap
from collections.abc import Iterator

from opforge._catalog.schemas import schema_text
from opforge._cli.operator_report import bold, wrapped
from opforge._cli.terminal import inert
from opforge._pages.lookup import Found
from opforge._pages.overloads import OverloadPages, OverloadView
from opforge.model import Catalog


def as_json(catalog: Catalog, found: Found) -> dict[str, object]:
    """What an overload has beside its revision, and the schemas of all that were asked for."""
    if not found.overloads:
        return {}
    pages = OverloadPages(catalog)
    overloads: list[dict[str, object]] = [
        {
            "name": operator.name,
            "schema": schema_text(f"{found.domain.name}::{operator.name}", operator.latest),
            "tags": operator.latest.tags,
            "kernels": pages.providers(found.domain, operator),
        }
        for operator in found.overloads
    ]
    return overloads[0] | {"overloads": overloads}


def lines(catalog: Catalog, found: Found) -> Iterator[str]:
    pages = OverloadPages(catalog)
    page = pages.page(found.domain, list(found.overloads))
    family = pages.families(found.domain)[page.name]
    name = page.name if found.overloads[1:] else found.operator.name
    yield f"{bold(name)}  {inert(found.domain.name)}"
    facts = {
        "Other overloads": [each.name for each in family if each not in found.overloads],
        "Also by this name": found.others,
    }
    yield from (wrapped(f"{key}: {', '.join(all_)}", 0) for key, all_ in facts.items() if all_)
    for view in page.overloads:
        yield f"\n{bold(view.title)}"
        yield textwrap.indent(inert(view.schema), "  ")
        yield from (wrapped(fact, 4) for fact in _facts(view))
    if page.doc:
        yield f"\n{bold(page.doc_title)}"
        yield wrapped(page.doc, 2)


def _facts(view: OverloadView) -> Iterator[str]:
    yield from view.memory
    lists = {
        "Tags": view.tags,
        **{f"{kind} variant": [op.name for op in ops] for kind, ops in view.variants.items()},
        "Kernels": [*view.devices, *view.other_kernels],
    }
    yield from (f"{label}: {', '.join(values)}" for label, values in lists.items() if values)
    yield from view.notes
