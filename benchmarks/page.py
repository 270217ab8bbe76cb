"""The tables of docs/benchmarks.md. A heading that ends in (`topic`) is followed by that one's."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/benchmarks.md"
_TABLE = re.compile(r"(?m)(^#+ .*\(`(\w+)`\)\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+")


def topics():
    return [found[2] for found in _TABLE.finditer(PAGE.read_text("utf-8"))]


def table(figures):
    header = "| Figure | Measured | Target | Detail |\n| --- | --- | --- | --- |\n"
    return header + "".join(map(_row, figures))


def write(topic, figures):
    def replaced(found):
        return found[1] + table(figures) if found[2] == topic else found[0]

    PAGE.write_text(_TABLE.sub(replaced, PAGE.read_text("utf-8")), "utf-8")


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _row(figure):
    target, met = "", True
    if figure.at_most is not None:
        target, met = f"≤ {figure.at_most:g}", figure.value <= figure.at_most
    if figure.at_least is not None:
        target, met = f"≥ {figure.at_least:g}", figure.value >= figure.at_least
    target += "" if met else " (missed)"
    cells = figure.name, f"{number(figure.value)} {figure.unit}", target, figure.detail
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"
