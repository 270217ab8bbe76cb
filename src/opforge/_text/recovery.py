"""Finds where parsing can resume after a mistake, by brackets and line starts alone."""

import re
from collections.abc import Callable, Iterator

from opforge._text.scanner import Mistake, Scanner
from opforge._text.syntax import STRING_OR_COMMENT, TRIVIA, Path

_STRUCTURE = re.compile(rf"{STRING_OR_COMMENT}|[=-]>|[][(){{}}<>,\n]")
_BRACES = re.compile(rf"{STRING_OR_COMMENT}|[{{}}]")
_NODE_START = re.compile(r"[ \t]*+(?=[^\s=<>(){}#][^\n=<>(){}#]{0,2000}+=(?!>))")
_ARROW = re.compile(rf"{TRIVIA}=>")
_DEPTH = {"(": 1, "[": 1, "<": 1, ")": -1, "]": -1, ">": -1, "}": -1}


def _structure(text: str, offset: int) -> Iterator[tuple[str, int, int]]:
    """Each bracket, comma and line break, with its offset and the depth after it.

    What stands in braces is passed over, so a long tensor costs one search.
    """
    depth = 0
    while match := _STRUCTURE.search(text, offset):
        sign, offset = match[0], match.end()
        if sign == "{":
            offset = _after_braces(text, offset)
        elif len(sign) == 1 and sign not in '#"':
            depth += _DEPTH.get(sign, 0)
            yield sign, match.start(), depth


def _after_braces(text: str, offset: int) -> int:
    depth = 1
    for match in _BRACES.finditer(text, offset):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return match.end()
    return len(text)


def arrow_follows_brackets(scanner: Scanner) -> bool:
    """Tells the graph `map (...) => ...` from the type `map(...)`."""
    for sign, offset, depth in _structure(scanner.text, scanner.start):
        if depth <= 0 and sign != "\n":
            return bool(_ARROW.match(scanner.text, offset + 1))
    return False


def resume_after_node(scanner: Scanner, start: int) -> None:
    """Moves from a broken node to the next one, or to the end of their block."""
    text = scanner.text
    column = start - text.rfind("\n", 0, start) - 1
    for sign, offset, depth in _structure(text, start):
        if sign == "}":
            return scanner.seek(offset)
        following = _NODE_START.match(text, offset + 1) if sign == "\n" else None
        # Where a bracket is still open, only the indentation tells a node from an attribute.
        if following and (depth <= 0 or len(following[0]) <= column):
            return scanner.seek(offset)
    raise scanner.failure()


def each_item(scanner: Scanner, closer: str, path: Path, read: Callable[[], None]) -> None:
    """Reads a bracketed list, in which a broken item does not hide the next one."""
    for _ in scanner.items(closer, path):
        start = scanner.start
        try:
            read()
            if scanner.token not in (",", closer, ""):
                raise scanner.unexpected(f"`,` or `{closer}`")
        except Mistake as mistake:
            scanner.record(mistake)
            scanner.seek(_end_of_item(scanner, start, closer))


def _end_of_item(scanner: Scanner, start: int, closer: str) -> int:
    for sign, offset, depth in _structure(scanner.text, start):
        if (sign, depth) in ((",", 0), (closer, -1)):
            return offset
        if depth < 0:
            break
    raise scanner.failure()
