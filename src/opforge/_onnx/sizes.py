"""The rules for sizes that onnx's inference of a single node lacks.

It takes a shape as an input only where every size is a number, and it leaves some sizes that must
agree to the runtime.
"""

import math
from collections import Counter
from collections.abc import Callable

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx.calls import Call
from opforge._onnx.known import Known, Shape, Size, shape_text
from opforge._onnx.shapes import Mismatch
from opforge._onnx.tensors import MOST_INTEGERS


def check_sizes(call: Call) -> None:
    """Raises Mismatch."""
    for parameter in call.revision.parameters if call.revision else ():
        if parameter.axis_of:
            _check_axes(call, parameter)
    if call.domain == m.DEFAULT_DOMAIN and call.name in _AGREEMENTS:
        _AGREEMENTS[call.name](call)


def computed_shape(call: Call) -> Shape | None:
    """The shape of the result, for an operator that takes it as an input. Raises Mismatch."""
    rule = _SHAPED_BY_INPUT.get(call.name) if call.domain == m.DEFAULT_DOMAIN else None
    if rule is None:
        return None
    position, shape_from = rule
    wanted = _as_shape(call.inputs[position]) if position < len(call.inputs) else None
    return None if wanted is None else shape_from(call, wanted)


def _as_shape(known: Known) -> Shape | None:
    if known.rank != 1 or known.count is None or known.count > MOST_INTEGERS:
        return None
    items = known.items or (None,) * known.count
    return tuple(None if isinstance(item, float) else item for item in items)


def _check_axes(call: Call, parameter: m.Parameter) -> None:
    rank = call.known(parameter.axis_of).rank
    for axis in call.integers(parameter.name) or ():
        if rank and not -rank <= axis < rank:
            raise Mismatch(
                f"{code(parameter.name)} is {axis}, but {code(parameter.axis_of)} has the rank "
                f"{rank}, so an axis is from {-rank} to {rank - 1}"
            )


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
    names = Counter(size for size in before if isinstance(size, str))
    names.subtract(size for size in after if isinstance(size, str))
    had, has = (math.prod(s for s in sizes if isinstance(s, int)) for sizes in (before, after))
    if any(names.values()):
        spare = list(names.elements())
        return spare[0] if len(spare) == 1 and had == has and not -names else None
    if (has and had % has) if -1 in wanted else had != has:
        raise Mismatch(
            f"the elements of {shape_text(source)} do not fill the shape {shape_text(wanted)}"
        )
    return had // has if has and had < 2**63 else None


def _expanded(call: Call, wanted: Shape) -> Shape | None:
    source = call.inputs[0].shape
    return None if source is None else broadcast(source, _filled(call, wanted))


def _filled(call: Call, wanted: Shape) -> Shape:
    if any(isinstance(size, int) and size < 0 for size in wanted):
        raise Mismatch(f"the shape {shape_text(wanted)} has a negative size")
    return wanted


def broadcast(first: Shape, second: Shape) -> Shape:
    rank = max(len(first), len(second))
    sizes: list[Size] = []
    for a, b in zip(*((1,) * (rank - len(s)) + s for s in (first, second)), strict=True):
        numbers = {size for size in (a, b) if isinstance(size, int) and size != 1}
        if len(numbers) > 1:
            raise Mismatch(f"{shape_text(first)} and {shape_text(second)} do not broadcast")
        sizes.append(numbers.pop() if numbers else b if a == 1 else a if b in (1, a) else None)
    return tuple(sizes)


def _size(call: Call, name: str, axis: int) -> int | None:
    shape = call.known(name).shape or ()
    size = shape[axis] if -len(shape) <= axis < len(shape) else None
    return size if isinstance(size, int) else None


def _require_equal(found: int | None, wanted: int | None, message: str) -> None:
    if found is not None and wanted is not None and found != wanted:
        raise Mismatch(message.format(found, wanted))


def _require_broadcast(call: Call, name: str, target: Shape | None) -> None:
    """The input is stretched to `target`, which itself cannot grow."""
    shape = call.known(name).shape
    if shape is None or target is None:
        return
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(
        isinstance(a, int) and isinstance(b, int) and a not in (1, b) for a, b in pairs
    ):
        raise Mismatch(f"{code(name)} does not broadcast to {shape_text(target)}")


def _convolution(call: Call) -> None:
    names = [parameter.name for parameter in call.revision.operands] if call.revision else []
    data, weight = names[0], next(name for name in names if name.upper() == "W")
    groups, outer, inner = call.integers("group"), _size(call, weight, 0), _size(call, weight, 1)
    if not groups or outer is None or inner is None:
        return
    takes, gives = inner * groups[0], outer
    if call.name == "ConvTranspose":
        takes, gives = gives, takes
    message = f"{code(data)} has {{}} channels, but {code(weight)} and `group` are for {{}}"
    _require_equal(_size(call, data, 1), takes, message)
    _require_equal(_size(call, "B", 0), gives, "`B` has {} values, for {} output channels")


def _gemm(call: Call) -> None:
    flips = call.integers("transA"), call.integers("transB")
    if not flips[0] or not flips[1] or {call.known(name).rank for name in "AB"} != {2}:
        return
    a, b = (int(bool(flip and flip[0])) for flip in flips)
    message = "the inner sizes of `A` and `B` are {} and {}"
    _require_equal(_size(call, "A", 1 - a), _size(call, "B", b), message)
    _require_broadcast(call, "C", (_size(call, "A", a), _size(call, "B", 1 - b)))


def _stretched(*names: str) -> Callable[[Call], None]:
    def rule(call: Call) -> None:
        # PRelu did not broadcast as numpy does before opset 7.
        for name in names if (call.opset or 7) >= 7 else ():
            _require_broadcast(call, name, call.inputs[0].shape)

    return rule


def _instance_normalization(call: Call) -> None:
    for name in ("scale", "B"):
        message = f"{code(name)} has {{}} values, for {{}} channels"
        _require_equal(_size(call, name, 0), _size(call, "input", 1), message)


def _gather(call: Call) -> None:
    axes = call.integers("axis")
    size = _size(call, "data", axes[0]) if axes else None
    if size is None:
        return
    for index in call.integers("indices") or ():
        if not -size <= index < size:
            raise Mismatch(f"the index {index} is outside an axis of size {size}")


_SHAPED_BY_INPUT: dict[str, tuple[int, Callable[[Call, Shape], Shape | None]]] = {
    "ConstantOfShape": (0, _filled),
    "Expand": (1, _expanded),
    "Reshape": (1, _reshaped),
}
_AGREEMENTS: dict[str, Callable[[Call], None]] = {
    **dict.fromkeys(("Conv", "ConvInteger", "ConvTranspose", "QLinearConv"), _convolution),
    "Gather": _gather,
    "GatherElements": _gather,
    "Gemm": _gemm,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _stretched("Scale", "B"),
    "PRelu": _stretched("slope"),
    "RMSNormalization": _stretched("scale"),
}
