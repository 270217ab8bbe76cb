"""Where an operator's page lies: in the generated site, or in its framework's own manual."""

import hashlib
import re
from pathlib import PurePosixPath
from urllib.parse import quote, urljoin

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._codegen.names import file_stem, file_stems
from opforge._pages.verdicts import Remark

_TAKEN = ["assets", "cases", "changes", "index.html", "support.html"]
# The ids that every page has.
_TAKEN_IDS = ("content", "results", "search", "sidebar", "theme")
_RELATIVE_LINK = re.compile(r"(?<=\]\()[\w./-]+\.md(?=[#)])")


def official_page(domain: m.Domain, name: str, revision: m.Revision) -> str | None:
    convention = convention_of(domain)
    if convention.manual_origin:
        listed = revision.origin == convention.manual_origin
    else:
        listed = not revision.origin.endswith((".so", ".dylib", ".dll")) and name[:1] != "_"
    if not listed or not convention.manual:
        return None
    section = "" if domain.name == convention.main_domain else domain.name.replace(".", "")
    return convention.manual.format(domain=quote(section), name=quote(name))


def with_absolute_links(markdown: str, domain: m.Domain) -> str:
    """For a doc that an editor shows, where a relative link leads nowhere."""
    return _RELATIVE_LINK.sub(lambda link: urljoin(domain.doc_url, link[0]), markdown)


def case_stem(fault: Remark) -> str:
    """Of a failing case's page and file. Two runtimes may save different texts under one name."""
    name = file_stem(PurePosixPath(fault.case).stem.partition("-")[0][:60]).lower()
    return f"cases/{name}-{hashlib.sha256(fault.case_text.encode()).hexdigest()[:10]}"


class Addresses:
    """Relative to the site's root."""

    def __init__(self, catalog: m.Catalog) -> None:
        domains = catalog.domains
        self._folders = file_stems((d.name for d in domains), _TAKEN)
        self._stems = {
            d.name: file_stems(dict.fromkeys(op.base_name for op in d.operators)) for d in domains
        }

    def anchor(self, domain: m.Domain) -> str:
        """The id of a domain's section in the index."""
        return f"domain-{self._folders[domain.name]}"

    def changes(self, domain: m.Domain) -> str:
        return f"changes/{self._folders[domain.name]}.html"

    def page(self, domain: m.Domain, operator: m.Operator) -> str:
        """The overloads of a name share one."""
        return f"{self._folders[domain.name]}/{self._stems[domain.name][operator.base_name]}.html"

    def overload(self, operator: m.Operator) -> str:
        """The id of an overload's section of its page."""
        word = file_stem(operator.overload or "default")
        return f"overload-{word}" if word in _TAKEN_IDS else word

    def operator(self, domain: m.Domain, operator: m.Operator) -> str:
        fragment = f"#{self.overload(operator)}" if operator.overload else ""
        return self.page(domain, operator) + fragment

    def best(self, domain: m.Domain, operator: m.Operator, revision: m.Revision) -> str:
        """The official page, or else the generated one, relative to the output folder."""
        official = official_page(domain, operator.name, revision)
        return official or f"site/{self.operator(domain, operator)}"

    def revision(self, domain: m.Domain, operator: m.Operator, since: int | None) -> str:
        """Of one revision, where the domain has opsets."""
        fragment = f"#v{since}" if domain.opsets and since is not None else ""
        return self.operator(domain, operator) + fragment
