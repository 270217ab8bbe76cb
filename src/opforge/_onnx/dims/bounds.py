"""How small and how large an expression can be, given that no name is negative."""

import functools
import math

from opforge._onnx.dims import polynomials as p
from opforge._onnx.dims.polynomials import Atom, Monomial, Polynomial

# How many atoms are opened to find a bound. Each one multiplies the cases to try.
_MOST_OPENED = 3


@functools.lru_cache(4096)
def lowest(polynomial: Polynomial, budget: int = _MOST_OPENED) -> float:
    """No value is below this. It need not be reached."""
    bound = sum(c * _range(monomial)[c < 0] for monomial, c in polynomial)
    if not budget or len(polynomial) - bool(p.offset(polynomial)) <= 1:
        return bound
    inner = [(m[0], c) for m, c in polynomial if len(m) == 1 and m[0].operands]
    try:
        if bound < 0 and len(polynomial[0][0]) > 1:
            bound = max(bound, _by_cases(polynomial, budget - 1))
        if inner:
            # Term by term, `N - min(N, 4)` has no bound. With each operand in its place it has.
            atom, times = min(inner, key=lambda term: (term[0].kind == "min") != (term[1] > 0))
            rest = p.add(polynomial, p.of_atom(atom), -times)
            bound = max(bound, _opened(rest, atom, times, budget - 1))
    except p.TooComplex:
        pass
    return bound


def highest(polynomial: Polynomial) -> float:
    return -lowest(p.add(p.ZERO, polynomial, -1))


def is_at_most(first: Polynomial, second: Polynomial) -> bool:
    try:
        return lowest(p.add(second, first, -1)) >= 0
    except p.TooComplex:
        return False


def _opened(rest: Polynomial, atom: Atom, coefficient: int, budget: int) -> float:
    """A lower bound of `rest + coefficient * atom`."""
    if atom.kind in ("min", "max"):
        cases = [lowest(p.add(rest, operand, coefficient), budget) for operand in atom.operands]
        return min(cases) if (atom.kind == "min") == (coefficient > 0) else max(cases)
    if atom.kind == "//" and (divisor := p.as_number(atom.operands[1])):
        # Rounding down takes away between 0 and `divisor - 1` from the dividend.
        dividend = p.add(atom.operands[0], p.constant(1 - divisor if coefficient > 0 else 0))
        scaled = lowest(p.add(p.add(p.ZERO, rest, divisor), dividend, coefficient), budget)
        return scaled if math.isinf(scaled) else -(-scaled // divisor)
    return -math.inf


def _by_cases(polynomial: Polynomial, budget: int) -> float:
    """`N*N - N` is 0 for an N of 0, and has no negative term with `N + 1` in the place of N."""
    negative = [atom for monomial, c in polynomial if c < 0 for atom in monomial]
    # A name within another atom would have to be replaced there too.
    is_flat = not any(atom.operands for monomial, _ in polynomial for atom in monomial)
    chosen = next((a for a in negative if is_flat or (a.low, a.high) == (0, 1)), None)
    if chosen is None:
        return -math.inf

    def bound(value: Polynomial) -> float:
        return lowest(
            p.mapped(polynomial, lambda a: value if a == chosen else p.of_atom(a)), budget
        )

    return min(bound(p.ZERO), bound(p.add(p.of_atom(chosen), p.ONE) if is_flat else p.ONE))


def _range(monomial: Monomial) -> tuple[float, float]:
    low: float = 1
    high: float = 1
    for atom in monomial:
        ends = [a * b if a and b else 0 for a in (low, high) for b in (atom.low, atom.high)]
        low, high = min(ends), max(ends)
    return low, high
