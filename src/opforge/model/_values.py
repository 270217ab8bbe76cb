"""Defaults and allowed values, in forms that survive JSON and compare equal afterwards."""

import math
import struct
from typing import Literal

from opforge.model._record import Variant


class NonFinite(Variant, frozen=True, tag="non_finite"):
    """A float that JSON has no number for."""

    text: Literal["inf", "-inf", "nan"]

    def __float__(self) -> float:
        return float(self.text)


class Binary(Variant, frozen=True, tag="binary"):
    """A string that is not UTF-8."""

    data: bytes


class TensorValue(Variant, frozen=True, tag="tensor"):
    """A tensor, with its elements in row-major order."""

    dtype: str
    shape: tuple[int, ...]
    elements: tuple[bool | int | float | str | NonFinite | Binary, ...]


class ShapeValue(Variant, frozen=True, tag="shape"):
    """A shape. `sizes` is None for an unknown rank, and an unknown size is -1."""

    sizes: tuple[int, ...] | None = None


class Expression(Variant, frozen=True, tag="expression"):
    """A value that only its framework can evaluate, as the registry spelt it."""

    text: str


Atom = bool | int | float | str | NonFinite | Binary | TensorValue | ShapeValue | Expression
Value = Atom | tuple[Atom, ...]


def float64_value(number: float) -> float | NonFinite:
    if math.isfinite(number):
        return number
    return NonFinite("nan" if math.isnan(number) else "inf" if number > 0 else "-inf")


def float32_value(number: float) -> float | NonFinite:
    """The shortest decimal that gives the same float32: 0.01, not 0.009999999776482582."""
    if not math.isfinite(number):
        return float64_value(number)
    bits = _float32_bits(number)
    if bits is None:
        return float64_value(math.copysign(math.inf, number))
    (stored,) = struct.unpack("f", bits)
    candidates = (float(f"{stored:.{digits}g}") for digits in range(1, 10))
    return next(short for short in candidates if _float32_bits(short) == bits)


def _float32_bits(number: float) -> bytes | None:
    try:
        return struct.pack("=f", number)
    except OverflowError:
        return None


def string_value(data: bytes) -> str | Binary:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Binary(data)
