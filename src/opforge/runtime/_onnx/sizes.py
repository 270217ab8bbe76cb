"""Arithmetic on sizes that only a run knows. It gives what Python's ints and floats would give.

Each result is a WeakTensor of int64, float64 or bool. Where Python raises, the run fails.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from opforge.runtime._onnx import formulas, literals
from opforge.runtime._onnx.calls import call_standard as op
from opforge.runtime._onnx.calls import cast, guarded, in_dtype, recast
from opforge.runtime._onnx.values import as_weak, info_of, is_eager, is_value
from opforge.runtime._schema import CallError

_ROUNDINGS = {"floor": "Floor", "ceil": "Ceil", "round": "Round"}


def compute(symbol: str, operation: Callable[..., Any], *operands: Any) -> Any:
    """`operation` is what the symbol does on tensors of one dtype."""
    if any(isinstance(operand, list | tuple | str) for operand in operands):
        # With a known size, `[0] * size` repeats the list.
        raise CallError(f"`{symbol}` cannot take a list and a size that only a run knows")
    kinds = {literals.family(_dtype(operand)) for operand in operands}
    is_float = "float" in kinds or symbol == "/" or (symbol == "**" and _is_negative(operands[1]))
    is_logic = kinds == {"bool"} and symbol in ("&", "|", "^", "~", "==", "!=")
    dtype = "float64" if is_float else "bool" if is_logic else "int64"
    values = [_in(operand, dtype) for operand in operands]
    if is_float and symbol in ("/", "//", "%"):
        values[1] = _divisor(values[1])
    if symbol == "**":
        return as_weak(_power(values[0], values[1]))
    return as_weak(operation(*values))


def _dtype(operand: Any) -> str:
    return info_of(operand).dtype or "" if is_value(operand) else literals.read(operand).dtype


def _is_negative(exponent: Any) -> bool:
    return not is_value(exponent) and bool(np.any(np.less(exponent, 0)))


def _in(operand: Any, dtype: str) -> Any:
    # A call would take a weak float64 for a Python float, and narrow it.
    if is_value(operand) and dtype == "float64":
        return recast(operand, dtype)
    return in_dtype(operand, dtype)


def _divisor(value: Any) -> Any:
    if not is_eager(value):
        return guarded(value, op("Not", op("Greater", op("Abs", value), 0)), "division by zero")
    if not value.numpy().all():
        raise ZeroDivisionError("division by zero")
    return value


def _power(base: Any, exponent: Any) -> Any:
    known = exponent.numpy() if is_eager(exponent) else None
    if _dtype(base) == "float64":
        power = op("Pow", base, exponent)
        failed = op("Not", op("Less", op("Abs", power), np.inf))
        return guarded(power, failed, "a power is no finite real number")
    # A square cannot overflow, and the sizes of later results can be worked out from it.
    if known is not None and known.ndim == 0 and known <= 2:
        return formulas.repeated_product(base, int(known))
    return formulas.integer_power(base, exponent)


def shifted(symbol: str, left: Any, right: Any) -> Any:
    if any(literals.family(_dtype(operand)) == "float" for operand in (left, right)):
        raise CallError(f"`{symbol}` takes no floats")
    if _is_negative(right):
        raise CallError(f"`{symbol}` takes no negative count")
    if symbol == ">>" and isinstance(right, int) and right > 62:
        return left // 2**62 // 2  # Only the sign is left, and int64 holds no larger divisor.
    return left * 2**right if symbol == "<<" else left // 2**right


def rounded(way: str, size: Any) -> Any:
    """`math.floor`, `math.ceil`, `math.trunc` and `round`."""
    if _dtype(size) == "float64":
        size = _in(size, "float64")
        size = op(_ROUNDINGS[way], size) if way in _ROUNDINGS else size
    return as_weak(cast(size, "int64"))
