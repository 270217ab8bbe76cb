"""ONNX's textual syntax: a parser and a printer that lose nothing.

Each `parse_` function takes text, or the bytes of a file in UTF-8, UTF-16 or UTF-32, and raises
`ParseError` with every mistake that it finds. `file` is the name that those messages start with.
"""

import copy as _copy

from onnx import IR_VERSION as _IR_VERSION
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    TypeProto,
)

from opforge._base.protobufs import require_known_fields as _require_known_fields
from opforge._text.document import parse_as as _parse_as
from opforge._text.printer import print_pieces as _print_pieces
from opforge._text.source import ParseError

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
_Printable = (
    ModelProto | GraphProto | FunctionProto | NodeProto | AttributeProto | TensorProto | TypeProto
)


def parse_model(source: str | bytes, *, file: str = _UNNAMED) -> ModelProto:
    """Reads a header, a graph and any functions."""
    return _parse_as(ModelProto(), source, file)


def parse_graph(source: str | bytes, *, file: str = _UNNAMED) -> GraphProto:
    """Reads `name (inputs) => (outputs) { nodes }`."""
    return _parse_as(GraphProto(), source, file)


def parse_function(source: str | bytes, *, file: str = _UNNAMED) -> FunctionProto:
    """Reads `<header> Name <attributes> (inputs) => (outputs) { nodes }`."""
    return _parse_as(FunctionProto(), source, file)


def parse_node(source: str | bytes, *, file: str = _UNNAMED) -> NodeProto:
    """Reads a node such as `y = Softmax <axis = 1> (x)`."""
    return _parse_as(NodeProto(), source, file)


def parse_attribute(source: str | bytes, *, file: str = _UNNAMED) -> AttributeProto:
    """Reads an attribute such as `axes = [0, 1]`."""
    return _parse_as(AttributeProto(), source, file)


def parse_tensor(source: str | bytes, *, file: str = _UNNAMED) -> TensorProto:
    """Reads a tensor such as `float[2] w = {1.0, 2.5}`. The name is optional."""
    return _parse_as(TensorProto(), source, file)


def parse_type(source: str | bytes, *, file: str = _UNNAMED) -> TypeProto:
    """Reads a type such as `seq(float[N, 3])`."""
    return _parse_as(TypeProto(), source, file)


def to_text(proto: _Printable) -> str:
    """The text of a model, graph, function, node, attribute, tensor or type.

    Raises OpforgeError for a newer model, with fields that the installed onnx cannot name.
    """
    # New fields come with a new IR version, and looking for them takes a copy of the weights.
    if isinstance(proto, ModelProto) and proto.ir_version > _IR_VERSION:
        _require_known_fields(_copy.copy(proto), _UNNAMED)
    return "".join(_print_pieces(proto))
