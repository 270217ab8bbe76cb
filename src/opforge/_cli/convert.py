"""`opforge convert`."""

import click

_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False)


@click.command("convert", short_help="Convert a model between ONNX text and binary.")
@click.argument("source", metavar="IN", type=_FILE)
@click.argument("target", metavar="OUT", type=_FILE)
@click.option(
    "--to",
    "form",
    type=click.Choice(["text", "binary"]),
    help="The form of OUT. Default: by its extension, or else the form that IN is not in.",
)
@click.option(
    "--external-data",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Leave tensors of 1 KiB or more in FILE, in OUT's folder. Default: OUT.data.",
)
@click.option("--embed", is_flag=True, help="Bring external data into OUT itself.")
@click.option(
    "--no-metadata",
    is_flag=True,
    help="Leave out the metadata and doc strings of graphs, nodes and values.",
)
def command(
    source: str,
    target: str,
    form: str | None,
    external_data: str | None,
    embed: bool,
    no_metadata: bool,
) -> None:
    """Convert a model from .onnxtxt to .onnx or back. `-` is standard input or output."""
    if embed and external_data is not None:
        raise click.UsageError("--embed and --external-data exclude each other.")
    if external_data == "" and target == "-":
        raise click.UsageError("With standard output, --external-data needs a FILE.")

    from opforge._models.convert import convert

    for warning in convert(source, target, form, external_data, embed, not no_metadata):
        click.echo(warning, err=True)
