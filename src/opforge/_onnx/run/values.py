"""The values that tell formulas apart. Each kind shows faults that the others hide."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from opforge._catalog.dtypes import DTYPE_FACTS, HALVES
from opforge._onnx.tensors import numpy_dtype
from opforge._onnx.value_types import dtype_code

Array = NDArray[Any]
Random = np.random.Generator
Feeds = dict[str, Any]
Kind = Literal[
    "plain", "ties", "large", "negative", "wide", "offset", "small", "zeros", "tame",
    "nan", "infinite",
]  # fmt: skip

# As reports word them, in the order in which they are tried.
KINDS: dict[Kind, str] = {
    "plain": "ordinary values",
    "ties": "ties, halves and zeros",
    "large": "large values",
    "negative": "negative values",
    "wide": "values up to about 30",
    "offset": "values near 100",
    "small": "small values",
    "zeros": "zeros",
    "tame": "values near 1",
}
# A few of these stand among ordinary values. ONNX does not say what every operator does with them.
NOT_FINITE: dict[Kind, str] = {"nan": "values with a NaN", "infinite": "values with an infinity"}

# From standard normal draws.
_FLOATS: dict[Kind, Callable[[Array], Array]] = {
    "plain": lambda x: x,
    "ties": lambda x: np.round(2 * x) / 2 + 0.0,
    # Exp overflows at 89 in float32, and at 710 in float64.
    "large": lambda x: 1000 * x,
    # A maximum over padding that should be -inf and is 0 shows only here.
    "negative": lambda x: -0.5 - np.abs(x),
    "wide": lambda x: 10 * x,
    # A variance as the mean square less the squared mean loses its digits.
    "offset": lambda x: 100 + x,
    "small": lambda x: x / 1000,
    "zeros": np.zeros_like,
    "tame": lambda x: 0.75 + np.tanh(x) / 4,
}
_INTEGERS: dict[Kind, tuple[int, int]] = {
    "plain": (-5, 5),
    "ties": (-1, 1),
    "negative": (-5, -1),
    "wide": (-30, 30),
    "offset": (97, 103),
    "small": (1, 4),
    "zeros": (0, 0),
    "tame": (1, 1),
}
_WORDS = ("a", "b", "c", "one", "Two", "")


def is_float(dtype: str | None) -> bool:
    return dtype is not None and ("float" in dtype or "complex" in dtype)


def draw(kind: Kind, dtype: str, shape: Sequence[int], random: Random) -> Array:
    values: Any
    if dtype == "string":
        values = random.choice(_WORDS, shape)
    elif dtype == "bool":
        values = random.random(shape) < {"zeros": 0, "tame": 1}.get(kind, 0.5)
    elif is_float(dtype):
        values = _FLOATS[kind](random.standard_normal(shape))
        # A narrow float holds less, and float16 squares nothing over 256.
        values = values / 10 if kind == "large" and _bits(dtype) <= 16 else values
    else:
        least, most = _integer_range(kind, dtype)
        values = random.integers(least, most, shape, endpoint=True)
    return as_dtype(values, dtype)


def spoiled(array: Array, kind: Kind, random: Random) -> Array:
    """A copy with a NaN or an infinity in one or two places. More would hide how they spread."""
    copy = array.copy()
    places = random.integers(array.size, size=random.integers(1, 3))
    copy.flat[places] = np.nan if kind == "nan" else random.choice([np.inf, -np.inf], len(places))
    return copy


def as_dtype(values: Any, dtype: str) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(numpy_dtype(dtype), order="C")


def as_declared(array: Array, dtype: str) -> Array:
    """The reference evaluator lets numpy promote. In onnx 1.18 it gives a narrow float's bits."""
    wanted = numpy_dtype(dtype)
    holds_bits = "float" in dtype and array.dtype.str[1:] == f"u{wanted.itemsize}"
    with np.errstate(all="ignore"):
        return array.view(wanted) if holds_bits else array.astype(wanted, copy=False)


def _bits(dtype: str) -> int:
    return DTYPE_FACTS[dtype_code(dtype) or 0].bits


def _integer_range(kind: Kind, dtype: str) -> tuple[int, int]:
    bits, is_signed = _bits(dtype), not dtype.startswith("u")
    lowest, highest = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)
    # Pictures and quantised tensors use all of a narrow integer.
    if bits <= 16 and (kind == "large" or (kind == "plain" and bits <= 8)):
        return lowest, highest
    # Past what the float of the same width holds exactly, and yet a sum does not overflow.
    most = 2**26 if bits == 32 else 2**55
    least, most = _INTEGERS.get(kind, (-most, most))
    if not is_signed and least < 0:
        least, most = 0, most - least
    return min(max(least, lowest), highest), min(most, highest)


def widened(feeds: Feeds) -> Feeds:
    """With float32 in the place of half floats."""
    halves = (n for n, x in feeds.items() if isinstance(x, np.ndarray) and x.dtype.name in HALVES)
    return feeds | {name: feeds[name].astype("float32") for name in halves}
