"""What Python's operators mean on tensors: numpy's values, or else a refusal.

A result has the dtype of its tensors. So where numpy would widen integers, the caller must cast.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opforge._onnx.tensors import numpy_dtype
from opforge.runtime._onnx import formulas, literals, sizes, wide_data
from opforge.runtime._onnx.calls import call_standard, cast, in_dtype
from opforge.runtime._onnx.scope import CURRENT
from opforge.runtime._onnx.values import Tensor, info_of, is_eager, is_strong, is_value
from opforge.runtime._schema import CallError

_COMPARISONS = {
    "<": "Less",
    "<=": "LessOrEqual",
    ">": "Greater",
    ">=": "GreaterOrEqual",
    "==": "Equal",
}
_LOGIC = {"&": "And", "|": "Or", "^": "Xor", "~": "Not"}
_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "@": "MatMul"}
_COMPARABLE = (int, float, complex, str, list, tuple, np.ndarray, np.generic, Tensor)


def _dtype(*operands: Any) -> str:
    value = next(filter(is_strong, operands), None)
    return info_of(next(filter(is_value, operands)) if value is None else value).dtype or ""


def _data(operands: tuple[Any, ...]) -> literals.Literal | None:
    """The operand that takes the dtype of the other, if one does."""
    for operand in operands:
        held = operand if isinstance(operand, list | tuple) else [operand]
        if not any(map(is_strong, held)):
            return literals.read(literals.as_data(operand))
    return None


def _require_integers(symbol: str, *operands: Any) -> None:
    """Beside integers, numpy computes in a wider dtype if the data has one."""
    dtype = _dtype(*operands)
    data = _data(operands) if literals.family(dtype) == "int" else None
    if data is None or not data.array.size:
        return
    if literals.family(data.dtype) == "float":
        raise literals.Unsuitable(literals.float_beside(dtype))
    may_wrap = symbol != "%" and literals.family(data.dtype) == "int"
    if data.is_typed and may_wrap and not np.can_cast(data.array.dtype, numpy_dtype(dtype)):
        raise literals.Unsuitable(
            f"is {data.dtype} to numpy, but the result would be {dtype} and could wrap; cast the "
            f"tensor to a wider dtype, or write the data as `tensor(data, dt.{dtype})`"
        )


def _as_tensors(*operands: Any) -> list[Any]:
    dtype = _dtype(*operands)
    return [in_dtype(operand, dtype) if dtype else operand for operand in operands]


def _arithmetic(symbol: str, *operands: Any) -> Any:
    _require_integers(symbol, *operands)
    return call_standard(_ARITHMETIC[symbol], *operands)


def _division(*operands: Any) -> Any:
    if literals.family(dtype := _dtype(*operands)) == "int":
        raise CallError(
            f"`/` gives floats, but this tensor is {dtype}; cast it first, as in "
            "`op.Cast(x, to=dt.float32)`, or use `//`, or `op.Div` to round toward zero"
        )
    return call_standard("Div", *operands)


def _by_formula(symbol: str, formula: Callable[[Any, Any], Any], *operands: Any) -> Any:
    _require_integers(symbol, *operands)
    return formula(*_as_tensors(*operands))


def _power(base: Any, exponent: Any) -> Any:
    _require_integers("**", base, exponent)
    dtype = _dtype(base, exponent)
    if literals.family(dtype) != "int":
        if type(exponent) is float and exponent == 0.5:
            return call_standard("Sqrt", base)  # As in numpy, where the root of -inf is NaN.
        return call_standard("Pow", *_as_tensors(base, exponent))
    if is_strong(exponent) and literals.family(_dtype(exponent)) != "int":
        raise literals.Unsuitable(literals.float_beside(dtype))
    base, exponent = _as_tensors(base, exponent)
    if is_eager(exponent) and not formulas.is_natural(exponent):
        raise literals.Unsuitable(literals.NEGATIVE_EXPONENT)
    may_wrap = np.can_cast(numpy_dtype(_dtype(exponent)), numpy_dtype(dtype))  # As in numpy.
    if is_eager(exponent) and info_of(exponent).shape == () and may_wrap:
        return formulas.repeated_product(base, int(exponent))
    return formulas.integer_power(base, exponent)


def _logic(name: str, *operands: Any) -> Any:
    if (data := _data(operands)) and literals.family(data.dtype) == "float":
        raise literals.Unsuitable("is a float, which has no bits to work on")
    return call_standard(("" if _dtype(*operands) == "bool" else "Bitwise") + name, *operands)


def _comparison(name: str, *operands: Any) -> Any:
    """Integers are compared with floats as float64, unless the floats are whole and small."""
    data = _data(operands) if literals.family(_dtype(*operands)) == "int" else None
    if data and literals.family(data.dtype) == "float" and not _are_whole_numbers(operands):
        operands = tuple(cast(o, "float64") if is_strong(o) else o for o in operands)
    return call_standard(name, *operands)


def _are_whole_numbers(operands: tuple[Any, ...]) -> bool:
    limits = np.iinfo(numpy_dtype(_dtype(*operands)))
    least, most = max(limits.min, 1 - 2**53), min(limits.max, 2**53 - 1)
    numbers = [operand for operand in operands if not is_strong(operand)]
    return all(type(n) is float and n.is_integer() and least <= n <= most for n in numbers)


def _unequal(*operands: Any) -> Any:
    return call_standard("Not", _comparison("Equal", *operands))


def _has_wider_data(operands: tuple[Any, ...]) -> bool:
    if all(is_strong(operand) or type(operand) in (int, float) for operand in operands):
        return False
    dtype = _dtype(*operands)
    data = _data(operands) if dtype in ("float16", "bfloat16", "float32") else None
    return data is not None and wide_data.is_wider(data, dtype)


def _apply(symbol: str, operation: Callable[..., Any], *operands: Any) -> Any:
    if len(operands) > 2:
        raise CallError("`pow` takes no modulus here; write `a ** b % m`")
    try:
        if not any(map(is_strong, operands)):
            return sizes.compute(symbol, operation, *operands)
        if _has_wider_data(operands):
            return wide_data.compute(symbol, operation, *operands)
        return operation(*operands)
    except literals.Unsuitable as problem:
        name = _ARITHMETIC.get(symbol)
        raise CallError(
            f"{f'{name}: ' if name else ''}an operand of `{symbol}` {problem}"
        ) from None


def _is_usable(value: Any) -> bool:
    scope = CURRENT.get().scope
    return is_eager(value) or (scope is not None and scope.sees(value))


def _equality(symbol: str, left: Tensor, right: Any) -> Any:
    """Outside their graph values compare by identity, which onnx-ir's passes rely on."""
    if not isinstance(right, _COMPARABLE) or not _is_usable(left):
        return NotImplemented
    return _apply(symbol, _ON_TENSORS[symbol], left, right)


