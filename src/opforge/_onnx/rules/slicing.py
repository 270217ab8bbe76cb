"""Slice, whose bounds count from the end where they are negative, and are clamped."""

from typing import Any

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import arrays
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()

# Exporters write this or more for "to the end". No named size is taken to be so large.
_FAR = 2**31 - 1
_BOUNDS = "starts", "ends", "axes", "steps"


@rules.shapes("Slice")
def _slice(call: Call) -> Shapes:
    counts = {h.ranked(call, name, 1)[0] for name in _BOUNDS if h.is_given(call, name)}
    counts |= {len(h.integers(call, name)) for name in _BOUNDS if call.value(name)}
    numbers = sorted(count for count in counts if isinstance(count, int))
    if len(numbers) > 1:
        raise Mismatch(
            f"its bounds and axes must have one length, not {numbers[0]} and {numbers[1]}"
        )
    sizes, axes = list(h.shape_of(call)), call.integers("axes")
    if axes is None or not numbers:
        return h.unknown(len(sizes))
    if numbers[0] > len(sizes):
        raise Mismatch(f"it has bounds for {numbers[0]} axes, but `data` has the rank {len(sizes)}")
    starts, ends, steps = (_bounds(call, name, numbers[0]) for name in ("starts", "ends", "steps"))
    for index, axis in enumerate(h.axes_in(axes or range(numbers[0]), len(sizes))):
        sizes[axis] = length(sizes[axis], starts[index], ends[index], steps[index])
    return tuple(sizes)


def _bounds(call: Call, name: str, count: int) -> Shape:
    if h.is_given(call, name) and call.info(name).items is None:
        return h.unknown(count)
    return h.elements(call, name) or (1,) * count


def length(size: Size, start: Size, end: Size, step: Size) -> Size:
    """How many elements of an axis a slice keeps."""
    if step == 0:
        raise Mismatch("a step cannot be 0")
    # ONNX Runtime reads these two as "to the end" when it goes backwards too.
    if not isinstance(step, int) or (step < 0 and end in (_FAR, 2**63 - 1)):
        return None
    first, stop = _position(start, size), _position(end, size)
    if step > 0:
        span = dims.minimum(size, stop, dims.subtract(size, first), dims.subtract(stop, first))
    else:
        last = dims.add(size, -1)
        first = dims.minimum(last, dims.maximum(0, first))
        span = dims.subtract(first, dims.minimum(last, dims.maximum(-1, stop)))
    span = span if span == size else dims.maximum(0, span)
    is_one_step = abs(step) >= (size if isinstance(size, int) else _FAR)
    return dims.minimum(1, span) if is_one_step else dims.ceil_divide(span, abs(step))


def _position(bound: Size, size: Size) -> Size:
    """Counted from the front, and not yet clamped for the direction."""
    if isinstance(bound, int) and abs(bound) >= _FAR and not isinstance(size, int):
        return size if bound > 0 else -1
    if isinstance(bound, int) and isinstance(size, int):
        return min(bound, size) if bound >= 0 else max(bound + size, -1)
    if bound == size or dims.lowest(bound) >= 0:
        return bound
    # This is 1 where the bound is negative. `-N` is not, where N is 0.
    wraps = dims.minimum(1, dims.maximum(0, dims.multiply(-1, bound)))
    return dims.add(bound, dims.multiply(size, wraps))


@rules.fold("Slice")
def _sliced(call: Call, results: Values) -> Any:
    data = arrays.first(call)
    starts, ends, axes, steps = (h.integers(call, name) for name in _BOUNDS)
    index = [slice(None)] * data.ndim
    for place, axis in enumerate(axes or range(len(starts))):
        index[axis] = slice(starts[place], ends[place], steps[place] if steps else 1)
    return data[tuple(index)]
