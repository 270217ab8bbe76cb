"""Exact conversions between decimal text and floats, one number at a time."""

import math
from typing import Final

from librt.strings import (
    BytesWriter,
    read_f32_le,
    read_i16_le,
    read_i32_le,
    write_i16_le,
    write_i32_le,
)
from mypy_extensions import i64

from opforge._text.syntax import is_digit, non_finite_text

# A double holds these powers of ten exactly, and any integer of this many digits.
_POWERS: Final = [float(10**exponent) for exponent in range(23)]
_EXACT_DIGITS: Final = 15
_LONGEST_QUICK: Final = 24
_MANY_DIGITS: Final = 1_000_000_000_000
# 0000, 0001 and so on to 9999, one after the other.
_FOUR_DIGITS: Final = b"%04d" * 10_000 % tuple(range(10_000))


def quick_double(text: str, start: i64, end: i64) -> float:
    """The nearest double to a decimal, or NaN unless one exact product or quotient gives it."""
    if end - start > _LONGEST_QUICK:
        return math.nan
    is_negative = ord(text[start]) == ord("-")
    offset = start + 1 if is_negative else start
    digits: i64 = 0
    count: i64 = 0
    point: i64 = -1
    exponent: i64 = 0
    while offset < end:
        character: i64 = ord(text[offset])
        offset += 1
        if is_digit(character) and count < _EXACT_DIGITS:
            digits = digits * 10 + character - ord("0")
            count += 1
        elif character == ord(".") and point < 0:
            point = count
        elif character | 0x20 == ord("e") and count:
            exponent = _exponent(text, offset, end)
            break
        else:
            return math.nan
    if point >= 0:
        exponent -= count - point
    if not count or not -22 <= exponent <= 22:
        return math.nan
    whole = float(digits)
    value = whole / _POWERS[-exponent] if exponent < 0 else whole * _POWERS[exponent]
    return -value if is_negative else value


def _exponent(text: str, offset: i64, end: i64) -> i64:
    """One that is malformed or long counts as too large."""
    too_large: i64 = 1000
    sign: i64 = ord(text[offset]) if offset < end else 0
    if sign == ord("-") or sign == ord("+"):
        offset += 1
    if not 0 < end - offset <= 3:
        return too_large
    value: i64 = 0
    while offset < end:
        character: i64 = ord(text[offset])
        if not is_digit(character):
            return too_large
        value = value * 10 + character - ord("0")
        offset += 1
    return -value if sign == ord("-") else value


def is_float32_tie(value: float) -> bool:
    """Whether a double lies just between two normal float32s: it takes exactly 25 bits.

    Adding a number 2^28 times as large rounds it to 25 bits, and one 2^29 times as large to 24.
    """
    large = value * 268435456.0
    return (large + value) - large == value and (2 * large + value) - 2 * large != value


def write_integer(buffer: BytesWriter, value: int) -> None:
    if not -_MANY_DIGITS < value < _MANY_DIGITS:
        buffer.write(str(value).encode())
        return
    rest: i64 = value
    if rest < 0:
        buffer.append(ord("-"))
        rest = -rest
    _write_digits(buffer, rest)


