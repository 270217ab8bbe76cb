"""The normal form of a size: a polynomial with integer coefficients, and its text.

Its variables are atoms: names, and the quotients, minima and maxima that could not be simplified.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

# Past these an expression is given up, so that one operation never costs more than a fixed time.
_MOST_TERMS = 12
_MOST_FACTORS = 8
_MOST_NAMES = 32
LARGEST = 2**63
LONGEST_TEXT = 1000

# What onnx-ir reads as a name. Any other name stands in quotes within an expression.
PLAIN_NAME = re.compile(r"[^\W\d][\w.]*")

Kind = Literal["name", "//", "min", "max", "broadcast"]


class TooComplex(Exception):
    """An expression has outgrown the limits, or has no value."""


class Atom(msgspec.Struct, frozen=True, order=True, cache_hash=True, gc=False):
    """`low` and `high` bound its value. `weight` is how many names its text holds."""

    text: str
    kind: Kind
    operands: tuple["Polynomial", ...] = ()
    low: float = 0
    high: float = math.inf
    weight: int = 1

    @property
    def name(self) -> str:
        return self.text.strip("'")


Monomial = tuple[Atom, ...]
# Terms of the highest degree come first, and the constant last. No coefficient is 0.
Polynomial = tuple[tuple[Monomial, int], ...]


def constant(number: int) -> Polynomial:
    return (((), number),) if number else ()


ZERO, ONE = constant(0), constant(1)


def of_atom(atom: Atom) -> Polynomial:
    if atom.weight > _MOST_NAMES:
        raise TooComplex
    return (((atom,), 1),)


def variable(name: str) -> Polynomial:
    if "'" in name:
        raise TooComplex
    return of_atom(Atom(name if PLAIN_NAME.fullmatch(name) else f"'{name}'", "name"))


def as_number(polynomial: Polynomial) -> int | None:
    if not polynomial:
        return 0
    return None if polynomial[0][0] else polynomial[0][1]


def as_atom(polynomial: Polynomial) -> Atom | None:
    match polynomial:
        case (((atom,), 1),):
            return atom
    return None


def offset(polynomial: Polynomial) -> int:
    """The constant term."""
    return polynomial[-1][1] if polynomial and not polynomial[-1][0] else 0


def weight(*polynomials: Polynomial) -> int:
    return sum(atom.weight for terms in polynomials for atoms, _ in terms for atom in atoms)


def collect(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    sums: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    kept = sorted((term for term in sums.items() if term[1]), key=lambda t: (-len(t[0]), t[0]))
    if len(kept) > _MOST_TERMS or (kept and len(kept[0][0]) > _MOST_FACTORS):
        raise TooComplex
    if any(abs(coefficient) > LARGEST for _, coefficient in kept):
        raise TooComplex
    return tuple(kept)


def add(first: Polynomial, second: Polynomial, times: int = 1) -> Polynomial:
    """`first + times * second`."""
    if first and first[0][0] and len(second) == 1 and not second[0][0]:
        before = offset(first)
        if abs(after := before + times * second[0][1]) <= LARGEST:
            return (first[:-1] if before else first) + constant(after)
    return collect((*first, *((monomial, times * c) for monomial, c in second)))


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    return collect((tuple(sorted(a + b)), c * d) for a, c in first for b, d in second)


def mapped(polynomial: Polynomial, value: Callable[[Atom], Polynomial]) -> Polynomial:
    """With a value in the place of each of its variables."""
    terms = (functools.reduce(multiply, map(value, m), constant(c)) for m, c in polynomial)
    return collect(term for product in terms for term in product)


def exact_quotient(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """By long division; None where that leaves a remainder."""
    if not divisor:
        return None
    (leading, scale), quotient = divisor[0], ZERO
    while dividend:
        rest, coefficient = list(dividend[0][0]), dividend[0][1]
        for atom in leading:
            if atom not in rest:
                return None
            rest.remove(atom)
        if coefficient % scale:
            return None
        term = ((tuple(rest), coefficient // scale),)
        quotient, dividend = add(quotient, term), add(dividend, multiply(term, divisor), -1)
    return quotient


def text(polynomial: Polynomial) -> str:
    """In the syntax that Python and onnx-ir share."""
    written = ""
    # A positive term comes first where there is one: `4 - N`.
    is_ordered = len(polynomial) < 2 or polynomial[0][1] > 0
    for monomial, coefficient in polynomial if is_ordered else sorted(polynomial, key=_is_negative):
        is_alone = len(monomial) == 1 and (coefficient == 1 or (coefficient == -1 and written))
        factors = [a.text if is_alone or a.kind != "//" else f"({a.text})" for a in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        sign = (" - " if written else "-") if coefficient < 0 else " + " if written else ""
        written += sign + "*".join(factors)
    return written or "0"


def _is_negative(term: tuple[Monomial, int]) -> bool:
    return term[1] < 0


def operand_text(polynomial: Polynomial) -> str:
    """In parentheses, unless it is one name, number or call."""
    atom, number = as_atom(polynomial), as_number(polynomial)
    is_simple = (atom and atom.kind != "//") or (number is not None and number >= 0)
    return text(polynomial) if is_simple else f"({text(polynomial)})"
