"""Reads an expression as opforge, onnx-ir, PyTorch or sympy write it."""

import ast
import functools
import re

from opforge._onnx.dims import polynomials as p
from opforge._onnx.dims.functions import extreme, floor_divide, stretched
from opforge._onnx.dims.polynomials import Polynomial

_NAME = re.compile(rf"'[^']+'|(?<![\w.]){p.PLAIN_NAME.pattern}")
_WITHOUT_NAMES = re.compile(r"(?>(?:_\d+|[0-9 +\-*/%(),])*)")
_HIGHEST_POWER = 8

# A numerator and a denominator. sympy writes `floor(N/2 - 1/2)` for `(N - 1)//2`.
_Fraction = tuple[Polynomial, Polynomial]


def parse(text: str) -> Polynomial | None:
    """None where the text is no expression of integers, or is too large a one."""
    if len(text) > p.LONGEST_TEXT:
        return None
    # Python's parser gets numbered names, since `in` and `a.1` are names here.
    names: list[str] = []

    def numbered(match: re.Match[str]) -> str:
        names.append(match[0].strip("'"))
        return f"_{len(names) - 1}"

    source = _NAME.sub(numbered, text.strip())
    if not _WITHOUT_NAMES.fullmatch(source):
        return None
    try:
        return _Reader(names).integer(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, IndexError, RecursionError, p.TooComplex):
        return None


class _Reader:
    """Raises ValueError for what is Python but no size."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def integer(self, node: ast.expr) -> Polynomial:
        numerator, denominator = self._fraction(node)
        if denominator == p.ONE:
            return numerator
        if (quotient := p.exact_quotient(numerator, denominator)) is None:
            raise ValueError
        return quotient

    def _fraction(self, node: ast.expr) -> _Fraction:
        match node:
            case ast.Constant(int(number)):
                return p.collect(p.constant(number)), p.ONE
            case ast.Name(name):
                return p.variable(self._names[int(name[1:])]), p.ONE
            case ast.UnaryOp(ast.USub(), operand):
                numerator, denominator = self._fraction(operand)
                return p.add(p.ZERO, numerator, -1), denominator
            case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if power <= _HIGHEST_POWER:
                return functools.reduce(p.multiply, [self.integer(left)] * power, p.ONE), p.ONE
            case ast.BinOp(left, operator, right):
                return _combined(self._fraction(left), operator, self._fraction(right))
            case ast.Call(ast.Name(), arguments, []) if arguments:
                return self._call(self._function(node), arguments)
        raise ValueError

    def _function(self, node: ast.expr) -> str:
        is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        return self._names[int(node.func.id[1:])].lower() if is_call else ""  # type: ignore[attr-defined]

    def _call(self, function: str, arguments: list[ast.expr]) -> _Fraction:
        match function, arguments:
            case "floor", [operand]:
                return floor_divide(*self._fraction(operand)), p.ONE
            case "ceiling" | "ceil", [operand]:
                numerator, denominator = self._fraction(operand)
                if (p.as_number(denominator) or 0) > 0:
                    return floor_divide(
                        p.add(p.add(numerator, denominator), p.ONE, -1), denominator
                    ), p.ONE
            case "mod", [left, right]:
                return _combined(self._fraction(left), ast.Mod(), self._fraction(right))
            case "min", [first, ast.Call(args=[_, _, *_]) as last] if self._function(last) == "max":
                product, operands = self.integer(first), [*map(self.integer, last.args)]
                if isinstance(first, ast.BinOp) and product == functools.reduce(
                    p.multiply, operands
                ):
                    return stretched(operands), p.ONE
                return extreme("min", (product, extreme("max", operands))), p.ONE
            case "min" | "max", _:
                kind: p.Kind = "min" if function == "min" else "max"
                return extreme(kind, map(self.integer, arguments)), p.ONE
        raise ValueError


def _combined(left: _Fraction, operator: ast.operator, right: _Fraction) -> _Fraction:
    (a, b), (c, d) = left, right
    if isinstance(operator, ast.Mult):
        return p.multiply(a, c), p.multiply(b, d)
    a, c = p.multiply(a, d), p.multiply(c, b)
    match operator:
        case ast.Add() | ast.Sub():
            return p.add(a, c, 1 if isinstance(operator, ast.Add) else -1), p.multiply(b, d)
        case ast.Div():
            return a, c
        case ast.FloorDiv():
            return floor_divide(a, c), p.ONE
        case ast.Mod():
            return p.add(a, p.multiply(c, floor_divide(a, c)), -1), p.multiply(b, d)
    raise ValueError
