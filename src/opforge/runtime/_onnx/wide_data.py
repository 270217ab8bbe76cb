"""A float tensor beside data that numpy holds in a wider dtype, such as a float64 array.

numpy computes in the wider dtype. The result here is numpy's too, in the tensor's dtype. Many
devices lack float64, so a model gets the wider dtype only where nothing else gives that result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opforge._onnx.tensors import numpy_dtype
from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.calls import cast, in_dtype
from opforge.runtime._onnx.values import info_of, is_strong, is_value


def is_wider(data: literals.Literal, dtype: str) -> bool:
    """A lone Python number is not, since numpy rounds it too."""
    is_real = literals.family(data.dtype) in ("int", "float")
    return data.is_typed and is_real and not np.can_cast(data.array.dtype, numpy_dtype(dtype))


def compute(symbol: str, operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """`operation` is what the symbol does on tensors of one dtype."""
    is_second = is_strong(left)
    tensor, given = (left, right) if is_second else (right, left)
    dtype, data = info_of(tensor).dtype or "", literals.read(literals.as_data(given))
    wide = "float32" if np.can_cast(data.array.dtype, np.float32) else "float64"
    if any(map(is_value, given if isinstance(given, list | tuple) else [given])):
        if symbol in ("*", "/", "@"):
            return operation(left, right)
    else:
        exact, rounded = data.array.astype(wide), literals.convert(data, dtype)
        with np.errstate(all="ignore"):
            lost = np.where(np.isfinite(exact), exact - rounded.astype(wide), 0)
        if _may_round(symbol, exact, lost, dtype, is_second):
            return operation(left, right)
        if symbol in ("+", "-"):
            # Where the terms cancel, the first sum is exact, and what was lost is all that is left.
            # Subtracting 0 changes nothing, not even the sign of a zero.
            rest = lost if symbol == "-" and is_second else 0 - lost
            return operation(left, right) - rest.astype(rounded.dtype)
    result = operation(
        *(cast(o, wide) if o is tensor else in_dtype(o, wide) for o in (left, right))
    )
    return cast(result, dtype) if info_of(result).dtype == wide else result


def _may_round(
    symbol: str, exact: NDArray[Any], lost: NDArray[Any], dtype: str, is_second: bool
) -> bool:
    """Whether rounding the data first changes at most the last digit of the result."""
    if symbol not in ("*", "/", "@"):
        # The whole part of a quotient may have more digits than either operand.
        return symbol != "//" and not lost.any()
    size = np.abs(exact)
    if symbol == "@" and size.ndim:
        size = size.max(-2 if is_second and size.ndim > 1 else -1, keepdims=True, initial=0)
    # Only a number that is too small for the dtype loses more than its last digit.
    mantissa = types.data_type(dtype).mantissa_bitwidth
    return not (np.abs(lost) > size * 2.0**-mantissa).any()
