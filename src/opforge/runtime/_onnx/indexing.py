"""numpy's basic indexing on tensors, with one integer tensor as an index; and their sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opforge import model as m
from opforge._onnx.tensors import INTEGERS
from opforge.runtime._attributes import shown
from opforge.runtime._onnx import literals, magnitudes
from opforge.runtime._onnx.calls import call_standard, current_opset
from opforge.runtime._onnx.scope import CURRENT, root_of
from opforge.runtime._onnx.values import Tensor, as_weak, eager_value, info_of, is_eager, is_value
from opforge.runtime._schema import CallError

_FIRST, _LAST = -(2**63), 2**63 - 1
# Past any size. ONNX Runtime reads the largest int32 and int64 as "to the end" in both directions.
_FAR = 2**62
_WHOLE = slice(None)


class BadIndex(CallError, IndexError):
    """An IndexError, as numpy's is."""


def sizes(x: Tensor) -> tuple[Any, ...]:
    # Reading sizes is no call, so it also works after the graph's `with` block.
    if CURRENT.get().scope is None and (root := root_of(x)):
        with root.entered(""):
            return sizes(x)
    return tuple(_size(x, axis) for axis in range(x.ndim))


def _size(x: Tensor, axis: int) -> Any:
    shape, scope = info_of(x).shape, CURRENT.get().scope
    if shape is not None and isinstance(shape[axis], int):
        return shape[axis]
    made = scope.made if scope else {}
    if ("shape", id(x)) not in made:
        is_misread = scope and scope.root.has_disputed_size and None in (shape or ())
        made["shape", id(x)] = (
            x,
            call_standard("Shape", _without_inferred_sizes(x) if is_misread else x),
        )
    if ("size", id(x), axis) not in made:
        size = call_standard("Gather", made["shape", id(x)][1], axis)
        made["size", id(x), axis] = as_weak(size, magnitudes.of_size(x, axis))
    return made["size", id(x), axis]


def _without_inferred_sizes(x: Tensor) -> Any:
    """ONNX Runtime replaces Shape by what onnx infers, even where its kernel gives another size.

    This Reshape copies every axis, but with zeros that inference cannot foresee.
    """
    return call_standard("Reshape", x, call_standard("Size", x) * np.zeros(x.ndim, np.int64))


def transposed(x: Tensor) -> Any:
    if _is_at_hand(x):
        return _eager_like(x, x.numpy().T)
    return x if info_of(x).rank in (0, 1) else call_standard("Transpose", x)


def _is_at_hand(*values: Any) -> bool:
    return CURRENT.get().scope is None and all(map(is_eager, filter(is_value, values)))


def _eager_like(x: Tensor, array: Any) -> Any:
    dtype = x.numpy().dtype
    return eager_value(m.TensorType(info_of(x).dtype), np.array(array, dtype, order="C"))


def indexed(x: Tensor, index: Any) -> Any:
    items = [_checked(item) for item in (index if isinstance(index, tuple) else (index,))]
    if sum(item is ... for item in items) > 1:
        raise BadIndex("an index can have only one `...`")
    if sum(bool(_rank(item)) for item in items) > 1:
        raise BadIndex("only one index can be a tensor with axes; for more, use GatherND")
    rank, used = info_of(x).rank, sum(item is not None and item is not ... for item in items)
    if rank is not None and used > rank:
        raise BadIndex(f"{used} indices are too many for {info_of(x)}")
    bounds = (b for item in items if isinstance(item, slice) for b in _bounds(item))
    if _is_at_hand(x, *items, *bounds):
        try:
            return _eager_like(x, x.numpy()[tuple(map(_for_numpy, items))])
        except IndexError as error:
            raise BadIndex(str(error)) from None
    split = next((i for i, item in enumerate(items) if item is ...), len(items))
    left, right = items[:split], items[split + 1 :]
    if rank is not None:
        left, right = [*left, *[_WHOLE] * (rank - used), *right], []
    result = _picked(_sliced(x, left, right), left, right)
    return _moved_to_front(result, left, right) if _is_scattered(items) else result


def _checked(item: Any) -> Any:
    if item is None or item is ...:
        return item
    if not isinstance(item, slice):
        return _integers(item)
    start, stop, step = (None if bound is None else _integers(bound) for bound in _bounds(item))
    if any(map(_rank, (start, stop, step))):
        raise BadIndex("the bounds of a slice must be ints or scalar tensors")
    if isinstance(step, int) and step == 0:
        raise BadIndex("the step of a slice cannot be 0")
    return slice(start, stop, step)


