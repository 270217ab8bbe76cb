"""Reads numbers exactly, and writes them as protobuf packs them."""

import functools
import math
from typing import Final, final

from librt.strings import write_f32_le, write_f64_le
from mypy_extensions import i64

from opforge._text.decimals import is_float32_tie, quick_double
from opforge._text.scanner import END_OF_TEXT, NUMBER, WORD, Scanner
from opforge._text.source import shown
from opforge._text.syntax import is_digit, is_non_finite

BOOLEANS: Final = {"true": 1, "True": 1, "false": 0, "False": 0}

# Characters decoded at once: few enough to stay in the processor's cache.
_CHUNK: Final = 1 << 16
# A list of fewer characters is read one by one, which needs no numpy.
_LONG_LIST: Final = 4096
# So many digits cannot overflow 64 bits.
_SAFE_DIGITS: Final = 18
_LARGEST_INT64: Final = (1 << 63) - 1


class NumberError(Exception):
    """Its arguments are a message and, optionally, a hint."""


def _malformed(token: str, expected: str) -> NumberError:
    if token.lstrip("+-")[:2].lower() == "0x":
        return NumberError("hexadecimal numbers are not supported", "write it in decimal")
    return NumberError(f"expected {expected}, found {shown(token)}")


class NumberKind:
    """A number that does not fit is reported, and parsing goes on."""

    def write_one(self, scanner: Scanner) -> None:
        raise NotImplementedError

    def write_many(self, scanner: Scanner, chunk: str) -> int:
        """Writes and counts the numbers between the commas. 0 has them read one by one."""
        return 0


@final
class Integers(NumberKind):
    def __init__(
        self, name: str, low: int, high: int, *, booleans: bool = False, hint: str = ""
    ) -> None:
        self.name = name
        self.low = low
        self.high = high
        self._short_low: i64 = low
        self._short_high: i64 = min(high, _LARGEST_INT64)
        self.booleans = booleans
        self.hint = hint or f"it holds {low} to {high}"

    def read(self, scanner: Scanner) -> i64:
        """As in the wire form, a uint64 of 2^63 or more comes out negative."""
        is_short = scanner.end - scanner.start <= _SAFE_DIGITS
        if scanner.kind == NUMBER and scanner.is_plain and is_short:
            value = _short_integer(scanner.text, scanner.start, scanner.end)
            if self._short_low <= value <= self._short_high:
                scanner.advance()
                return value
        return _signed(self._read_carefully(scanner))

    def _read_carefully(self, scanner: Scanner) -> int:
        value = 1
        if scanner.kind == NUMBER and scanner.is_plain:
            # Twenty digits hold every 64-bit integer, and `int` refuses very many.
            value = int("0" + scanner.token().lstrip("+-0")[:21])
            value = -value if scanner.at(scanner.start) == ord("-") else value
            if not self.low <= value <= self.high:
                message = f"{shown(scanner.token())} is out of range for {self.name}"
                scanner.report(scanner.start, message, self.hint)
                value = 1
        elif scanner.kind != NUMBER and scanner.kind != WORD:
            raise scanner.unexpected("a number")
        elif self.booleans and scanner.token() in BOOLEANS:
            value = BOOLEANS[scanner.token()]
        else:
            error = _malformed(scanner.token(), f"an integer for {self.name}")
            scanner.report(scanner.start, *error.args)
        scanner.advance()
        return value

    def write_one(self, scanner: Scanner) -> None:
        scanner.out.varint(self.read(scanner))

    def write_many(self, scanner: Scanner, chunk: str) -> int:
        from opforge._text import arrays

        values: list[int] = arrays.integers(chunk, self.low, self.high) or []
        for value in values:
            scanner.out.varint(_signed(value))
        return len(values)


def _signed(value: int) -> i64:
    # The first comparison is quick, since both sides fit in a machine word.
    return value - (1 << 64) if value > 1 << 60 and value > _LARGEST_INT64 else value


def _short_integer(text: str, start: i64, end: i64) -> i64:
    sign: i64 = ord(text[start])
    if not is_digit(sign):
        start += 1
    value: i64 = 0
    while start < end:
        value = value * 10 + ord(text[start]) - ord("0")
        start += 1
    return -value if sign == ord("-") else value


