"""Finds examples in the source of ONNX's node tests. Running them would take ten seconds."""

import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path

from opforge import model as m

# onnx formats its source, so indentation shows where a method ends. `ast` takes ten times as long.
_DEFINITION = re.compile(
    r"""^(?: class\ (\w+)
           | \ {4}def\ (export\w*) \([^)]*\) .*\n ((?: \ {5}.*\n | \n )*)
           | \ {4}\"{3} (?s:.*?) \"{3}  # A method in a string has been commented out.
        )""",
    re.MULTILINE | re.VERBOSE,
)


def read_examples(folder: Path, operators: Collection[str]) -> dict[str, tuple[m.Example, ...]]:
    by_folded_name = {name.casefold(): name for name in operators}
    found: dict[str, list[m.Example]] = {}
    for file in sorted(folder.rglob("*.py")):
        for owner, method, code in _exports(file.read_text("utf-8") + "\n"):
            # A class is nearly always named after its operator; else the last node made tells.
            made = re.findall(r"""make_node\(\s*["'](\w+)""", code)
            operator = by_folded_name.get(owner.casefold())
            if made and operator not in made:
                operator = made[-1]
            if operator is not None and operator in operators:
                title = method.removeprefix("export").strip("_") or "default"
                found.setdefault(operator, []).append(m.Example(title=title, code=code))
    return {operator: tuple(examples) for operator, examples in found.items()}


def _exports(source: str) -> Iterator[tuple[str, str, str]]:
    """The class, the name and the body of each `export` method."""
    owner = ""
    for class_name, method, body in _DEFINITION.findall(source):
        owner = class_name or owner
        if method:
            yield owner, method, textwrap.dedent(body).strip("\n")
