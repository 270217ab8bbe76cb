"""The tokens of a text that may be half typed, and how names and types are written in it."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._onnx.structure import graph_domain
from opforge._onnx.value_info import ValueInfo, to_type_proto
from opforge._text.scanner import Span
from opforge._text.source import STRING_OR_COMMENT
from opforge._text.syntax import TYPE_WORDS, is_identifier
from opforge.text import to_text

# The values of a tensor are one token, so that weights cost little.
_TOKEN = re.compile(rf"{STRING_OR_COMMENT}|\w+|=>|\{{[-+\s]*+\d[^{{}}\"#=]*+\}}|\S")
_STRING = re.compile(r'"([^"\\]*(?:\\[\s\S][^"\\]*)*)(")?')


class Edit(NamedTuple):
    span: Span
    text: str


def tokens(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Comments are among them."""
    return _TOKEN.finditer(text, start, end)


def token_at(text: str, offset: int) -> Span:
    """The token that starts here, as far as its line goes. Empty at white space."""
    found = _TOKEN.match(text, offset)
    return offset, offset + (len(found[0].partition("\n")[0]) if found else 0)


def is_name(token: str) -> bool:
    return token[0] in '"_' or token[0].isalnum()


def is_open_string(token: str) -> bool:
    string = _STRING.match(token)
    return bool(string and not string[2])


def unquoted(token: str) -> str:
    string = _STRING.match(token)
    return re.sub(r"\\([\s\S])", r"\1", string[1]) if string else token


def quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


def spelled(name: str) -> str:
    """A name as it can stand anywhere."""
    return name if is_identifier(name) and name not in TYPE_WORDS else quoted(name)


def operator_spelling(domain: str, name: str) -> str:
    domain = graph_domain(domain)
    steps = (*domain.split("."), name) if domain else (name,)
    return ".".join(step if is_identifier(step) else quoted(step) for step in steps)


@functools.lru_cache(4096)
def type_spelling(type_: m.Type | None, shape: tuple[int | str | None, ...] | None) -> str:
    """`float[N, 3]`, or "" where the type is unknown."""
    proto = to_type_proto(ValueInfo(type_, shape))
    return to_text(proto) if proto.WhichOneof("value") else ""
