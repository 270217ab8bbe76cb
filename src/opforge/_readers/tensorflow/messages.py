"""TensorFlow's protobuf messages, as far as registries use them.

Each field is annotated with its number and, where Python's type does not tell, its protobuf type.
The text and the binary decoder both work from these declarations.
"""

from __future__ import annotations

import functools
import re
import types
import typing
from typing import Annotated, NamedTuple

import msgspec

from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.positions import Lines


class Enum(NamedTuple):
    """`future` matches names that a later TensorFlow may add, and a misspelling hardly does."""

    title: str
    names: dict[int, str]
    future: re.Pattern[str] | None = None

    def name(self, number: int) -> str:
        return self.names.get(number, f"{self.title}_{number}")


_DTYPES = """
    INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32
    BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2
    FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2
    FLOAT4_E2M1FN
"""
_DTYPE_NAMES = {number: f"DT_{name}" for number, name in enumerate(_DTYPES.split())}
DTYPE = Enum(
    "dtype",
    _DTYPE_NAMES | {100 + number: f"{name}_REF" for number, name in _DTYPE_NAMES.items() if number},
    re.compile(r"DT_(Q?U?INT|B?FLOAT|COMPLEX)\d+(_\w+)?"),
)
_FULL_TYPE_RUNS = {
    0: "UNSET VAR ANY PRODUCT NAMED",
    20: "FOR_EACH",
    100: "CALLABLE",
    200: "BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 HALF FLOAT DOUBLE",
    212: "COMPLEX64 COMPLEX128 STRING BFLOAT16",
    1000: "TENSOR ARRAY OPTIONAL LITERAL ENCODED SHAPE_TENSOR",
    10102: "DATASET RAGGED ITERATOR",
    10202: "MUTEX_LOCK LEGACY_VARIANT",
}
FULL_TYPE = Enum(
    "full_type",
    {
        number: f"TFT_{name}"
        for first, run in _FULL_TYPE_RUNS.items()
        for number, name in enumerate(run.split(), first)
    },
    re.compile(r"TFT_\w+"),
)
VISIBILITY = Enum(
    "visibility", dict(enumerate(["DEFAULT_VISIBILITY", "VISIBLE", "SKIP", "HIDDEN"]))
)


class Message(msgspec.Struct, kw_only=True, gc=False):
    """`at` is where the message starts in its text, or -1. Enums hold the names of their values."""

    at: int = -1


class Dim(Message):
    size: Annotated[int, 1] = 0
    name: Annotated[str, 2] = ""


class TensorShapeProto(Message):
    dim: Annotated[list[Dim], 2] = []
    unknown_rank: Annotated[bool, 3] = False


class TensorProto(Message):
    dtype: Annotated[str, 1, DTYPE] = "DT_INVALID"
    tensor_shape: Annotated[TensorShapeProto | None, 2] = None
    version_number: Annotated[int, 3, "int32"] = 0
    tensor_content: Annotated[bytes, 4] = b""
    float_val: Annotated[list[float], 5] = []
    double_val: Annotated[list[float], 6, "double"] = []
    int_val: Annotated[list[int], 7, "int32"] = []
    string_val: Annotated[list[bytes], 8] = []
    scomplex_val: Annotated[list[float], 9] = []
    int64_val: Annotated[list[int], 10] = []
    bool_val: Annotated[list[bool], 11] = []
    dcomplex_val: Annotated[list[float], 12, "double"] = []
    half_val: Annotated[list[int], 13, "int32"] = []
    uint32_val: Annotated[list[int], 16, "uint32"] = []
    uint64_val: Annotated[list[int], 17, "uint64"] = []
    float8_val: Annotated[bytes, 18] = b""


class AttrEntry(Message):
    key: Annotated[str, 1] = ""
    value: Annotated[AttrValue | None, 2] = None


class NameAttrList(Message):
    name: Annotated[str, 1] = ""
    attr: Annotated[list[AttrEntry], 2] = []


class ListValue(Message):
    s: Annotated[list[bytes], 2] = []
    i: Annotated[list[int], 3] = []
    f: Annotated[list[float], 4] = []
    b: Annotated[list[bool], 5] = []
    type: Annotated[list[str], 6, DTYPE] = []
    shape: Annotated[list[TensorShapeProto], 7] = []
    tensor: Annotated[list[TensorProto], 8] = []
    func: Annotated[list[NameAttrList], 9] = []


class AttrValue(Message):
    list: Annotated[ListValue | None, 1] = None
    s: Annotated[bytes | None, 2] = None
    i: Annotated[int | None, 3] = None
    f: Annotated[float | None, 4] = None
    b: Annotated[bool | None, 5] = None
    type: Annotated[str | None, 6, DTYPE] = None
    shape: Annotated[TensorShapeProto | None, 7] = None
    tensor: Annotated[TensorProto | None, 8] = None
    placeholder: Annotated[str | None, 9] = None
    func: Annotated[NameAttrList | None, 10] = None


class FullTypeDef(Message):
    type_id: Annotated[str, 1, FULL_TYPE] = "TFT_UNSET"
    args: Annotated[list[FullTypeDef], 2] = []
    s: Annotated[str | None, 3] = None
    i: Annotated[int | None, 4] = None


