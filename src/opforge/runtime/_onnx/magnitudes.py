"""How large a whole number made of sizes can be. Only one that may pass int64 needs a check."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from opforge.runtime._onnx.values import info_of, is_value

INT64 = 2**63
# The sizes of one tensor multiply to at most this: the bytes that a process can address.
_ELEMENTS = 2**47


class Magnitude(NamedTuple):
    """At most `most`, and at most `factor` times the product of some tensors' sizes, 0s aside."""

    most: int
    factor: int
    axes: Counter[tuple[int, int]]


def at_most(most: int) -> Magnitude:
    return Magnitude(most, most, Counter())


def of_size(tensor: object, axis: int) -> Magnitude:
    return Magnitude(_ELEMENTS, 1, Counter([(id(tensor), axis)]))


def of(operand: Any) -> Magnitude:
    if not is_value(operand):
        return at_most(max((abs(int(number)) for number in np.ravel(operand)), default=0))
    return operand._magnitude or at_most(1 if info_of(operand).dtype == "bool" else INT64)


def of_result(symbol: str, *operands: Any) -> Magnitude:
    """Before it wraps."""
    a, b = of(operands[0]), of(operands[-1])
    match symbol:
        case "+" | "-":
            return _tightened(a.most + b.most, a.factor + b.factor, a.axes | b.axes)
        case "*":
            return _tightened(a.most * b.most, a.factor * b.factor, a.axes + b.axes)
        case "//" | "neg" | "abs":
            return a
        case "%":
            return b
    return at_most(min(2 * max(a.most, b.most, 1), INT64))


def _tightened(most: int, factor: int, axes: Counter[tuple[int, int]]) -> Magnitude:
    powers: dict[int, int] = {}
    for (tensor, _), power in axes.items():
        powers[tensor] = max(power, powers.get(tensor, 0))
    return Magnitude(min(most, factor * _ELEMENTS ** sum(powers.values())), factor, axes)
