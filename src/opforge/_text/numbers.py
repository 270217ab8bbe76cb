"""Reads numbers exactly: one at a time, or in bulk where the text is also JSON."""

import functools
import math
import re
import struct
from decimal import Decimal
from typing import Any, Protocol

import ml_dtypes
import numpy as np
import orjson
from google.protobuf.message import Message

from opforge._text.scanner import NUMBER, WORD, Scanner, shown
from opforge._text.storage import Array
from opforge._text.wire import field_prefix

Numbers = list[Any] | Array

_INTEGER = re.compile(r"([+-]?)([0-9]++)").fullmatch
_DECIMAL = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?").fullmatch
NON_FINITE = re.compile(r"[+-]?(?:inf|infinity|nan)", re.IGNORECASE).fullmatch
BOOLEANS = {"true": 1, "True": 1, "false": 0, "False": 0}
_NONZERO = re.compile(r"[+-]?[0.]*+[1-9]").match
_MINUS_ZERO = re.compile(r"-0(?![.0-9eE])")
ONLY_INTEGERS = re.compile(r"(?:[-+0-9,\s]++|[Tt]rue|[Ff]alse|#[^\n]*+)*+(?![.eEiInN])").match

# Characters decoded at once: few enough to stay in the processor's cache.
_CHUNK = 1 << 16
# Fewer floats than this are quicker without numpy.
FEW = 12


class NumberError(Exception):
    """Its arguments are a message and, optionally, a hint."""


class NumberKind(Protocol):
    name: str

    def one(self, token: str) -> float:
        """The value of a token. This defines the syntax."""

    def many(self, chunk: str) -> Numbers | None:
        """The same for a run of tokens, or None to have them read one by one."""


def is_integer(token: str) -> bool:
    return "." not in token and bool(_INTEGER(token))


def only_integers_follow(scanner: Scanner) -> bool:
    """Whether the list that opens here has no decimal in it."""
    return bool(ONLY_INTEGERS(scanner.text, scanner.start + 1))


def _json_list(chunk: str) -> list[Any] | None:
    # These letters mean true, false or null, which JSON has and a list of numbers has not.
    if "r" in chunk or "l" in chunk:
        return None
    try:
        values: list[Any] = orjson.loads(f"[{chunk}]")
    except orjson.JSONDecodeError:
        return None
    return values or None


def _malformed(token: str, expected: str) -> NumberError:
    if token.lstrip("+-")[:2].lower() == "0x":
        return NumberError("hexadecimal numbers are not supported", "write it in decimal")
    return NumberError(f"expected {expected}, found {shown(token)}")


class Integers:
    def __init__(self, name: str, low: int, high: int, *, booleans: bool = False, hint: str = ""):
        self.name, self.low, self.high, self.booleans = name, low, high, booleans
        self.hint = hint or f"it holds {low} to {high}"

    def one(self, token: str) -> int:
        if match := _INTEGER(token):
            # Twenty digits hold every 64-bit integer, and `int` refuses very many.
            value = int(match[1] + "0" + match[2].lstrip("0")[:21])
            if self.low <= value <= self.high:
                return value
            raise NumberError(f"{shown(token)} is out of range for {self.name}", self.hint)
        if self.booleans and token in BOOLEANS:
            return BOOLEANS[token]
        raise _malformed(token, f"an integer for {self.name}")

    def many(self, chunk: str) -> Numbers | None:
        values = _json_list(chunk)
        if values is None or set(map(type, values)) != {int}:
            return None
        return values if self.low <= min(values) and max(values) <= self.high else None


class Floats:
    """Gives a double that rounds to the narrower type as the exact decimal would."""

    def __init__(self, name: str, dtype: str) -> None:
        self.name = name
        self.dtype = np.dtype(dtype)
        limits = ml_dtypes.finfo(self.dtype)  # type: ignore[no-untyped-call]
        self.largest = float(limits.max)
        self.mantissa_bits, self.least_exponent = int(limits.nmant), int(limits.minexp)
        self.smallest_normal = 2.0**self.least_exponent

    def one(self, token: str) -> float:
        if not _DECIMAL(token):
            if NON_FINITE(token):
                return float(token)
            raise _malformed(token, "a number")
        value = float(token)
        # Rounding twice goes wrong only from a tie, and a tie has at most 25 significant bits.
        if (math.frexp(value)[0] * (1 << 25)).is_integer() and value and self.dtype.itemsize < 8:
            value = _nudged(value, token)
        if self.smallest_normal <= abs(value) <= self.largest:
            return value
        if abs(value) > 2 * self.largest or math.isinf(value):
            raise self._out_of_range(token)
        value = self.rounded(value)
        if abs(value) > self.largest:
            raise self._out_of_range(token)
        return value

    def rounded(self, value: float) -> float:
        exponent = max(math.frexp(value)[1] - 1, self.least_exponent) - self.mantissa_bits
        return math.copysign(math.ldexp(round(math.ldexp(value, -exponent)), exponent), value)

    def _out_of_range(self, token: str) -> NumberError:
        message = f"{shown(token)} is out of range for {self.name}"
        return NumberError(message, f"its largest value is {self.largest:.8g}")

    def many(self, chunk: str) -> Numbers | None:
        if len(chunk) < FEW * 16 and chunk.count(",") < FEW:
            return None
        doubles = _doubles(chunk)
        if doubles is None or self.dtype.itemsize == 8:
            return doubles
        with np.errstate(over="ignore", under="ignore"):
            singles = doubles.astype(self.dtype)
        if np.isinf(singles).any() or doubles[singles == 0].any():
            return None
        short = (doubles.view("u8") & np.uint64((1 << 28) - 1)) == 0
        if short.any() and (midpoints := np.flatnonzero(short & (singles != doubles))).size:
            tokens = chunk.split(",")
            singles[midpoints] = [self.one(tokens[index].strip()) for index in midpoints]
        return singles


