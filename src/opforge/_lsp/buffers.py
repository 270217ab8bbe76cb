"""An editor's text, and its positions in the units that the editor counts in.

pygls has its own, but that also ends a line at a form feed or U+2028, which editors do not.
"""

import bisect
import itertools
import re
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from opforge._lsp.analysis.yaml_bodies import BodyText
from opforge._text.scanner import Span

_LINE_END = re.compile(r"\r\n?|\n")
# A codec for each of the protocol's encodings, and the bytes in one of its units.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def units(text: str, encoding: str) -> int:
    codec, size = _UNITS[encoding]
    return len(text) if text.isascii() else len(text.encode(codec, "surrogatepass")) // size


def _characters(line: str, count: int, encoding: str) -> int:
    """How many characters of a line fit in so many units."""
    head = line[:count]
    if head.isascii():
        return len(head)
    ends = list(itertools.accumulate(units(character, encoding) for character in head))
    return bisect.bisect_right(ends, count)


class Buffer:
    """One version of a file. `written` has its own line ends; `text` and offsets have "\\n".

    One that is not ONNX text may be operator YAML, a runtime file, or nothing of ours.
    """

    def __init__(self, uri: str, version: int, written: str, encoding: str, is_onnx: bool) -> None:
        self.uri = uri
        self.version = version
        self.written = written
        self.encoding = encoding
        self.is_onnx = is_onnx

    @cached_property
    def path(self) -> Path | None:
        path = to_fs_path(self.uri)
        return Path(path) if path else None

    @cached_property
    def text(self) -> str:
        return _LINE_END.sub("\n", self.written) if "\r" in self.written else self.written

    @cached_property
    def line_end(self) -> str:
        first = _LINE_END.search(self.written)
        return first[0] if first else "\n"

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def changed(self, params: types.DidChangeTextDocumentParams) -> "Buffer":
        written = self.written
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start = self._offset_in(written, change.range.start)
                end = self._offset_in(written, change.range.end)
                written = written[:start] + change.text + written[end:]
            else:
                written = change.text
        return Buffer(self.uri, params.text_document.version, written, self.encoding, self.is_onnx)

    def _offset_in(self, text: str, position: types.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        starts = itertools.chain([0], (found.end() for found in _LINE_END.finditer(text)))
        start = next(itertools.islice(starts, position.line, None), len(text))
        end = _LINE_END.search(text, start)
        line = text[start : end.start() if end else None]
        return start + _characters(line, position.character, self.encoding)

    def offset(self, position: types.Position) -> int:
        return self._offset_in(self.text, position)

    def position(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._starts, offset) - 1
        return types.Position(line, units(self.text[self._starts[line] : offset], self.encoding))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span[0]), self.position(span[1]))

    def escaped(self, text: str) -> str:
        """ONNX text as it must be written here."""
        return text

    def edit(self, span: Span, text: str) -> types.TextEdit:
        return types.TextEdit(self.range(span), text.replace("\n", self.line_end))


class BodyBuffer(Buffer):
    """A body in a file of YAML. Offsets are in the body, and positions in the file."""

    def __init__(self, file: Buffer, body: BodyText) -> None:
        super().__init__(file.uri, file.version, body.text, file.encoding, is_onnx=True)
        self.file, self._body = file, body

    def offset(self, position: types.Position) -> int:
        return self._body.inner(self.file.offset(position))

    def position(self, offset: int) -> types.Position:
        return self.file.position(self._body.outer(offset))

    def escaped(self, text: str) -> str:
        return self._body.escaped(text)
