"""What `compare` found, as text or JSON."""

from collections.abc import Iterator

import click
import msgspec

from opforge._base.phrases import code, listed
from opforge._cli import run_report, terminal
from opforge._models.compare.records import Change, Comparison

_MOST_ROWS = 20


def show(report: Comparison, names: tuple[str, str], output_format: str) -> None:
    if output_format == "json":
        terminal.echo_json(msgspec.to_builtins(report))
    else:
        click.echo("\n".join(_text(report, names)))


def _text(report: Comparison, names: tuple[str, str]) -> Iterator[str]:
    yield from (terminal.inert(f"{label}: {name}") for label, name in zip("AB", names, strict=True))
    sections = {name: x for name, x in msgspec.structs.asdict(report.differences).items() if x}
    for title, changes in sections.items():
        yield from ("", click.style(title.capitalize(), bold=True))
        rows = [(code(change.name), _change(change)) for change in changes[:_MOST_ROWS]]
        yield from (terminal.inert(f"  {row}") for row in terminal.columns(rows))
        if len(changes) > _MOST_ROWS:
            yield f"  and {len(changes) - _MOST_ROWS:,} more, which --format json lists"
    if not sections:
        yield from ("", "They have the same inputs, outputs, opsets, operators and weights.")
    yield ""
    yield from run_report.warning(report)
    engines = listed(dict.fromkeys(report.engines)) if report.engines else ""
    title, colour = {
        "equal": (f"Equal: the outputs are the same on {engines}", "green"),
        "different": ("Different", "red"),
    }.get(report.verdict, ("Unverified", "yellow"))
    yield click.style(title, colour, bold=True)
    yield from run_report.details(report)


def _change(change: Change) -> str:
    if change.a is None or change.b is None:
        return f"only in A: {change.a}" if change.b is None else f"only in B: {change.b}"
    what = change.a if change.a == change.b else f"{change.a} → {change.b}"
    return f"{what}, {change.note}" if change.note else f"{what}"
