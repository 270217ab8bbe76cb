"""How ONNX spells types and attribute kinds, without importing onnx."""

import re

from opforge import model as m
from opforge._base.limits import NESTING
from opforge._catalog.dtypes import dtype_from_onnx, dtype_to_onnx

_SINGLE_KINDS: dict[str, m.Type] = {
    "INT": m.ScalarType("int64"),
    "FLOAT": m.ScalarType("float32"),
    "STRING": m.ScalarType("string"),
    "TENSOR": m.TensorType(),
    "SPARSE_TENSOR": m.SparseType(),
    "GRAPH": m.GraphType(),
    "TYPE_PROTO": m.TypeType(),
}
# Keyed by the names of AttributeProto.AttributeType.
ATTRIBUTE_TYPES = _SINGLE_KINDS | {f"{k}S": m.ListType(v) for k, v in _SINGLE_KINDS.items()}
_ATTRIBUTE_KINDS = {type_: kind for kind, type_ in ATTRIBUTE_TYPES.items()}

# What ONNX Runtime adds to the standard's own domain. A test holds this against its registry.
RUNTIME_ADDITIONS = frozenset(
    {
        *("Affine", "Crop", "DisentangledAttention_TRT", "DynamicSlice", "EfficientNMS_TRT"),
        *("GRUUnit", "GivenTensorFill", "ImageScaler", "LayerNormalization", "MemcpyFromHost"),
        *("MemcpyToHost", "MeanVarianceNormalization", "MultilevelCropAndResize_TRT", "Scale"),
        *("ParametricSoftplus", "PyramidROIAlign_TRT", "ScaledTanh", "ThresholdedRelu"),
        "SimplifiedLayerNormalization",
    }
)
RUNTIME_DOMAINS = frozenset({"com.microsoft", "com.microsoft.nchwc", "com.ms.internal.nhwc"})

_APPLICATION = re.compile(r"\s*(\w+)\s*\((.*)\)\s*", re.DOTALL)
_WORD = re.compile(r"\s*(\w+)\s*")


def attribute_kind(type_: m.Type) -> str | None:
    """The name of the AttributeProto type that stores an attribute of this type."""
    match type_:
        case m.DTypeType():
            return "INT"
        case m.GraphType():
            return "GRAPH"
        case m.ListType(element):
            kind = attribute_kind(element)
            return f"{kind}S" if kind in _SINGLE_KINDS else None
    return _ATTRIBUTE_KINDS.get(type_)


def type_from_onnx(text: str) -> m.Type:
    """Reads a schema's type string, such as `seq(tensor(float))`."""
    parsed = _parse(text) if text.count("(") <= NESTING else None
    return parsed or m.UnknownType(text)


def _parse(text: str) -> m.Type | None:
    if word := _WORD.fullmatch(text):
        return m.ScalarType(dtype_from_onnx(word[1]))
    application = _APPLICATION.fullmatch(text)
    if application is None:
        return None
    head, inside = application.groups()
    if head == "opaque":
        return m.OpaqueType(inside)
    if head == "map":
        key, _, rest = inside.partition(",")
        value = _parse(rest)
        return value and m.MapType(dtype_from_onnx(key.strip()), value)
    match head, _parse(inside):
        case "tensor", m.ScalarType(dtype):
            return m.TensorType(dtype)
        case "sparse_tensor", m.ScalarType(dtype):
            return m.SparseType(dtype)
        case "seq", element if element:
            return m.SequenceType(element)
        case "optional", element if element:
            return m.OptionalType(element)
    return None


def type_to_onnx(type_: m.Type) -> str:
    """The type string that a schema gives for an operand's or a result's type."""
    match type_:
        case m.ScalarType(str(dtype)):
            return dtype_to_onnx(dtype)
        case m.TensorType(str(dtype)):
            return f"tensor({dtype_to_onnx(dtype)})"
        case m.SparseType(str(dtype)):
            return f"sparse_tensor({dtype_to_onnx(dtype)})"
        case m.SequenceType(element):
            return f"seq({type_to_onnx(element)})"
        case m.OptionalType(element):
            return f"optional({type_to_onnx(element)})"
        case m.MapType(key, value):
            return f"map({dtype_to_onnx(key)}, {type_to_onnx(value)})"
        case m.OpaqueType(name):
            return f"opaque({name})"
        case m.VariableType(text) | m.UnknownType(text):
            return text
    raise ValueError(f"ONNX has no type string for {type_}")
