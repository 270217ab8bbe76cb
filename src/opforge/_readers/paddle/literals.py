"""Evaluates the C++ defaults of ops.yaml. What only a compiler could evaluate stays as it is."""

import ast
import json
import re

from opforge import model as m
from opforge._catalog.values import float32_value, float64_value

_CONSTANTS: dict[str, bool | int] = {
    "true": True,
    "false": False,
    "INT_MAX": 2**31 - 1,
    "INT_MIN": -(2**31),
    "INT32_MAX": 2**31 - 1,
    "INT32_MIN": -(2**31),
    "INT64_MAX": 2**63 - 1,
    "INT64_MIN": -(2**63),
}
_SUFFIX = re.compile(r"(?<=[0-9.])(?:[fF]|[uU]?[lL]{0,2})")
_ARITHMETIC = re.compile(r"(?:[0-9.+*/()< -]|(?<=[0-9.])[eE](?=[+-]?[0-9])){1,120}")
_DTYPE = re.compile(r"(?:\w+::)*?DataType::(?!UNDEFINED)(\w+)")


def value(text: str, type_: m.Type) -> m.Atom:
    result: m.Atom | None = None
    match type_:
        case m.ScalarType("string"):
            result = _string(text)
        case m.ScalarType(dtype):
            number = _number(text)
            result = None if number is None else _converted(number, dtype)
        case m.DTypeType():
            named = _DTYPE.fullmatch(text)
            result = named[1].lower() if named else None
    return m.Expression(text) if result is None else result


def _string(text: str) -> str | None:
    """JSON has the escapes of C++ that defaults use."""
    if not text.startswith('"'):
        return None
    try:
        return str(json.loads(text, strict=False)).encode().decode()
    except ValueError:
        return None


def _converted(number: float, dtype: str | None) -> m.Atom | None:
    try:
        match dtype:
            case "bool":
                return bool(number)
            case "float32":
                return float32_value(float(number))
            case "float64":
                return float64_value(float(number))
            case None if isinstance(number, float):
                return float64_value(number)
        whole = number if dtype is None else int(number)
    except (OverflowError, ValueError):
        return None
    return whole if -(2**63) <= whole < 2**64 else None


def _number(text: str) -> float | None:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    source = _SUFFIX.sub("", text)
    if not _ARITHMETIC.fullmatch(source):
        return None
    try:
        return _evaluate(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None


def _evaluate(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_evaluate(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _evaluate(operand)
        case ast.BinOp(left, operator, right):
            return _apply(_evaluate(left), operator, _evaluate(right))
    raise ValueError("not arithmetic")


def _apply(left: float, operator: ast.operator, right: float) -> float:
    match left, operator, right:
        case _, ast.Add(), _:
            return left + right
        case _, ast.Sub(), _:
            return left - right
        case _, ast.Mult(), _:
            return left * right
        case int(), ast.Div(), int():
            # C++ rounds towards zero.
            return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        case _, ast.Div(), _:
            return left / right
        case int(bits), ast.LShift(), int(places) if places < 64:
            return bits << places
    raise ValueError("not arithmetic")