class DtypeAndShape(Message):
    dtype: Annotated[str, 1, DTYPE] = "DT_INVALID"
    shape: Annotated[TensorShapeProto | None, 2] = None


class ArgDef(Message):
    name: Annotated[str, 1] = ""
    description: Annotated[str, 2] = ""
    type: Annotated[str, 3, DTYPE] = "DT_INVALID"
    type_attr: Annotated[str, 4] = ""
    number_attr: Annotated[str, 5] = ""
    type_list_attr: Annotated[str, 6] = ""
    handle_data: Annotated[list[DtypeAndShape], 7] = []
    is_ref: Annotated[bool, 16] = False
    experimental_full_type: Annotated[FullTypeDef | None, 17] = None


class AttrDef(Message):
    name: Annotated[str, 1] = ""
    type: Annotated[str, 2] = ""
    default_value: Annotated[AttrValue | None, 3] = None
    description: Annotated[str, 4] = ""
    has_minimum: Annotated[bool, 5] = False
    minimum: Annotated[int, 6] = 0
    allowed_values: Annotated[AttrValue | None, 7] = None


class OpDeprecation(Message):
    version: Annotated[int, 1, "int32"] = 0
    explanation: Annotated[str, 2] = ""


class OpDef(Message):
    name: Annotated[str, 1] = ""
    input_arg: Annotated[list[ArgDef], 2] = []
    output_arg: Annotated[list[ArgDef], 3] = []
    attr: Annotated[list[AttrDef], 4] = []
    summary: Annotated[str, 5] = ""
    description: Annotated[str, 6] = ""
    deprecation: Annotated[OpDeprecation | None, 8] = None
    is_aggregate: Annotated[bool, 16] = False
    is_stateful: Annotated[bool, 17] = False
    is_commutative: Annotated[bool, 18] = False
    allows_uninitialized_input: Annotated[bool, 19] = False
    control_output: Annotated[list[str], 20] = []
    is_distributed_communication: Annotated[bool, 21] = False

    @property
    def derived(self) -> set[str]:
        """The attributes that an input fixes."""
        return {n for a in self.input_arg for n in (a.type_attr, a.type_list_attr, a.number_attr)}


class OpList(Message):
    op: Annotated[list[OpDef], 1] = []


class Endpoint(Message):
    name: Annotated[str, 1] = ""
    deprecated: Annotated[bool, 3] = False
    deprecation_version: Annotated[int, 4, "int32"] = 0


class ApiArg(Message):
    name: Annotated[str, 1] = ""
    rename_to: Annotated[str, 2] = ""
    description: Annotated[str, 3] = ""


class ApiAttr(Message):
    name: Annotated[str, 1] = ""
    rename_to: Annotated[str, 2] = ""
    default_value: Annotated[AttrValue | None, 3] = None
    description: Annotated[str, 4] = ""


class ApiDef(Message):
    graph_op_name: Annotated[str, 1] = ""
    visibility: Annotated[str, 2, VISIBILITY] = "DEFAULT_VISIBILITY"
    endpoint: Annotated[list[Endpoint], 3] = []
    in_arg: Annotated[list[ApiArg], 4] = []
    out_arg: Annotated[list[ApiArg], 5] = []
    attr: Annotated[list[ApiAttr], 6] = []
    summary: Annotated[str, 7] = ""
    description: Annotated[str, 8] = ""
    description_prefix: Annotated[str, 9] = ""
    description_suffix: Annotated[str, 10] = ""
    arg_order: Annotated[list[str], 11] = []
    deprecation_message: Annotated[str, 12] = ""
    deprecation_version: Annotated[int, 13, "int32"] = 0


class ApiDefs(Message):
    op: Annotated[list[ApiDef], 1] = []


class Field(NamedTuple):
    """`kind` is a message class, an enum, or the name of one of protobuf's scalar types."""

    name: str
    number: int
    kind: type[Message] | Enum | str
    repeated: bool


_SCALAR_KINDS = {str: "string", bytes: "bytes", int: "int64", float: "float", bool: "bool"}


@functools.cache
def fields_of(message: type[Message]) -> dict[str, Field]:
    fields = {}
    for name, hint in typing.get_type_hints(message, globals(), include_extras=True).items():
        if typing.get_origin(hint) is Annotated:
            held, number, *stated = typing.get_args(hint)
            container = typing.get_origin(held)
            if container in (list, types.UnionType, typing.Union):
                held = typing.get_args(held)[0]
            kind = stated[0] if stated else _SCALAR_KINDS.get(held, held)
            fields[name] = Field(name, number, kind, repeated=container is list)
    return fields


class Document(NamedTuple):
    """Where messages came from, so that errors can point there. Binary data has no `text`."""

    file: str
    text: str = ""

    def error(self, offset: int, message: str, hint: str = "") -> OpforgeError:
        if offset < 0:
            return error_at(Location(self.file), message, hint)
        return error_at(Lines(self.file, self.text).location(offset), message, hint)
