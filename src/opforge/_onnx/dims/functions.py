"""Floor division, minimum, maximum and broadcasting of polynomials, each simplified."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

from opforge._onnx.dims import polynomials as p
from opforge._onnx.dims.bounds import highest, is_at_most, lowest
from opforge._onnx.dims.polynomials import Atom, Kind, Polynomial

_MOST_OPERANDS = 6


def floor_divide(dividend: Polynomial, divisor: Polynomial) -> Polynomial:
    if not divisor:
        raise p.TooComplex
    if divisor[0][1] < 0:
        dividend, divisor = p.add(p.ZERO, dividend, -1), p.add(p.ZERO, divisor, -1)
    if (number := p.as_number(divisor)) is not None:
        return _divided_by_number(dividend, number)
    common = p.constant(math.gcd(*(coefficient for _, coefficient in divisor)))
    reduced = p.exact_quotient(divisor, common) or divisor
    if (quotient := p.exact_quotient(dividend, reduced)) is not None:
        return floor_divide(quotient, common)
    if lowest(dividend) >= 0 and lowest(divisor) >= 0:
        return _quotient(dividend, divisor, 0, highest(dividend))
    return _quotient(dividend, divisor, -math.inf, math.inf)


def _divided_by_number(dividend: Polynomial, divisor: int) -> Polynomial:
    """Whole multiples leave the quotient, so `(N - 1)//2 + 1` and `(N + 1)//2` have one form."""
    whole = p.collect((monomial, c // divisor) for monomial, c in dividend)
    rest = p.collect((monomial, c % divisor) for monomial, c in dividend)
    if p.as_number(rest) is not None:
        return whole
    if (common := math.gcd(divisor, *(c for monomial, c in rest if monomial))) > 1:
        reduced = p.collect((monomial, c // common) for monomial, c in rest)
        return p.add(whole, _divided_by_number(reduced, divisor // common))
    for monomial, coefficient in rest:
        atom = p.as_atom(((monomial, coefficient),))
        if atom and atom.kind == "//" and (inner := p.as_number(atom.operands[1])):
            # (a//b + c)//d is (a + b*c)//(b*d).
            merged = p.add(atom.operands[0], p.add(rest, p.of_atom(atom), -1), inner)
            return p.add(whole, _divided_by_number(merged, inner * divisor))
        if atom and atom.kind in ("min", "max") and len(rest) - bool(p.offset(rest)) == 1:
            shifted = (p.add(operand, p.constant(p.offset(rest))) for operand in atom.operands)
            return p.add(
                whole, extreme(atom.kind, [_divided_by_number(s, divisor) for s in shifted])
            )
    low, high = (b if math.isinf(b) else b // divisor for b in (lowest(rest), highest(rest)))
    return p.add(whole, _quotient(rest, p.constant(divisor), low, high))


def _quotient(dividend: Polynomial, divisor: Polynomial, low: float, high: float) -> Polynomial:
    text = f"{p.operand_text(dividend)}//{p.operand_text(divisor)}"
    return _atom(text, "//", (dividend, divisor), low, high)


def extreme(kind: Kind, given: Iterable[Polynomial]) -> Polynomial:
    """The `min` or `max` of those operands that no other one makes needless."""
    operands = sorted({part for operand in given for part in _flattened(kind, operand)})
    if len(operands) > 2 * _MOST_OPERANDS:
        raise p.TooComplex
    for operand in operands[::-1]:
        pairs = ((other, operand) for other in operands if other != operand)
        if any(is_at_most(*pair[:: 1 if kind == "min" else -1]) for pair in pairs):
            operands.remove(operand)
    if len(operands) == 1:
        return operands[0]
    pick = min if kind == "min" else max
    text = f"{kind}({', '.join(map(p.text, operands))})"
    return _atom(text, kind, operands, pick(map(lowest, operands)), pick(map(highest, operands)))


def _flattened(kind: Kind, operand: Polynomial) -> Iterator[Polynomial]:
    """`min(a, b) + c` stands for `a + c` and `b + c` among the operands of another `min`."""
    for monomial, coefficient in operand:
        if len(monomial) == 1 and monomial[0].kind == kind and coefficient == 1:
            rest = p.add(operand, p.of_atom(monomial[0]), -1)
            if not any(atom.kind == kind for atoms, _ in rest for atom in atoms):
                for inner in monomial[0].operands:
                    yield from _flattened(kind, p.add(rest, inner))
                return
    yield operand


def stretched(given: Iterable[Polynomial]) -> Polynomial:
    """`min(M*N, max(M, N))`, which is what M and N broadcast to. `max` alone is wrong for 0 and 1.

    It is one atom, so that broadcasting it with M or N again can leave it as it is.
    """
    operands = sorted(given)
    if len(set(operands)) == 1:
        return operands[0]
    product = functools.reduce(p.multiply, operands)
    if any(p.as_number(operand) is not None for operand in operands):
        return extreme("min", (product, extreme("max", operands)))
    factors, listed = "*".join(map(p.operand_text, operands)), ", ".join(map(p.text, operands))
    low = 0 if all(lowest(operand) >= 0 for operand in operands) else -math.inf
    high = max(map(highest, operands))
    return _atom(f"min({factors}, max({listed}))", "broadcast", operands, low, high)


def _atom(
    text: str, kind: Kind, operands: Sequence[Polynomial], low: float, high: float
) -> Polynomial:
    if low == high:
        return p.constant(int(low))
    if len(operands) > _MOST_OPERANDS or len(text) > p.LONGEST_TEXT:
        raise p.TooComplex
    return p.of_atom(Atom(text, kind, tuple(operands), low, high, p.weight(*operands) + 1))


def rebuilt(polynomial: Polynomial, replacement: Callable[[Atom], Polynomial | None]) -> Polynomial:
    """With other values for some of its atoms, at any depth."""

    def value(atom: Atom) -> Polynomial:
        if (replaced := replacement(atom)) is not None:
            return replaced
        operands = tuple(rebuilt(operand, replacement) for operand in atom.operands)
        if operands == atom.operands:
            return p.of_atom(atom)
        if atom.kind == "//":
            return floor_divide(*operands)
        return stretched(operands) if atom.kind == "broadcast" else extreme(atom.kind, operands)

    return p.mapped(polynomial, value)
