"""How far apart two results are."""

import math
from typing import Any, NamedTuple

import numpy as np

# A rewrite may round in another order. This much of a value's size is put down to that.
_TOLERANCES = {"float64": 1e-7, "complex128": 1e-7, "float32": 1e-4, "complex64": 1e-4}
_HALF_TOLERANCE = 2e-2


class Difference(NamedTuple):
    """`largest` is None where the values cannot be subtracted; `note` then says how they differ.

    `is_telling` is false where there was no finite number, string or truth value to compare.
    """

    largest: float | None
    is_equal: bool
    is_telling: bool = True
    note: str = ""


def difference(first: Any, second: Any) -> Difference:
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        first, second = (
            [np.float32(side[key]) for key in sorted(side)] for side in (first, second)
        )
    if first is None or second is None or isinstance(first, dict) or isinstance(second, dict):
        is_same = first is None and second is None
        return Difference(
            0.0 if is_same else None, is_same, note="" if is_same else "other contents"
        )
    if not isinstance(first, list) or not isinstance(second, list):
        return _of_arrays(np.asarray(first), np.asarray(second))
    if len(first) != len(second):
        return Difference(None, False, note=f"{len(first)} elements against {len(second)}")
    parts = list(map(difference, first, second))
    worst = max(
        parts, key=lambda p: (not p.is_equal, p.largest or 0), default=Difference(0.0, True)
    )
    return worst._replace(is_telling=any(part.is_telling for part in parts))


def _of_arrays(first: np.ndarray[Any, Any], second: np.ndarray[Any, Any]) -> Difference:
    if first.shape != second.shape:
        return Difference(None, False, note=f"the shape {[*first.shape]} against {[*second.shape]}")
    if first.dtype.kind in "OSU":
        is_same = first.tolist() == second.tolist()
        return Difference(
            0.0 if is_same else None, is_same, note="" if is_same else "other strings"
        )
    if first.dtype != second.dtype:
        return Difference(None, False, note=f"{first.dtype.name} against {second.dtype.name}")
    wide = "complex128" if first.dtype.kind == "c" else "float64"
    with np.errstate(all="ignore"):
        a, b = first.astype(wide), second.astype(wide)
        is_finite = np.isfinite(a) & np.isfinite(b)
        if not np.array_equal(a[~is_finite], b[~is_finite], equal_nan=True):
            return Difference(None, False, note="NaN or infinity in other places")
        gaps, sizes = np.abs(a - b)[is_finite], np.abs(a)[is_finite]
        if not gaps.size:
            return Difference(0.0, True, is_telling=False)
        if "float" in first.dtype.name or first.dtype.kind == "c":
            tolerance = _TOLERANCES.get(first.dtype.name, _HALF_TOLERANCE)
            # The median, so that a few huge values, such as those of a mask, hide nothing.
            usual = max(float(np.median(sizes)), min(float(sizes.max()), 0.1))
            is_equal = bool((gaps <= tolerance * (sizes + usual)).all())
        else:
            is_equal = np.array_equal(first, second)
    largest = float(gaps.max())
    return Difference(largest if math.isfinite(largest) else None, is_equal)
