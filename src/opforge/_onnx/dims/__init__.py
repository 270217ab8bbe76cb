"""Arithmetic on sizes. A size is a number, an expression of names, or None where it is unknown.

An expression is held as its text in one normal form, such as `12*B + P`, so `==` compares two of
them and a model can store one as it is. A name stands for any integer from 0 up. Whatever has an
unknown operand, divides by 0 or grows too large is unknown.
"""

import functools
import math
import re
from collections.abc import Callable, Iterator, Mapping

from opforge._onnx.dims import bounds, functions, parsing
from opforge._onnx.dims import polynomials as p
from opforge._onnx.dims.polynomials import Atom, Polynomial

Size = int | str | None

# `batch-size` is one name to whoever wrote it, and `N-1` and `N - M` are not.
_HYPHENATED = re.compile(rf"{p.PLAIN_NAME.pattern}(-{p.PLAIN_NAME.pattern})+")
_MOST_FORMS = 4096
# The next node needs what this one gave, and parsing it costs more than the arithmetic.
_forms: dict[str, Polynomial] = {}


def parse(text: str) -> Size:
    """An expression in its normal form. None where the text is not one."""
    polynomial = parsing.parse(text)
    return None if polynomial is None else _size(polynomial)


@functools.lru_cache(4096)
def read(text: str) -> Size:
    """What a model means by a `dim_param`: an expression where it is one, and else a name."""
    # Some exporters write these for a size that is unknown.
    if text in ("", "?", "-1"):
        return None
    try:
        return _size(_form(text)) or text
    except p.TooComplex:
        return text


def _form(size: int | str) -> Polynomial:
    if isinstance(size, int):
        return p.constant(size)
    if (polynomial := _forms.get(size)) is None:
        is_name = p.PLAIN_NAME.fullmatch(size) or _HYPHENATED.fullmatch(size)
        polynomial = None if is_name else parsing.parse(size)
        # Runtimes take any size for the name "3".
        if polynomial is None or p.as_number(polynomial) is not None:
            polynomial = p.variable(size)
        _remember(size, polynomial)
    return polynomial


def _size(polynomial: Polynomial) -> Size:
    if (number := p.as_number(polynomial)) is not None:
        return _in_range(int(number))
    if (atom := p.as_atom(polynomial)) and atom.kind == "name":
        return atom.name
    if len(text := p.text(polynomial)) > p.LONGEST_TEXT:
        return None
    _remember(text, polynomial)
    return text


def _remember(text: str, polynomial: Polynomial) -> None:
    if len(_forms) >= _MOST_FORMS:
        _forms.clear()
    _forms[text] = polynomial


def _in_range(number: int) -> int | None:
    return number if -p.LARGEST <= number < p.LARGEST else None


@functools.lru_cache(8192)
def _apply(operation: Callable[..., Polynomial | None], *sizes: Size) -> Size:
    known = [size for size in sizes if size is not None]
    try:
        found = operation(*map(_form, known)) if len(known) == len(sizes) else None
    except p.TooComplex:
        return None
    return None if found is None else _size(found)


def add(*sizes: Size) -> Size:
    total: Size = 0
    for size in sizes:
        if isinstance(total, int) and isinstance(size, int):
            total = _in_range(total + size)
        elif size != 0:
            total = size if total == 0 else _apply(p.add, total, size)
    return total


def subtract(first: Size, second: Size) -> Size:
    if isinstance(first, int) and isinstance(second, int):
        return _in_range(first - second)
    return _apply(_difference, first, second)


def _difference(first: Polynomial, second: Polynomial) -> Polynomial:
    return p.add(first, second, -1)


def multiply(*sizes: Size) -> Size:
    if 0 in sizes:
        return 0
    total: Size = 1
    for size in sizes:
        if isinstance(total, int) and isinstance(size, int):
            total = _in_range(total * size)
        elif size != 1:
            total = size if total == 1 else _apply(p.multiply, total, size)
    return total


