"""Writes the tables of docs/lowering.md from the patterns. Run it after you add one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from opforge import model as m
from opforge._catalog.onnx_names import RUNTIME_ADDITIONS
from opforge._catalog.runtime_names import spelt
from opforge._onnx.rewrite.pattern_set import Decomposition
from opforge._onnx.rewrite.patterns import PATTERNS
from opforge._onnx.rewrite.trusted_bodies import TRUSTED
from opforge._readers.standard import load_standard

PAGE = Path(__file__).parent.parent / "docs/lowering.md"


def tables() -> dict[str, str]:
    """By the heading that each follows."""
    standard = {(domain.name, op.name) for domain, op in load_standard().operators()}
    rules: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    features: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for pattern in PATTERNS:
        for name in pattern.operators:
            if isinstance(pattern, Decomposition):
                rules[pattern.domain, name].append(pattern.name)
            elif pattern.kind == "downgrade":
                features[pattern.domain, name] += sorted(pattern.about)
    for key in standard:
        rules[key] += ["function-body"] * (key[1] in TRUSTED)
    own = {key for key in rules if key not in standard}
    assert all(key[0] != m.DEFAULT_DOMAIN or key[1] in RUNTIME_ADDITIONS for key in own)
    return {
        "ONNX Runtime's operators": "".join(_rows("Decompositions", {k: rules[k] for k in own})),
        "Standard operators": "".join(_rows("Decompositions", {k: rules[k] for k in standard})),
        "Features of an operator": "".join(_rows("Parameters", features)),
    }


def _rows(title: str, cells: dict[tuple[str, str], list[str]]) -> Iterator[str]:
    yield f"| Operator | {title} |\n| --- | --- |\n"
    for (domain, name), words in sorted(cells.items()):
        if cell := ", ".join(f"`{word}`" for word in dict.fromkeys(words)):
            yield f"| {spelt(domain, name)} | {cell} |\n"


def updated(page: str) -> str:
    for heading, table in tables().items():
        start = page.index(f"## {heading}\n")
        rest = re.sub(r"(?m)(^\|.*\n)+", table, page[start:], count=1)
        page = page[:start] + rest
    return page


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
