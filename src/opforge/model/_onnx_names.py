"""How ONNX spells dtypes, types and attribute kinds, without importing onnx."""

import re

from opforge._limits import NESTING
from opforge.model import _types as t

# Catalog name and ONNX name, in the order of ONNX's integer codes.
_DTYPES = (
    ("undefined", "undefined"),
    ("float32", "float"),
    *((name, name) for name in ("uint8", "int8", "uint16", "int16", "int32", "int64")),
    *((name, name) for name in ("string", "bool", "float16")),
    ("float64", "double"),
    *((name, name) for name in ("uint32", "uint64", "complex64", "complex128", "bfloat16")),
    ("float8_e4m3fn", "float8e4m3fn"),
    ("float8_e4m3fnuz", "float8e4m3fnuz"),
    ("float8_e5m2", "float8e5m2"),
    ("float8_e5m2fnuz", "float8e5m2fnuz"),
    ("uint4", "uint4"),
    ("int4", "int4"),
    ("float4_e2m1fn", "float4e2m1"),
    ("float8_e8m0fnu", "float8e8m0"),
    ("uint2", "uint2"),
    ("int2", "int2"),
    ("float6_e2m3fn", "float6e2m3"),
    ("float6_e3m2fn", "float6e3m2"),
)
DTYPE_CODES = {name: code for code, (name, _) in enumerate(_DTYPES)}
DTYPE_BY_CODE = {code: name for name, code in DTYPE_CODES.items()}
_TO_ONNX = dict(_DTYPES)
_FROM_ONNX = {onnx_name: name for name, onnx_name in _DTYPES}

_SINGLE_KINDS: dict[str, t.Type] = {
    "INT": t.ScalarType("int64"),
    "FLOAT": t.ScalarType("float32"),
    "STRING": t.ScalarType("string"),
    "TENSOR": t.TensorType(),
    "SPARSE_TENSOR": t.SparseType(),
    "GRAPH": t.GraphType(),
    "TYPE_PROTO": t.TypeType(),
}
# Keyed by the names of AttributeProto.AttributeType.
ATTRIBUTE_TYPES = _SINGLE_KINDS | {f"{k}S": t.ListType(v) for k, v in _SINGLE_KINDS.items()}
_ATTRIBUTE_KINDS = {type_: kind for kind, type_ in ATTRIBUTE_TYPES.items()}

_APPLICATION = re.compile(r"\s*(\w+)\s*\((.*)\)\s*", re.DOTALL)
_WORD = re.compile(r"\s*(\w+)\s*")


def dtype_from_onnx(name: str) -> str:
    """`float` gives `float32`. A name that this release does not know stays as it is."""
    return _FROM_ONNX.get(name, name)


def dtype_to_onnx(name: str) -> str:
    return _TO_ONNX.get(name, name)


def attribute_kind(type_: t.Type) -> str | None:
    """The name of the AttributeProto type that stores an attribute of this type."""
    match type_:
        case t.DTypeType():
            return "INT"
        case t.GraphType():
            return "GRAPH"
        case t.ListType(element):
            kind = attribute_kind(element)
            return f"{kind}S" if kind in _SINGLE_KINDS else None
    return _ATTRIBUTE_KINDS.get(type_)


def type_from_onnx(text: str) -> t.Type:
    """Reads a schema's type string, such as `seq(tensor(float))`."""
    parsed = _parse(text) if text.count("(") <= NESTING else None
    return parsed or t.UnknownType(text)


def _parse(text: str) -> t.Type | None:
    if word := _WORD.fullmatch(text):
        return t.ScalarType(dtype_from_onnx(word[1]))
    application = _APPLICATION.fullmatch(text)
    if application is None:
        return None
    head, inside = application.groups()
    if head == "opaque":
        return t.OpaqueType(inside)
    if head == "map":
        key, _, rest = inside.partition(",")
        value = _parse(rest)
        return value and t.MapType(dtype_from_onnx(key.strip()), value)
    match head, _parse(inside):
        case "tensor", t.ScalarType(dtype):
            return t.TensorType(dtype)
        case "sparse_tensor", t.ScalarType(dtype):
            return t.SparseType(dtype)
        case "seq", element if element:
            return t.SequenceType(element)
        case "optional", element if element:
            return t.OptionalType(element)
    return None


def type_to_onnx(type_: t.Type) -> str:
    """The type string that a schema gives for an operand's or a result's type."""
    match type_:
        case t.ScalarType(str(dtype)):
            return dtype_to_onnx(dtype)
        case t.TensorType(str(dtype)):
            return f"tensor({dtype_to_onnx(dtype)})"
        case t.SparseType(str(dtype)):
            return f"sparse_tensor({dtype_to_onnx(dtype)})"
        case t.SequenceType(element):
            return f"seq({type_to_onnx(element)})"
        case t.OptionalType(element):
            return f"optional({type_to_onnx(element)})"
        case t.MapType(key, value):
            return f"map({dtype_to_onnx(key)}, {type_to_onnx(value)})"
        case t.OpaqueType(name):
            return f"opaque({name})"
        case t.VariableType(text) | t.UnknownType(text):
            return text
    raise ValueError(f"ONNX has no type string for {type_}")
