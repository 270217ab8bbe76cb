"""`opforge build`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opforge._base.diagnostics import Diagnostic, suggest
from opforge._base.phrases import code, counted
from opforge._cli.options import checked_package, complete_source, format_option, source_options

if TYPE_CHECKING:
    from opforge._readers.sources import Reading


def _targets(spellings: tuple[str, ...]) -> list[str]:
    from opforge._build.targets import TARGETS, is_folder, split

    names = [name for spelling in spellings for name in split(spelling)]
    for name in names or [""]:
        if name not in TARGETS and not is_folder(name):
            advice = suggest(name, TARGETS) or f"the targets are {', '.join(TARGETS)}"
            if name and os.path.isdir(name):  # noqa: PTH112 (it takes a name of any length)
                advice = f"for that folder of templates, write {code(f'./{name}')}"
            raise click.BadParameter(f"no target {code(name)}; {advice}", param_hint="--targets")
    return names


def _complete_targets(ctx: click.Context, param: click.Parameter, begun: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from opforge._build.targets import TARGETS, is_folder

    if is_folder(begun):
        return [CompletionItem(begun, type="dir")]
    earlier, comma, last = begun.rpartition(",")
    return [earlier + comma + name for name in TARGETS if name.startswith(last)]


def _warnings(reading: "Reading") -> list[Diagnostic]:
    from opforge._codegen.endpoints import clash_warnings

    clashes = list(clash_warnings(reading.catalog))
    # Only bodies need onnx, which is slow to import.
    if not reading.bodies:
        return clashes
    from opforge._readers.body_warnings import body_warnings

    return [*clashes, *body_warnings(reading.bodies, reading.whole)]


class _WithSettings(click.Command):
    """Takes its defaults from `[tool.opforge]`."""

    def invoke(self, ctx: click.Context) -> Any:
        from opforge._settings.project import build_settings

        for name, value in build_settings().items():
            if ctx.get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
                ctx.params[name] = value
        return super().invoke(ctx)


@click.command("build", cls=_WithSettings, short_help="Write a site, a catalog and bindings.")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...", shell_complete=complete_source)
@click.option("-o", "--output", default="out", show_default=True, metavar="DIR", type=click.Path())
@click.option(
    "-t",
    "--targets",
    "--target",
    multiple=True,
    default=["site,json,python,typescript"],
    show_default=True,
    metavar="TARGET,...",
    shell_complete=_complete_targets,
    help="Also: cpp, rust, onnxscript, paddle-json, or ./FOLDER for a folder of templates.",
)
@source_options
@click.option("--package", default="ops", show_default=True, help="The generated package's name.")
@click.option("--package-version", metavar="VERSION", help="The generated packages' version.")
@click.option(
    "--opforge-requirement",
    metavar="REQUIREMENT",
    help="Where pip finds opforge for the Python package, such as 'opforge @ git+URL'.",
)
@click.option(
    "--min-opset-version",
    type=click.IntRange(min=1),
    metavar="N",
    help="Generated Python refuses to import on an onnx older than this opset.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the output is out of date.")
@click.option("--strict", is_flag=True, help="Write nothing and exit 1 if there is a warning.")
@format_option()
def command(
    sources: tuple[str, ...],
    output: str,
    targets: tuple[str, ...],
    package: str,
    package_version: str | None,
    opforge_requirement: str | None,
    min_opset_version: int | None,
    check: bool,
    strict: bool,
    output_format: str,
    **load_options: Any,
) -> None:
    """Read each SOURCE into one catalog, and write the targets from it.

    A SOURCE is onnx (the default), onnxruntime, tensorflow, paddle, torch or a path; SOURCE@N is
    that source as of opset N. [tool.opforge] in pyproject.toml may hold the same settings.
    """
    from opforge._build import pipeline
    from opforge._cli import build_summary, terminal
    from opforge._readers.sources import read_sources
    from opforge._targets.output import TargetOptions

    names = _targets(targets)
    options = TargetOptions(
        checked_package(package), min_opset_version, package_version, opforge_requirement
    )
    with terminal.progress("reading"):
        reading = read_sources(sources, **load_options)
        catalog, warnings = reading.catalog, _warnings(reading)
    for warning in warnings:
        click.echo(str(warning), err=True)
    if strict and warnings:
        click.echo(
            f"Nothing was written: --strict, and {counted(len(warnings), 'warning')}.", err=True
        )
        raise SystemExit(1)
    with terminal.progress("writing") as relabel:
        results = pipeline.build(
            catalog, Path(output), names, options, dry_run=check, on_progress=relabel
        )
    if output_format == "json":
        terminal.echo_json(build_summary.as_json(catalog, results, warnings))
    elif check:
        click.echo(terminal.inert(build_summary.staleness(results, Path(output))))
    else:
        click.echo(terminal.inert(build_summary.as_text(catalog, results)))
    if check and any(r.files.new or r.files.changed or r.files.stale for r in results):
        raise SystemExit(1)
