"""What Python's operators mean on tensors."""

from typing import Any

import numpy as np

from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.calls import call_standard
from opforge.runtime._onnx.scope import CURRENT
from opforge.runtime._onnx.values import Tensor, eager_value, is_eager, is_value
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


def apply(symbol: str, *operands: Any) -> Any:
    if symbol in _OPERATORS:
        return call_standard(_OPERATORS[symbol], *operands)
    if symbol == "bool":
        return _truth(*operands)
    if symbol in ("==", "!="):
        return _compare(*operands, equal=symbol == "==")
    dtype = types.name_from_ir(next(filter(is_value, operands)).type)
    if symbol in _LOGIC:
        return call_standard(("" if dtype == "bool" else "Bitwise") + _LOGIC[symbol], *operands)
    is_float = literals.family(dtype) == "float"
    if symbol == "**" and is_value(operands[0]) and not is_float:
        return call_standard("Pow", *operands)
    left, right = (_as_tensor(symbol, operand, dtype) for operand in operands)
    if symbol == "**":
        return call_standard("Pow", left, right)
    remainder = _float_remainder(left, right) if is_float else call_standard("Mod", left, right)
    if symbol == "%":
        return remainder
    if is_float:
        return call_standard("Round", (left - remainder) / right)
    # Div rounds toward zero. Subtracting the remainder first could overflow.
    quotient = left / right
    rounded_up = left - quotient * right != remainder
    return quotient - call_standard("Cast", rounded_up, to=types.data_type(dtype))


def _as_tensor(symbol: str, operand: Any, dtype: str) -> Any:
    if is_value(operand) or not dtype:
        return operand
    try:
        return eager_value(dtype, literals.convert(literals.read(operand), dtype))
    except literals.Unsuitable as problem:
        raise CallError(f"an operand of `{symbol}` {problem}") from None


def _float_remainder(left: Any, right: Any) -> Any:
    """Python's has the sign of the divisor, and ONNX's that of the dividend."""
    remainder = call_standard("Mod", left, right, fmod=1)
    wrong_sign = (remainder != 0) & ((remainder < 0) ^ (right < 0))
    return call_standard("Where", wrong_sign, remainder + right, remainder)


def _is_usable(value: Any) -> bool:
    scope = CURRENT.get()
    return is_eager(value) or (scope is not None and scope.sees(value))


def _compare(left: Tensor, right: Any, *, equal: bool) -> Any:
    """Outside their graph values compare by identity, which onnx-ir's passes rely on."""
    if not isinstance(right, _COMPARABLE) or not _is_usable(left):
        return NotImplemented
    result = call_standard("Equal", left, right)
    if not equal:
        result = call_standard("Not", result)
    if is_value(right):
        result._identical = (left is right) == equal
    return result


def _truth(tensor: Tensor) -> bool:
    if is_eager(tensor):
        return bool(tensor.numpy())
    if tensor._identical is not None:
        return tensor._identical
    if _is_usable(tensor) and types.name_from_ir(tensor.type) == "bool":
        raise CallError(f"`{tensor.name}` has no truth until the model runs; use If or Where")
    return True
