"""What rules are written with. An input is given by its position, or by its parameter's name."""

from collections.abc import Sequence
from typing import TypeVar

from opforge._base.phrases import code, counted
from opforge._catalog.parameters import parameter_at
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size, zeros
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.registry import Unknown
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import ABSENT, Shape, ValueInfo, shape_text, shapes_differ, size_text
from opforge._onnx.value_types import OMITTED

Input = int | str

_T = TypeVar("_T")


def known(value: _T | None) -> _T:
    if value is None:
        raise Unknown
    return value


def info_of(call: Call, input_: Input) -> ValueInfo:
    if isinstance(input_, str):
        return call.info(input_)
    return call.inputs[input_] if input_ < len(call.inputs) else ABSENT


def is_given(call: Call, input_: Input) -> bool:
    return info_of(call, input_).type is not OMITTED


def name_of(call: Call, input_: Input) -> str:
    """The parameter's name in backticks, for a message."""
    if isinstance(input_, int) and call.revision:
        parameter = parameter_at(call.revision.operands, input_)
        return code(parameter.name if parameter else str(input_))
    return code(str(input_))


def shape_of(call: Call, input_: Input = 0, *, least: int = 0) -> Shape:
    """The shape of an input that needs at least `least` axes. Raises Unknown without a rank."""
    shape = known(info_of(call, input_).shape)
    if len(shape) < least:
        raise Mismatch(f"{name_of(call, input_)} has the rank {len(shape)}, not {least} or more")
    return shape


def ranked(call: Call, input_: Input, rank: int) -> Shape:
    """The sizes of an input that must have this rank. They are unknown if it is left out."""
    shape = info_of(call, input_).shape
    if shape is not None and len(shape) != rank:
        raise Mismatch(f"{name_of(call, input_)} has the rank {len(shape)}, not {rank}")
    return (None,) * rank if shape is None else shape


def size_at(call: Call, input_: Input, axis: int) -> Size:
    """Unknown where the input lacks the axis."""
    shape = info_of(call, input_).shape or ()
    return shape[axis] if -len(shape) <= axis < len(shape) else None


def integers(call: Call, name: str) -> list[int]:
    """The values of an attribute or a constant input; empty if left out. Raises Unknown."""
    return known(call.integers(name))


def integer(call: Call, name: str, default: int = 0) -> int:
    """`default` serves where neither the node nor the schema gives one. Raises Unknown."""
    found = integers(call, name)
    return found[0] if found else default


def word(call: Call, name: str) -> str:
    """The value of a string attribute. Raises Unknown."""
    return "".join(map(str, known(call.constant(name))))


def elements(call: Call, name: str) -> Shape:
    """As `integers`, but an input may hold expressions and unknown sizes."""
    info = call.info(name)
    if info.type is OMITTED:
        return tuple(integers(call, name))
    if info.items is None and known(info.count) > MOST_INTEGERS:
        raise Unknown
    items = (None,) * known(info.count) if info.items is None else info.items
    return tuple([None if isinstance(item, float) else item for item in items])


def element(call: Call, name: str, default: Size = None) -> Size:
    """The one value of an attribute or input, or `default` where it is left out."""
    require_single(call, name)
    try:
        return (*elements(call, name), default)[0]
    except Unknown:
        return None


def axis_in(axis: int, rank: int, name: str = "axis") -> int:
    """Counted from the front."""
    if not -rank <= axis < rank:
        allowed = f"an axis is from {-rank} to {rank - 1}" if rank else "a scalar has no axis"
        raise Mismatch(f"{code(name)} is {axis}, but {allowed}")
    return axis % rank


def axes_in(axes: Sequence[int], rank: int, name: str = "axes") -> list[int]:
    found = [axis_in(axis, rank, name) for axis in axes]
    if len(set(found)) < len(found):
        raise Mismatch(f"{code(name)} has an axis twice")
    return found


