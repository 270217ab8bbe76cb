"""Short ways to build docutils nodes. Text never passes through a markup parser."""

from collections.abc import Iterable, Iterator, Sequence

from docutils import nodes
from sphinx import addnodes

Inline = str | nodes.Node
_WIDEST_COLUMN = 72


def _inlines(parts: Iterable[Inline]) -> list[nodes.Node]:
    return [nodes.Text(part) if isinstance(part, str) else part for part in parts]


def literal(text: str) -> nodes.Node:
    return nodes.literal("", text)


def strong(text: str) -> nodes.Node:
    return nodes.strong("", text)


def paragraph(*parts: Inline) -> nodes.Element:
    return nodes.paragraph("", "", *_inlines(parts), support_smartquotes=False)


def sentence(text: str) -> list[Inline]:
    """A plain sentence in which only `backticks` are markup."""
    parts = text.split("`")
    return [literal(p) if i % 2 and i < len(parts) - 1 else p for i, p in enumerate(parts)]


def joined(parts: Iterable[Inline], separator: str = ", ") -> Iterator[Inline]:
    for position, part in enumerate(parts):
        if position:
            yield separator
        yield part


def bullets(items: Iterable[nodes.Node]) -> nodes.Element:
    return nodes.bullet_list("", *(nodes.list_item("", item) for item in items), bullet="*")


def definition(term: Iterable[Inline], content: Iterable[nodes.Node]) -> nodes.Element:
    # Sphinx writes nothing between a term and its text, and its search quotes them as one word.
    heading = nodes.term("", "", *_inlines([*term, " "]), support_smartquotes=False)
    return nodes.definition_list_item("", heading, nodes.definition("", *content))


def definitions(items: Iterable[nodes.Node]) -> nodes.Element:
    return nodes.definition_list("", *items)


def table(header: Sequence[str], rows: Iterable[Sequence[nodes.Node]]) -> nodes.Element:
    def row(cells: Iterable[nodes.Node]) -> nodes.Node:
        return nodes.row("", *(nodes.entry("", cell) for cell in cells))

    # The text builder takes a width for a number of characters, and wraps each cell to it.
    body = list(rows)
    columns = zip(header, *([cell.astext() for cell in cells] for cells in body), strict=True)
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in columns]
    group = nodes.tgroup("", *(nodes.colspec(colwidth=w) for w in widths), cols=len(header))
    group += nodes.thead("", row(map(paragraph, header)))
    group += nodes.tbody("", *map(row, body))
    return nodes.table("", group, classes=["colwidths-auto", "opforge-operators"])


def link(label: str, text: str, docname: str) -> nodes.Element:
    return addnodes.pending_xref(
        "",
        nodes.inline("", text),
        refdomain="std",
        reftype="ref",
        reftarget=label,
        refdoc=docname,
        refexplicit=True,
        refwarn=True,
    )
