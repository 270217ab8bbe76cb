"""Python source, laid out as ruff's formatter would leave it."""

import re
from collections.abc import Iterable, Sequence

from opforge._codegen.layout import Code as Code
from opforge._codegen.layout import Group as Group
from opforge._codegen.layout import Style
from opforge._codegen.layout import enclose as enclose

STYLE = Style(width=88, indent="    ", comment="#")
WIDTH, INDENT = STYLE.width, STYLE.indent
flat, lines, exploded = STYLE.flat, STYLE.lines, STYLE.exploded


def call(function: str, *arguments: Code, **keywords: Code | None) -> Group:
    """Keywords that are None or empty are left out."""
    named = (enclose(f"{key}=", value) for key, value in keywords.items() if value)
    return Group(f"{function}(", [*arguments, *named], ")")


def list_of(items: Iterable[Code]) -> Group | None:
    listed = list(items)
    return Group("[", listed, "]") if listed else None


def tuple_of(items: Iterable[Code]) -> Group:
    return Group("(", list(items), ")", is_tuple=True)


def import_from(module: str, names: Sequence[str], indent: str = "") -> str:
    line = f"{indent}from {module} import {', '.join(names)}"
    group = Group(f"from {module} import (", names, ")")
    return line if len(line) <= WIDTH else exploded(group, indent)


def exports(names: Iterable[str]) -> str:
    listed = [string(name) for name in sorted(names, key=natural_order)]
    return lines(Group("__all__ = [" if listed else "__all__: list[str] = [", listed, "]"))


def function_head(
    name: str, parameters: Sequence[Code], returns: Code, body: str = "", indent: str = ""
) -> str:
    head = Group(f"def {name}(", parameters, f") -> {flat(returns)}:{body}")
    if len(indent + flat(head)) <= WIDTH:
        return indent + flat(head)
    closing = lines(enclose(") -> ", returns, f":{body}"), indent).lstrip()
    return exploded(head._replace(closing=closing), indent)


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
