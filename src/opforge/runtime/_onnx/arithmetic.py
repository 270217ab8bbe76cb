"""What Python's operators mean on tensors."""

import dis
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opforge import model as m
from opforge.runtime._onnx import literals
from opforge.runtime._onnx.calls import call_standard
from opforge.runtime._onnx.scope import CURRENT
from opforge.runtime._onnx.values import Tensor, eager_value, info_of, is_eager, is_value
from opforge.runtime._schema import CallError

_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "@": "MatMul",
    "<": "Less",
    "<=": "LessOrEqual",
    ">": "Greater",
    ">=": "GreaterOrEqual",
    "neg": "Neg",
    "abs": "Abs",
}
_LOGIC = {"&": "And", "|": "Or", "^": "Xor", "~": "Not"}
_COMPARABLE = (int, float, complex, str, list, tuple, np.ndarray, np.generic, Tensor)


def _dtype(*operands: Any) -> str:
    return info_of(next(filter(is_value, operands))).dtype or ""


def _logic(name: str, *operands: Any) -> Any:
    return call_standard(("" if _dtype(*operands) == "bool" else "Bitwise") + name, *operands)


def _power(base: Any, exponent: Any) -> Any:
    if is_value(base) and literals.family(_dtype(base)) != "float":
        return call_standard("Pow", base, exponent)
    return call_standard("Pow", *_as_tensors("**", base, exponent))


def _remainder(*operands: Any) -> Any:
    """Python's has the sign of the divisor, and ONNX's of floats that of the dividend."""
    left, right = _as_tensors("%", *operands)
    if literals.family(_dtype(*operands)) != "float":
        return call_standard("Mod", left, right)
    remainder = call_standard("Mod", left, right, fmod=1)
    wrong_sign = (remainder != 0) & ((remainder < 0) ^ (right < 0))
    return call_standard("Where", wrong_sign, remainder + right, remainder)


def _floor_division(*operands: Any) -> Any:
    dtype, (left, right) = _dtype(*operands), _as_tensors("//", *operands)
    remainder = _remainder(left, right)
    if literals.family(dtype) == "float":
        return call_standard("Round", (left - remainder) / right)
    # Div rounds toward zero. Subtracting the remainder first could overflow.
    quotient = left / right
    rounded_up = left - quotient * right != remainder
    return quotient - call_standard("Cast", rounded_up, to=dtype)


def _as_tensors(symbol: str, *operands: Any) -> list[Any]:
    dtype = _dtype(*operands)
    try:
        return [
            eager_value(m.TensorType(dtype), literals.convert(literals.read(operand), dtype))
            if dtype and not is_value(operand)
            else operand
            for operand in operands
        ]
    except literals.Unsuitable as problem:
        raise CallError(f"an operand of `{symbol}` {problem}") from None


def _is_usable(value: Any) -> bool:
    scope = CURRENT.get().scope
    return is_eager(value) or (scope is not None and scope.sees(value))


def _compare(left: Tensor, right: Any, *, equal: bool) -> Any:
    """Outside their graph values compare by identity, which onnx-ir's passes rely on."""
    if not isinstance(right, _COMPARABLE) or not _is_usable(left):
        return NotImplemented
    result = call_standard("Equal", left, right)
    if not equal:
        return call_standard("Not", result)
    if is_value(right):
        result._search = _searching_instruction(), left is right
    return result


def _searching_instruction() -> tuple[int, int] | None:
    """What the caller is executing, unless that is a comparison of its own.

    `a in [b]` and `[a, b].index(b)` compare, and take the truth, within one such instruction.
    """
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    is_comparison = dis.opname[frame.f_code.co_code[frame.f_lasti]] == "COMPARE_OP"
    return None if is_comparison else (id(frame.f_code), frame.f_lasti)


def _truth(tensor: Tensor) -> bool:
    if is_eager(tensor):
        return bool(tensor.numpy())
    instruction, is_same = getattr(tensor, "_search", (None, False))
    if instruction and instruction == _searching_instruction():
        return bool(is_same)
    # Any other tensor is true, as `if bias:` and onnx-ir expect.
    info = info_of(tensor)
    if _is_usable(tensor) and (info.dtype == "bool" or info.shape == ()):
        raise CallError(f"`{tensor.name}` has no truth until the model runs; use If or Where")
    return True


OPERATIONS: dict[str, Callable[..., Any]] = {
    **{symbol: functools.partial(call_standard, name) for symbol, name in _OPERATORS.items()},
    **{symbol: functools.partial(_logic, name) for symbol, name in _LOGIC.items()},
    "**": _power,
    "%": _remainder,
    "//": _floor_division,
    "==": functools.partial(_compare, equal=True),
    "!=": functools.partial(_compare, equal=False),
    "bool": _truth,
}
