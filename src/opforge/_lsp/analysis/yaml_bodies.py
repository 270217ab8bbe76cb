"""A body in operator YAML as a text of its own, whatever style of scalar holds it."""

import bisect
import re
from collections.abc import Iterator

import yaml

from opforge._readers.yaml_file import Scalar
from opforge._readers.yaml_surrogates import PAIR

_ESCAPES = {
    "'": re.compile("''"),
    '"': re.compile(rf"\\\n[ \t]*|{PAIR}|\\(?:x..|u.{{4}}|U.{{8}}|.)"),
}
_COMMENT = re.compile(r"#.*")


class BodyText:
    """`text` keeps the file's lines even where YAML folds them, so that a mistake spoils only one.

    `shift` is what the editor's text has before the YAML, which is a byte-order mark.
    """

    def __init__(self, scalar: Scalar, shift: int = 0) -> None:
        start, self._style = scalar.opening()
        end = scalar.end - (self._style in _ESCAPES)
        characters = list(_unescaped(scalar.document.text, start, end, self._style))
        self._places = [shift + place for place, _ in (*characters, (end, ""))]
        self.text = "".join(character for _, character in characters)
        if self._style != "|":
            self._fold_comments(scalar.text)

    def _fold_comments(self, folded: str) -> None:
        """A comment runs on over the lines that YAML joins to it."""
        after = 0
        for comment in _COMMENT.findall(folded):
            words = re.compile(r"\s+".join(map(re.escape, comment.split())))
            if found := words.search(self.text, after):
                before, after = found.span()
                self.text = self.text[:before] + found[0].replace("\n", " ") + self.text[after:]

    def inner(self, offset: int) -> int:
        """An offset in `text`, for one in the file."""
        return max(bisect.bisect_right(self._places, offset) - 1, 0)

    def outer(self, offset: int) -> int:
        return self._places[offset]

    def holds(self, offset: int) -> bool:
        return self._places[0] <= offset <= self._places[-1]

    def escaped(self, text: str) -> str:
        """As it must be written in this scalar."""
        if self._style == '"':
            return text.replace("\\", "\\\\").replace('"', '\\"')
        if self._style == "'":
            return text.replace("'", "''")
        # It would end a plain scalar.
        return text if self._style else text.replace(": ", ":")


def _unescaped(text: str, start: int, end: int, style: str) -> Iterator[tuple[int, str]]:
    """Each character, with its offset."""
    for escape in _ESCAPES[style].finditer(text, start, end) if style in _ESCAPES else ():
        yield from enumerate(text[start : escape.start()], start)
        meant = yaml.safe_load(style + escape[0] + style)
        joined = meant.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield from ((escape.start(), character) for character in joined)
        start = escape.end()
    yield from enumerate(text[start:end], start)
