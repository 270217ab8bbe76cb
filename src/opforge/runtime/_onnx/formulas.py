"""numpy's `%`, `//` and `**` in ONNX's operators, which round and overflow in other ways."""

from typing import Any

import numpy as np

from opforge._onnx import dims
from opforge._onnx.tensors import numpy_dtype
from opforge.runtime._onnx import literals
from opforge.runtime._onnx.calls import call_standard as op
from opforge.runtime._onnx.calls import cast, guarded
from opforge.runtime._onnx.values import info_of, is_eager

# A float64 holds every whole number up to this one.
EXACT = 2**53


def _dtype(value: Any) -> str:
    return info_of(value).dtype or ""


def is_natural(value: Any) -> bool:
    """Whether no element can be negative."""
    if _dtype(value).startswith("uint"):
        return True
    if is_eager(value):
        return bool((value.numpy() >= 0).all())
    items = info_of(value).items
    return items is not None and all(
        not isinstance(i, float) and dims.lowest(i) >= 0 for i in items
    )


def _has_wrong_sign(rest: Any, divisor: Any) -> Any:
    differs = op("Xor", op("Less", rest, 0), op("Less", divisor, 0))
    return op("And", op("Greater", op("Abs", rest), 0), differs)


def _with_sign(value: Any, source: Any) -> Any:
    """Also for a zero, whose sign ONNX Runtime's Where loses."""
    if is_eager(source) and (source.numpy() > 0).all():
        return op("Abs", value)
    return op("Mul", op("Abs", value), op("Sign", source))


def remainder(left: Any, right: Any) -> Any:
    """Python's has the sign of the divisor, and ONNX's of floats that of the dividend."""
    if literals.family(_dtype(left)) != "float":
        return op("Mod", left, right)
    rest = op("Mod", left, right, fmod=1)
    rest = op("Where", _has_wrong_sign(rest, right), op("Add", rest, right), rest)
    return _with_sign(rest, right)


def floor_division(left: Any, right: Any) -> Any:
    dtype = _dtype(left)
    if literals.family(dtype) != "float":
        return _integer_division(left, right)
    if dtype != _dtype(right) or dtype in ("float32", "float64"):
        return _float_division(left, right)
    return cast(_float_division(cast(left, "float32"), cast(right, "float32")), dtype)


def _float_division(left: Any, right: Any) -> Any:
    """Not the floor of the quotient, which may have been rounded up: `1 // 0.1` is 9."""
    rest = op("Mod", left, right, fmod=1)
    nearly = op("Div", op("Sub", left, rest), right)
    nearly = op("Sub", nearly, cast(_has_wrong_sign(rest, right), _dtype(left)))
    floor = op("Floor", nearly)
    whole = op("Add", floor, cast(op("Greater", op("Sub", nearly, floor), 0.5), _dtype(left)))
    quotient = op("Div", left, right)
    whole = op("Where", op("Greater", op("Abs", right), 0), whole, quotient)
    # The reciprocal of a zero shows its sign.
    return _with_sign(whole, op("Add", quotient, op("Reciprocal", quotient)))


def _integer_division(left: Any, right: Any) -> Any:
    """Div rounds toward zero. Subtracting the remainder first could overflow."""
    dtype = _dtype(left)
    if is_natural(right):
        quotient = op("Div", left, right)
        if is_natural(left):
            return quotient
    else:
        # The lowest integer divided by -1 ends ONNX Runtime's process, so that is a product here.
        twice = op("Mul", cast(op("Equal", right, -1), dtype), 2)
        quotient = op("Mul", op("Div", left, op("Add", right, twice)), op("Sub", 1, twice))
    is_floor = op("Equal", op("Sub", left, op("Mul", quotient, right)), op("Mod", left, right))
    return op("Sub", quotient, cast(op("Not", is_floor), dtype))


def repeated_product(base: Any, count: int) -> Any:
    """A power of integers that is exact and wraps. ONNX Runtime's Pow goes through floats."""
    if count < 2:
        return base if count else op("Add", op("Mul", base, 0), 1)
    half = repeated_product(base, count // 2)
    square = op("Mul", half, half)
    return op("Mul", square, base) if count % 2 else square


def integer_power(base: Any, exponent: Any) -> Any:
    """For exponents that only a run knows. That fails where a float64 is not the exact result."""
    dtype, wide = _dtype(base), cast(exponent, "float64")
    power = op("Pow", cast(base, "float64"), wide)
    limits = np.iinfo(numpy_dtype(dtype))
    unfit = [
        op("Less", wide, 0),
        op("Greater", wide, EXACT - 1),
        op("Less", power, max(limits.min, 1 - EXACT)),
        op("Greater", power, min(limits.max, EXACT - 1)),
    ]
    failed = op("Or", op("Or", *unfit[:2]), op("Or", *unfit[2:]))
    reason = f"an exponent is negative, or a power is past {dtype} or 2**53"
    return cast(guarded(power, failed, reason), dtype)
