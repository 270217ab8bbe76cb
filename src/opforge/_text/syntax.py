"""The words of the syntax, shared by the parser and the printer."""

import math
import re
from typing import Final, final

from mypy_extensions import i64

from opforge._catalog import dtypes
from opforge._text.fields import Attribute, Function, Model

# Where a message sits in its root: field names and indices, such as ("graph", "node", 3).
Path = tuple[str | int, ...]
# The last step of the path of a list's closing bracket.
END: Final = "end"

NOTE: Final = "#@proto"

DTYPES: Final[dict[str, int]] = {"undefined": 0} | {
    dtype.onnx_name: dtype.code for dtype in dtypes.DTYPES
}
DTYPE_NAMES: Final = {code: name for name, code in DTYPES.items()}
STRING_DTYPE: Final = DTYPES["string"]
TYPE_CONSTRUCTORS: Final = {"seq", "map", "optional", "sparse_tensor", "opaque"}
TYPE_WORDS: Final = TYPE_CONSTRUCTORS | set(DTYPES)

# The keys of a header in the order that they are printed in, with their tags.
MODEL_HEADER: Final = {
    "ir_version": Model.IR_VERSION,
    "opset_import": Model.OPSET_IMPORT,
    "producer_name": Model.PRODUCER_NAME,
    "producer_version": Model.PRODUCER_VERSION,
    "domain": Model.DOMAIN,
    "model_version": Model.MODEL_VERSION,
    "doc_string": Model.DOC_STRING,
    "metadata_props": Model.METADATA_PROPS,
}
FUNCTION_HEADER: Final = {
    "domain": Function.DOMAIN,
    "overload": Function.OVERLOAD,
    "opset_import": Function.OPSET_IMPORT,
    "doc_string": Function.DOC_STRING,
}


@final
class AttributeKind:
    """`code` is its AttributeType. `item` is the kind of one item, where this is a list."""

    def __init__(
        self, name: str, code: int, field: str, tag: i64, item: "AttributeKind | None" = None
    ) -> None:
        self.name = name
        self.code = code
        self.field = field
        self.tag = tag
        self.item = item


FLOAT: Final = AttributeKind("float", 1, "f", Attribute.F)
INT: Final = AttributeKind("int", 2, "i", Attribute.I)
STRING: Final = AttributeKind("string", 3, "s", Attribute.S)
TENSOR: Final = AttributeKind("tensor", 4, "t", Attribute.T)
GRAPH: Final = AttributeKind("graph", 5, "g", Attribute.G)
SPARSE_TENSOR: Final = AttributeKind("sparse_tensor", 11, "sparse_tensor", Attribute.SPARSE_TENSOR)
TYPE: Final = AttributeKind("type_proto", 13, "tp", Attribute.TP)
FLOATS: Final = AttributeKind("floats", 6, "floats", Attribute.FLOATS, FLOAT)
INTS: Final = AttributeKind("ints", 7, "ints", Attribute.INTS, INT)
KINDS: Final = {
    kind.name: kind
    for kind in [
        *(FLOAT, INT, STRING, TENSOR, GRAPH, SPARSE_TENSOR, TYPE, FLOATS, INTS),
        AttributeKind("strings", 8, "strings", Attribute.STRINGS, STRING),
        AttributeKind("tensors", 9, "tensors", Attribute.TENSORS, TENSOR),
        AttributeKind("graphs", 10, "graphs", Attribute.GRAPHS, GRAPH),
        AttributeKind(
            "sparse_tensors", 12, "sparse_tensors", Attribute.SPARSE_TENSORS, SPARSE_TENSOR
        ),
        AttributeKind("type_protos", 14, "type_protos", Attribute.TYPE_PROTOS, TYPE),
    ]
}
KIND_OF: Final = {kind.code: kind for kind in KINDS.values()}
_KINDS_IN_ORDER: Final = [KIND_OF.get(code) for code in range(max(KIND_OF) + 1)]
LIST_OF: Final = {kind.item: kind for kind in KINDS.values() if kind.item is not None}

# protobuf cannot decode messages nested deeper than this.
MESSAGE_DEPTH: Final = 100
# A graph needs five levels under it for the dimensions of its inputs, and a type three for its own.
DEEPEST_GRAPH: Final = MESSAGE_DEPTH - 5
DEEPEST_TYPE: Final = MESSAGE_DEPTH - 3
TOO_DEEP: Final = f"this is nested deeper than the {MESSAGE_DEPTH} levels that protobuf can read"
DEPTH_HINT: Final = "at most 31 subgraphs, or 47 types, fit inside one another"

_NUMBER_WORDS: Final = {"inf", "infinity", "nan"}
_NOT_IN_A_WORD: Final = re.compile("[^A-Za-z0-9_]")


def kind_of(code: i64) -> AttributeKind | None:
    return _KINDS_IN_ORDER[code] if 0 <= code < len(_KINDS_IN_ORDER) else None


def is_digit(character: i64) -> bool:
    return ord("0") <= character <= ord("9")


def starts_word(character: i64) -> bool:
    return ord("a") <= character | 0x20 <= ord("z") or character == ord("_")


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def is_non_finite(word: str) -> bool:
    return word.lower() in _NUMBER_WORDS


def non_finite_text(value: float) -> str:
    return ("-" if math.copysign(1, value) < 0 else "") + ("inf" if math.isinf(value) else "nan")


def tensor_name(name: str) -> str:
    """What is shown of a tensor attribute's name: onnx cannot read a quoted one there."""
    return name if is_identifier(name) else ""


def subgraph_name(name: str) -> str:
    """What is shown of a subgraph's name.

    onnx takes a quoted name for a string, and a few plain ones for a type or a number.
    """
    if not is_identifier(name):
        escaped = name.replace("\\", "\\\\").replace('"', '\\"').rstrip('"')
        name = _NOT_IN_A_WORD.sub("_", escaped)
    if not is_identifier(name) or name in TYPE_WORDS:
        return f"_{name}"
    return f"_{name}" if name[0] in "iInN" and is_non_finite(name.partition("_")[0]) else name
