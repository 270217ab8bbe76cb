"""Findings for a terminal, as Markdown and as GitHub's annotations. Their text stays text."""

import re
import textwrap
from typing import Literal

from opforge._base.diagnostics import Location
from opforge._cli.terminal import inert

_CODE_SPAN = re.compile(r"(`[^`]+`)")
# An underscore inside a word is no emphasis, and dtypes are full of them.
_MARKS = re.compile(r"[\\`*\[\]<>|~&$#]|(?<!\w)@|(?<![^\W_])_|_(?![^\W_])")

_WIDTH = 100

Level = Literal["error", "warning", "notice"]


def wrapped(text: str, indent: str, hang: int = 2) -> list[str]:
    lines = textwrap.wrap(
        inert(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * (len(indent) + hang),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines or [indent]


def markdown(sentence: str) -> str:
    """Keeps what is in backticks as code, and escapes the rest."""
    pieces = _CODE_SPAN.split(" ".join(inert(sentence).split()))
    pieces[::2] = (_MARKS.sub(r"\\\g<0>", piece) for piece in pieces[::2])
    return "".join(pieces)


def annotation(level: Level, title: str, message: str, place: Location | None = None) -> str:
    """A workflow command, which GitHub Actions shows at that line of a pull request."""
    file, line, column = place or ("", 0, 0)
    properties = {"file": file, "line": line, "col": column, "title": title}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")
