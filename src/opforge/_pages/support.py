"""Operators against the providers or devices that have kernels for them."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import dtype_order
from opforge._pages.kernels import Combination, Kernels, is_expandable
from opforge._pages.standing import Part, last_opset, parts

# "parts" stands for a function body or a composite kernel: it runs where its parts do.
Way = Literal["kernel", "parts", "none"]


class Cell(NamedTuple):
    """`dtypes` are those of its kernels; None where they are not limited, or not known."""

    way: Way
    dtypes: list[str] | None = None


class SupportRow(NamedTuple):
    """A revision, in force from `revision.since` to `last`.

    `dtypes` are those that its schema allows for the data that it works on; None for any.
    `others` are providers that have no column.
    """

    operator: m.Operator
    revision: m.Revision
    last: int
    dtypes: list[str] | None
    has_parts: bool
    cells: list[Cell]
    others: list[str]


class SupportTable(NamedTuple):
    """`opset` is the one shown at first, and `totals` count each column's cells in it."""

    domain: m.Domain
    added_by: str
    columns: list[str]
    rows: list[SupportRow]
    opset: int

    def shows(self, row: SupportRow) -> bool:
        return row.revision.since <= self.opset <= row.last

    @property
    def totals(self) -> list[Counter[Way]]:
        shown = [row for row in self.rows if self.shows(row)]
        return [Counter(row.cells[at].way for row in shown) for at in range(len(self.columns))]


def support_tables(catalog: m.Catalog, kernels: Kernels) -> dict[str, list[SupportTable]]:
    """By domain: a table of its own operators, and one for each source that adds to it."""
    tables: dict[str, list[SupportTable]] = {}
    for domain in catalog.domains:
        if columns := kernels.devices(domain):
            newest = kernels.newest_opset(domain) or max(domain.opsets, default=1)
            opset = max(
                (n for n in domain.opsets if n <= newest), default=min(domain.opsets or [1])
            )
            for part in parts(domain):
                if rows := list(_rows(domain, part, kernels, columns)):
                    table = SupportTable(domain, part.added_by, columns, rows, opset)
                    tables.setdefault(domain.name, []).append(table)
    return tables


def dtypes_with_kernels(tables: dict[str, list[SupportTable]]) -> list[str]:
    """Those to narrow by. There are none where kernels do not state their types."""
    rows = [row for group in tables.values() for table in group for row in table.rows]
    if not any(cell.dtypes for row in rows for cell in row.cells):
        return []
    return sorted({dtype for row in rows for dtype in row.dtypes or ()}, key=dtype_order)


def _rows(
    domain: m.Domain, part: Part, kernels: Kernels, columns: list[str]
) -> Iterator[SupportRow]:
    convention = convention_of(domain)
    for operator, revisions in part.operators:
        for revision in revisions:
            if revision.lifecycle == "removed":
                continue
            found = kernels.combinations(domain, operator, revision)
            data = _data_parameter(revision)
            variable = data.type.name if data and isinstance(data.type, m.VariableType) else ""
            allowed = _dtypes(revision.allowed_types(data)) if data else None
            has_parts = is_expandable(revision) or any(
                n in found for n in convention.composite_kernels
            )
            if operator.name in convention.built_in:
                otherwise = Cell("kernel", allowed)
            else:
                otherwise = Cell("parts" if has_parts else "none")
            cells = [
                Cell("kernel", _taken(found[name], variable, allowed))
                if name in found
                else otherwise
                for name in columns
            ]
            others = [n for n in found if n not in (*columns, *convention.composite_kernels)]
            last = last_opset(domain, operator, operator.revisions.index(revision))
            yield SupportRow(operator, revision, last, allowed, has_parts, cells, others)


def _data_parameter(revision: m.Revision) -> m.Parameter | None:
    """The one whose dtype people mean: not Gather's indices, nor Where's condition."""
    results = {result.type for result in revision.results[:1]}
    passed_on = [operand for operand in revision.operands if operand.type in results]
    slots = [*passed_on, *revision.operands, *revision.results]
    with_a_choice = (slot for slot in slots if len(revision.allowed_types(slot)) != 1)
    return next(with_a_choice, slots[0] if slots else None)


def _dtypes(types: tuple[m.Type, ...] | frozenset[m.Type]) -> list[str] | None:
    return sorted({d for d in map(element_dtype, types) if d}, key=dtype_order) or None


def _taken(rows: list[Combination], variable: str, allowed: list[str] | None) -> list[str] | None:
    if any(variable not in row for row in rows):
        return allowed
    return _dtypes(frozenset().union(*(row[variable] for row in rows)))
