"""Words the mistake of a token that the grammar has no use for, and guesses what was meant."""

import re
import unicodedata

from opforge._text.source import printable, shown
from opforge._text.syntax import NOTE, is_identifier

UNCLOSED_STRING = "this string is never closed"
UNCLOSED_STRING_HINT = 'end it with `"`; a backslash just before that quote is written `\\\\`'

_NAME_LIKE = re.compile(r'[^\s,()<>\[\]{}="#]{0,80}')


def unexpected(text: str, start: int, token: str, expected: str) -> tuple[str, str]:
    """A message and a hint."""
    if token == '"':
        return UNCLOSED_STRING, UNCLOSED_STRING_HINT
    if token.startswith(NOTE):
        hint = "put it before a header, graph, value, tensor, node or attribute"
        return f"a `{NOTE}` comment cannot stand here", hint
    if len(token) == 1 and not token.isprintable():
        hint = "replace it with a plain space" if token.isspace() else "remove it"
        name = "NUL" if token == "\0" else unicodedata.name(token, "control code").lower()
        return f"unexpected character U+{ord(token):04X} ({name})", hint
    return f"expected {expected}, found {shown(token)}", _hint(text, start, token)


def _hint(text: str, start: int, token: str) -> str:
    if text.startswith(("//", "/*"), start):
        return "comments start with `#`"
    if token in "'`‘’“”":
        return 'strings take plain double quotes: "text"'
    if token == ";":
        return "remove it: there are no semicolons in this syntax"
    if token == "@":
        return "a reference such as `@alpha` can only be the whole value of an attribute"
    if text.startswith("...", start):
        return "onnx's printer writes `...` for values that it drops; use `opforge convert`"
    if text.startswith("->", start):
        return "the arrow is written `=>`"
    if is_identifier(token):
        return ""
    before = _NAME_LIKE.match(text[max(0, start - 80) : start][::-1])
    after = _NAME_LIKE.match(text, start)
    if before and after and after[0]:
        name = printable(before[0][::-1] + after[0])
        if any(map(str.isalpha, name)):
            return f'a name with more than ASCII letters, digits and `_` needs quotes: "{name}"'
    return ""
