"""The `site` target: static pages that work offline, from file:// and under any path."""

import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup

from opforge import model as m
from opforge._pages import history, prose
from opforge._pages.addresses import Addresses
from opforge._pages.highlight import highlight
from opforge._pages.page import Pages, catalog_title, operator_summary, status
from opforge._targets.output import File, TargetOptions
from opforge._targets.site import data

_HERE = Path(__file__).parent
_NARROWEST_COLUMN = 22


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File]:
    addresses = Addresses(catalog)
    template = _environment(catalog, addresses).get_template
    pages = Pages(catalog, options.package)
    yield File("site/index.html", template("index.html").render(root=""))
    for domain in catalog.domains:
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
    yield File("site/assets/search-text.js", data.search_text(catalog))
    for asset in sorted((_HERE / "assets").iterdir()):
        yield File(f"site/assets/{asset.name}", asset.read_bytes())


def _environment(catalog: m.Catalog, addresses: Addresses) -> jinja2.Environment:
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
        status=status,
        operator_summary=operator_summary,
    )
    environment.filters.update(
        prose=lambda doc, domain: Markup(prose.to_html(doc, domain.doc_url)),
        sentence=lambda text: Markup(prose.sentence_html(text)),
        breakable=_breakable,
        highlight=lambda *arguments: Markup(highlight(*arguments)),
        passages=lambda page: Markup(data.passages_json(page)),
    )
    return environment


def _breakable(name: str) -> Markup:
    """Lets a long name wrap between its words."""
    long = len(name) > _NARROWEST_COLUMN
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", name) if long else [name])
