"""Where each page lies, relative to the site's root."""

from collections.abc import Callable

from opforge import model as m
from opforge._views.names import file_stems


class Addresses:
    def __init__(self, catalog: m.Catalog) -> None:
        domains = catalog.domains
        self._folders = file_stems((d.name for d in domains), ["assets", "changes", "index.html"])
        self._stems = {d.name: file_stems(op.name for op in d.operators) for d in domains}
        self._operators = {(d.name, op.name): (d, op) for d, op in catalog.operators()}

    def anchor(self, domain: m.Domain) -> str:
        """The id of a domain's section in the index."""
        return f"domain-{self._folders[domain.name]}"

    def changes(self, domain: m.Domain) -> str:
        return f"changes/{self._folders[domain.name]}.html"

    def operator(self, domain: m.Domain, operator: m.Operator) -> str:
        return f"{self._folders[domain.name]}/{self._stems[domain.name][operator.name]}.html"

    def links_in(self, body: m.Body, home: m.Domain) -> Callable[[str], str | None]:
        """From an operator's page to the operators that its body calls."""

        def link(called: str) -> str | None:
            domain_name, _, name = called.rpartition(".")
            found = self._operators.get((domain_name or m.DEFAULT_DOMAIN, name))
            if found is None:
                return None
            domain, operator = found
            revision = operator.at(body.opset) if domain is home else None
            return (
                f"../{self.operator(domain, operator)}{f'#v{revision.since}' if revision else ''}"
            )

        return link
