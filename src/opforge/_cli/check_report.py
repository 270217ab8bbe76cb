"""What `check` found, in each format."""

from collections.abc import Sequence

import click
import msgspec

from opforge._base.diagnostics import Diagnostic
from opforge._base.phrases import code, counted
from opforge._cli import markup, terminal
from opforge._cli.github import Annotation, workflow_commands
from opforge._models.check_records import problem_of, report_of


def show(
    found: Sequence[Diagnostic], unusable: Sequence[Diagnostic], files: int, output_format: str
) -> None:
    """`unusable` files have been reported on standard error, which a program may not look at."""
    everything = [*(problem._replace(rule="unreadable") for problem in unusable), *found]
    report = report_of(everything)
    tally = f"{counted(report.errors, 'error')} and {counted(report.warnings, 'warning')}"
    summary = f"{tally if everything else 'No problems'} in {counted(files, 'file')}."
    if output_format == "json":
        terminal.echo_json(msgspec.to_builtins(report))
    elif output_format == "markdown":
        click.echo("\n".join([summary, *([""] if everything else []), *map(_item, everything)]))
    else:
        in_github = output_format == "github"
        for line in (
            workflow_commands(map(_annotation, everything)) if in_github else map(_text, found)
        ):
            click.echo(line)
        click.echo(summary, err=True)


def _text(problem: Diagnostic) -> str:
    label = f" {problem.severity}:"
    colour = "red" if problem.severity == "error" else "yellow"
    return str(problem).replace(label, click.style(label, colour, bold=True), 1)


def _details(problem: Diagnostic) -> list[str]:
    return list(filter(None, (problem.message, problem_of(problem).where, problem.hint)))


def _item(problem: Diagnostic) -> str:
    text = markup.markdown("; ".join(_details(problem)))
    return f"- {code(str(problem.location), whole=True)} **{problem.severity}**: {text}"


def _annotation(problem: Diagnostic) -> Annotation:
    message = "\n".join(_details(problem))
    return Annotation(problem.severity, problem.rule, message, problem.location)
