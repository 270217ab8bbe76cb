"""A page and a file for each saved failing case."""

from collections.abc import Iterator
from typing import NamedTuple

import jinja2

from opforge import model as m
from opforge._pages.addresses import case_stem
from opforge._pages.columns import Column
from opforge._pages.support import SupportPage
from opforge._pages.verdicts import Remark
from opforge._targets.output import File


class Failure(NamedTuple):
    domain: m.Domain
    operator: m.Operator
    since: int
    column: Column
    remark: Remark


def case_files(page: SupportPage, template: jinja2.Template) -> Iterator[File]:
    """Runtimes that fail on the same case share its page."""
    by_stem: dict[str, dict[tuple[str, str], Failure]] = {}
    for failure in _failures(page):
        key = failure.column.key, failure.operator.name
        by_stem.setdefault(case_stem(failure.remark), {})[key] = failure
    for stem, found in by_stem.items():
        failures = list(found.values())
        text, file = failures[0].remark.case_text, f"{stem}.onnxtxt"
        html = template.render(root="../", failures=failures, text=text, file=file)
        yield File(f"site/{stem}.html", html)
        yield File(f"site/{file}", text)


def _failures(page: SupportPage) -> Iterator[Failure]:
    for section in page.sections:
        for row in (row for table in section.tables for row in table.rows):
            for column, spans in zip(section.columns, row.cells, strict=True):
                remarks = (r for span in spans for r in span.verdict.remarks if r.case_text)
                for remark in remarks:
                    yield Failure(section.domain, row.operator, row.revision.since, column, remark)
