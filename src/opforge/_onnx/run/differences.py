"""How far apart two results are, and whether rounding accounts for that."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opforge._onnx.run.values import Array, is_float

# The share of a value's size that is put down to rounding, by the precision of the computation.
RELATIVE = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


class Tolerance(NamedTuple):
    """As in `numpy.allclose`. What is None follows from the precision."""

    atol: float | None = None
    rtol: float | None = None


class Difference(NamedTuple):
    """`largest` is None where the values cannot be subtracted; `note` then says how they differ.

    `worst` and `typical` are the largest gap and the root mean square of the gaps, as multiples of
    what each element may differ by. `unlike` counts the elements that are NaN or infinite on one
    side alone. `is_telling` is false where there was nothing finite to compare.
    """

    largest: float | None
    worst: float = 0.0
    typical: float = 0.0
    unlike: int = 0
    is_telling: bool = True
    note: str = ""

    @property
    def is_equal(self) -> bool:
        return self.worst <= 1 and not self.unlike

    def is_within(self, noise: Sequence["Difference"], margin: float) -> bool:
        """Whether it is at most `margin` times these differences, which rounding alone made."""
        if self.worst == math.inf:
            return False
        noise = [one for one in noise if one.worst < math.inf]
        return (
            self.unlike <= margin * max((one.unlike for one in noise), default=0)
            and self.worst <= 1 + margin * max((one.worst for one in noise), default=0)
            and self.typical <= 1 + margin * max((one.typical for one in noise), default=0)
        )


_EXACT = Tolerance()


def difference(
    first: Any, second: Any, precision: str = "float64", tolerance: Tolerance = _EXACT
) -> Difference:
    """`precision` is the narrowest float on the way to `first`, where its own dtype is wider."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        first, second = (
            np.array([side[key] for key in sorted(side)], "float32") for side in (first, second)
        )
    if first is None and second is None:
        return Difference(0.0)
    if isinstance(first, list) and isinstance(second, list):
        if len(first) != len(second):
            return mismatch(f"{len(first)} elements against {len(second)}")
        return worst_of(
            [difference(*x, precision, tolerance) for x in zip(first, second, strict=True)]
        )
    if any(side is None or isinstance(side, dict | list) for side in (first, second)):
        return mismatch("other contents")
    return _of_arrays(np.asarray(first), np.asarray(second), precision, tolerance)


def mismatch(note: str) -> Difference:
    return Difference(None, math.inf, math.inf, note=note)


def worst_of(parts: Sequence[Difference]) -> Difference:
    nothing = Difference(0.0, is_telling=False)
    worst = max(parts, key=lambda p: (not p.is_equal, p.largest or 0), default=nothing)
    return worst._replace(is_telling=any(part.is_telling for part in parts))


def is_telling(value: Any) -> bool:
    """Whether it holds something that a wrong model could get wrong."""
    if isinstance(value, list):
        return any(map(is_telling, value))
    if not isinstance(value, np.ndarray):
        return True
    return bool(np.isfinite(value).any() if is_float(value.dtype.name) else value.size)


def _of_arrays(first: Array, second: Array, precision: str, tolerance: Tolerance) -> Difference:
    if first.shape != second.shape:
        return mismatch(f"the shape {[*first.shape]} against {[*second.shape]}")
    if first.dtype.kind in "OSU" and second.dtype.kind in "OSU":
        is_same = first.tolist() == second.tolist()
        return Difference(0.0, is_telling=first.size > 0) if is_same else mismatch("other strings")
    if first.dtype != second.dtype:
        return mismatch(f"{first.dtype.name} against {second.dtype.name}")
    if first.tobytes() == second.tobytes():
        return Difference(0.0, is_telling=is_telling(first))
    wide = "complex128" if first.dtype.kind == "c" else "float64"
    with np.errstate(all="ignore"):
        a, b = first.astype(wide).ravel(), second.astype(wide).ravel()
        is_finite = np.isfinite(a) & np.isfinite(b)
        unlike = int((~is_finite & (a != b) & ~(np.isnan(a) & np.isnan(b))).sum())
        gaps, sizes = np.abs(a - b)[is_finite], np.abs(a)[is_finite]
        note = "NaN or infinity in other places" if unlike else ""
        if not gaps.size:
            return Difference(None if unlike else 0.0, 0, 0, unlike, bool(unlike), note)
        if is_float(first.dtype.name):
            allowed = _allowed(sizes, first.dtype, precision, tolerance)
        else:
            # A float64 cannot tell all large integers apart.
            gaps = np.maximum(gaps, (first != second).ravel())
            allowed = np.maximum((tolerance.atol or 0) + (tolerance.rtol or 0) * sizes, 0.5)
        excess = np.minimum(np.where(gaps == 0, 0, gaps / allowed), 1e100)
        typical = math.sqrt(np.square(excess).mean())
    largest = float(gaps.max())
    shown = largest if math.isfinite(largest) and not unlike else None
    return Difference(shown, float(excess.max()), typical, unlike, note=note)


def _allowed(sizes: Array, dtype: np.dtype[Any], precision: str, tolerance: Tolerance) -> Array:
    own = np.finfo(dtype).dtype.name if dtype.kind == "c" else dtype.name
    # A float of 8 bits or fewer is a code for a quantised number, which must be the same.
    usual_rtol = max(RELATIVE.get(own, 0), RELATIVE[precision])
    atol, rtol = tolerance.atol, usual_rtol if tolerance.rtol is None else tolerance.rtol
    if atol is None:
        # The median, so that a few huge values, such as those of a mask, hide nothing.
        usual_size = max(float(np.median(sizes)), min(float(sizes.max()), 0.1))
        atol = min(rtol, usual_rtol) * usual_size
    return atol + rtol * sizes
