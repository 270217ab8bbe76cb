"""Numbers and strings in the forms that a catalog holds them in."""

import math
import struct

from opforge import model as m


def float64_value(number: float) -> float | m.NonFinite:
    if math.isfinite(number):
        return number
    return m.NonFinite("nan" if math.isnan(number) else "inf" if number > 0 else "-inf")


def float32_value(number: float) -> float | m.NonFinite:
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


def string_value(data: bytes) -> str | m.Binary:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return m.Binary(data)
