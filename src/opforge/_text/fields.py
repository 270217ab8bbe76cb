"""The tags of ONNX's fields in protobuf's wire form: a field's number, then how it is encoded."""

from typing import Final, final

from mypy_extensions import i64

VARINT: Final = 0
FIXED_64: Final = 1
SIZED: Final = 2
GROUP_START: Final = 3
GROUP_END: Final = 4
FIXED_32: Final = 5


class Model:
    IR_VERSION: Final = 1 << 3 | VARINT
    PRODUCER_NAME: Final = 2 << 3 | SIZED
    PRODUCER_VERSION: Final = 3 << 3 | SIZED
    DOMAIN: Final = 4 << 3 | SIZED
    MODEL_VERSION: Final = 5 << 3 | VARINT
    DOC_STRING: Final = 6 << 3 | SIZED
    GRAPH: Final = 7 << 3 | SIZED
    OPSET_IMPORT: Final = 8 << 3 | SIZED
    METADATA_PROPS: Final = 14 << 3 | SIZED
    FUNCTIONS: Final = 25 << 3 | SIZED


class Function:
    NAME: Final = 1 << 3 | SIZED
    INPUT: Final = 4 << 3 | SIZED
    OUTPUT: Final = 5 << 3 | SIZED
    ATTRIBUTE: Final = 6 << 3 | SIZED
    NODE: Final = 7 << 3 | SIZED
    DOC_STRING: Final = 8 << 3 | SIZED
    OPSET_IMPORT: Final = 9 << 3 | SIZED
    DOMAIN: Final = 10 << 3 | SIZED
    ATTRIBUTE_PROTO: Final = 11 << 3 | SIZED
    VALUE_INFO: Final = 12 << 3 | SIZED
    OVERLOAD: Final = 13 << 3 | SIZED
    METADATA_PROPS: Final = 14 << 3 | SIZED


class Graph:
    NODE: Final = 1 << 3 | SIZED
    NAME: Final = 2 << 3 | SIZED
    INITIALIZER: Final = 5 << 3 | SIZED
    DOC_STRING: Final = 10 << 3 | SIZED
    INPUT: Final = 11 << 3 | SIZED
    OUTPUT: Final = 12 << 3 | SIZED
    VALUE_INFO: Final = 13 << 3 | SIZED
    METADATA_PROPS: Final = 16 << 3 | SIZED


class Node:
    INPUT: Final = 1 << 3 | SIZED
    OUTPUT: Final = 2 << 3 | SIZED
    NAME: Final = 3 << 3 | SIZED
    OP_TYPE: Final = 4 << 3 | SIZED
    ATTRIBUTE: Final = 5 << 3 | SIZED
    DOC_STRING: Final = 6 << 3 | SIZED
    DOMAIN: Final = 7 << 3 | SIZED
    OVERLOAD: Final = 8 << 3 | SIZED
    METADATA_PROPS: Final = 9 << 3 | SIZED


class Attribute:
    NAME: Final = 1 << 3 | SIZED
    F: Final = 2 << 3 | FIXED_32
    I: Final = 3 << 3 | VARINT  # noqa: E741
    S: Final = 4 << 3 | SIZED
    T: Final = 5 << 3 | SIZED
    G: Final = 6 << 3 | SIZED
    FLOATS: Final = 7 << 3 | FIXED_32
    INTS: Final = 8 << 3 | VARINT
    STRINGS: Final = 9 << 3 | SIZED
    TENSORS: Final = 10 << 3 | SIZED
    GRAPHS: Final = 11 << 3 | SIZED
    DOC_STRING: Final = 13 << 3 | SIZED
    TP: Final = 14 << 3 | SIZED
    TYPE_PROTOS: Final = 15 << 3 | SIZED
    TYPE: Final = 20 << 3 | VARINT
    REF_ATTR_NAME: Final = 21 << 3 | SIZED
    SPARSE_TENSOR: Final = 22 << 3 | SIZED
    SPARSE_TENSORS: Final = 23 << 3 | SIZED


