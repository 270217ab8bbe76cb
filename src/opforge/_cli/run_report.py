"""What running two whole models showed, as `migrate` and `compare` print it."""

from collections.abc import Iterator

import click

from opforge._base.phrases import capitalised, code, counted
from opforge._cli import markup, terminal
from opforge._models.verdict import Output, Run

_MOST_OUTPUTS = 12


def sentence(text: str) -> list[str]:
    # The names of engines keep their small letters.
    start = text if text.startswith("onnx") else capitalised(text)
    return markup.wrapped(f"{start}.", "  ")


def warning(run: Run | None) -> Iterator[str]:
    """It comes before the verdict, since it matters more to whoever will run the model."""
    lines = markup.wrapped(f"{run.cannot_load}.", "") if run and run.cannot_load else []
    yield from (click.style(line, "yellow", bold=True) for line in lines)


def details(run: Run) -> Iterator[str]:
    reason = (run.reason or "").removeprefix(run.cannot_load or "").removeprefix("; ")
    if run.runs:
        session = ", and also in a default session" if run.default_session else ""
        yield from sentence(f"both models ran on {counted(run.runs, 'set')} of inputs{session}")
    elif reason and run.verdict == "unverified":
        reason = f"the whole models were not compared: {reason}"
    for text in filter(None, (reason, *run.notes[:3])):
        yield from sentence(text)
    if run.first_difference:
        node = run.first_node
        source = f", from the {code(node.operator)} node {code(node.label)}" if node else ""
        yield from sentence(f"the first value that differs is {code(run.first_difference)}{source}")
    # A language model has an output for each layer's cache.
    shown = sorted(run.outputs, key=lambda output: output.equal)[:_MOST_OUTPUTS]
    rows = [(code(output.name), _gap(output)) for output in shown]
    yield from (terminal.inert(f"  {row}") for row in terminal.columns(rows))
    if more := len(run.outputs) - len(shown):
        yield f"  and {more:,} more"


def _gap(output: Output) -> str:
    if output.largest_difference is None:
        return f"differs: {output.note or 'by more than a float holds'}"
    excess = "" if output.equal else ", which is too much"
    return f"largest difference {output.largest_difference:.2g}{excess}"
