"""Python's literals and comments."""

from opforge import model as m
from opforge._codegen import python_layout
from opforge._targets.templates.languages.shared import bracketed, comment_lines, marked


def literal(value: m.Value, is_float32: bool) -> str | None:
    match value:
        case tuple():
            return bracketed((literal(item, is_float32) for item in value), "[]")
        case str():
            return python_layout.string(value)
        case bool() | int() | float():
            return repr(value)
        case m.NonFinite(text):
            return f'float("{text}")'
        case m.Binary(data):
            return repr(data)
        case m.NoneValue():
            return "None"
        case m.ShapeValue(sizes):
            return "None" if sizes is None else literal(sizes, False)
    return None


def comment(text: str, indent: str) -> str:
    return marked(comment_lines(text), f"{indent}#")


def doc_comment(text: str, indent: str) -> str:
    return python_layout.docstring(text, indent)
