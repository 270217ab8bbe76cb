"""`opforge compare`, and the options for running models that `migrate` shares."""

import sys
from typing import Any

import click

from opforge._cli import terminal
from opforge._cli.check import further_sources
from opforge._cli.convert import MODEL_FILE
from opforge._cli.options import format_option, named_sizes, source_options, together

run_options = together(
    click.option(
        "--inputs",
        multiple=True,
        metavar="FILE.npz",
        type=click.Path(exists=True, dir_okay=False),
        help="Inputs to run the models on, by name. Any others are made up. Repeatable.",
    ),
    click.option(
        "--dim",
        "dims",
        multiple=True,
        metavar="NAME=SIZE",
        callback=named_sizes,
        help="A named size of the inputs that are made up. Repeatable.",
    ),
    click.option("--atol", type=float, help="The absolute difference that outputs may have."),
    click.option("--rtol", type=float, help="The relative difference that outputs may have."),
)


@click.command("compare", short_help="List what differs in two models, and run both.")
@click.argument("first", metavar="A", type=MODEL_FILE)
@click.argument("second", metavar="B", type=MODEL_FILE)
@run_options
@further_sources
@source_options
@format_option()
def command(
    first: str,
    second: str,
    inputs: tuple[str, ...],
    dims: dict[str, int],
    atol: float | None,
    rtol: float | None,
    sources: tuple[str, ...],
    output_format: str,
    **load_options: Any,
) -> None:
    """Say whether the model B computes what the model A does, and where they first differ.

    Exits with 0 only if their outputs are equal.
    """
    if first == second == "-":
        raise click.UsageError("Only one of A and B can be standard input.")

    from opforge._cli import compare_report
    from opforge._models.compare import comparing
    from opforge._onnx.io.reading import read_whole
    from opforge._onnx.run.differences import Tolerance

    with terminal.progress("Running both models"):
        models = read_whole(first), read_whole(second)
        report = comparing.compare_models(
            models, sources, load_options, inputs, dims, Tolerance(atol, rtol)
        )
    compare_report.show(report, (models[0].file.name, models[1].file.name), output_format)
    sys.exit(0 if report.verdict == "equal" else 1)
