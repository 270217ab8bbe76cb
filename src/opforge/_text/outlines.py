"""Finds the names in nodes of the usual shape, with one match for each node.

The rest of a node is its call, which is read by the grammar like that of any other node.
"""

import re

from opforge._text.syntax import IDENTIFIER, PLAIN_CHARACTERS, TRIVIA
from opforge._text.wire import BATCH

_NAME = rf'(?:{IDENTIFIER}|"[^"\\,]*+")'
_NAMES = rf"{_NAME}(?:, ?+{_NAME})*+"
_ATTRIBUTES = rf'<(?:[^"#()<>\\]++|"{PLAIN_CHARACTERS}")*+(?<!=)>'
_OUTLINE = re.compile(
    rf"{TRIVIA}((?:\[({_NAME})\] ?+)?+({_NAMES}) ?+= ?+([\w.:]++ ?+(?:{_ATTRIBUTES} ?+)?+)"
    rf"\(({_NAMES})?+\)(?: ?+({_ATTRIBUTES}))?+)(?={TRIVIA}[^<])",
    re.ASCII,
).match
# The groups are: the node, its name, outputs, call, inputs, and any attributes after those.
NODE, CALL, LATE_ATTRIBUTES = 1, 4, 6
_LONGEST_OUTLINE = 4096


def outlines(text: str, offset: int) -> list[re.Match[str]]:
    """The nodes that follow one another from here, up to a batch of them."""
    matches = []
    for _ in range(BATCH):
        if not (match := _OUTLINE(text, offset, offset + _LONGEST_OUTLINE)):
            break
        matches.append(match)
        offset = match.end()
    return matches
