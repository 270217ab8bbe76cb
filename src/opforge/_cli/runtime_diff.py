"""`opforge diff` of two runtimes."""

import fnmatch
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from opforge._base.phrases import code, inert
from opforge._cli import github, terminal

if TYPE_CHECKING:
    from opforge import model as m
    from opforge._models.conformance.changes import Change

_SIGNS = {"lost": "-", "gained": "+", "changed": "~"}


def show(
    before: "m.Runtime", after: "m.Runtime", ignored: Sequence[str], output_format: str
) -> int:
    """Gives the exit status, which is 1 if anything is lost."""
    from opforge._models.conformance.changes import changes_between

    changes = [
        change
        for change in (*changes_between(before, after), *_redeclared(before, after))
        for spellings in [{change.operator, change.operator.rpartition("/")[2]} - {""}]
        if not any(fnmatch.fnmatchcase(name, x) for name in spellings for x in ignored)
    ]
    lost = sum(change.kind == "lost" for change in changes)
    gained = sum(change.kind == "gained" for change in changes)
    total = f"{lost:,} lost, {gained:,} gained" if changes else "No changes"
    if output_format == "json":
        listed = [change._asdict() for change in changes]
        terminal.echo_json({"old": before.title, "new": after.title, "changes": listed})
        return int(lost > 0)
    if output_format == "github":
        annotations = (
            github.Annotation(
                "error" if kind == "lost" else "notice", f"{kind}: {name or 'runtime'}", text
            )
            for name, kind, text in changes
        )
        lines = list(github.workflow_commands(annotations))
    elif output_format == "markdown":
        lines = [f"## {code(before.title)} → {code(after.title)}", ""]
        lines += (
            f"- {code(name or after.name)}, {kind}: {code(text, whole=True)}"
            for name, kind, text in changes
        )
        lines.append("")
    else:
        lines = [f"{before.title} → {after.title}"]
        lines += (
            f"  {_SIGNS[kind]} {f'{name}: ' * bool(name)}{text}" for name, kind, text in changes
        )
    click.echo(inert("\n".join([*lines, total])))
    return int(lost > 0)


def _redeclared(before: "m.Runtime", after: "m.Runtime") -> "Iterator[Change]":
    """Changes to the schemas that a PyTorch back end declares in both of its files."""
    from opforge._catalog.runtime_names import spelt
    from opforge._diff.schemas import compare_schemas
    from opforge._models.conformance.changes import Change

    if before.kind == "onnx":
        return
    was, now = (
        {spelt(d.name, op.name): op.latest for d in runtime.schemas for op in d.operators}
        for runtime in (before, after)
    )
    for name in sorted(was.keys() & now.keys()):
        for found in compare_schemas(was[name], now[name]):
            yield Change(name, "lost" if found.breaking else "changed", found.message)
