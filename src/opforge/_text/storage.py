"""How each dtype's elements are stored in a TensorProto, which is also how a literal lists them."""

import math
from collections.abc import Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from opforge._text.syntax import DTYPES

Array = NDArray[Any]

DATA_FIELDS = frozenset(
    {"raw_data", "string_data"}
    | {"float_data", "double_data", "int32_data", "int64_data", "uint64_data"}
)


class Storage(NamedTuple):
    field: str
    # One listed number, as numpy reads it from raw_data.
    unit: str
    # The width of an element, where it is under a byte.
    bits: int = 0
    numbers_per_element: int = 1
    # The ml_dtypes name of a float whose listed integers are its bits.
    small_float: str = ""

    @property
    def elements_per_number(self) -> int:
        return 8 // self.bits if self.bits else 1

    def count(self, elements: int) -> int:
        """How many numbers a tensor of this many elements lists."""
        return -(-elements * self.numbers_per_element // self.elements_per_number)


def _small_float(name: str, bits: int = 0, unit: str = "u1") -> Storage:
    return Storage("int32_data", unit, bits, small_float=name)


_BY_NAME = {
    "float": Storage("float_data", "<f4"),
    "double": Storage("double_data", "<f8"),
    "complex64": Storage("float_data", "<f4", numbers_per_element=2),
    "complex128": Storage("double_data", "<f8", numbers_per_element=2),
    "bool": Storage("int32_data", "u1"),
    "int8": Storage("int32_data", "i1"),
    "int16": Storage("int32_data", "<i2"),
    "int32": Storage("int32_data", "<i4"),
    "int64": Storage("int64_data", "<i8"),
    "uint8": Storage("int32_data", "u1"),
    "uint16": Storage("int32_data", "<u2"),
    "uint32": Storage("uint64_data", "<u4"),
    "uint64": Storage("uint64_data", "<u8"),
    "int4": Storage("int32_data", "u1", 4),
    "uint4": Storage("int32_data", "u1", 4),
    "int2": Storage("int32_data", "u1", 2),
    "uint2": Storage("int32_data", "u1", 2),
    "float16": _small_float("float16", unit="<u2"),
    "bfloat16": _small_float("bfloat16", unit="<u2"),
    "float8e4m3fn": _small_float("float8_e4m3fn"),
    "float8e4m3fnuz": _small_float("float8_e4m3fnuz"),
    "float8e5m2": _small_float("float8_e5m2"),
    "float8e5m2fnuz": _small_float("float8_e5m2fnuz"),
    "float8e8m0": _small_float("float8_e8m0fnu"),
    "float6e2m3": _small_float("float6_e2m3fn", 6),
    "float6e3m2": _small_float("float6_e3m2fn", 6),
    "float4e2m1": _small_float("float4_e2m1fn", 4),
}
STORAGE = {DTYPES[name]: storage for name, storage in _BY_NAME.items() if name in DTYPES}


def pack(elements: Array, bits: int) -> Array:
    """The bytes of narrow elements, the first one lowest."""
    columns = np.unpackbits(elements.astype("u1")[:, None], axis=1, count=bits, bitorder="little")
    return np.packbits(columns, bitorder="little")


def filled_field(fields: Mapping[str, Any]) -> str:
    """Which of a tensor's fields holds its data, or "" unless just one does."""
    filled = [name for name in fields if name in DATA_FIELDS and fields[name]]
    return filled[0] if len(filled) == 1 else ""


def listed_numbers(tensor: TensorProto, fields: Mapping[str, Any]) -> Array | None:
    """The tensor's numbers, or None where its data does not fit its dtype and shape.

    `fields` are those that the tensor has, since each reading of raw_data would copy it.
    """
    storage, field = STORAGE.get(tensor.data_type), filled_field(fields)
    elements = math.prod(tensor.dims[:])
    if storage is None or elements <= 0 or field not in ("raw_data", storage.field):
        return None
    if field == "raw_data":
        numbers = _from_raw(fields[field], storage, elements)
    else:
        numbers = _from_field(tensor, storage, fields.keys())
    if numbers is None or numbers.size != storage.count(elements):
        return None
    if tensor.data_type == TensorProto.BOOL and numbers.max(initial=0) > 1:
        return None
    if storage.bits and (elements == 1 or storage.bits == 6):
        return numbers & ((1 << storage.bits) - 1)
    return numbers


def raw_bytes(tensor: TensorProto) -> bytes | None:
    """The tensor's data as raw_data holds it, or None where it has no such form."""
    fields = {field.name: value for field, value in tensor.ListFields()}
    if filled_field(fields) == "raw_data":
        return bytes(fields["raw_data"])
    numbers = listed_numbers(tensor, fields)
    if numbers is None:
        return None
    return (pack(numbers, 6) if STORAGE[tensor.data_type].bits == 6 else numbers).tobytes()


def raw_size(tensor: TensorProto) -> int | None:
    """How many bytes of raw_data the dtype and shape need, where that is known."""
    storage, elements = STORAGE.get(tensor.data_type), math.prod(tensor.dims[:])
    if storage is None or elements < 0 or tensor.HasField("segment"):
        return None
    if storage.bits:
        return -(-elements * storage.bits // 8)
    return storage.count(elements) * np.dtype(storage.unit).itemsize


def _from_raw(raw: bytes, storage: Storage, elements: int) -> Array | None:
    if len(raw) % np.dtype(storage.unit).itemsize:
        return None
    numbers = np.frombuffer(raw, storage.unit)
    if storage.bits != 6:
        return numbers
    if len(raw) != -(-elements * 6 // 8):
        return None
    columns = np.unpackbits(numbers, count=elements * 6, bitorder="little").reshape(-1, 6)
    return np.packbits(columns, axis=1, bitorder="little").ravel()


def _from_field(tensor: TensorProto, storage: Storage, present: Set[str]) -> Array | None:
    values = getattr(tensor, storage.field)
    if storage.field in ("float_data", "double_data"):
        # The wire form is the array itself. It is quicker than Python floats, and keeps each NaN.
        alone = TensorProto()
        alone.CopyFrom(tensor)
        alone.DiscardUnknownFields()
        for other in present - {storage.field}:
            alone.ClearField(other)
        wire = alone.SerializePartialToString()
        return np.frombuffer(wire[-len(values) * np.dtype(storage.unit).itemsize :], storage.unit)
    wide = np.array(values[:], "u8" if storage.field == "uint64_data" else "i8")
    numbers = wide.astype(storage.unit)
    # Some writers store bit patterns sign-extended.
    is_bits = storage.small_float or storage.bits
    return numbers if is_bits or (numbers == wide).all() else None
