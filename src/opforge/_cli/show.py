"""`opforge show`."""

from typing import Any

import click

from opforge._cli.options import complete_source, format_option, source_options


@click.command("show", short_help="Show one operator.")
@click.argument("name", metavar="OP")
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="SOURCE",
    shell_complete=complete_source,
    help="Where to look; default onnx. Repeatable.",
)
@source_options
@format_option()
def command(name: str, sources: tuple[str, ...], output_format: str, **load_options: Any) -> None:
    """Show the operator OP: its name in a graph or in an API, or DOMAIN.NAME.

    OP@N shows the revision that opset N has. For PyTorch, `add` shows every overload, and
    `aten::add.Tensor` or `torch.ops.aten.add.Tensor` one; these two need no --source.
    """
    from opforge._cli import operator_report, overloads_report, terminal
    from opforge._pages.lookup import find, framework_meant, wants_the_standard
    from opforge._readers.sources import load

    if not sources and (framework := framework_meant(name)):
        sources = (framework,)
    # Whoever names an operator wants it, hidden or not.
    catalog = load(*sources, **{**load_options, "hidden": True})
    if wants_the_standard(catalog, name):
        catalog = load("onnx", *sources, **{**load_options, "hidden": True})
    found = find(catalog, name)
    if output_format == "json":
        terminal.echo_json(
            operator_report.as_json(found) | overloads_report.as_json(catalog, found)
        )
    else:
        report = overloads_report if found.overloads else operator_report
        click.echo("\n".join(report.lines(catalog, found)))
