"""Python source, laid out as ruff's formatter would leave it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from opforge._codegen.names import python_identifier

WIDTH = 88
INDENT = "    "


class Group(NamedTuple):
    """Items between brackets: on one line where they fit, or else on a line each."""

    opening: str
    items: Sequence["Code"]
    closing: str
    # A tuple of one item needs its comma on one line too.
    is_tuple: bool = False
    # A comma would turn the one item of a subscript into a tuple.
    is_index: bool = False


Code = str | Group


def call(function: str, *arguments: Code, **keywords: Code | None) -> Group:
    """Keywords that are None or empty are left out."""
    named = (around(f"{key}=", value) for key, value in keywords.items() if value)
    return Group(f"{function}(", [*arguments, *named], ")")


def list_of(items: Iterable[Code]) -> Group | None:
    listed = list(items)
    return Group("[", listed, "]") if listed else None


def tuple_of(items: Iterable[Code]) -> Group:
    return Group("(", list(items), ")", is_tuple=True)


def around(prefix: str, code: Code, suffix: str = "") -> Code:
    if isinstance(code, str):
        return prefix + code + suffix
    return code._replace(opening=prefix + code.opening, closing=code.closing + suffix)


def flat(code: Code) -> str:
    if isinstance(code, str):
        return code
    comma = "," if code.is_tuple and len(code.items) == 1 else ""
    return code.opening + ", ".join(map(flat, code.items)) + comma + code.closing


def lines(code: Code, indent: str = "") -> str:
    line = indent + flat(code)
    if isinstance(code, str) or len(line) <= WIDTH or not code.items:
        return line
    return exploded(code, indent)


def exploded(group: Group, indent: str = "") -> str:
    rows = (
        lines(around("", item, "" if group.is_index else ","), indent + INDENT)
        for item in group.items
    )
    return "\n".join([indent + group.opening, *rows, indent + group.closing])


def function_head(name: str, parameters: Sequence[Code], returns: Code, body: str = "") -> str:
    head = Group(f"def {name}(", parameters, f") -> {flat(returns)}:{body}")
    if len(flat(head)) <= WIDTH:
        return flat(head)
    return exploded(head._replace(closing=lines(around(") -> ", returns, f":{body}"))))


def union(prefix: str, members: Sequence[str]) -> str:
    joined = " | ".join(members)
    if len(prefix + joined) <= WIDTH:
        return prefix + joined
    if len(INDENT + joined) > WIDTH:
        joined = f"\n{INDENT}| ".join(members)
    return f"{prefix}(\n{INDENT}{joined}\n)"


def string(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + _escaped(text).replace(quote, f"\\{quote}") + quote


def docstring(text: str, indent: str = "") -> str:
    """Keeps the text, except for blanks at the ends of lines and tabs that indent."""
    rows = []
    for row in text.replace("\r\n", "\n").strip().split("\n"):
        content = row.lstrip(" \t")
        margin = row[: len(row) - len(content)].expandtabs()
        rows.append((margin + _escaped(content, keep="\t")).rstrip())
    body = "\n".join(row and indent + row for row in rows).lstrip().replace('"""', r"\"\"\"")
    start = " " if body.startswith('"') else ""
    end = f"\n{indent}" if len(rows) > 1 else " " * body.endswith('"')
    return f'{indent}"""{start}{body}{end}"""'


def _escaped(text: str, keep: str = "") -> str:
    text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)


def natural_order(name: str) -> tuple[int, list[tuple[str, int]]]:
    """The order that ruff wants in `__all__`: constants, classes, the rest; numbers by value."""
    rank = 0 if len(name) > 1 and name.isupper() else 1 if name[0].isupper() else 2
    pieces = re.findall(r"[1-9][0-9]{0,17}|.", name)
    return rank, [("1", int(p)) if p[0] in "123456789" else (p, 0) for p in pieces]


class Namespace:
    """Hands out the names of one module, each once."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def fresh(self, stem: str, avoid: Iterable[str] = ()) -> str:
        name, avoided = python_identifier(stem), set(avoid)
        while name in self._taken or name in avoided:
            name += "_"
        self._taken.add(name)
        return name
