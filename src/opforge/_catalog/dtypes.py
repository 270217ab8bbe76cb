"""ONNX's dtypes. Every other list of them follows from this table, which needs no onnx."""

from typing import NamedTuple


class DType(NamedTuple):
    """`name` is the catalog's, numpy's and ml_dtypes'; `onnx_name` is that of ONNX text.

    `field` is where a TensorProto lists its elements, unless it has them in `raw_data`.
    `ir_version` is the first that has the dtype.
    """

    code: int
    name: str
    onnx_name: str
    bits: int
    field: str
    ir_version: int = 1


DTYPES = (
    DType(1, "float32", "float", 32, "float_data"),
    DType(2, "uint8", "uint8", 8, "int32_data"),
    DType(3, "int8", "int8", 8, "int32_data"),
    DType(4, "uint16", "uint16", 16, "int32_data"),
    DType(5, "int16", "int16", 16, "int32_data"),
    DType(6, "int32", "int32", 32, "int32_data"),
    DType(7, "int64", "int64", 64, "int64_data"),
    DType(8, "string", "string", 0, "string_data"),
    DType(9, "bool", "bool", 8, "int32_data"),
    DType(10, "float16", "float16", 16, "int32_data"),
    DType(11, "float64", "double", 64, "double_data"),
    DType(12, "uint32", "uint32", 32, "uint64_data"),
    DType(13, "uint64", "uint64", 64, "uint64_data"),
    DType(14, "complex64", "complex64", 64, "float_data"),
    DType(15, "complex128", "complex128", 128, "double_data"),
    DType(16, "bfloat16", "bfloat16", 16, "int32_data", 4),
    DType(17, "float8_e4m3fn", "float8e4m3fn", 8, "int32_data", 9),
    DType(18, "float8_e4m3fnuz", "float8e4m3fnuz", 8, "int32_data", 9),
    DType(19, "float8_e5m2", "float8e5m2", 8, "int32_data", 9),
    DType(20, "float8_e5m2fnuz", "float8e5m2fnuz", 8, "int32_data", 9),
    DType(21, "uint4", "uint4", 4, "int32_data", 10),
    DType(22, "int4", "int4", 4, "int32_data", 10),
    DType(23, "float4_e2m1fn", "float4e2m1", 4, "int32_data", 11),
    DType(24, "float8_e8m0fnu", "float8e8m0", 8, "int32_data", 12),
    DType(25, "uint2", "uint2", 2, "int32_data", 13),
    DType(26, "int2", "int2", 2, "int32_data", 13),
    DType(27, "float6_e2m3fn", "float6e2m3", 6, "int32_data", 14),
    DType(28, "float6_e3m2fn", "float6e3m2", 6, "int32_data", 14),
)
DTYPE_FACTS = {dtype.code: dtype for dtype in DTYPES}
DTYPE_CODES = {"undefined": 0} | {dtype.name: dtype.code for dtype in DTYPES}
DTYPE_BY_CODE = {code: name for name, code in DTYPE_CODES.items()}
_TO_ONNX = {dtype.name: dtype.onnx_name for dtype in DTYPES}
_FROM_ONNX = {dtype.onnx_name: dtype.name for dtype in DTYPES}


def dtype_from_onnx(name: str) -> str:
    """`float` gives `float32`. A name that this release does not know stays as it is."""
    return _FROM_ONNX.get(name, name)


def dtype_to_onnx(name: str) -> str:
    return _TO_ONNX.get(name, name)


# The floats of 16 bits. Kernels compute on them in float32.
HALVES = ("float16", "bfloat16")
