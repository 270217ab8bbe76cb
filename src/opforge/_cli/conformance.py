"""`opforge conformance`."""

import re
import sys
from pathlib import Path

import click

from opforge._cli.check import further_sources
from opforge._cli.options import format_option


def _opsets(
    ctx: click.Context, param: click.Parameter, given: str | None
) -> tuple[int, int] | None:
    if given is None:
        return None
    parts = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:(?:-|–|\.\.)\s*([0-9]{1,4}))?\s*", given)
    if parts is None or int(parts[1]) > int(parts[2] or parts[1]):
        raise click.BadParameter(f"{given!r} is not an opset or a range, such as 17 or 13-17")
    return int(parts[1]), int(parts[2] or parts[1])


@click.command("conformance", short_help="Measure what a runtime computes, and write its file.")
@click.argument("backend", required=False)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The runtime file to write.")
@click.option("--python", metavar="EXE", help="The interpreter that has BACKEND.")
@click.option(
    "--command", "program", metavar="COMMAND", help="A program that gets each case's folder."
)
@click.option(
    "--operator",
    "operators",
    multiple=True,
    metavar="NAME",
    help="Only this operator, with * and ? as wildcards. Repeatable.",
)
@click.option("--opset", "opsets", metavar="N[-M]", callback=_opsets, help="Only these opsets.")
@click.option("--quick", is_flag=True, help="Only 2 cases of a revision that is like another.")
@further_sources
@click.option("--expect", metavar="RUNTIME", help="Exit 1 if a case that this file takes fails.")
@click.option(
    "--export",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the cases in the layout of ONNX's test data.",
)
@click.option("--name", default="", help="What the file calls the runtime.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Other values and combinations.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86400),
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="After which a case counts as a hang.",
)
@click.option("-j", "--jobs", type=click.IntRange(1), help="Cases at a time. Default: all cores.")
@format_option("github", "junit")
def command(
    backend: str | None,
    output: Path | None,
    python: str | None,
    program: str | None,
    operators: tuple[str, ...],
    opsets: tuple[int, int] | None,
    quick: bool,
    sources: tuple[str, ...],
    expect: str | None,
    export: Path | None,
    name: str,
    seed: int,
    timeout: float,
    jobs: int | None,
    output_format: str,
) -> None:
    """Run generated cases of every operator on BACKEND, and write what it computes rightly.

    BACKEND is onnxruntime, openvino, opencv, tract, or a Python module with the interface of
    onnx.backend. With -o, the same command resumes a run that was interrupted.
    """
    if backend is not None and program is not None:
        raise click.UsageError("give BACKEND or --command, not both")
    if backend is None and program is None and (output or expect or not export):
        raise click.UsageError("give BACKEND or --command, or --export alone")
    if python and backend is None:
        raise click.UsageError("--python is the interpreter of BACKEND")
    if output_format in ("github", "junit") and expect is None:
        raise click.UsageError(f"--format {output_format} reports on the claims of --expect")

    from opforge._cli import conformance_report
    from opforge._models.conformance.job import Request, run
    from opforge._onnx.run.backends import Spec

    named = backend if program is None else program
    request = Request(
        backend=None if named is None else Spec(named, python, is_command=program is not None),
        output=output,
        name=" ".join(name.split()),
        operators=[each.strip() for names in operators for each in names.split(",")],
        opsets=opsets,
        sources=sources,
        expect=expect,
        export=export,
        seed=seed,
        seconds=timeout,
        is_quick=quick,
        workers=jobs,
    )
    with conformance_report.progress() as tell:
        outcome = run(request, tell)
    conformance_report.show(request, outcome, output_format)
    sys.exit(1 if any(claim.breaches for claim in outcome.claims or ()) else 0)
