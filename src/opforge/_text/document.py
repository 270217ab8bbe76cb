"""A parsed file that remembers where everything in it stands."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from opforge._base.diagnostics import Diagnostic, Location
from opforge._base.files import decode_verbatim
from opforge._text import parse_graphs, parser
from opforge._text.parse_notes import take_notes
from opforge._text.protos import FunctionProto, GraphProto, ModelProto
from opforge._text.scanner import ARROW, END_OF_TEXT, WORD, Positions, Scanner, Span
from opforge._text.source import ParseError, Source
from opforge._text.syntax import END, FUNCTION_HEADER, MODEL_HEADER, TYPE_WORDS, Path

Root = ModelProto | GraphProto | FunctionProto
_M = TypeVar("_M")

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1f]").search
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Extent(NamedTuple):
    """`end` is just after the last character."""

    start: Location
    end: Location


class Document:
    """`errors` is empty unless it comes from `parse_tolerantly`."""

    def __init__(self, scanner: Scanner, proto: Root) -> None:
        self.proto = proto
        self.errors: Sequence[Diagnostic] = list(scanner.mistakes.values())
        self.warnings: Sequence[Diagnostic] = list(scanner.warnings.values())
        self.source = scanner.source
        self.positions = scanner.positions or Positions()

    def locate(self, path: Path) -> Location:
        """Where the message or field at `path` starts, or else the nearest one around it."""
        self._detail_node(path)
        return self.source.location(_nearest(path, self.positions.parts, self.positions.items)[0])

    def extent(self, path: Path) -> Extent:
        """Where the thing at `path` starts and ends, or else the nearest one around it.

        A message has its path in the proto, and so has each name: a node's "op_type" (with its
        domain), "overload", "input" and "output", any "name", a value's "type", an attribute's
        "ref_attr_name" or value field. A list's path with no index gives its brackets: "input",
        "output", "value_info", "attribute", "node" and "header". A strict parse has fewer.
        """
        self._detail_node(path)
        positions = self.positions
        return self._extent(_nearest(path, positions.details, positions.parts, positions.items))

    def extents(self) -> dict[Path, Span]:
        """The offsets in `source.text` of everything that has a path."""
        positions = self.positions
        items = {path: span for path, span in positions.items.items() if path[-1:] != (END,)}
        return items | positions.parts | positions.details

    @property
    def gaps(self) -> list[tuple[Path, Extent]]:
        """The stretches that are left out of the proto, each with the path of its list."""
        return [(path, self._extent(span)) for span, path in self.positions.gaps.items()]

    def excerpt(self, location: Location) -> str:
        return self.source.excerpt(location)

    def _extent(self, span: Span) -> Extent:
        return Extent(*map(self.source.location, span))

    def _detail_node(self, path: Path) -> None:
        """The places inside a node take much memory, so they are found only when asked for."""
        positions = self.positions
        node = next((path[: i + 2] for i in range(len(path) - 3, -1, -1) if path[i] == "node"), ())
        if node and node in positions.items and (*node, "op_type") not in positions.parts:
            scanner = Scanner(self.source, positions, detailed=True)
            scanner.seek(positions.items[node][0])
            parse_graphs.node(scanner, node)


def _nearest(path: Path, *tables: dict[Path, Span]) -> Span:
    prefixes = (path[:length] for length in range(len(path), -1, -1))
    return next((spans[key] for key in prefixes for spans in tables if key in spans), (0, 0))


def is_binary(data: bytes) -> bool:
    """A binary model has field tags and lengths in its first bytes, which text has no use for."""
    return bool(_CONTROL(decode_verbatim(data[:24], "", errors="replace")))


def parse_as(proto: _M, source: str | bytes, file: str) -> _M:
    """Reads the whole text into an empty message, or raises a ParseError."""
    scanner = Scanner(Source(source, file))
    parser.parse(scanner, proto)
    if scanner.mistakes:
        raise ParseError(*scanner.mistakes.values())
    return proto


def parse_document(source: str | bytes, file: str, *, positions: bool = True) -> Document:
    """Parses whatever a file may hold: a model, a bare graph or a function."""
    document = _document(Source(source, file), positions=positions, tolerant=False)
    if document.errors:
        raise ParseError(*document.errors)
    return document


def parse_tolerantly(text: str, file: str) -> Document:
    """For an editor: the sound parts of any text, all its errors, and the place of everything."""
    source = Source(_HALF_A_CHARACTER.sub("\ufffd", text), file)
    document = _document(source, positions=True, tolerant=True)
    if document.errors and text.count("{") > text.count("}"):
        return _document(source, positions=True, tolerant=True, lacks_a_brace=True)
    return document


def _document(
    source: Source, *, positions: bool, tolerant: bool, lacks_a_brace: bool = False
) -> Document:
    def read(proto: Root) -> Document:
        # A function always keeps them, so that whoever wanted a model can point at it.
        places = Positions() if positions or isinstance(proto, FunctionProto) else None
        scanner = Scanner(source, places, detailed=tolerant, tolerant=tolerant)
        scanner.lacks_a_brace = lacks_a_brace
        parser.parse(scanner, proto)
        return Document(scanner, proto)

    has_header, is_function = _outline(source)
    if has_header and not is_function:
        return read(ModelProto())
    first = read(FunctionProto() if is_function else GraphProto())
    if not first.errors:
        return first
    # A model needs no ir_version, so its header can look like a function's. And functions may
    # follow a graph that has no header.
    model = ModelProto()
    second = read(model)
    if is_function:
        return first if second.errors else second
    return first if tolerant and not model.functions else second


def _outline(source: Source) -> tuple[bool, bool]:
    """Whether the text has a header, and whether it starts as a function does."""
    scanner = Scanner(source, tolerant=True)
    take_notes(scanner)
    has_header = scanner.kind == ord("<")
    if has_header:
        keys = set()
        while scanner.kind not in (ord(">"), ARROW, ord('"'), END_OF_TEXT):
            if scanner.kind == WORD:
                keys.add(scanner.token())
            scanner.advance()
        is_closed = scanner.kind in (ord(">"), ARROW)
        if not is_closed or keys & MODEL_HEADER.keys() - FUNCTION_HEADER.keys():
            return True, False
        if keys & {"domain", "overload"}:
            return True, True
        scanner.advance()
    scanner.advance()
    if scanner.kind == ord("<"):
        return has_header, True
    # A model's main graph gives each input and output a type.
    while scanner.kind in (ord("("), ord(")"), ARROW):
        scanner.advance()
    untyped = scanner.token() not in TYPE_WORDS and scanner.peek() in (ord(","), ord(")"))
    return has_header, has_header and untyped
