"""ONNX's textual syntax: a parser and a printer that lose nothing.

Each `parse_` function takes text, or the bytes of a file in UTF-8, UTF-16 or UTF-32, and raises
`ParseError` with every mistake that it finds. `file` is the name that those messages start with.
"""

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    TypeProto,
)

from opforge._text import parse_graphs, parser
from opforge._text.printer import Printable as _Printable
from opforge._text.printer import print_pieces as _print_pieces
from opforge._text.scanner import Scanner as _Scanner
from opforge._text.source import ParseError
from opforge._text.source import Source as _Source

__all__ = [
    "ParseError",
    "parse_attribute",
    "parse_function",
    "parse_graph",
    "parse_model",
    "parse_node",
    "parse_tensor",
    "parse_type",
    "to_text",
]

_UNNAMED = "<text>"


def parse_model(source: str | bytes, *, file: str = _UNNAMED) -> ModelProto:
    """Reads a header, a graph and any functions."""
    return parser.parse(_Scanner(_Source(source, file)), parser.model, ModelProto())


def parse_graph(source: str | bytes, *, file: str = _UNNAMED) -> GraphProto:
    """Reads `name (inputs) => (outputs) { nodes }`."""
    return parser.parse(_Scanner(_Source(source, file)), parse_graphs.graph, GraphProto())


def parse_function(source: str | bytes, *, file: str = _UNNAMED) -> FunctionProto:
    """Reads `<header> Name <attributes> (inputs) => (outputs) { nodes }`."""
    return parser.parse(_Scanner(_Source(source, file)), parser.function, FunctionProto())


def parse_node(source: str | bytes, *, file: str = _UNNAMED) -> NodeProto:
    """Reads a node such as `y = Softmax <axis = 1> (x)`."""
    return parser.parse(_Scanner(_Source(source, file)), parse_graphs.node, NodeProto())


def parse_attribute(source: str | bytes, *, file: str = _UNNAMED) -> AttributeProto:
    """Reads an attribute such as `axes = [0, 1]`."""
    return parser.parse(_Scanner(_Source(source, file)), parse_graphs.attribute, AttributeProto())


def parse_tensor(source: str | bytes, *, file: str = _UNNAMED) -> TensorProto:
    """Reads a tensor such as `float[2] w = {1.0, 2.5}`. The name is optional."""
    return parser.parse(_Scanner(_Source(source, file)), parser.tensor, TensorProto())


def parse_type(source: str | bytes, *, file: str = _UNNAMED) -> TypeProto:
    """Reads a type such as `seq(float[N, 3])`."""
    return parser.parse(_Scanner(_Source(source, file)), parser.type_, TypeProto())


def to_text(proto: _Printable) -> str:
    """The text of a model, graph, function, node, attribute, tensor or type."""
    return "".join(_print_pieces(proto))
