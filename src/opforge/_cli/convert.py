"""`opforge convert`."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import click

from opforge._cli.check import further_sources
from opforge._cli.options import checked_package, named_sizes

MODEL_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False)

if TYPE_CHECKING:
    from opforge import model as m

_EXTERNAL_DATA = click.option(
    "--external-data",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Leave tensors of 1 KiB or more in FILE, in OUT's folder. Default: OUT.data.",
)
_EMBED = click.option("--embed", is_flag=True, help="Bring external data into OUT itself.")


def weight_options(command: Callable[..., None]) -> Callable[..., None]:
    return _EXTERNAL_DATA(_EMBED(command))


def require_one_place(target: str, external_data: str | None, embed: bool) -> None:
    if embed and external_data is not None:
        raise click.UsageError("--embed and --external-data exclude each other.")
    if external_data == "" and target == "-":
        raise click.UsageError("With standard output, --external-data needs a FILE.")


@click.command("convert", short_help="Convert a model between ONNX text and binary, or to Python.")
@click.argument("source", metavar="IN", type=MODEL_FILE)
@click.argument("target", metavar="OUT", type=MODEL_FILE)
@click.option(
    "--to",
    "form",
    type=click.Choice(["text", "binary", "json", "textproto", "python"]),
    help="The form of OUT. Default: by its extension, or else the form that IN is not in.",
)
@weight_options
@click.option(
    "--no-metadata",
    is_flag=True,
    help="Leave out the metadata and doc strings of graphs, nodes and values.",
)
@click.option("--shapes", is_flag=True, help="Write every value's inferred shape into the model.")
@click.option(
    "--dim",
    "sizes",
    multiple=True,
    metavar="NAME=SIZE",
    callback=named_sizes,
    help="Fix a named size, or an input's axis such as x[0], and fold what follows. Repeatable.",
)
@further_sources
@click.option(
    "--package", default="ops", show_default=True, help="For Python: the name of the bindings."
)
def command(
    source: str,
    target: str,
    form: str | None,
    external_data: str | None,
    embed: bool,
    no_metadata: bool,
    shapes: bool,
    sizes: dict[str, int],
    sources: tuple[str, ...],
    package: str,
) -> None:
    """Convert a model from .onnxtxt to .onnx or back, or to a .py file that builds it.

    `-` is standard input or output.
    """
    if form == "python" or (form is None and target.lower().endswith(".py")):
        if embed or external_data is not None:
            raise click.UsageError("Python keeps large weights beside it, in a file of its own.")
        if shapes or sizes:
            raise click.UsageError("--shapes and --dim write a model. Convert that to Python.")
        _to_python(source, target, sources, checked_package(package))
        return
    require_one_place(target, external_data, embed)

    from opforge._models.convert import convert

    options = form, external_data, embed, not no_metadata
    for warning in convert(source, target, *options, shapes=shapes, sizes=sizes, sources=sources):
        click.echo(warning, err=True)


def bindings(catalog: "m.Catalog", package: str) -> Iterator[tuple[str, str]]:
    """The files of the Python bindings, on which `convert` tries the code that it writes."""
    from opforge._targets.output import File, TargetOptions
    from opforge._targets.python import render

    files = render(catalog, TargetOptions(package))
    return ((file.path, str(file.content)) for file in files if isinstance(file, File))


def _to_python(source: str, target: str, sources: tuple[str, ...], package: str) -> None:
    from opforge._models.to_python import convert_to_python
    from opforge._readers.standard import load_standard

    package = checked_package(package)
    for warning in convert_to_python(source, target, load_standard(sources), package, bindings):
        click.echo(warning, err=True)
