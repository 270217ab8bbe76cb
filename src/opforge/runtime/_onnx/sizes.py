"""Arithmetic on sizes that only a run knows. It gives what Python's ints and floats would give.

Each result is a WeakTensor of int64, float64 or bool. Where Python raises, or its int would pass
int64, the run fails.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from opforge.runtime._onnx import formulas, literals, magnitudes
from opforge.runtime._onnx.calls import call_standard as op
from opforge.runtime._onnx.calls import cast, guarded, in_dtype, recast
from opforge.runtime._onnx.values import as_weak, info_of, is_eager, is_value, same_as
from opforge.runtime._schema import CallError

_ROUNDINGS = {"floor": "Floor", "ceil": "Ceil", "round": "Round"}
_MAY_WRAP = {"+": "Add", "-": "Sub", "*": "Mul", "//": "Div", "neg": "Neg", "abs": "Abs"}
_PYTHONS = ("bool", "int64", "float64")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_PAST_INT64 = "a whole number made of sizes is past int64"


def compute(symbol: str, operation: Callable[..., Any], *operands: Any) -> Any:
    """`operation` is what the symbol does on tensors of one dtype."""
    if any(isinstance(operand, list | tuple | str) for operand in operands):
        # With a known size, `[0] * size` repeats the list.
        raise CallError(f"`{symbol}` cannot take a list and a size that only a run knows")
    stand_ins = literals.as_data(operands)
    if not any(isinstance(data, np.ndarray | np.generic) for data in stand_ins):
        return _as_python(symbol, operation, *operands)
    # Beside numpy's data a size takes the dtype of that, and the result is such data too.
    dtype = np.result_type(*stand_ins)
    is_narrow = dtype.name not in _PYTHONS and (symbol != "/" or dtype.kind == "f")
    if is_narrow:
        operands = tuple(_through(operand, dtype.name) for operand in operands)
    result = _as_python(symbol, operation, *operands)
    if is_narrow and literals.family(_dtype(result)) == literals.family(dtype.name):
        return as_weak(recast(cast(result, dtype.name), _dtype(result)), None, dtype)
    return as_weak(result, result._magnitude, np.dtype(_dtype(result)))


def _through(operand: Any, dtype: str) -> Any:
    """With the value that it has in a narrow dtype."""
    if not is_value(operand):
        return literals.convert(literals.read(operand), dtype)
    wide = "float64" if literals.family(dtype) == "float" else "int64"
    return as_weak(recast(in_dtype(operand, dtype), wide))


def _as_python(symbol: str, operation: Callable[..., Any], *operands: Any) -> Any:
    kinds = {literals.family(_dtype(operand)) for operand in operands}
    if symbol == "~" and kinds == {"bool"} and operands[0]._numpy_dtype is None:
        raise CallError(
            "`~` on a comparison of sizes gives -1 or -2 where the sizes are known; "
            "write the opposite comparison, or `op.Not(...)`"
        )
    is_float = "float" in kinds or symbol == "/" or (symbol == "**" and _is_negative(operands[1]))
    is_logic = kinds == {"bool"} and symbol in ("&", "|", "^", "~", "==", "!=")
    dtype = "float64" if is_float else "bool" if is_logic else "int64"
    values = [_in(operand, dtype) for operand in operands]
    if is_float and symbol in ("/", "//", "%"):
        values[1] = _divisor(values[1])
    if symbol == "**":
        return _power(operands[0], values[0], values[1])
    if symbol in _COMPARISONS and kinds == {"int", "float"}:
        values = _exactly_comparable(operands, values)
    result = operation(*values)
    if info_of(result).dtype != "int64":
        return as_weak(result)
    magnitude = magnitudes.of_result(symbol, *operands)
    if symbol in _MAY_WRAP and magnitude.most >= magnitudes.INT64:
        return as_weak(_unwrapped(result, _MAY_WRAP[symbol], values))
    return as_weak(result, magnitude)


def _unwrapped(result: Any, name: str, operands: list[Any]) -> Any:
    """Wrapping moves a number by 2**64 or more, which even float32 shows."""
    roughly = op(name, *(cast(operand, "float32") for operand in operands))
    error = op("Abs", op("Sub", roughly, cast(result, "float32")))
    checked = guarded(result, op("Greater", error, 2.0**62), _PAST_INT64)
    return same_as(checked, result)


def _exactly_comparable(operands: tuple[Any, ...], values: list[Any]) -> list[Any]:
    """Python does not round an int to compare it with a float."""
    position = int(literals.family(_dtype(operands[0])) == "float")
    whole, other = operands[position], operands[1 - position]
    is_small = not is_value(other) and np.all(np.abs(other) < formulas.EXACT)
    if not is_small and magnitudes.of(whole).most > formulas.EXACT:
        is_kept = op("Equal", cast(values[position], "int64"), whole)
        reason = "a whole number past 2**53 is compared with a float"
        values[position] = guarded(values[position], op("Not", is_kept), reason)
    return values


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


def _power(given: Any, base: Any, exponent: Any) -> Any:
    known = exponent.numpy() if is_eager(exponent) else None
    if _dtype(base) == "float64":
        power = op("Pow", base, exponent)
        failed = op("Not", op("Less", op("Abs", power), np.inf))
        return as_weak(guarded(power, failed, "a power is no finite real number"))
    # The sizes of later results can be worked out from a product.
    if known is not None and known.ndim == 0 and known <= 2:
        return given * given if known == 2 else given * 1 if known else given * 0 + 1
    return as_weak(formulas.integer_power(base, exponent), magnitudes.at_most(formulas.EXACT))


def shifted(symbol: str, left: Any, right: Any) -> Any:
    if any(literals.family(_dtype(operand)) == "float" for operand in (left, right)):
        raise CallError(f"`{symbol}` takes no floats")
    if _is_negative(right):
        raise CallError(f"`{symbol}` takes no negative count")
    if symbol == ">>" and isinstance(right, int) and right > 62:
        return left // 2**62 // 2  # Only the sign is left, and int64 holds no larger divisor.
    return left * 2**right if symbol == "<<" else left // 2**right


def rounded(way: str, size: Any, digits: int | None = None) -> Any:
    """`math.floor`, `math.ceil`, `math.trunc` and `round`."""
    if digits is not None:
        raise CallError("`round` takes no digits here; write `round(a * 100) / 100`")
    if _dtype(size) != "float64":
        return as_weak(recast(size, "int64"), magnitudes.of(size))
    size = _in(size, "float64")
    size = op(_ROUNDINGS[way], size) if way in _ROUNDINGS else size
    fits = op("Less", op("Abs", size), float(magnitudes.INT64))
    return as_weak(cast(guarded(size, op("Not", fits), _PAST_INT64), "int64"))
