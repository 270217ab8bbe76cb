"""What the site's scripts read. It comes as scripts, because file:// pages cannot fetch."""

import json

from opforge import model as m
from opforge._codegen import endpoints
from opforge._pages.addresses import Addresses
from opforge._pages.page import Page, operator_summary, status
from opforge._pages.passages import passages


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def operator_list(catalog: m.Catalog, addresses: Addresses) -> str:
    """The order of each row's fields is the one that assets/site.js unpacks."""
    aliases = {domain.name: endpoints.aliases(domain) for domain in catalog.domains}
    rows = [
        [
            operator.name,
            domain.name,
            addresses.operator(domain, operator),
            status(domain, operator.latest),
            operator_summary(operator).replace("`", ""),
            aliases[domain.name][operator.name],
            list(dict.fromkeys(_parameter_names(operator))),
        ]
        for domain, operator in catalog.operators()
    ]
    return f"window.operatorRows = {_json(rows)};\n"


def _parameter_names(operator: m.Operator) -> list[str]:
    return [
        parameter.name
        for revision in reversed(operator.revisions)
        for parameter in (*revision.parameters, *revision.results)
        if "bookkeeping" not in parameter.traits
    ]


def search_text(catalog: m.Catalog) -> str:
    """The docs, in the order of the operator list. Only a search loads them."""
    return f"window.operatorDocs = {_json([_docs(op) for _, op in catalog.operators()])};\n"


def _docs(operator: m.Operator) -> str:
    revision = next((r for r in reversed(operator.revisions) if r.doc), operator.latest)
    parameters = (*revision.parameters, *revision.results)
    docs = [revision.doc, *(p.doc for p in parameters if "bookkeeping" not in p.traits)]
    return " ".join(" ".join(docs).replace("`", "").split())


def passages_json(page: Page) -> str:
    """Each distinct text once, so that a page grows with its revisions and not with their pairs."""
    texts: dict[str, int] = {}
    revisions = {
        view.since: [
            [label, texts.setdefault(t, len(texts))] for label, t in passages(view).items()
        ]
        for view in page.revisions
    }
    return _json({"texts": list(texts), "revisions": revisions})
