"""`opforge fmt`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from opforge._base.diagnostics import Location, OpforgeError, error_at


@click.command("fmt", short_help="Format ONNX text, keeping comments.")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    metavar="FILE...",
    type=click.Path(allow_dash=True, readable=False),
)
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a file would change.")
def command(files: tuple[str, ...], check: bool) -> None:
    """Rewrite ONNX text in one layout, and in spellings that onnx reads.

    A folder stands for the .onnxtxt files under it, and `-` or a pipe is formatted to standard
    output. A file that does not parse is left as it is.
    """
    status = 0
    for file in _expanded(files):
        try:
            changed = _format(file, check)
        except OpforgeError as error:
            click.echo(error, err=True)
            status = 2
        else:
            status = max(status, int(changed and check))
    sys.exit(status)


def _expanded(files: tuple[str, ...]) -> Iterator[str]:
    for file in files:
        if file != "-" and Path(file).is_dir():
            found = sorted(Path(file).rglob("*.onnxtxt"))
            yield from (str(path) for path in found if not path.is_dir())
        else:
            yield file


def _format(file: str, check: bool) -> bool:
    """Whether the file was not yet formatted."""
    from opforge._base.atomic import is_stream, replacing
    from opforge._onnx.io.forms import form_of_content
    from opforge._onnx.io.reading import contents, shown_name
    from opforge._text.document import parse_document
    from opforge._text.format import format_document

    with contents(file) as data:
        name, original = shown_name(file), data[:]
    if original and (form := form_of_content(original, name)) != "text":
        hint = f"`opforge convert` reads {form} models"
        raise error_at(Location(name), "this is not ONNX text", hint)
    document = parse_document(original, name)
    for warning in document.warnings:
        click.echo(warning, err=True)
    formatted = format_document(document).encode()
    # git may check a formatted file out with CRLF.
    changed = original != formatted and original != formatted.replace(b"\n", b"\r\n")
    if check:
        if changed:
            click.echo(f"{name}: not formatted")
    elif file == "-" or is_stream(Path(file)):
        sys.stdout.buffer.write(formatted)
    elif changed:
        with replacing(Path(file), keep_links=True) as stream:
            stream.write(formatted)
        click.echo(f"formatted {name}", err=True)
    return changed
