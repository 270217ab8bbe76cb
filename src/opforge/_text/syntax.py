"""The words of the syntax, shared by the parser and the printer."""

import re
from typing import NamedTuple

from onnx import AttributeProto, TensorProto

# Where a message sits in its root: field names and indices, such as ("graph", "node", 3).
Path = tuple[str | int, ...]
# The last step of the path of a list's closing bracket.
END = "end"

NOTE = "#@proto"
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"
OPEN_STRING = r'"[^"\\]*+(?:\\[\s\S][^"\\]*+)*+'
STRING = OPEN_STRING + '"'
# The inside of a string without escapes.
PLAIN_CHARACTERS = r'[^"\\]*+'
# For a search to pass over. It takes an unclosed string too, or each quote in one would be tried.
STRING_OR_COMMENT = rf'{OPEN_STRING}"?|#[^\n]*+'
SPACE = r"[ \t\n\r\f\v]"
_PLAIN_COMMENT = rf"#(?!{NOTE[1:]}[ \t])[^\n]*+"
TRIVIA = rf"{SPACE}*+(?:{_PLAIN_COMMENT}{SPACE}*+)*+"

DTYPES = {name.lower(): code for name, code in TensorProto.DataType.items()}
DTYPE_NAMES = {code: name for name, code in DTYPES.items()}
TYPE_CONSTRUCTORS = frozenset({"seq", "map", "optional", "sparse_tensor", "opaque"})
TYPE_WORDS = TYPE_CONSTRUCTORS | DTYPES.keys()

MODEL_HEADER = (
    "ir_version",
    "opset_import",
    "producer_name",
    "producer_version",
    "domain",
    "model_version",
    "doc_string",
    "metadata_props",
)
FUNCTION_HEADER = ("domain", "overload", "opset_import", "doc_string")


class AttributeKind(NamedTuple):
    name: str
    code: AttributeProto.AttributeType
    field: str
    # The kind of one item, where this is a list.
    item: str = ""


KINDS = {
    kind.name: kind
    for kind in (
        AttributeKind("float", AttributeProto.FLOAT, "f"),
        AttributeKind("int", AttributeProto.INT, "i"),
        AttributeKind("string", AttributeProto.STRING, "s"),
        AttributeKind("tensor", AttributeProto.TENSOR, "t"),
        AttributeKind("graph", AttributeProto.GRAPH, "g"),
        AttributeKind("sparse_tensor", AttributeProto.SPARSE_TENSOR, "sparse_tensor"),
        AttributeKind("type_proto", AttributeProto.TYPE_PROTO, "tp"),
        AttributeKind("floats", AttributeProto.FLOATS, "floats", "float"),
        AttributeKind("ints", AttributeProto.INTS, "ints", "int"),
        AttributeKind("strings", AttributeProto.STRINGS, "strings", "string"),
        AttributeKind("tensors", AttributeProto.TENSORS, "tensors", "tensor"),
        AttributeKind("graphs", AttributeProto.GRAPHS, "graphs", "graph"),
        AttributeKind(
            "sparse_tensors", AttributeProto.SPARSE_TENSORS, "sparse_tensors", "sparse_tensor"
        ),
        AttributeKind("type_protos", AttributeProto.TYPE_PROTOS, "type_protos", "type_proto"),
    )
}
KIND_OF: dict[int, AttributeKind] = {kind.code: kind for kind in KINDS.values()}

# protobuf cannot decode messages nested deeper than this.
MESSAGE_DEPTH = 100
# The levels that a graph needs under it for the dimensions of its inputs, and a type for its own.
GRAPH_LEVELS = 5
TYPE_LEVELS = 3
TOO_DEEP = f"this is nested deeper than the {MESSAGE_DEPTH} levels that protobuf can read"
DEPTH_HINT = "at most 31 subgraphs, or 47 types, fit inside one another"

_DOTTED = re.compile(rf"{IDENTIFIER}(?:\.{IDENTIFIER})*+")


def too_deep(path: Path, levels_below: int) -> bool:
    room = MESSAGE_DEPTH - levels_below
    return len(path) > room and sum(isinstance(step, str) for step in path) > room


def quoted(text: str | bytes) -> str:
    if isinstance(text, bytes):
        # protobuf gives bytes for a string field that is not UTF-8, and this says so.
        text = text.decode()
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def spelled(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else quoted(name)


def spelled_with_dots(name: str) -> str:
    return name if name.isascii() and _DOTTED.fullmatch(name) else quoted(name)