class ValueInfo:
    NAME: Final = 1 << 3 | SIZED
    TYPE: Final = 2 << 3 | SIZED
    DOC_STRING: Final = 3 << 3 | SIZED
    METADATA_PROPS: Final = 4 << 3 | SIZED


class Tensor:
    DIMS: Final = 1 << 3 | VARINT
    DATA_TYPE: Final = 2 << 3 | VARINT
    FLOAT_DATA: Final = 4 << 3 | SIZED
    INT32_DATA: Final = 5 << 3 | SIZED
    STRING_DATA: Final = 6 << 3 | SIZED
    INT64_DATA: Final = 7 << 3 | SIZED
    NAME: Final = 8 << 3 | SIZED
    RAW_DATA: Final = 9 << 3 | SIZED
    DOUBLE_DATA: Final = 10 << 3 | SIZED
    UINT64_DATA: Final = 11 << 3 | SIZED
    DOC_STRING: Final = 12 << 3 | SIZED
    EXTERNAL_DATA: Final = 13 << 3 | SIZED
    DATA_LOCATION: Final = 14 << 3 | VARINT
    METADATA_PROPS: Final = 16 << 3 | SIZED


class Type:
    TENSOR_TYPE: Final = 1 << 3 | SIZED
    SEQUENCE_TYPE: Final = 4 << 3 | SIZED
    MAP_TYPE: Final = 5 << 3 | SIZED
    DENOTATION: Final = 6 << 3 | SIZED
    OPAQUE_TYPE: Final = 7 << 3 | SIZED
    SPARSE_TENSOR_TYPE: Final = 8 << 3 | SIZED
    OPTIONAL_TYPE: Final = 9 << 3 | SIZED


class TensorType:
    """A sparse tensor's type has the same fields."""

    ELEM_TYPE: Final = 1 << 3 | VARINT
    SHAPE: Final = 2 << 3 | SIZED


class SequenceType:
    """An optional's type has the same field."""

    ELEM_TYPE: Final = 1 << 3 | SIZED


class MapType:
    KEY_TYPE: Final = 1 << 3 | VARINT
    VALUE_TYPE: Final = 2 << 3 | SIZED


class OpaqueType:
    DOMAIN: Final = 1 << 3 | SIZED
    NAME: Final = 2 << 3 | SIZED


class Shape:
    DIM: Final = 1 << 3 | SIZED


class Dimension:
    DIM_VALUE: Final = 1 << 3 | VARINT
    DIM_PARAM: Final = 2 << 3 | SIZED
    DENOTATION: Final = 3 << 3 | SIZED


class Opset:
    DOMAIN: Final = 1 << 3 | SIZED
    VERSION: Final = 2 << 3 | VARINT


class Entry:
    KEY: Final = 1 << 3 | SIZED
    VALUE: Final = 2 << 3 | SIZED


# The value of a tensor's `data_location` when its data is in another file.
EXTERNAL: Final = 1


@final
class MessageKind:
    """A message that can have a structured comment, with the tags of the fields usual there.

    A tag of 0 means that it has no such field, or that the plain text has a place for it.
    """

    def __init__(self, proto: str, doc_string: i64, metadata_props: i64, name: i64 = 0) -> None:
        self.proto = proto
        self.doc_string = doc_string
        self.metadata_props = metadata_props
        self.name = name


MODEL: Final = MessageKind("ModelProto", 0, 0)
FUNCTION: Final = MessageKind("FunctionProto", 0, Function.METADATA_PROPS)
GRAPH: Final = MessageKind("GraphProto", Graph.DOC_STRING, Graph.METADATA_PROPS, Graph.NAME)
NODE: Final = MessageKind("NodeProto", Node.DOC_STRING, Node.METADATA_PROPS)
ATTRIBUTE: Final = MessageKind("AttributeProto", Attribute.DOC_STRING, 0)
VALUE_INFO: Final = MessageKind("ValueInfoProto", ValueInfo.DOC_STRING, ValueInfo.METADATA_PROPS)
TENSOR: Final = MessageKind("TensorProto", Tensor.DOC_STRING, Tensor.METADATA_PROPS, Tensor.NAME)
TYPE: Final = MessageKind("TypeProto", 0, 0)
