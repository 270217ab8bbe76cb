"""A parsed file that remembers where everything in it stands."""

import contextlib
import re
from collections.abc import Sequence

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from opforge._base.diagnostics import Diagnostic, Location
from opforge._base.files import decode_verbatim
from opforge._text import parse_graphs, parser
from opforge._text.parse_notes import take_notes
from opforge._text.scanner import Positions, Scanner
from opforge._text.source import ParseError, Source
from opforge._text.syntax import (
    FUNCTION_HEADER,
    IDENTIFIER,
    MODEL_HEADER,
    STRING_OR_COMMENT,
    TYPE_WORDS,
    Path,
)

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1f]").search
_HEADER = re.compile(rf'<(?:[^>"#]++|{STRING_OR_COMMENT})*+>')
_HEADER_WORDS = re.compile(rf"{STRING_OR_COMMENT}|({IDENTIFIER})")


class Document:
    def __init__(self, scanner: Scanner, proto: ModelProto | GraphProto | FunctionProto) -> None:
        self.proto = proto
        self.warnings: Sequence[Diagnostic] = scanner.warnings
        self.source = scanner.source
        self.positions = scanner.positions or Positions()

    def locate(self, path: Path) -> Location:
        """Where the message or field at `path` starts, or else the nearest one around it."""
        while path:
            if (offset := self._offset(path)) is not None:
                return self.source.location(offset)
            path = path[:-1]
        return self.source.location(self._offset(()) or 0)

    def _offset(self, path: Path) -> int | None:
        points, spans = self.positions.points, self.positions.spans
        node = next((path[: i + 2] for i in range(len(path) - 3, -1, -1) if path[i] == "node"), ())
        if node and node in spans and (*node, "op_type") not in points:
            # Nodes on one line are read without the places of their parts.
            scanner = Scanner(self.source, self.positions)
            scanner.seek(spans[node][0])
            parse_graphs.node(scanner, NodeProto(), node)
        if path in points:
            return points[path]
        return spans[path][0] if path in spans else None

    def excerpt(self, location: Location) -> str:
        return self.source.excerpt(location)


def is_binary(data: bytes) -> bool:
    """A binary model has field tags and lengths in its first bytes, which text has no use for."""
    return bool(_CONTROL(decode_verbatim(data[:24], "", errors="replace")))


def parse_document(source: str | bytes, file: str) -> Document:
    """Parses whatever a file may hold: a model, a bare graph or a function."""
    text = Source(source, file)
    has_header, is_function = _outline(text)
    if is_function:
        scanner = Scanner(text, Positions())
        try:
            return Document(scanner, parser.parse(scanner, parser.function, FunctionProto()))
        except ParseError:
            # A model needs no ir_version to parse, so its header can look like a function's.
            with contextlib.suppress(ParseError):
                return _model(text)
            raise
    if has_header:
        return _model(text)
    scanner = Scanner(text, Positions())
    with contextlib.suppress(ParseError):
        return Document(scanner, parser.parse(scanner, parse_graphs.graph, GraphProto()))
    # Functions may follow the graph.
    return _model(text)


def _model(source: Source) -> Document:
    scanner = Scanner(source, Positions())
    return Document(scanner, parser.parse(scanner, parser.model, ModelProto()))


def _outline(source: Source) -> tuple[bool, bool]:
    """Whether the text has a header, and whether it starts as a function does."""
    scanner = Scanner(source)
    take_notes(scanner)
    header = _HEADER.match(source.text, scanner.start)
    if header:
        keys = set(_HEADER_WORDS.findall(header[0]))
        if keys & set(MODEL_HEADER) - set(FUNCTION_HEADER):
            return True, False
        if keys & {"domain", "overload"}:
            return True, True
        scanner.seek(header.end())
    scanner.advance()
    if scanner.token == "<":
        return bool(header), True
    # A model's main graph gives each input and output a type.
    while scanner.token in ("(", ")", "=>"):
        scanner.advance()
    untyped = scanner.token not in TYPE_WORDS and scanner.peek() in (",", ")")
    return bool(header), bool(header) and untyped