def with_size(shape: Shape, axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis:][1:])


def same(call: Call, first: Size, second: Size, message: str) -> Size:
    """The plainer of two sizes that every run needs to be equal. `message` has `{}` for each.

    The walk learns from it, so do not use it for sizes that may broadcast.
    """
    if first == second or first is None or second is None:
        return second if first is None else first
    if dims.differ(first, second):
        before, between, after = message.split("{}")
        raise Mismatch(f"{before}{size_text(first)}{between}{size_text(second)}{after}")
    call.equalities.append((first, second))
    return min(first, second, key=lambda size: len(size) if isinstance(size, str) else 0)


def require_positive(call: Call, *sizes: Size) -> None:
    """Tells the walk that a run fails unless each of these is at least 1."""
    call.positive = call.positive.union(*map(zeros.needed_names, sizes))


def broadcast(*shapes: Shape) -> Shape:
    """As numpy does it."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape == result or not shape:
            continue
        spare = len(result) - len(shape)
        pairs = list(zip((1,) * -spare + result, (1,) * spare + shape, strict=True))
        if any(a != b and not may_stretch(a, b) and dims.differ(b, 1) for a, b in pairs):
            raise Mismatch(f"{shape_text(result)} and {shape_text(shape)} do not broadcast")
        result = tuple([a if a == b else dims.broadcast(a, b) for a, b in pairs])
    return result


def may_stretch(size: Size, target: Size) -> bool:
    return not dims.differ(size, 1) or not dims.differ(size, target)


def require_broadcast(call: Call, input_: Input, target: Shape | None) -> None:
    """The input is stretched to `target`, which itself cannot grow."""
    shape = info_of(call, input_).shape
    if shape is None or target is None:
        return
    if len(shape) > len(target) or not all(map(may_stretch, shape[::-1], target[::-1])):
        raise Mismatch(f"{name_of(call, input_)} does not broadcast to {shape_text(target)}")


def require_shape(call: Call, input_: Input, wanted: Shape | None) -> None:
    if wanted is not None and shapes_differ(info_of(call, input_).shape, wanted):
        raise Mismatch(f"{name_of(call, input_)} must have the shape {shape_text(wanted)}")


def require_single(call: Call, *inputs: Input) -> None:
    for input_ in inputs:
        if (count := info_of(call, input_).count) not in (None, 1):
            raise Mismatch(f"{name_of(call, input_)} has {count} elements, not one")


def divided(size: Size, parts: Size, message: str) -> Size:
    """A size that must be a multiple of `parts`, divided by it. `message` has `{}` for each."""
    if parts == 0 or dims.differ(dims.remainder(size, parts), 0):
        before, between, after = message.split("{}")
        raise Mismatch(f"{before}{size_text(size)}{between}{size_text(parts)}{after}")
    return dims.floor_divide(size, parts)


def like_input(call: Call) -> Shape | None:
    """The rule of an operator whose result has the shape of its first input."""
    return info_of(call, 0).shape


def unknown(rank: int) -> Shape:
    return (None,) * rank


def since(call: Call) -> int:
    """The version of the operator, which may be older than the opset."""
    return call.revision.since if call.revision else 1


def per_axis(call: Call, name: str, count: int, default: int) -> list[int]:
    """An attribute that has `count` values, or none."""
    values = integers(call, name)
    if (values or call.value(name)) and len(values) != count:
        raise Mismatch(f"{code(name)} has {counted(len(values), 'value')}, not {count}")
    return values or [default] * count


def as_shape(call: Call, name: str) -> Shape:
    """The elements of an input or attribute that lists sizes."""
    if (rank := call.info(name).rank) not in (None, 1):
        raise Mismatch(f"a shape is a list of sizes, not a tensor of rank {rank}")
    sizes = elements(call, name)
    if any(map(dims.is_negative, sizes)):
        raise Mismatch(f"the shape {shape_text(sizes)} has a negative size")
    return sizes
