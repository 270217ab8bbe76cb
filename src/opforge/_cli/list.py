"""`opforge list`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opforge._cli.options import complete_source, format_option, source_options

if TYPE_CHECKING:
    from opforge import model as m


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
    help="Only those with a kernel for this device, provider or runtime, such as MPS. Repeatable.",
)
@click.option(
    "--lacks",
    multiple=True,
    metavar="PROVIDER",
    help="Only those without a kernel for this device, provider or runtime. Repeatable.",
)
@click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    metavar="PROVIDER",
    help="Add a column that says how this runtime, provider or device takes each. Repeatable.",
)
@source_options
@format_option()
def command(
    sources: tuple[str, ...],
    all_versions: bool,
    tags: tuple[str, ...],
    kernels: tuple[str, ...],
    lacks: tuple[str, ...],
    runtimes: tuple[str, ...],
    output_format: str,
    **load_options: Any,
) -> None:
    """List the operators of each SOURCE (default: onnx), with the opset of their last change."""
    from msgspec.structs import replace

    from opforge._base.phrases import counted
    from opforge._cli import terminal
    from opforge._pages.filters import Filter
    from opforge._pages.standing import added_by
    from opforge._pages.summary import summary
    from opforge._pages.verdicts import WORDS
    from opforge._readers.back_ends import names_one
    from opforge._readers.sources import read_sources

    # A PyTorch back end that an option names is a source, since it may declare operators.
    back_ends = [name for name in dict.fromkeys((*kernels, *lacks, *runtimes)) if names_one(name)]
    reading = read_sources(list(dict.fromkeys((*back_ends, *sources))), **load_options)
    catalog = reading.catalog
    # Each comes without its schemas in the catalog.
    found = (replace(runtime, schemas=()) for runtime in reading.back_ends)
    read = dict(zip(back_ends, found, strict=False))
    others = {*kernels, *lacks, *runtimes} - read.keys()
    catalog, further = _with_runtimes(catalog, others, load_options["python"])
    read |= further
    named = ([read.get(name, name) for name in names] for names in (kernels, lacks, runtimes))
    wanted = Filter(catalog, tags, *named)
    shown = [column.key for column in wanted.shown]
    rows: list[dict[str, Any]] = [
        {
            "domain": domain.name,
            "name": operator.name,
            "since": revision.since,
            "status": revision.lifecycle,
            "summary": summary(revision.doc),
            **({"added_by": source} if (source := added_by(domain, revision)) else {}),
            **({"support": {key: WORDS[verdicts[key].way] for key in shown}} if shown else {}),
        }
        for domain, operator, revision, verdicts in wanted.revisions(all_versions=all_versions)
    ]
    if output_format == "json":
        terminal.echo_json(rows)
    elif rows:
        keys = ("domain", "name", "since", "status")
        table = [[key.upper() for key in keys], *([str(row[key]) for key in keys] for row in rows)]
        for line, row in zip(table[1:], rows, strict=True):
            line[-1] += f" ({row['added_by']} only)" if "added_by" in row else ""
            line += (row["support"][key] for key in shown)
        table[0] += shown
        click.echo(terminal.inert("\n".join(terminal.columns(table))))
    if catalog.omitted:
        left_out = counted(len(catalog.omitted), "hidden, internal or deprecated operator")
        click.echo(f"{left_out} left out; --hidden lists them.", err=True)


def _with_runtimes(
    catalog: "m.Catalog", names: set[str], python: str | None
) -> "tuple[m.Catalog, dict[str, m.Runtime]]":
    """An option may name a runtime that is not among the sources, as `migrate --runtime` does."""
    from opforge._catalog.runtime_names import ONNXRUNTIME, SHIPPED

    known = {*(r.name for r in catalog.runtimes), *(k.provider for k in catalog.kernels)}
    new = [n for n in sorted(names - known) if n in (ONNXRUNTIME, *SHIPPED) or Path(n).is_file()]
    if not new:
        return catalog, {}
    from opforge._readers.runtimes.as_source import read_runtimes, with_runtimes

    runtimes = read_runtimes(catalog, new, python)
    return with_runtimes(catalog, runtimes), dict(zip(new, runtimes, strict=True))