def _integers(item: Any) -> Any:
    """A Python int, or a tensor of int64."""
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return max(-_FAR, min(int(item), _FAR))
    if isinstance(item, list | tuple) and any(map(is_value, item)):
        return _integers(call_standard("Concat", list(item), axis=0))
    if not is_value(item):
        try:
            literal = literals.read(item)
        except literals.Unsuitable:
            literal = None
        if literal and (literal.dtype in INTEGERS or not (literal.origin or literal.array.size)):
            return eager_value(m.TensorType("int64"), literal.array.astype(np.int64))
        raise BadIndex(
            f"an index must be an int, a slice, None, `...` or integers, not {shown(item)}"
        )
    info = info_of(item)
    if info.dtype not in INTEGERS:
        hint = "; for a mask, use Compress or Where" if info.dtype == "bool" else ""
        raise BadIndex(f"a tensor in an index must hold integers, but it is {info}{hint}")
    return item if info.dtype == "int64" else call_standard("Cast", item, to="int64")


def _bounds(item: slice) -> tuple[Any, Any, Any]:
    return item.start, item.stop, item.step


def _rank(item: Any) -> int:
    return item.ndim if is_value(item) else 0


def _for_numpy(item: Any) -> Any:
    if isinstance(item, slice):
        return slice(*(None if bound is None else int(bound) for bound in _bounds(item)))
    return item.numpy() if is_value(item) else item


def _sliced(x: Tensor, left: list[Any], right: list[Any]) -> Any:
    """One Slice for every axis. Where the rank is unknown, `right` counts from the end."""
    from_end = [item for item in right if item is not None]
    axes = [*enumerate(item for item in left if item is not None)]
    axes += enumerate(from_end, -len(from_end))
    cuts = [(axis, _cut(x, axis, item)) for axis, item in axes if isinstance(item, slice)]
    rows = [(*cut[:2], axis, cut[2]) for axis, cut in cuts if cut]
    if not rows:
        return x
    starts, ends, axis_list, steps = map(list, zip(*rows, strict=True))
    is_plain = all(isinstance(step, int) and step == 1 for step in steps)
    if current_opset() >= 10:
        return call_standard("Slice", x, starts, ends, axis_list, None if is_plain else steps)
    if not is_plain or any(map(is_value, starts + ends)):
        raise BadIndex("before opset 10, a slice has no step, and only ints as bounds")
    return call_standard("Slice", x, starts=tuple(starts), ends=tuple(ends), axes=tuple(axis_list))


def _cut(x: Tensor, axis: int, item: slice) -> tuple[Any, Any, Any] | None:
    """Slice's start, end and step for one axis; None if it keeps all."""
    start, stop, step = _bounds(item)
    step = 1 if step is None else step
    if not any(map(is_value, (start, stop, step))) and (start or 0, stop, step) == (0, None, 1):
        return None
    backward = step < 0
    end = _choose(backward, _FIRST, _LAST) if stop is None else stop
    if backward is not False and isinstance(end, int) and end == 2**31 - 1:
        end = _FAR
    if start is None:
        return _choose(backward, -1, 0), end, step
    if backward is not False and (is_value(start) or start < 0):
        # Going back from before the first element, numpy gives nothing and ONNX gives that one.
        end = _choose(backward, _choose(start + _size(x, axis) < 0, 0, end), end)
    return start, end, step


def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    if isinstance(condition, bool):
        return then if condition else otherwise
    return call_standard("Where", condition, then, otherwise)


def _picked(x: Any, left: list[Any], right: list[Any]) -> Any:
    for items, axis, direction in ((left, 0, 1), (right[::-1], -1, -1)):
        for item in items:
            if item is None:
                x = _unsqueezed(x, axis)
            elif not isinstance(item, slice):
                x = _gathered(x, item, axis)
            axis += direction * _axes_from(item)
    return x


def _axes_from(item: Any) -> int:
    """How many of the result's axes come from an item of the index."""
    return 1 if item is None or isinstance(item, slice) else _rank(item)


def _unsqueezed(x: Any, axis: int) -> Any:
    if current_opset() < 13:
        return call_standard("Unsqueeze", x, axes=(axis,))
    return call_standard("Unsqueeze", x, [axis])


def _gathered(x: Any, index: Any, axis: int) -> Any:
    if current_opset() < 11 and isinstance(index, int) and index < 0:
        index += _size(x, axis)
    try:
        return call_standard("Gather", x, index, axis=axis)
    except CallError as error:
        raise BadIndex(str(error)) from None


def _is_scattered(items: list[Any]) -> bool:
    """Whether an index with axes is apart from an int. numpy then puts its axes first."""
    places = [i for i, item in enumerate(items) if isinstance(item, int) or is_value(item)]
    return any(map(_rank, items)) and places[-1] - places[0] >= len(places)


def _moved_to_front(x: Tensor, left: list[Any], right: list[Any]) -> Any:
    items = [*left, *[_WHOLE] * (x.ndim - sum(map(_axes_from, left + right))), *right]
    place = next(i for i, item in enumerate(items) if _rank(item))
    first = sum(map(_axes_from, items[:place]))
    moved = range(first, first + _rank(items[place]))
    order = (*moved, *(axis for axis in range(x.ndim) if axis not in moved))
    return call_standard("Transpose", x, perm=order) if first else x


OPERATIONS: dict[str, Callable[..., Any]] = {"[]": indexed, "sizes": sizes, "T": transposed}
