"""`opforge impact`."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from opforge._cli.check import further_sources
from opforge._cli.options import format_option, named_sizes, source_options, together

if TYPE_CHECKING:
    from opforge._models.fitting.goal import Goal

# The options that `impact` and `migrate` share. `take_goal` reads them.
goal_options = together(
    click.option(
        "--to",
        "opsets",
        multiple=True,
        metavar="OPSET",
        help="The opset to move to, such as 21 or ai.onnx.ml/3. Repeatable, once for each domain.",
    ),
    click.option(
        "--runtime",
        multiple=True,
        metavar="RUNTIME",
        help="What must run the model: a runtime file, a name such as tract, or onnx@17.",
    ),
    click.option("--runtime-python", metavar="EXE", help="The interpreter that has the runtime."),
    click.option(
        "--without",
        multiple=True,
        metavar="NAME",
        help="An operator or domain to do without, or onnxruntime for all its own. Repeatable.",
    ),
    click.option("--bodies", is_flag=True, help="Add own operators' bodies as local functions."),
)


def take_goal(options: dict[str, Any], dims: Mapping[str, int]) -> "Goal":
    """Removes them from `options`, which leaves those of `opforge.load`."""
    from opforge._models.fitting.goal import Goal
    from opforge._readers.back_ends import is_device

    runtimes, python = options.pop("runtime"), options.pop("runtime_python")
    if len(set(runtimes)) > 1:
        raise click.UsageError("an ONNX model takes one --runtime")
    runtime = runtimes[0] if runtimes else None
    if runtime and is_device(runtime):
        raise click.UsageError("a device of PyTorch's is for `impact` of a .pt2, not an ONNX model")
    goal = Goal(
        opsets=options.pop("opsets"),
        runtime="onnxruntime" if runtime is None and python else runtime,
        runtime_python=python or options["python"],
        without=options.pop("without"),
        bodies=options.pop("bodies"),
        dims=dims,
    )
    if goal.is_empty:
        raise click.UsageError("give --to, --runtime or both, or --without or --bodies")
    return goal


@click.command("impact", short_help="Say what another opset or a runtime means for a model.")
@click.argument("model", type=click.Path())
@goal_options
@click.option(
    "--dim",
    "dims",
    multiple=True,
    metavar="NAME=SIZE",
    callback=named_sizes,
    help="A named size for `migrate` to fix, if the runtime demands it. Repeatable.",
)
@click.option("--all", "everything", is_flag=True, help="Also what needs no action.")
@further_sources
@source_options
@format_option("markdown", "github")
def command(
    model: str,
    dims: dict[str, int],
    everything: bool,
    sources: tuple[str, ...],
    output_format: str,
    **options: Any,
) -> None:
    """Say which nodes of MODEL need action, and whether `opforge migrate` can mend them.

    MODEL is a binary model or ONNX text. For a .pt2 of torch.export, --runtime names a PyTorch
    back end: torch/MPS, pytorch/xla's list, or one or more of ExecuTorch's files of kernels.
    Exits with 1 when something needs action.
    """
    from opforge._readers.pt2 import is_program

    if is_program(model):
        from opforge._cli import impact_program
        from opforge._models.impact.program import assess_program, require_only_runtime

        runtimes, python = options.pop("runtime"), options.pop("runtime_python")
        for_onnx = [options.pop(name) for name in ("opsets", "without", "bodies")]
        require_only_runtime(model, runtimes, *for_onnx, dims)
        options["python"] = python or options["python"]
        found = assess_program(model, runtimes, sources, **options)
        impact_program.FORMATS.show(found, output_format, everything)
        sys.exit(1 if found.action_needed else 0)
    goal = take_goal(options, dims)

    from opforge._cli import impact_report
    from opforge._models.impact.assessment import assess_model
    from opforge._onnx.io.reading import read_whole
    from opforge._readers.standard import catalog_for

    whole = read_whole(model, keep_comments=True)
    assessment = assess_model(whole, goal, catalog_for(whole.model, sources, **options))
    impact_report.FORMATS.show(assessment, output_format, everything)
    sys.exit(1 if assessment.action_needed else 0)
