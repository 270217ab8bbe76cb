"""The support page: operators against the runtimes, providers or devices that may run them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.wording import dtype_order
from opforge._pages.columns import Column, Columns, Span
from opforge._pages.standing import Part, parts
from opforge._pages.verdicts import PRESENT, WORDS, Way


class SupportRow(NamedTuple):
    """A revision, with its verdicts for each column.

    `dtypes` are those that its schema allows for the data that it works on, where that is known.
    `others` are providers that have no column.
    """

    operator: m.Operator
    revision: m.Revision
    dtypes: list[str]
    cells: list[list[Span]]
    others: list[str]

    @property
    def last(self) -> int:
        return self.cells[0][-1].last


class SupportTable(NamedTuple):
    """`opset` is the one shown at first, and `totals` count each column's cells in it."""

    added_by: str
    rows: list[SupportRow]
    opset: int

    def shows(self, row: SupportRow) -> bool:
        return row.revision.since <= self.opset <= row.last

    def shown(self, cell: list[Span]) -> Span:
        return next((span for span in cell if self.opset <= span.last), cell[0])

    @property
    def totals(self) -> list[Counter[Way]]:
        rows = [row.cells for row in self.rows if self.shows(row)]
        return [
            Counter(self.shown(cells[at]).verdict.way for cells in rows)
            for at in range(len(self.rows[0].cells))
        ]


class Section(NamedTuple):
    """A domain: a table of its own operators, and one for each source that adds to it.

    `newest` has, for each column, the last of the domain's opsets that it is known to take.
    """

    domain: m.Domain
    columns: list[Column]
    newest: list[int]
    tables: list[SupportTable]


class SupportPage(NamedTuple):
    """`ways` are those that occur. `absent` are domains of which no runtime has any operator."""

    sections: list[Section]
    columns: list[Column]
    ways: list[Way]
    dtypes: list[str]
    tags: list[str]
    absent: list[str]


def support_page(catalog: m.Catalog, columns: Columns) -> SupportPage | None:
    found = [s for domain in catalog.domains if (s := _section(domain, columns))]
    if not found:
        return None
    sections = [section for section in found if _has_news(section)] or found[:1]
    rows = [row for section in sections for table in section.tables for row in table.rows]
    ways = {way for section in sections for way in _ways(section)}
    tags = {tag for row in rows for tag in row.revision.tags}
    shown = {section.domain.name for section in sections}
    return SupportPage(
        sections=sections,
        columns=list({c.key: c for section in sections for c in section.columns}.values()),
        ways=[way for way in WORDS if way in ways],
        dtypes=sorted({dtype for row in rows for dtype in row.dtypes}, key=dtype_order),
        tags=sorted(tags, key=lambda tag: (tag != "core", tag)),
        absent=[section.domain.name for section in found if section.domain.name not in shown],
    )


def _section(domain: m.Domain, columns: Columns) -> Section | None:
    if not (own := columns.of(domain)):
        return None
    opsets = domain.opsets or (1,)
    limits = (columns.newest_opset(column, domain) or opsets[-1] for column in own)
    newest = [max((n for n in opsets if n <= limit), default=opsets[0]) for limit in limits]
    tables = [
        SupportTable(part.added_by, rows, min(newest))
        for part in parts(domain)
        if (rows := list(_rows(domain, part, columns, own)))
    ]
    return Section(domain, own, newest, tables) if tables else None


def _rows(
    domain: m.Domain, part: Part, columns: Columns, own: list[Column]
) -> Iterator[SupportRow]:
    convention = convention_of(domain)
    placed = {*columns.kernels.devices(domain), *convention.composite_kernels}
    has_others = not placed.issuperset(columns.kernels.providers(domain))
    for operator, revisions in part.operators:
        for revision in revisions:
            if revision.lifecycle == "removed":
                continue
            dtypes = []
            if convention.builds_onnx_nodes:
                dtypes = list(columns.signature(domain, operator, revision).deciding)
            found = columns.kernels.combinations(domain, operator, revision) if has_others else {}
            cells = columns.spans(own, domain, operator, revision)
            yield SupportRow(
                operator, revision, dtypes, cells, [n for n in found if n not in placed]
            )


def _ways(section: Section) -> set[Way]:
    cells = (cell for table in section.tables for row in table.rows for cell in row.cells)
    verdicts = [span.verdict for cell in cells for span in cell]
    by_dtype = (way for v in verdicts if v.ways for way in (*v.ways.values(), v.otherwise))
    return {*(verdict.way for verdict in verdicts), *by_dtype}


def _has_news(section: Section) -> bool:
    has_kernels = any(column.runtime is None for column in section.columns)
    return has_kernels or not _ways(section).isdisjoint(PRESENT)
