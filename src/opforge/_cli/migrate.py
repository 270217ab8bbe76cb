"""`opforge migrate`."""

import sys
from typing import Any

import click

from opforge._cli import terminal
from opforge._cli.check import further_sources
from opforge._cli.compare import run_options
from opforge._cli.convert import MODEL_FILE, require_one_place, weight_options
from opforge._cli.impact import goal_options, take_goal
from opforge._cli.options import format_option, source_options


@click.command("migrate", short_help="Make a model fit an opset or a runtime, and verify it.")
@click.argument("source", metavar="IN", type=MODEL_FILE)
@click.argument("target", metavar="OUT", type=MODEL_FILE)
@goal_options
@click.option("--verify/--no-verify", default=True, help="Run each rewrite, and both models.")
@click.option(
    "--allow-unverified", is_flag=True, help="Write the result even if a rewrite could not be run."
)
@run_options
@click.option(
    "--form",
    type=click.Choice(["text", "binary", "json", "textproto"]),
    help="The form of OUT. Default: by its extension, or else that of IN.",
)
@weight_options
@further_sources
@source_options
@format_option()
def command(
    source: str,
    target: str,
    verify: bool,
    allow_unverified: bool,
    inputs: tuple[str, ...],
    dims: dict[str, int],
    atol: float | None,
    rtol: float | None,
    form: str | None,
    external_data: str | None,
    embed: bool,
    sources: tuple[str, ...],
    output_format: str,
    **options: Any,
) -> None:
    """Rewrite the model IN for another opset or for a runtime, and write it to OUT.

    Both are binary or ONNX text, and `-` is standard input or output. It writes nothing and exits
    with 1 when a node has no equivalent, or when the result is not shown to compute the same.
    With a runtime that demands fixed sizes, --dim fixes them in the model.
    """
    goal = take_goal(options, dims)
    require_one_place(target, external_data, embed)
    if form is None and target.lower().endswith(".py"):
        raise click.UsageError("OUT is binary or text. Then `opforge convert` can make it Python.")

    from opforge._cli import migrate_report
    from opforge._models.migrate.job import Request, run
    from opforge._onnx.run.differences import Tolerance

    request = Request(
        source=source,
        target=target,
        goal=goal,
        sources=sources,
        load_options=options,
        form=form,
        external_data=external_data,
        embed=embed,
        verify=verify,
        allow_unverified=allow_unverified,
        inputs=inputs,
        tolerance=Tolerance(atol, rtol),
    )
    with terminal.progress("Reading") as tell:
        outcome = run(request, tell)
    for warning in outcome.warnings:
        click.echo(warning, err=True)
    migrate_report.show(outcome, target, output_format)
    sys.exit(0 if outcome.is_written else 1)
