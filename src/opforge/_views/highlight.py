"""Code as HTML, with a class for each of the few kinds of token that pages colour."""

import functools
import html
from collections.abc import Callable
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

from opforge._views.lexer import OnnxTextLexer

# Pygments' own short names, so that a Sphinx theme colours them too.
_CLASSES = (
    (Comment, "c"),
    (Generic.Prompt, "c"),
    (String, "s"),
    (Number, "m"),
    (Keyword.Type, "kt"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "nf"),
    (Name.Variable, "nv"),
)
# Some lexers backtrack badly, and nobody reads a longer listing for its colours.
_LONGEST = 200_000


def highlight(code: str, language: str, link: Callable[[str], str | None] | None = None) -> str:
    """`link` gives the address, if there is one, for the name of a called function."""
    lexer = _lexer("pycon" if code.startswith(">>>") else language)
    if lexer is None or len(code) > _LONGEST:
        return html.escape(code, quote=False)
    parts = []
    tokens = lexer.get_tokens_unprocessed(code + "\n")
    for css_class, run in groupby(tokens, key=lambda token: _class_of(token[1])):
        text = "".join(token[2] for token in run)
        escaped = html.escape(text, quote=False)
        if css_class == "nf" and link and (address := link(text)):
            parts.append(f'<a class="nf" href="{html.escape(address)}">{escaped}</a>')
        else:
            parts.append(f'<span class="{css_class}">{escaped}</span>' if css_class else escaped)
    return "".join(parts).removesuffix("\n")


@functools.cache
def _class_of(kind: _TokenType) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")


@functools.lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    if language in OnnxTextLexer.aliases:
        return OnnxTextLexer()
    try:
        return get_lexer_by_name(language) if language else None
    except ClassNotFound:
        return None