def _truth(tensor: Tensor) -> bool:
    if is_eager(tensor):
        return bool(tensor.numpy())
    # Any other tensor is true, as `if bias:` and onnx-ir expect.
    info = info_of(tensor)
    if _is_usable(tensor) and (info.dtype == "bool" or info.shape == ()):
        raise CallError(
            f"`{tensor.name}` has no truth until the model runs; use If or Where, "
            "or `is` to find a tensor in a list"
        )
    return True


_ON_TENSORS: dict[str, Callable[..., Any]] = {
    **{symbol: functools.partial(_arithmetic, symbol) for symbol in _ARITHMETIC},
    **{symbol: functools.partial(_comparison, name) for symbol, name in _COMPARISONS.items()},
    **{symbol: functools.partial(_logic, name) for symbol, name in _LOGIC.items()},
    "!=": _unequal,
    "/": _division,
    "**": _power,
    "%": functools.partial(_by_formula, "%", formulas.remainder),
    "//": functools.partial(_by_formula, "//", formulas.floor_division),
    "neg": functools.partial(call_standard, "Neg"),
    "abs": functools.partial(call_standard, "Abs"),
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{symbol: functools.partial(_apply, symbol, does) for symbol, does in _ON_TENSORS.items()},
    **{symbol: functools.partial(_equality, symbol) for symbol in ("==", "!=")},
    **{symbol: functools.partial(sizes.shifted, symbol) for symbol in ("<<", ">>")},
    **{way: functools.partial(sizes.rounded, way) for way in ("floor", "ceil", "trunc", "round")},
    "divmod": lambda left, right: (left // right, left % right),
    "bool": _truth,
}
