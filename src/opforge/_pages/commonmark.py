"""Rewrites the habits of registry docs into the Markdown that their authors meant.

Docs are comments in C++ files. They mix Markdown with reStructuredText, and were rarely rendered.
"""

import re
import textwrap
from collections.abc import Iterator

from opforge._base.roles import without_roles

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_DIRECTIVE = re.compile(r"\s*\.\.\s+(code-block|code|math)::\s*(.*)")
_BULLET = re.compile(r"\s*(?:[*+-]|\d{1,3}[.)])\s+")
_COMPATIBILITY = re.compile(r"\s*@compatibility\((\w+)\)\s*")
_WRAPPER = re.compile(r"\s*(?:<div\b[^<>]*>|</div>|@end_compatibility)\s*")
_LONGEST_FORMULA = 60


def normalise(doc: str) -> str:
    return "\n".join(_blocks(doc.expandtabs(4).split("\n")))


def _blocks(lines: list[str]) -> Iterator[str]:
    at = 0
    while at < len(lines):
        line = lines[at]
        end = at + 1
        if fence := _FENCE.match(line):
            closers = (i for i in range(end, len(lines)) if lines[i].strip().startswith(fence[1]))
            end = next(closers, len(lines)) + 1
            yield from lines[at:end]
        elif directive := _DIRECTIVE.match(line):
            end = _end_of_indented(lines, end, _indent(line) + 1, across_blanks=True)
            language, first = (
                ("math", directive[2]) if directive[1] == "math" else (directive[2], "")
            )
            yield from _fenced(language, [first, *lines[at + 1 : end]])
        elif closing := _end_of_formula(lines, at):
            end = closing
            yield from _fenced("math", "\n".join(lines[at:end]).strip()[2:-2].split("\n"))
        elif note := _COMPATIBILITY.fullmatch(line):
            yield from ("", f"**Compatibility with {note[1]}**", "")
        elif not _WRAPPER.fullmatch(line):
            yield without_roles(line)
            if _introduces_code(lines, at):
                yield ""
        at = end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _end_of_indented(lines: list[str], start: int, indent: int, *, across_blanks: bool) -> int:
    for at in range(start, len(lines)):
        if _indent(lines[at]) < indent if lines[at].strip() else not across_blanks:
            return at
    return len(lines)


def _fenced(language: str, lines: list[str]) -> list[str]:
    code = textwrap.dedent("\n".join(lines)).strip("\n")
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return ["", fence + language.replace("`", ""), code, fence, ""]


def _end_of_formula(lines: list[str], start: int) -> int | None:
    """Where a `$$` formula that has its lines to itself ends."""
    if not lines[start].lstrip().startswith("$$"):
        return None
    marks = 0
    for end in range(start, min(start + _LONGEST_FORMULA, len(lines))):
        marks += lines[end].count("$$")
        if marks >= 2:
            return end + 1 if marks == 2 and lines[end].rstrip().endswith("$$") else None
    return None


def _introduces_code(lines: list[str], at: int) -> bool:
    """Whether code follows this line of prose with no blank line, so that it would be reflowed."""
    line = lines[at]
    bullet = _BULLET.match(line)
    if not line.strip() or (_indent(line) >= 4 and not bullet):
        return False
    margin = bullet.end() if bullet else _indent(line)
    code = lines[at + 1 : _end_of_indented(lines, at + 1, margin + 4, across_blanks=False)]
    if not code or _BULLET.match(code[0]):
        return False
    statements = any(row.rstrip().endswith(("{", "}", ";")) for row in code)
    return statements or (line.rstrip().endswith(":") and "=" in code[0])
