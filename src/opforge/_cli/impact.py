"""`opforge impact`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from opforge._cli.check import further_sources
from opforge._cli.options import format_option, source_options


def target_option(*, required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--to",
        "opsets",
        required=required,
        multiple=True,
        metavar="OPSET",
        help="The opset to move to, such as 21 or ai.onnx.ml/3. Repeatable, once for each domain.",
    )


@click.command("impact", short_help="Say what moving a model to another opset means.")
@click.argument("model", type=click.Path())
@target_option(required=False)
@click.option(
    "--runtime",
    type=click.Choice(["onnxruntime"]),
    help="Whether this runtime takes the opset, and each provider has a kernel for each node.",
)
@click.option("--runtime-python", metavar="EXE", help="As --python, for the runtime alone.")
@click.option("--all", "everything", is_flag=True, help="Also what needs no action.")
@further_sources
@source_options
@format_option("markdown", "github")
def command(
    model: str,
    opsets: tuple[str, ...],
    runtime: str | None,
    runtime_python: str | None,
    everything: bool,
    sources: tuple[str, ...],
    output_format: str,
    **load_options: Any,
) -> None:
    """Say what changes for the operators that MODEL uses, and whether its nodes need action.

    MODEL is a binary model or ONNX text. Exits with 1 when something needs action.
    """
    from opforge._cli import impact_report
    from opforge._models.impact.assessment import Runtime, assess_file

    asked = runtime or runtime_python
    if not asked and not opsets:
        raise click.UsageError("give --to, --runtime or both")
    installed = Runtime.installed(runtime_python or load_options["python"]) if asked else None
    assessment = assess_file(model, opsets, sources, installed, load_options)
    impact_report.show(assessment, output_format, everything)
    sys.exit(1 if assessment.action_needed else 0)
