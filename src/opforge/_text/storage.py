"""How each dtype's elements are stored in a TensorProto, which is also how a literal lists them."""

import math
from typing import Final, final

from mypy_extensions import i64

from opforge._catalog.dtypes import DTYPES, DType
from opforge._text import protos
from opforge._text.fields import Tensor

DATA_TAGS: Final = {
    "raw_data": Tensor.RAW_DATA,
    "string_data": Tensor.STRING_DATA,
    "float_data": Tensor.FLOAT_DATA,
    "double_data": Tensor.DOUBLE_DATA,
    "int32_data": Tensor.INT32_DATA,
    "int64_data": Tensor.INT64_DATA,
    "uint64_data": Tensor.UINT64_DATA,
}
DATA_FIELDS: Final = frozenset(DATA_TAGS)


@final
class Storage:
    """A tensor lists numbers. An element may take two of them, or only a part of one."""

    def __init__(self, dtype: DType) -> None:
        name: str = dtype.name
        self.name: str = dtype.onnx_name
        self.tag: i64 = DATA_TAGS[dtype.field]
        bits: int = dtype.bits
        self.element_bits = bits
        self.is_float = self.tag in (Tensor.FLOAT_DATA, Tensor.DOUBLE_DATA)
        self.is_bool = name == "bool"
        self.numbers_per_element = 2 if name.startswith("complex") else 1
        self.elements_per_number: int = max(1, 8 // bits)
        # The ml_dtypes name of a float whose listed integers are its bits.
        self.small_float = name if "float" in name and not self.is_float else ""
        # One listed number as raw_data holds it: its bytes, its sign, and numpy's name for that.
        self.size: i64 = max(1, bits // 8 // self.numbers_per_element)
        self.is_signed: bool = name.startswith("int") and bits >= 8
        self.unit = f"<{'f' if self.is_float else 'i' if self.is_signed else 'u'}{self.size}"
        span: int = 256 ** int(self.size)
        self.low: int = -span // 2 if self.is_signed else 0
        self.high: int = self.low + span - 1

    def count(self, elements: int) -> int:
        """How many numbers a tensor of this many elements lists."""
        each = self.elements_per_number
        return (elements * self.numbers_per_element + each - 1) // each

    def raw_size(self, elements: int) -> int:
        return -(-elements * self.element_bits // 8)


STORAGE: Final[dict[int, Storage]] = {dtype.code: Storage(dtype) for dtype in DTYPES if dtype.bits}
# Compiled, a place in a list is found much sooner than a key in a dict.
_BY_CODE: Final = [STORAGE.get(code) for code in range(max(STORAGE) + 1)]


def storage_of(code: i64) -> Storage | None:
    return _BY_CODE[code] if 0 <= code < len(_BY_CODE) else None


def raw_size(tensor: protos.TensorProto) -> int | None:
    """How many bytes of raw_data the dtype and shape need, where that is known."""
    storage, elements = STORAGE.get(tensor.data_type), math.prod(tensor.dims[:])
    if storage is None or elements < 0 or tensor.HasField("segment"):
        return None
    return storage.raw_size(elements)


def pack(elements: list[int], bits: int) -> bytes:
    """The bytes of narrow elements, the first one lowest."""
    packed = bytearray()
    waiting = filled = 0
    for element in elements:
        waiting |= (element & (1 << bits) - 1) << filled
        filled += bits
        if filled >= 8:
            packed.append(waiting & 0xFF)
            waiting >>= 8
            filled -= 8
    if filled:
        packed.append(waiting)
    return bytes(packed)


def unpack(packed: bytes, bits: int, count: int) -> bytes:
    """The first `count` elements, a byte for each."""
    elements = bytearray()
    waiting = filled = 0
    for byte in packed:
        waiting |= byte << filled
        filled += 8
        while filled >= bits:
            elements.append(waiting & (1 << bits) - 1)
            waiting >>= bits
            filled -= bits
    return bytes(elements[:count])
