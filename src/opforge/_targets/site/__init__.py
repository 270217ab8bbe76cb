"""The `site` target: static pages that work offline, from file:// and under any path."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._pages import columns, drawing, history, prose, standing, support, verdicts
from opforge._pages.addresses import Addresses
from opforge._pages.bodies import Callees
from opforge._pages.highlight import highlight
from opforge._pages.overloads import OverloadPages, as_listed, outline
from opforge._pages.page import NO_DOC, Pages, catalog_title, operator_summary
from opforge._pages.summary import without_backticks
from opforge._targets.output import File, TargetOptions
from opforge._targets.site import data, verdict_html
from opforge._targets.site.cases import case_files
from opforge._targets.site.overloads import narrowings, overload_files

_HERE = Path(__file__).parent
_NARROWEST_COLUMN = 22


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File]:
    addresses = Addresses(catalog)
    pages = Pages(catalog, options.package)
    matrix = support.support_page(catalog, pages.columns)
    template = _environment(catalog, addresses, has_support=bool(matrix)).get_template
    listing, overloads = as_listed(catalog), OverloadPages(catalog, options.package)
    index = template("index.html").render(
        root="", catalog=listing, overloads=overloads, narrowings=narrowings(catalog, overloads)
    )
    yield File("site/index.html", index)
    if matrix:
        html = template("support.html").render(root="", page=matrix, kernels=pages.kernels)
        yield File("site/support.html", html)
        yield from case_files(matrix, template("case.html"))
    for domain in catalog.domains:
        if convention_of(domain).declared:
            yield from overload_files(domain, overloads, template("overloads.html"), addresses)
            continue
        if domain.opsets:
            changes = template("changes.html").render(
                root="../", domain=domain, releases=history.releases(domain)
            )
            yield File(f"site/{addresses.changes(domain)}", changes)
        for operator in domain.operators:
            page = pages.page(domain, operator)
            html = template("operator.html").render(root="../", domain=domain, page=page)
            yield File(f"site/{addresses.operator(domain, operator)}", html)
    yield File("site/assets/operators.js", data.operator_list(catalog, addresses))
    yield File("site/assets/search-text.js", data.search_text(listing))
    for asset in sorted([*(_HERE / "assets").iterdir(), drawing.STYLE_SHEET]):
        yield File(f"site/assets/{asset.name}", asset.read_bytes())


def _environment(
    catalog: m.Catalog, addresses: Addresses, *, has_support: bool
) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        catalog=catalog,
        addresses=addresses,
        site_title=catalog_title(catalog),
        has_support=has_support,
        no_doc=NO_DOC,
        outline=outline,
        convention_of=convention_of,
        parts=standing.parts,
        status=standing.status,
        last_opset=standing.last_opset,
        events=history.events,
        known_steps=history.known_steps,
        links_in=functools.partial(_links_in, Callees(catalog), addresses),
        operator_summary=operator_summary,
        about=columns.about,
        way_words=verdicts.WORDS,
    )
    environment.filters.update(
        prose=lambda doc, domain: Markup(prose.to_html(doc, domain.doc_url)),
        sentence=lambda text: Markup(prose.sentence_html(text)),
        plain=without_backticks,
        drawing=lambda *arguments: Markup(drawing.body_drawing(*arguments)),
        breakable=_breakable,
        verdict_details=verdict_html.details,
        fault=verdict_html.fault,
        verdict_cell=verdict_html.cell,
        highlight=lambda *arguments: Markup(highlight(*arguments)),
        passages=lambda page: Markup(data.passages_json(page)),
    )
    return environment


def _links_in(callees: Callees, addresses: Addresses, body: m.Body) -> Callable[[str], str | None]:
    """From an operator's page to the operators that its body calls."""

    def link(called: str) -> str | None:
        callee = callees.find(called, body.text)
        return callee and f"../{addresses.revision(*callee)}"

    return link


def _breakable(name: str, room: int = _NARROWEST_COLUMN) -> Markup:
    """Lets a long name wrap between its words."""
    long = len(name) > room
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", name) if long else [name])
