r"""JSON writes an emoji as two escapes, `\ud83d\ude00`, and libyaml refuses each of them."""

import json
import re
from typing import Any

import yaml

PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_ESCAPE = re.compile(rf"\\\\|({PAIR})")
# As long as a pair, so that every place in the file stays where it is.
_MASK = r"\uFFFD" * 2


def masked(text: str, loader: Any) -> tuple[str, dict[int, str]]:
    """The text as libyaml can read it, and the true value of each masked scalar, by its end."""
    if not re.search(PAIR, text):
        return text, {}
    everywhere = _ESCAPE.sub(lambda found: _MASK if found[1] else found[0], text)
    pieces: list[str] = []
    values, done = {}, 0
    for token in yaml.scan(everywhere, loader):
        start, end = token.start_mark.index, token.end_mark.index
        # Only in double quotes does a backslash start an escape.
        if getattr(token, "style", "") == '"' and everywhere[start:end] != text[start:end]:
            values[end] = yaml.load(_ESCAPE.sub(_joined, text[start:end]), loader)
            pieces += text[done:start], everywhere[start:end]
            done = end
    return "".join(pieces) + text[done:], values


def _joined(found: re.Match[str]) -> str:
    character = json.loads(f'"{found[0]}"')
    return f"\\U{ord(character):08X}"
