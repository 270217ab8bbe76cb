"""Finds examples in the source of ONNX's node tests. Running them would take ten seconds."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path

from opforge import model as m


def read_examples(folder: Path, operators: Collection[str]) -> dict[str, tuple[m.Example, ...]]:
    by_folded_name = {name.casefold(): name for name in operators}
    found: dict[str, list[m.Example]] = {}
    for file in sorted(folder.rglob("*.py")):
        source = file.read_text("utf-8")
        lines = source.split("\n")
        for owner, method in _exports(source):
            code = _code(method, lines)
            # A class is nearly always named after its operator; else the last node made tells.
            made = re.findall(r"""make_node\(\s*["'](\w+)""", code)
            operator = by_folded_name.get(owner.casefold())
            if made and operator not in made:
                operator = made[-1]
            if operator is not None and operator in operators:
                title = method.name.removeprefix("export").strip("_") or "default"
                found.setdefault(operator, []).append(m.Example(title=title, code=code))
    return {operator: tuple(examples) for operator, examples in found.items()}


def _exports(source: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    try:
        module = ast.parse(source)
    except SyntaxError:
        # The onnx of another interpreter may use newer syntax than this one reads.
        return
    for owner in module.body:
        if isinstance(owner, ast.ClassDef):
            for method in owner.body:
                if isinstance(method, ast.FunctionDef) and method.name.startswith("export"):
                    yield owner.name, method


def _code(method: ast.FunctionDef, lines: list[str]) -> str:
    start = method.body[0].lineno - 1
    while start > method.lineno and lines[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    return textwrap.dedent("\n".join(lines[start : method.end_lineno])).strip("\n")
