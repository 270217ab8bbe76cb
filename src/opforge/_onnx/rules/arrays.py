"""The elements of small tensors as arrays, for folding. They hold numbers, expressions and None."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from opforge._onnx.calls import Call
from opforge._onnx.rules.registry import Unknown
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import ValueInfo

Array = NDArray[Any]


def is_small(info: ValueInfo) -> bool:
    count = 1
    for size in (None,) if info.shape is None else info.shape:
        if not isinstance(size, int) or size > MOST_INTEGERS:
            return False
        count *= size
    return count <= MOST_INTEGERS and bool(info.dtype)


def of(info: ValueInfo) -> Array:
    if info.shape is None or not is_small(info):
        raise Unknown
    items = (None,) * (info.count or 0) if info.items is None else info.items
    return np.array(items, object).reshape([int(size or 0) for size in info.shape])


def first(call: Call) -> Array:
    return of(call.inputs[0])
