"""An operator's page, laid out for a terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence

import click
import msgspec

from opforge._base.phrases import uncapitalised
from opforge._cli.terminal import inert
from opforge._pages.lookup import Found
from opforge._pages.page import NO_DOC, Pages, RevisionView, Row
from opforge.model import Catalog


def as_json(found: Found) -> dict[str, object]:
    """The revision as a saved catalog has it, with the operator's name and versions."""
    return {
        "domain": found.domain.name,
        "name": found.operator.name,
        "versions": [revision.since for revision in found.operator.revisions],
        **msgspec.to_builtins(found.revision, order="deterministic"),
    }


def lines(catalog: Catalog, found: Found) -> Iterator[str]:
    page = Pages(catalog).page(found.domain, found.operator)
    view = next(view for view in page.revisions if view.revision is found.revision)
    about = ", ".join(filter(None, [found.domain.name, view.span, view.status, *view.traits]))
    yield f"{bold(found.operator.name)}  {inert(about)}"
    facts: dict[str, Sequence[str]] = {
        "Versions": [str(other.since) for other in page.revisions] if view.span else [],
        "Other names of the domain": found.domain.aliases,
        "In APIs": page.aliases,
        "Also by this name": found.others,
        **{heading: [sentence] for heading, sentence in view.notices if sentence},
    }
    yield from (inert(f"{label}: {', '.join(values)}") for label, values in facts.items() if values)
    yield f"\n  {inert(view.signature)}"
    if view.revision.doc:
        yield "\n" + wrapped(view.revision.doc, 0)
    elif view.status != "removed":
        yield f"\n{NO_DOC}"
    for title, content in _sections(view):
        if content:
            yield f"\n{bold(title)}"
            yield from content


def _sections(view: RevisionView) -> Iterator[tuple[str, list[str]]]:
    for table in view.tables:
        if table.folded:
            yield table.title, [wrapped(", ".join(row.name for row in table.rows), 2)]
        else:
            note = [wrapped(table.note, 2)] if table.note else []
            yield table.title, [*note, *(line for row in table.rows for line in _row(row))]
    yield "Type constraints", [_types(c.name, c.groups) for c in view.constraints]
    yield view.changes_title, [wrapped(c.message, 2) for c in view.changes]
    for support in view.support or []:
        rows = ["\n".join(_types(c.name, c.groups) for c in row) for row in support.rows]
        yield f"Kernels of {support.provider}", ["\n    or\n".join(rows)] if any(rows) else []
    if view.support_note:
        yield "About kernels", [wrapped(view.support_note, 2)]
    for title, span, verdict in view.runtimes:
        heading = ", ".join(filter(None, [f"On {title}", span]))
        yield heading, [wrapped(line, 2) for line in verdict.lines()]
    for case, body in [*view.bodies[:1], *(b for b in view.bodies[1:] if b.body.attribute)]:
        title = f"Function body, for {body.context}" if body.context else "Function body"
        title += f", {inert(uncapitalised(case))}" if body.attribute else ""
        yield title, [textwrap.indent(inert(body.text.rstrip()), "  ")]


def _row(row: Row) -> Iterator[str]:
    default = "" if row.default is None else f" = {row.default}"
    flags = f"  ({', '.join(row.flags)})" if row.flags else ""
    yield f"  {bold(row.name)}: {inert(row.type + default + flags)}"
    if row.choices:
        yield wrapped(f"One of {', '.join(row.choices)}.", 6)
    if row.facts:
        yield wrapped("; ".join(f"{label}: {value}" for label, value in row.facts), 6)
    if row.doc:
        yield wrapped(row.doc, 6)


def _types(name: str, groups: list[tuple[str, list[str]]]) -> str:
    listed = "; ".join(f"{container} {', '.join(dtypes)}".strip() for container, dtypes in groups)
    return wrapped(f"{name}: {listed}", 2)


def bold(text: str) -> str:
    return click.style(inert(text), bold=True)


def wrapped(text: str, indent: int) -> str:
    """Folds long lines and keeps short ones, because docs hold tables and code."""
    width = min(shutil.get_terminal_size().columns, 110)
    margin = " " * indent
    return "\n".join(
        textwrap.fill(line, width, initial_indent=margin, subsequent_indent=margin)
        for line in re.split(r" *<br */?>\n?|\n", inert(text))
    )