def _doubles(chunk: str) -> Array | None:
    values = _json_list(chunk)
    if values is None:
        return None
    try:
        doubles = np.frombuffer(struct.pack(f"{len(values)}d", *values))
    except struct.error:
        return None
    # JSON reads -0 as an integer, which has no sign.
    if not doubles.all() and _MINUS_ZERO.search(chunk):
        return _doubles(_MINUS_ZERO.sub("-0.0", chunk))
    return doubles


def _nudged(value: float, token: str) -> float:
    """The next double toward the decimal, unless this one is exact."""
    exact, double = Decimal(token), Decimal.from_float(value)
    if exact == double:
        return value
    return math.nextafter(value, math.inf if exact > double else -math.inf)


class SmallFloats(Floats):
    """Decimals for a type of 16 bits or fewer, some of which lack inf, NaN, zero or a sign."""

    def one(self, token: str) -> float:
        value = super().one(token)
        if math.isfinite(value):
            value = self.rounded(value)
            if value > 0:
                return value
        if not _holds(self.dtype, repr(value)):
            raise NumberError(f"{self.name} cannot hold {shown(token)}")
        return value

    def many(self, chunk: str) -> None:
        return None


@functools.lru_cache(maxsize=256)
def _holds(dtype: np.dtype[Any], value: str) -> bool:
    with np.errstate(invalid="ignore"):
        stored = np.array(float(value)).astype(dtype).astype("f8")
    return bool(np.array_equal(stored, float(value), equal_nan=True))


FLOAT = Floats("float", "float32")
DOUBLE = Floats("double", "float64")
INT64 = Integers("int64", -(1 << 63), (1 << 63) - 1)
INT = Integers("an int attribute", INT64.low, INT64.high, booleans=True)


def number(scanner: Scanner, kind: NumberKind) -> Any:
    """Reads one number. One that does not fit is reported, and parsing goes on."""
    if scanner.kind not in (NUMBER, WORD):
        raise scanner.unexpected("a number")
    token = scanner.token
    try:
        value = kind.one(token)
    except NumberError as error:
        scanner.report(scanner.start, *error.args)
        value = 1
    if not value and _NONZERO(token):
        scanner.warn(scanner.start, "underflow", f"{shown(token)} rounds to zero as a {kind.name}")
    scanner.advance()
    return value


def numbers(scanner: Scanner, closer: str, kind: NumberKind) -> Numbers:
    """Reads the bracketed list of numbers that opens here."""
    text, opened = scanner.text, scanner.start
    runs: list[Numbers] = []
    offset = opened + 1
    while True:
        end = text.find(closer, offset, offset + _CHUNK)
        if end < 0:
            end = max(offset, text.rfind(",", offset, offset + _CHUNK))
        run = kind.many(text[offset:end])
        if run is None:
            scanner.seek(offset)
            run = _one_by_one(scanner, opened, closer, kind, end)
            end = scanner.start
        runs.append(run)
        offset = end + 1
        if text[end] == closer:
            scanner.seek(offset)
            return runs[0] if len(runs) == 1 else _joined(runs)


def _one_by_one(
    scanner: Scanner, opened: int, closer: str, kind: NumberKind, end: int
) -> list[Any]:
    """Stops at the closing bracket, or at the first comma from `end` on."""
    values = []
    while scanner.token != closer:
        if not scanner.token:
            raise scanner.unclosed(opened, "a number")
        values.append(number(scanner, kind))
        if scanner.token == ",":
            if scanner.start >= end:
                break
            scanner.advance()
        elif scanner.token != closer:
            raise scanner.unclosed(opened, f"`,` or `{closer}`")
    return values


def _joined(runs: list[Numbers]) -> Numbers:
    dtype = next((run.dtype for run in runs if not isinstance(run, list)), None)
    if dtype is None:
        return [value for run in runs for value in run]
    return np.concatenate([np.asarray(run, dtype) for run in runs])


def store(message: Message, field: str, values: Numbers) -> None:
    if isinstance(values, list):
        getattr(message, field).extend(values)
        return
    # A packed field of floats is a tag, a length and the array, so protobuf only has to copy it.
    prefix = field_prefix(message.DESCRIPTOR.fields_by_name[field].number, values.nbytes)
    little_endian = values.astype(values.dtype.newbyteorder("<"), copy=False)
    message.MergeFromString(b"".join((prefix, little_endian.data)))