def _write_digits(buffer: BytesWriter, value: i64) -> None:
    if value < 10:
        buffer.append(int(ord("0") + value))
    elif value < 100:
        write_i16_le(buffer, read_i16_le(_FOUR_DIGITS, 4 * value + 2))
    elif value < 1000:
        buffer.append(_FOUR_DIGITS[4 * value + 1])
        write_i16_le(buffer, read_i16_le(_FOUR_DIGITS, 4 * value + 2))
    else:
        if value >= 10_000:
            _write_digits(buffer, value // 10_000)
        write_i32_le(buffer, read_i32_le(_FOUR_DIGITS, 4 * (value % 10_000)))


def _write_zeros(buffer: BytesWriter, count: i64) -> None:
    while count > 0:
        buffer.append(ord("0"))
        count -= 1


def _write_with_point(buffer: BytesWriter, digits: i64, before_point: i64) -> None:
    point = len(buffer) + before_point
    _write_digits(buffer, digits)
    offset: i64 = len(buffer)
    buffer.append(ord("."))
    while offset > point:
        buffer[offset] = buffer[offset - 1]
        offset -= 1
    buffer[point] = ord(".")


# For each exponent of float32: the gap between neighbours, as 10 to 100 times a power of ten.
_GAPS: Final = [math.ldexp(1, max(exponent, 1) - 150) for exponent in range(255)]
_GAP_EXPONENTS: Final = [math.floor(math.log10(gap)) - 1 for gap in _GAPS]
_GAP_FACTORS: Final = [_GAPS[i] / math.pow(10, _GAP_EXPONENTS[i]) for i in range(255)]
# Far more than the rounding errors of the doubles that are scaled by those factors.
_DOUBT: Final = 1e-5


def write_float32(buffer: BytesWriter, data: bytes, offset: i64) -> None:
    """Writes the shortest decimal that reads back as the float32 at `offset`, as orjson would."""
    pattern = i64(read_i32_le(data, offset))
    exponent, mantissa = pattern >> 23 & 0xFF, pattern & 0x7F_FFFF
    if exponent == 0xFF:
        buffer.write(non_finite_text(read_f32_le(data, offset)).encode())
        return
    if pattern < 0:
        buffer.append(ord("-"))
    if not exponent and not mantissa:
        buffer.write(b"0.0")
    elif 127 <= exponent < 150 and not mantissa & (1 << 150 - exponent) - 1:
        # An integer under 2^23 needs all its digits.
        _write_digits(buffer, (mantissa | 1 << 23) >> 150 - exponent)
        buffer.write(b".0")
    elif not _write_shortest(buffer, exponent, mantissa):
        from opforge._text import arrays

        buffer.write(arrays.float32_text(abs(read_f32_le(data, offset))))


def _write_shortest(buffer: BytesWriter, exponent: i64, mantissa: i64) -> bool:
    """Drops digits while the number still lies between the midpoints to its neighbours.

    False where a midpoint or a tie is too close for doubles to tell.
    """
    gap = _GAP_FACTORS[exponent]
    scaled = float(mantissa | 1 << 23 if exponent else mantissa) * gap
    below = scaled - gap * (0.25 if not mantissa and exponent > 1 else 0.5)
    above = scaled + gap * 0.5
    low, high = _tens(below), _tens(above)
    if low < 0 or high < 0 or low == high:
        return False
    dropped: i64 = 1
    while high // 10 > low // 10:
        low //= 10
        high //= 10
        dropped += 1
    unit = _POWERS[dropped]
    nearest = int(scaled / unit + 0.5)
    if abs(scaled - float(nearest) * unit) > unit / 2 - _DOUBT:
        return False
    digits: i64 = nearest
    digits = low + 1 if digits <= low else high if digits > high else digits
    _write_decimal(buffer, digits, dropped + _GAP_EXPONENTS[exponent])
    return True


def _tens(bound: float) -> i64:
    """How many tens it holds, or -1 if it is too close to a whole number of them."""
    tens = int(bound * 0.1)
    rest = bound - 10.0 * float(tens)
    return tens if _DOUBT < rest < 10 - _DOUBT else -1


def _write_decimal(buffer: BytesWriter, digits: i64, exponent: i64) -> None:
    count: i64 = 1
    power: i64 = 10
    while power <= digits:
        power *= 10
        count += 1
    point = count + exponent
    if not -6 < point <= 13:
        if count > 1:
            _write_with_point(buffer, digits, 1)
        else:
            _write_digits(buffer, digits)
        buffer.write(b"e+" if point > 0 else b"e")
        write_integer(buffer, point - 1)
    elif exponent >= 0:
        _write_digits(buffer, digits)
        _write_zeros(buffer, exponent)
        buffer.write(b".0")
    elif point > 0:
        _write_with_point(buffer, digits, point)
    else:
        buffer.write(b"0.")
        _write_zeros(buffer, -point)
        _write_digits(buffer, digits)


def write_float64(buffer: BytesWriter, value: float) -> None:
    if math.isinf(value) or math.isnan(value):
        buffer.write(non_finite_text(value).encode())
        return
    import orjson

    buffer.write(orjson.dumps(value))
