"""Names, literals and comments for each language that a template can ask for."""

from collections.abc import Callable
from typing import NamedTuple

from opforge import model as m
from opforge._codegen import names, typescript_layout
from opforge._targets.templates.languages import cpp, python, rust


class Language(NamedTuple):
    identifier: Callable[[str], str]
    # The flag says that floats have 32 bits. The result is None where there is no such literal.
    literal: Callable[[m.Value, bool], str | None]
    # These take the text and the indent, and give lines with no break after the last.
    comment: Callable[[str, str], str]
    doc_comment: Callable[[str, str], str]


def _typescript_literal(value: m.Value, is_float32: bool) -> str | None:
    items = value if isinstance(value, tuple) else (value,)
    # The literal of a tensor calls a function that only the `typescript` target has.
    has_tensor = any(isinstance(item, m.TensorValue) for item in items)
    return None if has_tensor else typescript_layout.literal(value)


def _typescript_comment(text: str, indent: str) -> str:
    return typescript_layout.comment(text, indent=indent).removesuffix("\n")


LANGUAGES = {
    "cpp": Language(cpp.identifier, cpp.literal, cpp.comment, cpp.doc_comment),
    "python": Language(names.python_identifier, python.literal, python.comment, python.doc_comment),
    "rust": Language(rust.identifier, rust.literal, rust.comment, rust.doc_comment),
    "typescript": Language(
        names.typescript_identifier, _typescript_literal, _typescript_comment, _typescript_comment
    ),
}
