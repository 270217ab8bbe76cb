"""What a TensorProto holds, found without decoding its weights."""

import functools
import math
from typing import Any

import ml_dtypes
import numpy as np
import onnx

from opforge._base.phrases import counted
from opforge._catalog.dtypes import DTYPE_FACTS, DType
from opforge._onnx.io.weightless import skipped_items
from opforge._onnx.value_info import Item, ValueInfo, shape_text
from opforge._onnx.value_types import dtype_code, tensor_type

# Longer tensors are weights, and decide no shape.
MOST_INTEGERS = 64
_MOST_FLOATS = 16
_FLOATS = ("float16", "float32", "float64")
INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_ITEM_LIMITS = dict.fromkeys([*INTEGERS, "bool"], MOST_INTEGERS) | dict.fromkeys(
    _FLOATS, _MOST_FLOATS
)
_TYPED_FIELDS = sorted({dtype.field for dtype in DTYPE_FACTS.values()})


def from_tensor(tensor: onnx.TensorProto) -> tuple[ValueInfo, str]:
    """What is known of a tensor, and why its data does not fit its dtype and shape, if so."""
    shape, dtype = tuple(tensor.dims[:]), DTYPE_FACTS.get(tensor.data_type)
    type_ = tensor_type(tensor.data_type)
    if type_ is None:
        return ValueInfo(), f"has the data type {tensor.data_type}, which is the code of no dtype"
    if shape and min(shape) < 0:
        return ValueInfo(type_), f"has the shape {shape_text(shape)}, but no size can be negative"
    if dtype is None or tensor.HasField("segment"):
        return ValueInfo(type_, shape), ""
    count = math.prod(shape)
    if tensor.data_location == tensor.EXTERNAL:
        inline = _filled_fields(tensor)
        return ValueInfo(type_, shape), f"is external, but has `{inline[0]}` too" if inline else ""
    if misfit := _misfit(tensor, dtype, count):
        return ValueInfo(type_, shape), f"is {ValueInfo(type_, shape)}, {misfit}"
    is_small = count <= _ITEM_LIMITS.get(dtype.name, -1) and not tensor.external_data
    return ValueInfo(type_, shape, _items(tensor, dtype) if is_small else None), ""


def to_tensor(info: ValueInfo) -> onnx.TensorProto | None:
    """The tensor, where every element is known."""
    numbers, code = info.numbers, dtype_code(info.dtype)
    if numbers is None or code is None or info.shape is None:
        return None
    return onnx.helper.make_tensor("", code, [int(size or 0) for size in info.shape], numbers)


def byte_count(dtype: DType, count: int) -> int:
    return -(-count * dtype.bits // 8)


def float_item(number: float) -> float | None:
    """-0.0 is left unknown. It equals 0.0, so nodes that take one or the other would seem alike."""
    return number if number or math.copysign(1, number) > 0 else None


def _items(tensor: onnx.TensorProto, dtype: DType) -> tuple[Item, ...]:
    if raw := tensor.raw_data:
        array = np.frombuffer(raw, np.dtype(dtype.name).newbyteorder("<"))
    else:
        listed = np.array(getattr(tensor, dtype.field)[:])
        is_bits = dtype.name == "float16"
        array = listed.astype("u2").view("f2") if is_bits else listed.astype(dtype.name)
    return tuple(map(float_item, array.tolist()) if dtype.name in _FLOATS else array.tolist())


def _filled_fields(tensor: onnx.TensorProto) -> list[str]:
    filled = [field for field in _TYPED_FIELDS if getattr(tensor, field)]
    return [*filled, "raw_data"] if tensor.HasField("raw_data") and tensor.raw_data else filled


def _misfit(tensor: onnx.TensorProto, dtype: DType, count: int) -> str:
    # The length of `raw_data` in bytes, and of the other fields in numbers.
    lengths = {
        field.name: len(value)
        for field, value in tensor.ListFields()
        if field.name.endswith("_data") and field.name != "external_data" and len(value)
    }
    for field, items in skipped_items(tensor):
        lengths[field] = lengths.get(field, 0) + items
    if len(lengths) > 1:
        return "and has its data twice, in `{}` and in `{}`".format(*lengths)
    field, length = next(iter(lengths.items()), (dtype.field, 0))
    if field == "raw_data" and dtype.bits:
        needed, unit = byte_count(dtype, count), "byte"
    elif field == dtype.field:
        needed, unit = _listed_count(dtype, count), "value"
    else:
        return f"whose data belongs in `{dtype.field}`, not in `{field}`"
    if length == needed:
        return ""
    return f"which takes {counted(needed, unit)}, but it has {length:,}"


def _listed_count(dtype: DType, count: int) -> int:
    """A complex element is two numbers, and elements of 2 or 4 bits share one."""
    if dtype.name.startswith("complex"):
        return 2 * count
    return byte_count(dtype, count) if dtype.bits in (2, 4) else count


@functools.cache
def numpy_dtype(dtype: str) -> np.dtype[Any]:
    # onnx 1.18 itself would give float32 for a narrow float.
    narrow = getattr(ml_dtypes, dtype, None)
    return np.dtype(narrow or onnx.helper.tensor_dtype_to_np_dtype(dtype_code(dtype) or 0))