@final
class Floats(NumberKind):
    """Gives a double that rounds to a narrower type as the exact decimal would.

    A float of 16 bits or fewer has its ml_dtypes name in `small`, and is written as a double.
    """

    def __init__(
        self, name: str, largest: float, mantissa_bits: int, least_exponent: int, small: str = ""
    ) -> None:
        self.name = name
        self.largest = largest
        self.mantissa_bits = mantissa_bits
        self.least_exponent = least_exponent
        self.small = small
        self.is_single = mantissa_bits == 23
        self.is_double = mantissa_bits == 52

    def write_one(self, scanner: Scanner) -> None:
        if scanner.kind != NUMBER and scanner.kind != WORD:
            raise scanner.unexpected("a number")
        # What is quick is never so large or so small that a float32 would not be normal.
        value = quick_double(scanner.text, scanner.start, scanner.end)
        if math.isnan(value) or not (self.is_double or self.is_single):
            value = self._read_carefully(scanner)
        elif self.is_single and is_float32_tie(value):
            value = _nudged(value, scanner.token())
        if self.is_single:
            write_f32_le(scanner.out.buffer, value)
        else:
            write_f64_le(scanner.out.buffer, value)
        scanner.advance()

    def _read_carefully(self, scanner: Scanner) -> float:
        token = scanner.token()
        try:
            value = self.exactly(token)
            if self.small and not (0 < value < math.inf):
                from opforge._text import arrays

                if not arrays.holds(self.small, repr(value)):
                    raise NumberError(f"{self.name} cannot hold {shown(token)}")
        except NumberError as error:
            scanner.report(scanner.start, *error.args)
            return 1.0
        if value == 0 and token.lstrip("+-0.")[:1].isdigit():
            message = f"{shown(token)} rounds to zero as a {self.name}"
            scanner.warn(scanner.start, "underflow", message)
        return value

    def exactly(self, token: str) -> float:
        """The value of any token. This defines the syntax."""
        try:
            value = float(token.replace("_", "?"))
        except ValueError:
            raise _malformed(token, "a number") from None
        if math.isnan(value) or (math.isinf(value) and is_non_finite(token.lstrip("+-"))):
            return value
        if not math.isinf(value) and not self.is_double and abs(value) <= 2 * self.largest:
            value = self._rounded(value, token)
        if abs(value) > self.largest:
            message = f"{shown(token)} is out of range for {self.name}"
            raise NumberError(message, f"its largest value is {self.largest:.8g}")
        return value

    def _rounded(self, value: float, token: str) -> float:
        exponent = max(math.frexp(value)[1] - 1, self.least_exponent) - self.mantissa_bits
        units = math.ldexp(value, -exponent)
        if units % 1 == 0.5:
            units = math.ldexp(_nudged(value, token), -exponent)
        return math.copysign(math.ldexp(round(units), exponent), value)

    def write_many(self, scanner: Scanner, chunk: str) -> int:
        if self.small:
            return 0
        from opforge._text import arrays

        found = arrays.singles(chunk, self.exactly) if self.is_single else arrays.doubles(chunk)
        packed: bytes = found or b""
        scanner.out.buffer.write(packed)
        return len(packed) // (4 if self.is_single else 8)


def _nudged(value: float, token: str) -> float:
    """The next double toward the decimal, unless this one is exact.

    Rounding twice goes wrong only from a tie, which this breaks in the right direction.
    """
    from decimal import Decimal

    exact, double = Decimal(token), Decimal.from_float(value)
    if exact == double:
        return value
    return math.nextafter(value, math.inf if exact > double else -math.inf)


@functools.cache
def small_floats(name: str, small: str) -> Floats:
    from opforge._text import arrays

    largest, mantissa_bits, least_exponent = arrays.limits(small)
    return Floats(name, largest, mantissa_bits, least_exponent, small)


SINGLE: Final = Floats("float", 3.4028234663852886e38, 23, -126)
DOUBLE: Final = Floats("double", 1.7976931348623157e308, 52, -1022)
INT64: Final = Integers("int64", -(1 << 63), _LARGEST_INT64)
INT_ATTRIBUTE: Final = Integers("an int attribute", INT64.low, INT64.high, booleans=True)


def only_integers_follow(scanner: Scanner) -> bool:
    """Whether the list that opens here has no decimal in it."""
    text, offset = scanner.text, scanner.start + 1
    while offset < len(text):
        character: i64 = ord(text[offset])
        if is_digit(character) or ord("+") <= character <= ord("-") or character == ord(" "):
            offset += 1
        elif character == ord("]") or character == ord("}"):
            return True
        elif character == ord("#"):
            line_end: i64 = scanner.text.find("\n", offset)
            offset = line_end if line_end >= 0 else len(scanner.text)
        elif character == ord("\n") or chr(character).isspace():
            offset += 1
        elif character | 0x20 == ord("t") and scanner.has("rue", offset + 1):
            offset += 4
        elif character | 0x20 == ord("f") and scanner.has("alse", offset + 1):
            offset += 5
        else:
            return chr(character) not in ".eEiInN"
    return True


def write_numbers(scanner: Scanner, closer: str, kind: NumberKind) -> int:
    """Writes and counts the bracketed list of numbers that opens here."""
    text, opened = scanner.text, scanner.start
    offset: int = opened + 1
    count = 0
    while True:
        end = text.find(closer, offset, offset + _CHUNK)
        if end < 0:
            end = max(offset, text.rfind(",", offset, offset + _CHUNK))
        some = kind.write_many(scanner, text[offset:end]) if end - offset > _LONG_LIST else 0
        if not some:
            scanner.seek(offset)
            some = _one_by_one(scanner, opened, ord(closer), kind, end)
            end = scanner.start
        count += some
        offset = end + 1
        if ord(text[end]) == ord(closer):
            scanner.seek(offset)
            return count


def _one_by_one(scanner: Scanner, opened: i64, closer: i64, kind: NumberKind, end: i64) -> int:
    """Stops at the closing bracket, or at the first comma from `end` on."""
    count = 0
    while scanner.kind != closer:
        if scanner.kind == END_OF_TEXT:
            raise scanner.unclosed(opened, "a number")
        kind.write_one(scanner)
        count += 1
        if scanner.kind == ord(","):
            if scanner.start >= end:
                break
            scanner.advance()
        elif scanner.kind != closer:
            raise scanner.unclosed(opened, f"`,` or `{chr(closer)}`")
    return count
