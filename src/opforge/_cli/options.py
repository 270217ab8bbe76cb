"""Options that several commands take."""

import functools
import keyword
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from opforge._base.phrases import code

_Command = TypeVar("_Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """One decorator for several options, which `--help` lists in this order."""
    return lambda command: functools.reduce(lambda c, add: add(c), reversed(options), command)


# The keyword arguments of `opforge.load`.
source_options = together(
    click.option(
        "--python",
        metavar="EXE",
        help="Read the frameworks of this interpreter, which need not have opforge.",
    ),
    click.option(
        "--api-def",
        multiple=True,
        type=click.Path(),
        help="A TensorFlow ApiDef file or folder. Repeatable; later ones override.",
    ),
    click.option(
        "--load-library",
        multiple=True,
        metavar="SO",
        type=click.Path(),
        help="A TensorFlow or PyTorch custom-op library. Its native code is run.",
    ),
    click.option(
        "--import-module",
        multiple=True,
        metavar="MODULE",
        help="A Python module or file that registers ONNX schemas or PyTorch operators. It is run.",
    ),
    click.option("--hidden", is_flag=True, help="Also hidden, internal and deprecated operators."),
    click.option(
        "-i",
        "--include",
        multiple=True,
        metavar="OPSET",
        help="Only these opsets, such as 19 or ai.onnx.ml/3. Repeatable.",
    ),
    click.option(
        "-x", "--exclude", multiple=True, metavar="OPSET", help="Not these opsets. Repeatable."
    ),
)


def complete_source(ctx: click.Context, param: click.Parameter, begun: str) -> list[CompletionItem]:
    from opforge._readers.frameworks import NAMED_SOURCES

    # A shell offers either words or files, so names come first and files otherwise.
    named = [CompletionItem(name) for name in NAMED_SOURCES if begun and name.startswith(begun)]
    return named or [CompletionItem(begun, type="file")]


def format_option(*further_formats: str) -> Callable[[_Command], _Command]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json", *further_formats]),
        default="text",
        show_default=True,
    )


def named_sizes(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> dict[str, int]:
    """The values of `--dim`."""
    sizes: dict[str, int] = {}
    for spelling in given:
        if (parts := re.fullmatch(r"(.+?)\s*=\s*([0-9]{1,9})", spelling.strip())) is None:
            raise click.BadParameter(f"{spelling!r} is not NAME=SIZE, such as batch=2")
        name, size = parts[1], int(parts[2])
        if sizes.setdefault(name, size) != size:
            both = f"{code(f'{name}={sizes[name]}')} and {code(f'{name}={size}')}"
            raise click.BadParameter(f"the sizes {both} contradict each other")
    return sizes


def checked_package(name: str) -> str:
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name) or name == "opforge":
        raise click.BadParameter(
            f"{code(name)} cannot name a Python package", param_hint="--package"
        )
    return name
