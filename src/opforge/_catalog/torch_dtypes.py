"""PyTorch's dtypes, by their number in an exported program. A test holds them against torch."""

from typing import NamedTuple


class TorchDType(NamedTuple):
    name: str
    cpp_name: str
    bytes: int


TORCH_DTYPES = {
    1: TorchDType("uint8", "Byte", 1),
    2: TorchDType("int8", "Char", 1),
    3: TorchDType("int16", "Short", 2),
    4: TorchDType("int32", "Int", 4),
    5: TorchDType("int64", "Long", 8),
    6: TorchDType("float16", "Half", 2),
    7: TorchDType("float32", "Float", 4),
    8: TorchDType("float64", "Double", 8),
    9: TorchDType("complex32", "ComplexHalf", 4),
    10: TorchDType("complex64", "ComplexFloat", 8),
    11: TorchDType("complex128", "ComplexDouble", 16),
    12: TorchDType("bool", "Bool", 1),
    13: TorchDType("bfloat16", "BFloat16", 2),
    28: TorchDType("uint16", "UInt16", 2),
    29: TorchDType("float8_e4m3fn", "Float8_e4m3fn", 1),
    30: TorchDType("float8_e5m2", "Float8_e5m2", 1),
    31: TorchDType("float8_e4m3fnuz", "Float8_e4m3fnuz", 1),
    32: TorchDType("float8_e5m2fnuz", "Float8_e5m2fnuz", 1),
    33: TorchDType("float8_e8m0fnu", "Float8_e8m0fnu", 1),
    34: TorchDType("uint32", "UInt32", 4),
    35: TorchDType("uint64", "UInt64", 8),
}
