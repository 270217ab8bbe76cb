"""Finds where parsing can resume after a mistake, by brackets and indentation alone.

A string ends with its line here, since the mistake may be a missing quote. A search gives -1
where it finds no such place.
"""

import re
from collections.abc import Iterator

from opforge._base.limits import NESTING

_LINE_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*'
# The next line that has more than a comment, with its indentation.
_NEXT_LINE = r"\n(?:[ \t\r]*(?:#.*)?\n)*(?P<indent>[ \t]*)"
_STRUCTURE = re.compile(rf'{_LINE_STRING}"?|#.*|[=-]>|{_NEXT_LINE}|[][(){{}}<>,]')
_UNCLOSED_STRING = re.compile(rf'#.*|{_LINE_STRING}(?P<closed>"?)')
_COMMENTS = re.compile(r"(?:\s*#.*)*\s*")
_INDENT = re.compile(r"[ \t]*")
_NODE = r"[^\s=<>(){}#][^\n=<>(){}#]{0,2000}+=(?!>)"
_NODE_START = re.compile(_NODE)
_GRAPH_START = re.compile(r'\n[ \t]*+(?=(?:\w++|"[^"\n]*+")[ \t]*+[(<])')
_BODY_START = re.compile(r'(?<!= )\{(?=\s*+(?:[}#\["]|\w[^\n{}=]{0,2000}+=))')
_NODE_LINE = re.compile(rf"\n[ \t]*+(?={_NODE})")
_FUNCTION_START = re.compile(r'\n(?=<|#@proto|(?:\w++|"[^"\n]*+")[ \t]*+[(<])')
_BRACES = re.compile(rf'{_LINE_STRING}"?|#.*|[{{}}]')
_AFTER_VALUE = re.compile(r"\s*+[],>)#]")
# How many brackets a closer may leave unclosed. A bound keeps the search linear.
_LOOK_BACK = 8
_CLOSER_OF = dict(zip("([<{", ")]>}", strict=True))
_CLOSERS = frozenset(_CLOSER_OF.values())


def _end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


def indentation(text: str, offset: int) -> tuple[int, bool]:
    """Of the line with the first token from `offset` on; and whether that token starts the line."""
    offset = _end_of(_COMMENTS, text, offset)
    line = text.rfind("\n", 0, offset) + 1
    first = _end_of(_INDENT, text, line)
    return first - line, first == offset


def is_outdented(text: str, opener: int, closer: int) -> bool:
    """Whether a bracket starts its line further left than the line of its opener starts."""
    column, starts_line = indentation(text, closer)
    return starts_line and column < indentation(text, opener)[0]


def _structure(
    text: str, start: int, column: int
) -> Iterator[tuple[str, re.Match[str], list[str]]]:
    """Each closing bracket, comma and line break, with the closers that are awaited before it."""
    awaited: list[str] = []
    offset = _end_of(_COMMENTS, text, start)
    while match := _STRUCTURE.search(text, offset):
        sign, offset = text[match.start()], match.end()
        if (
            sign == "{"
            and len(awaited) < _LOOK_BACK
            and (end := _after_braces(text, match, column))
        ):
            offset = end
        elif sign in _CLOSER_OF:
            awaited.append(_CLOSER_OF[sign])
        elif sign in ",\n" or sign in _CLOSERS:
            yield sign, match, awaited
            if sign in awaited[-_LOOK_BACK:]:
                while awaited.pop() != sign:
                    pass


def _after_braces(text: str, brace: re.Match[str], column: int) -> int:
    """The end of a value in braces, or 0 if the brace that matches seems to be an outer one."""
    depth = 0
    for match in _BRACES.finditer(text, brace.start()):
        depth += (match[0] == "{") - (match[0] == "}")
        if depth > NESTING:
            break
        if not depth:
            is_inside = indentation(text, match.start())[0] >= column
            return match.end() if is_inside and _AFTER_VALUE.match(text, match.end()) else 0
    return 0


def after_node(text: str, start: int) -> int:
    """From a broken node to the next one, or to the end of their block."""
    column, _ = indentation(text, start)
    for sign, match, awaited in _structure(text, start, column):
        if sign == "}" and sign not in awaited[-_LOOK_BACK:]:
            return match.start()
        if sign == "\n":
            indent = len(match["indent"])
            if indent < column and text.startswith("}", match.end()):
                return match.start()
            # Where a bracket is still open, only the indentation tells a node from an attribute.
            if (not awaited or indent <= column) and _NODE_START.match(text, match.end()):
                return match.start()
    return -1


def after_item(text: str, start: int, closer: str) -> int:
    """From a broken item of a list to its comma, the list's closer, or the next item's line."""
    column, starts_line = indentation(text, start)
    for sign, match, awaited in _structure(text, start, column):
        if (sign == "," and not awaited) or (sign == closer and sign not in awaited[-_LOOK_BACK:]):
            return match.start()
        if sign == "}" and not awaited:
            break
        if sign != "\n" or len(match["indent"]) > column:
            continue
        following, is_level = text[match.end() : match.end() + 1], len(match["indent"]) == column
        if following == closer and not is_level:
            return match.start()
        if not is_level or following not in _CLOSERS:
            return match.start() if starts_line and is_level and following else -1
    return -1


def after_header(text: str, start: int) -> int:
    found = _GRAPH_START.search(text, start)
    return found.start() if found else -1


def after_signature(text: str, start: int) -> int:
    """The brace before the nodes, or else the first node."""
    found = _BODY_START.search(text, start) or _NODE_LINE.search(text, start)
    return found.start() if found else -1


def next_function(text: str, start: int) -> int:
    found = _FUNCTION_START.search(text, start)
    return found.start() if found else -1


def unclosed_quote(text: str, start: int, end: int) -> int:
    """The first quote in a stretch whose string does not end on its line."""
    strings = _UNCLOSED_STRING.finditer(text, start, end)
    return next((string.start() for string in strings if string["closed"] == ""), -1)
