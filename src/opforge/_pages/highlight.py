"""Code as HTML, with a class for each of the few kinds of token that pages colour.

The classes are Pygments' short names, so that a Sphinx theme colours them too.
"""

import functools
import html
import keyword
import re
from collections.abc import Callable
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Operator,
    String,
    _TokenType,
    is_token_subtype,
)
from pygments.util import ClassNotFound

from opforge._pages.lexer import OnnxTextLexer

_CLASSES = (
    (Comment, "c"),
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


def _scanner(comment: str, keywords: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<c>{comment})
          | (?P<s>(?P<quote>\"{{3}}|'{{3}}) (?s:.*?) (?:(?P=quote)|\Z)
                | "(?:[^"\\\n]|\\.)*"? | '(?:[^'\\\n]|\\.)*'?)
          | \b(?: (?P<m>\d[\w.]*(?:(?<=e)-\d+)?) | (?P<k>(?:{keywords})\b) )""",
        re.VERBOSE | re.MULTILINE,
    )


# Every revision has calls in these two, and ONNX has 700 kB of examples. Pygments' lexers for them
# would take longer than the whole rest of a build.
_PYTHON = _scanner(r"\#.* | ^&gt;&gt;&gt;", "|".join(keyword.kwlist))
_TYPESCRIPT = _scanner("//.*", "import|export|from|as|const|let|await|new|return|true|false|null")
_SCANNERS = {"python": _PYTHON, "py": _PYTHON, "pycon": _PYTHON, "typescript": _TYPESCRIPT}


def highlight(code: str, language: str, link: Callable[[str], str | None] | None = None) -> str:
    """`link` gives the address, if there is one, for the name of a called function."""
    escaped = html.escape(code, quote=False)
    if scanner := _PYTHON if code.startswith(">>>") else _SCANNERS.get(language):
        return scanner.sub(lambda token: _span(str(token.lastgroup), token[0]), escaped)
    lexer = _lexer(language)
    if lexer is None or len(code) > _LONGEST:
        return escaped
    parts = []
    tokens = lexer.get_tokens_unprocessed(code + "\n")
    for css_class, run in groupby(tokens, key=lambda token: _class_of(token[1])):
        text = "".join(token[2] for token in run)
        escaped = html.escape(text, quote=False)
        if css_class == "nf" and link and (address := link(text)):
            parts.append(f'<a class="nf" href="{html.escape(address)}">{escaped}</a>')
        else:
            parts.append(_span(css_class, escaped) if css_class else escaped)
    return "".join(parts).removesuffix("\n")


def _span(css_class: str, escaped: str) -> str:
    return f'<span class="{css_class}">{escaped}</span>'


@functools.cache
def _class_of(kind: _TokenType) -> str:
    return next((name for family, name in _CLASSES if is_token_subtype(kind, family)), "")


@functools.lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    if language in OnnxTextLexer.aliases:
        return OnnxTextLexer()
    try:
        return get_lexer_by_name(language) if language else None
    except ClassNotFound:
        return None
