"""Rust's names, literals and comments."""

import re

from opforge import model as m
from opforge._targets.templates.languages.shared import (
    ascii_identifier,
    bracketed,
    comment_lines,
    marked,
)

_KEYWORDS = """
    Self abstract as async await become box break const continue crate do dyn else enum extern false
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self
    static struct super trait true try type typeof unsafe unsized use virtual where while yield
"""
_RESERVED = frozenset(_KEYWORDS.split())
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_NON_FINITE = {"inf": "INFINITY", "-inf": "NEG_INFINITY", "nan": "NAN"}
# What rustdoc would take for code to run, HTML, a link, a list, a quote or a heading.
_MARKUP = re.compile(r"^(?:[ >#*+=|-]|\d+[.)])|[<\[\\]|://|```|~~~", re.MULTILINE)


def identifier(name: str) -> str:
    word = ascii_identifier(name)
    return f"{word}_" if word in _RESERVED else word


def literal(value: m.Value, is_float32: bool) -> str | None:
    match value:
        case tuple():
            return bracketed((literal(item, is_float32) for item in value), "[]")
        case str():
            return f'"{"".join(map(_character, value.encode(errors="replace").decode()))}"'
        case m.Binary(data):
            inside = (
                _character(chr(byte)) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in data
            )
            return f'b"{"".join(inside)}"'
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            return repr(value).replace("e+", "e")
        case m.NonFinite(text):
            return f"{'f32' if is_float32 else 'f64'}::{_NON_FINITE[text]}"
    return None


def _character(character: str) -> str:
    plain = character if character.isprintable() else f"\\u{{{ord(character):x}}}"
    return _ESCAPES.get(character, plain)


def comment(text: str, indent: str) -> str:
    return marked(comment_lines(text), f"{indent}//")


def doc_comment(text: str, indent: str) -> str:
    """Anything but plain prose goes into a block of text, which `cargo test` does not run."""
    lines = comment_lines(text)
    joined = "\n".join(lines)
    if _MARKUP.search(joined) or joined.count("`") % 2:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", joined)), default=0))
        lines = [f"{fence}text", *lines, fence]
    return marked(lines, f"{indent}///")
