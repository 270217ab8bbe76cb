"""`opforge list`."""

from typing import Any

import click

from opforge._cli.options import complete_source, format_option, source_options


@click.command("list", short_help="List operators, a row each.")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...", shell_complete=complete_source)
@click.option("--all-versions", is_flag=True, help="A row for each revision.")
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Only those with this tag. Repeatable."
)
@click.option(
    "--kernel",
    "kernels",
    multiple=True,
    metavar="PROVIDER",
    help="Only those with a kernel for this device or provider, such as MPS. Repeatable.",
)
@source_options
@format_option()
def command(
    sources: tuple[str, ...],
    all_versions: bool,
    tags: tuple[str, ...],
    kernels: tuple[str, ...],
    output_format: str,
    **load_options: Any,
) -> None:
    """List the operators of each SOURCE (default: onnx), with the opset of their last change."""
    from opforge._base.phrases import counted
    from opforge._catalog.filters import revision_filter
    from opforge._cli import terminal
    from opforge._pages.standing import added_by
    from opforge._pages.summary import summary
    from opforge._readers.sources import load

    catalog = load(*sources, **load_options)
    is_wanted = revision_filter(catalog, tags, kernels)
    rows = [
        {
            "domain": domain.name,
            "name": operator.name,
            "since": revision.since,
            "status": revision.lifecycle,
            "summary": summary(revision.doc),
            **({"added_by": source} if (source := added_by(domain, revision)) else {}),
        }
        for domain, operator in catalog.operators()
        for revision in (operator.revisions if all_versions else [operator.latest])
        if is_wanted(domain, operator, revision)
    ]
    if output_format == "json":
        terminal.echo_json(rows)
    elif rows:
        keys = ("domain", "name", "since", "status")
        table = [[key.upper() for key in keys], *([str(row[key]) for key in keys] for row in rows)]
        for line, row in zip(table[1:], rows, strict=True):
            line[-1] += f" ({row['added_by']} only)" if "added_by" in row else ""
        click.echo(terminal.inert("\n".join(terminal.columns(table))))
    if catalog.omitted:
        left_out = counted(len(catalog.omitted), "hidden, internal or deprecated operator")
        click.echo(f"{left_out} left out; --hidden lists them.", err=True)
