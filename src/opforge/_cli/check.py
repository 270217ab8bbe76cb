"""`opforge check`."""

import sys
from typing import Any

import click

from opforge._cli.options import format_option, source_options

further_sources = click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="SOURCE",
    type=click.Path(),
    help="Further operators, such as onnxruntime or your own YAML. Repeatable.",
)


@click.command("check", short_help="Check ONNX text or models against the operators' schemas.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path())
@further_sources
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@source_options
@format_option("markdown", "github")
def command(
    files: tuple[str, ...],
    sources: tuple[str, ...],
    strict: bool,
    output_format: str,
    **load_options: Any,
) -> None:
    """Check each FILE, ONNX text or a binary model, with its subgraphs and local functions.

    Exits with 1 on an error in a file, and with 2 when a file cannot be read at all.
    """
    from opforge._base.diagnostics import Diagnostic, OpforgeError
    from opforge._cli import check_report
    from opforge._models.check import check_file
    from opforge._readers.standard import load_standard

    catalog = load_standard(sources, **load_options)
    found: list[Diagnostic] = []
    unusable: list[Diagnostic] = []
    for name in dict.fromkeys(files):
        try:
            found += check_file(name, catalog, load_options["python"])
        except OpforgeError as error:
            click.echo(str(error), err=True)
            unusable += error.diagnostics
    check_report.show(found, unusable, len(set(files)), output_format)
    failed = any(strict or problem.severity == "error" for problem in found)
    sys.exit(2 if unusable else 1 if failed else 0)