def floor_divide(dividend: Size, divisor: Size) -> Size:
    if isinstance(dividend, int) and isinstance(divisor, int):
        return _in_range(dividend // divisor) if divisor else None
    return dividend if divisor == 1 else _apply(functions.floor_divide, dividend, divisor)


def ceil_divide(dividend: Size, divisor: Size) -> Size:
    """For a divisor that is positive."""
    return floor_divide(add(dividend, add(divisor, -1)), divisor)


def remainder(dividend: Size, divisor: Size) -> Size:
    """With the sign of the divisor, as in Python."""
    return (
        subtract(dividend, multiply(divisor, floor_divide(dividend, divisor))) if divisor else None
    )


def exact_quotient(dividend: Size, divisor: Size) -> Size:
    """None unless the divisor is a factor of the dividend whatever the names stand for."""
    return _apply(p.exact_quotient, dividend, divisor)


def minimum(*sizes: Size) -> Size:
    return _apply(_minimum, *sizes)


def maximum(*sizes: Size) -> Size:
    return _apply(_maximum, *sizes)


def _minimum(*operands: Polynomial) -> Polynomial:
    return functions.extreme("min", operands)


def _maximum(*operands: Polynomial) -> Polynomial:
    return functions.extreme("max", operands)


def broadcast(first: Size, second: Size) -> Size:
    """The size that two axes broadcast to, if they do. Either of two names may be the 1."""
    for size, other in ((first, second), (second, first)):
        if other in (1, size) or (isinstance(size, int) and size != 1):
            return size
    for size in (first, second):
        if differ(size, 1):
            return size
    return _apply(_broadcast, first, second)


def _broadcast(*sizes: Polynomial) -> Polynomial:
    operands = sorted({part for size in sizes for part in _broadcast_operands(size)})
    for operand in operands[::-1]:
        if any(other != operand and _is_one_with(operand, other) for other in operands):
            operands.remove(operand)
    if len(operands) == 1 or all(bounds.lowest(operand) >= 1 for operand in operands):
        return _maximum(*operands)
    return functions.stretched(operands)


def _broadcast_operands(size: Polynomial) -> tuple[Polynomial, ...]:
    atom = p.as_atom(size)
    return atom.operands if atom and atom.kind == "broadcast" else (size,)


def _is_one_with(size: Polynomial, other: Polynomial) -> bool:
    """Whether `size` is 1 whenever `other` is, as `min(N, 512)` is with N. It adds nothing then."""
    for atom, value in _solutions(p.add(other, p.ONE, -1)):
        try:
            return functions.rebuilt(size, {atom: value}.get) == p.ONE
        except p.TooComplex:
            break
    return False


def lowest(size: Size) -> float:
    """A number that the size is never below; `-math.inf` where none is known."""
    if not isinstance(size, str):
        return -math.inf if size is None else size
    try:
        return bounds.lowest(_form(size))
    except p.TooComplex:
        return -math.inf


def is_at_most(first: Size, second: Size) -> bool:
    """Whether that holds whatever the names stand for."""
    if isinstance(first, int) and isinstance(second, int):
        return first <= second
    return lowest(subtract(second, first)) >= 0


def is_negative(size: Size) -> bool:
    """Whether that holds whatever the names stand for."""
    return size < 0 if isinstance(size, int) else "-" in (size or "") and is_at_most(size, -1)


def differ(first: Size, second: Size) -> bool:
    """Whether they cannot be equal, like `N + 2` and `N + 4`, or `2*N` and 7."""
    if first == second or first is None or second is None:
        return False
    if isinstance(first, int) and isinstance(second, int):
        return True
    return _apply(_differ, first, second) == 1


def _differ(first: Polynomial, second: Polynomial) -> Polynomial:
    gap = p.add(first, second, -1)
    step = math.gcd(*(coefficient for monomial, coefficient in gap if monomial))
    is_apart = bounds.lowest(gap) > 0 or bounds.highest(gap) < 0
    return p.constant(int(is_apart or bool(step and p.offset(gap) % step)))


def names(size: Size) -> frozenset[str]:
    if not isinstance(size, str):
        return frozenset()
    try:
        return frozenset(atom.name for atom in _atoms(_form(size)) if atom.kind == "name")
    except p.TooComplex:
        return frozenset({size})


def _atoms(polynomial: Polynomial) -> Iterator[Atom]:
    for atom in (atom for monomial, _ in polynomial for atom in monomial):
        yield atom
        for operand in atom.operands:
            yield from _atoms(operand)


def factors(size: Size) -> list[Size]:
    """The factors of a product, without its coefficient. A sum is its own only factor."""
    try:
        polynomial = _form(size) if isinstance(size, str) else p.ZERO
    except p.TooComplex:
        return [size]
    if len(polynomial) != 1:
        return [size] if polynomial else []
    return [_size(p.of_atom(atom)) for atom in dict.fromkeys(polynomial[0][0])]


def substitute(size: Size, values: Mapping[str, Size]) -> Size:
    """With sizes in the place of names, or of parts such as `min(N, 4)`. Other names stay."""
    if not isinstance(size, str) or size in values:
        return values[size] if isinstance(size, str) else size

    def replacement(atom: Atom) -> Polynomial | None:
        key = atom.name if atom.kind == "name" else atom.text
        if key not in values:
            return None
        if (value := values[key]) is None:
            raise p.TooComplex
        return _form(value)

    try:
        return _size(functions.rebuilt(_form(size), replacement))
    except p.TooComplex:
        return size if names(size) == {size} else None


def evaluate(size: Size, values: Mapping[str, int]) -> int | None:
    """None where that takes a name that has no value."""
    found = substitute(size, values)
    return found if isinstance(found, int) else None


def solutions(first: Size, second: Size) -> dict[str, Size]:
    """Given that two sizes are equal, what each name or part that can be solved for is.

    For `P + 2` and 7 that is `{"P": 5}`. Each entry is enough by itself.
    """
    try:
        gap = p.ZERO if first is None or second is None else p.add(_form(first), _form(second), -1)
        return {str(_size(p.of_atom(atom))): _size(value) for atom, value in _solutions(gap)}
    except p.TooComplex:
        return {}


def _solutions(zero: Polynomial) -> Iterator[tuple[Atom, Polynomial]]:
    for monomial, coefficient in zero:
        if len(monomial) == 1:
            rest = p.add(zero, p.of_atom(monomial[0]), -coefficient)
            value = p.exact_quotient(rest, p.constant(-coefficient))
            if value is not None and monomial[0] not in _atoms(rest):
                yield monomial[0], value
