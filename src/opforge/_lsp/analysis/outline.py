"""The shape of a text: its graphs, functions and nodes, and what can be folded."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opforge._lsp.analysis.snapshot import Snapshot
from opforge._lsp.analysis.spelling import operator_spelling, spelled
from opforge._onnx import structure as s
from opforge._text.scanner import Span

_BRACKETED = ("header", "input", "output", "value_info", "attribute", "node")
_COMMENT_LINES = re.compile(r"(?m)^[ \t]*#.*(?:\n[ \t]*#.*)+")


class Entry(NamedTuple):
    name: str
    kind: Literal["graph", "function", "input", "initializer", "node"]
    detail: str
    span: Span
    name_span: Span
    children: "list[Entry]"


def outline(snapshot: Snapshot) -> list[Entry]:
    entries = [_block(snapshot, path, graph, "") for path, graph in s.graphs_of(snapshot.root)]
    for path, function in s.functions_of(snapshot.root):
        if entry := _block(snapshot, path, function, function.domain):
            entries.append(entry._replace(kind="function"))
    return [entry for entry in entries if entry]


def _block(snapshot: Snapshot, path: s.Path, block: s.Block, detail: str) -> Entry | None:
    span = snapshot.span(path)
    if span is None:
        return None
    children = [*_values(snapshot, path, block), *_nodes(snapshot, path, block)]
    name_span = snapshot.positions.details.get((*path, "name"), (span[0], span[0]))
    return Entry(block.name.strip() or "graph", "graph", detail, span, name_span, children)


def _values(snapshot: Snapshot, path: s.Path, block: s.Block) -> Iterator[Entry]:
    details = snapshot.positions.details
    fields: tuple[Literal["input", "initializer"], ...] = ("input", "initializer")
    seen = set()
    for field in fields:
        for index in range(len(getattr(block, field, ()))):
            here = (*path, field, index)
            span, name = snapshot.span(here), details.get((*here, "name"))
            if span and name and name not in seen:
                seen.add(name)
                type_ = snapshot.text[span[0] : name[0]].strip()
                yield Entry(snapshot.text[slice(*name)], field, type_, span, name, [])


def _nodes(snapshot: Snapshot, path: s.Path, block: s.Block) -> Iterator[Entry]:
    for index, node in enumerate(block.node):
        here = (*path, "node", index)
        if (span := snapshot.span(here)) is None:
            continue
        operator = operator_spelling(node.domain, node.op_type)
        inner = (
            _block(snapshot, (*here, *steps), graph, attribute)
            for steps, attribute, graph in s.subgraphs_of(node)
        )
        name = ", ".join(map(spelled, node.output)) or operator
        name_span = snapshot.span((*here, "output", 0)) or span
        yield Entry(name, "node", operator, span, name_span, [entry for entry in inner if entry])


def folds(snapshot: Snapshot) -> Iterator[tuple[Span, bool]]:
    """Each stretch of several lines, and whether it is a comment. A closer stays in sight."""
    text = snapshot.text
    bracketed = (span for p, span in snapshot.positions.details.items() if p[-1] in _BRACKETED)
    tensors = (
        span
        for path, span in snapshot.positions.items.items()
        if path[-2:-1] == ("initializer",) or path[-1:] == ("t",)
    )
    for start, end in (*bracketed, *tensors):
        last_line = text.rfind("\n", start, end)
        if last_line >= 0 and len(text[last_line:end].strip()) == 1:
            end = last_line
        if text.find("\n", start, end) >= 0:
            yield (start, end), False
    yield from ((comment.span(), True) for comment in _COMMENT_LINES.finditer(text))
