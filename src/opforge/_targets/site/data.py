"""What the site's scripts read. It comes as scripts, because file:// pages cannot fetch."""

import json
from collections.abc import Iterator

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.overloads import by_base_name
from opforge._codegen import endpoints, names
from opforge._pages.addresses import Addresses
from opforge._pages.overloads import as_listed
from opforge._pages.page import Page, operator_summary
from opforge._pages.passages import passages
from opforge._pages.standing import added_by, status
from opforge._pages.summary import plain_text, without_backticks


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def operator_list(catalog: m.Catalog, addresses: Addresses) -> str:
    """The order of each row's fields is the one that assets/site.js unpacks."""
    listing, modules = as_listed(catalog), names.module_names(catalog)
    aliases = {domain.name: endpoints.aliases(domain) for domain in listing.domains}
    families = {d.name: by_base_name(d) for d in catalog.domains if convention_of(d).declared}
    rows = [
        [
            operator.name,
            domain.name,
            addresses.operator(domain, operator),
            _versions(domain, operator),
            aliases[domain.name][operator.name],
            list(dict.fromkeys(_parameter_names(operator))),
            [
                [each.overload or "default", addresses.overload(each)]
                for each in families.get(domain.name, {}).get(operator.name, ())
            ],
        ]
        for domain, operator in listing.operators()
    ]
    opsets = [
        [domain.name, domain.opsets, {n: modules.get((domain.name, n)) for n in domain.opsets}]
        for domain in catalog.domains
    ]
    return f"window.operatorRows = {_json(rows)};\nwindow.domainOpsets = {_json(opsets)};\n"


def _versions(domain: m.Domain, operator: m.Operator) -> list[list[object]]:
    """Newest first. A summary that is the same as the one before it in the list is null."""
    versions: list[list[object]] = []
    newer = None
    for revision in reversed(operator.revisions):
        summary = without_backticks(operator_summary(operator, revision))
        standing = status(domain, operator, revision), added_by(domain, revision)
        versions.append([revision.since, *standing, None if summary == newer else summary])
        newer = summary
    return versions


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


def _docs(operator: m.Operator) -> list[tuple[int, str]]:
    """For each revision, newest first, the text that no newer one has."""
    seen: set[str] = set()
    docs = []
    for revision in reversed(operator.revisions):
        fresh = [text for text in dict.fromkeys(_texts(revision)) if text not in seen]
        seen.update(fresh)
        if text := " ".join(" ".join(map(plain_text, fresh)).split()):
            docs.append((revision.since, text))
    return docs


def _texts(revision: m.Revision) -> Iterator[str]:
    yield revision.doc
    for parameter in (*revision.parameters, *revision.results):
        if "bookkeeping" not in parameter.traits:
            yield parameter.doc
            values = (*parameter.choices, parameter.default)
            if words := dict.fromkeys(v for v in values if v and isinstance(v, str)):
                yield f"`{parameter.name}: {', '.join(words)}.`"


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
