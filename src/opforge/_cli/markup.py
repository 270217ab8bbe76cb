"""Findings for a terminal and as Markdown. Their text stays text."""

import re
import textwrap

from opforge._cli.terminal import inert

_CODE_SPAN = re.compile(r"(`[^`]+`)")
# An underscore inside a word is no emphasis, and dtypes are full of them.
_MARKS = re.compile(r"[\\`*\[\]<>|~&$#]|(?<!\w)@|(?<![^\W_])_|_(?![^\W_])")

_WIDTH = 100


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
