"""Long lists of numbers, read and written in bulk as JSON; and floats of 16 bits or fewer.

This module is imported on first use, since numpy takes longer to import than a small file to read.
"""

import functools
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from opforge._text.syntax import non_finite_text

_Array = NDArray[Any]

_MINUS_ZERO = re.compile(r"-0(?![.0-9eE])")
_NUMPY = orjson.OPT_SERIALIZE_NUMPY
_LINES_AT_ONCE = 1024


def _json_list(chunk: str) -> list[Any] | None:
    # These letters mean true, false or null, which JSON has and a list of numbers has not.
    if "r" in chunk or "l" in chunk:
        return None
    try:
        values: list[Any] = orjson.loads(f"[{chunk}]")
    except orjson.JSONDecodeError:
        return None
    return values or None


def integers(chunk: str, low: int, high: int) -> list[int] | None:
    """The numbers between the commas, or None to have them read one by one."""
    values = _json_list(chunk)
    if values is None or set(map(type, values)) != {int}:
        return None
    return values if low <= min(values) and max(values) <= high else None


def doubles(chunk: str) -> bytes | None:
    values = _json_list(chunk)
    if values is None:
        return None
    try:
        packed = struct.pack(f"<{len(values)}d", *values)
    except struct.error:
        return None
    # JSON reads -0 as an integer, which has no sign.
    if not np.frombuffer(packed, "<f8").all() and _MINUS_ZERO.search(chunk):
        return doubles(_MINUS_ZERO.sub("-0.0", chunk))
    return packed


def singles(chunk: str, exactly: Callable[[str], float]) -> bytes | None:
    """`exactly` reads the few numbers for which rounding by way of a double could go wrong."""
    if (packed := doubles(chunk)) is None:
        return None
    wide = np.frombuffer(packed, "<f8")
    with np.errstate(over="ignore", under="ignore"):
        narrow = wide.astype("<f4")
    if np.isinf(narrow).any() or wide[narrow == 0].any():
        return None
    short = (wide.view("<u8") & np.uint64((1 << 28) - 1)) == 0
    if short.any() and (midpoints := np.flatnonzero(short & (narrow != wide))).size:
        tokens = chunk.split(",")
        narrow[midpoints] = [exactly(tokens[index].strip()) for index in midpoints]
    return narrow.tobytes()


@functools.cache
def _small_float(name: str) -> np.dtype[Any]:
    if name == "float16":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def limits(name: str) -> tuple[float, int, int]:
    """A small float's largest value, the bits of its mantissa, and its least exponent."""
    import ml_dtypes

    found = ml_dtypes.finfo(_small_float(name))  # type: ignore[no-untyped-call]
    return float(found.max), int(found.nmant), int(found.minexp)


@functools.lru_cache(maxsize=256)
def holds(name: str, value: str) -> bool:
    """Some small floats lack inf, NaN, zero or a sign."""
    with np.errstate(invalid="ignore"):
        stored = np.array(float(value)).astype(_small_float(name)).astype("f8")
    return bool(np.array_equal(stored, float(value), equal_nan=True))


def bit_patterns(packed_doubles: bytes, name: str) -> list[int]:
    small = np.frombuffer(packed_doubles, "<f8").astype(_small_float(name))
    patterns: list[int] = small.view(f"u{small.itemsize}").tolist()
    return patterns


def meaning(pattern: int, name: str) -> float:
    """The value of a 16-bit float."""
    return float(np.array(pattern, "u2").view(_small_float(name)))


def float32_text(value: float) -> bytes:
    return orjson.dumps(np.float32(value), option=_NUMPY)


def has_nan(data: bytes, unit: str, count: int, start: int) -> bool:
    return bool(np.isnan(np.frombuffer(data, unit, count, start)).any())


def lines(data: bytes, unit: str, count: int, start: int, newline: str, room: int) -> Iterator[str]:
    """The numbers with commas between them, in pieces. Each line begins with `newline`."""
    values = np.frombuffer(data, unit, count, start)
    if values.dtype.kind == "f":
        per_line = 32 // values.itemsize
    else:
        per_line = room // (1 + max(len(str(values.min())), len(str(values.max()))))
    step = per_line * _LINES_AT_ONCE
    for first in range(0, count, step):
        if first:
            yield ","
        # orjson needs them aligned and in this machine's byte order.
        some = values[first : first + step].astype(values.dtype.newbyteorder("="))
        yield _rows(some, per_line, newline)


def _rows(values: _Array, per_line: int, newline: str) -> str:
    whole = values.size - values.size % per_line
    # JSON's brackets around each row mark where the lines break.
    rows = orjson.dumps(values[:whole].reshape(-1, per_line), option=_NUMPY)
    if whole and b"n" not in rows:
        broken = rows.replace(b"]", b"").replace(b"[", newline.encode())
        text = str(memoryview(broken)[len(newline) :], "ascii")
        return f"{text},{newline}{_commas(values[whole:])}" if whole < values.size else text
    words = _commas(values).split(",")
    groups = (words[start : start + per_line] for start in range(0, len(words), per_line))
    return ",".join([newline + ",".join(group) for group in groups])


def _commas(values: _Array) -> str:
    text = orjson.dumps(values, option=_NUMPY).decode()[1:-1]
    if "n" not in text:
        return text
    # JSON has only null for these.
    odd = [non_finite_text(value) for value in values[~np.isfinite(values)].tolist()]
    return text.replace("null", "%s") % tuple(odd)
