"""Small things that reports for a terminal share."""

import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence

import click

from opforge._base.phrases import inert as inert

# JSON escapes the other control characters itself.
_HIGH_CONTROL = re.compile(r"[\x7f-\x9f]")


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def echo_json(document: object) -> None:
    text = json.dumps(document, indent=2, ensure_ascii=False)
    click.echo(_HIGH_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


@contextlib.contextmanager
def progress(message: str) -> Iterator[Callable[[str], None]]:
    """A spinner on standard error, if that is a terminal; yields a function that relabels it."""
    if not sys.stderr.isatty():
        yield lambda message: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(message)) as status:
        yield lambda message: status.update(Text(message))
