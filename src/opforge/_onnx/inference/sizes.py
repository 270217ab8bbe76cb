"""The shapes of Reshape, Expand and the like, which take an input that may hold named sizes.

onnx's inference of a single node takes that input only where every size is a number.
"""

from collections.abc import Callable

from opforge import model as m
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.helpers import broadcast
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import Shape, Size, ValueInfo, shape_text


def computed_shape(call: Call) -> Shape | None:
    """The shape of the result, where opforge knows more than onnx does. Raises Mismatch."""
    if call.domain != m.DEFAULT_DOMAIN:
        return None
    if (rule := _SHAPED_BY_INPUT.get(call.name)) is None:
        return _OTHER_RULES[call.name](call) if call.name in _OTHER_RULES else None
    position, shape_from = rule
    wanted = _as_shape(call.inputs[position]) if position < len(call.inputs) else None
    return None if wanted is None else shape_from(call, wanted)


def _as_shape(info: ValueInfo) -> Shape | None:
    if info.rank is not None and info.rank > 1:
        raise Mismatch(f"a shape is a list of sizes, not a tensor of rank {info.rank}")
    if info.rank != 1 or info.count is None or info.count > MOST_INTEGERS:
        return None
    items = info.items or (None,) * info.count
    return tuple(None if isinstance(item, float) else item for item in items)


def _reshaped(call: Call, wanted: Shape) -> Shape:
    source = call.inputs[0].shape
    if wanted.count(-1) > 1 or any(isinstance(size, int) and size < -1 for size in wanted):
        raise Mismatch(
            f"the shape {shape_text(wanted)} may have one -1, and no other negative size"
        )
    sizes, keeps_zero = list(wanted), call.integers("allowzero")
    for axis, size in enumerate(wanted):
        if size != 0 or (keeps_zero and keeps_zero[0]):
            continue
        if keeps_zero is not None and source is not None and axis >= len(source):
            raise Mismatch(f"the 0 in {shape_text(wanted)} copies an axis that the data lacks")
        sizes[axis] = None if keeps_zero is None or source is None else source[axis]
    rest = None
    if source is not None:
        # An axis that is copied counts the same on both sides, even if its size is unknown.
        copied = {a for a, size in enumerate(wanted) if size == 0 and keeps_zero in ([], [0])}
        before = [size for axis, size in enumerate(source) if size or axis not in copied]
        after = [s for axis, s in enumerate(sizes) if s != -1 and (s or axis not in copied)]
        rest = _left_over(before, after, wanted, source)
    return tuple(rest if size == -1 else size for size in sizes)


def _left_over(before: list[Size], after: list[Size], wanted: Shape, source: Shape) -> Size:
    """The size that a -1 stands for. Named sizes on both sides cancel out."""
    if None in before or None in after or (0 in source and 0 in wanted):
        return None
    had, has = dims.multiply(*before), dims.multiply(*after)
    rest = dims.floor_divide(had, has)
    ratio = dims.exact_quotient(had, dims.multiply(*(s for s in after if isinstance(s, str))))
    number = dims.multiply(*(s for s in after if isinstance(s, int)))
    if (
        isinstance(ratio, int)
        and isinstance(number, int)
        and ((number and ratio % number) if -1 in wanted else ratio != number)
    ):
        raise Mismatch(
            f"the elements of {shape_text(source)} do not fill the shape {shape_text(wanted)}"
        )
    return rest


def _expanded(call: Call, wanted: Shape) -> Shape | None:
    source = call.inputs[0].shape
    return None if source is None else broadcast(source, _filled(call, wanted))


def _filled(call: Call, wanted: Shape) -> Shape:
    if any(isinstance(size, int) and size < 0 for size in wanted):
        raise Mismatch(f"the shape {shape_text(wanted)} has a negative size")
    return wanted


def _sliced(call: Call) -> Shape | None:
    """Where a bound is not a number, onnx forgets the sizes of the other axes too."""
    shape, axes = call.inputs[0].shape, call.integers("axes")
    if shape is None or not axes:
        return None
    if all(call.integers(name) is not None for name in ("starts", "ends", "steps")):
        return None
    if not all(-len(shape) <= axis < len(shape) for axis in axes):
        return None
    cut = {axis % len(shape) for axis in axes}
    return tuple(None if axis in cut else size for axis, size in enumerate(shape))


def _counted(call: Call) -> Shape | None:
    """Counting from 0 up to a named size gives that many."""
    limit = call.info("limit")
    is_named = limit.shape == () and limit.items and isinstance(limit.items[0], str)
    is_plain = call.integers("start") == [0] and call.integers("delta") == [1]
    return _as_shape(ValueInfo(limit.type, (1,), limit.items)) if is_named and is_plain else None


def _partly_known(call: Call, name: str) -> Shape | None:
    """The elements of a vector, unless they are all numbers, for which onnx has its own rule."""
    info = call.info(name)
    return _as_shape(info) if info.rank == 1 and info.numbers is None else None


def _tiled(call: Call) -> Shape | None:
    shape, repeats = call.inputs[0].shape, _partly_known(call, "repeats")
    if shape is None or repeats is None or len(repeats) != len(shape):
        return None
    pairs = zip(shape, repeats, strict=True)
    sizes = (None if a is None or b is None else dims.multiply(a, b) for a, b in pairs)
    return tuple(None if isinstance(s, int) and not 0 <= s < 2**63 else s for s in sizes)


def _padded(call: Call) -> Shape | None:
    """An axis that is not padded keeps its size, whatever the others are padded by."""
    shape, pads = call.inputs[0].shape, _partly_known(call, "pads")
    if shape is None or pads is None or len(pads) != 2 * len(shape) or call.integers("axes") != []:
        return None
    rank = len(shape)
    return tuple(size if pads[axis::rank] == (0, 0) else None for axis, size in enumerate(shape))


def _unchanged(call: Call) -> Shape | None:
    """For an operator whose body would refuse a rank that ONNX Runtime takes."""
    return call.inputs[0].shape


_SHAPED_BY_INPUT: dict[str, tuple[int, Callable[[Call, Shape], Shape | None]]] = {
    "ConstantOfShape": (0, _filled),
    "Expand": (1, _expanded),
    "Reshape": (1, _reshaped),
}
_OTHER_RULES: dict[str, Callable[[Call], Shape | None]] = {
    "MeanVarianceNormalization": _unchanged,
    "Pad": _padded,
    "Range": _counted,
    "Slice": _sliced,
    "Tile": _tiled,
}
