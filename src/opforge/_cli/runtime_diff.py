"""`opforge diff` of two runtime files."""

import fnmatch
from collections.abc import Sequence

import click

from opforge._base.phrases import code, inert
from opforge._cli import github, terminal

_SIGNS = {"lost": "-", "gained": "+", "changed": "~"}


def show(old: str, new: str, ignored: Sequence[str], output_format: str) -> int:
    """Gives the exit status, which is 1 if anything is lost."""
    from opforge._models.conformance.changes import changes_between
    from opforge._readers.runtimes import read_runtime
    from opforge._readers.standard import load_standard

    before, after = (read_runtime(name, load_standard()) for name in (old, new))
    changes = [
        change
        for change in changes_between(before, after)
        if not any(change.operator and fnmatch.fnmatchcase(change.operator, x) for x in ignored)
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
