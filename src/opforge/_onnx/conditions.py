"""Whether the catalog's conditions hold for a call. None means that it is not known."""

from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.calls import Call
from opforge._onnx.value_info import Shape, shapes_differ
from opforge._onnx.value_types import OMITTED
from opforge._onnx.windows import pooled_axes


def all_hold(conditions: Iterable[m.Condition], call: Call) -> bool | None:
    verdicts = {verdict for condition in conditions for verdict in _verdicts(condition, call)}
    return False if False in verdicts else None if None in verdicts else True


def any_holds(alternatives: Iterable[Iterable[m.Condition]], call: Call) -> bool | None:
    return _any({all_hold(conditions, call) for conditions in alternatives})


def _any(verdicts: set[bool | None]) -> bool | None:
    return True if True in verdicts else None if None in verdicts else False


def _verdicts(condition: m.Condition, call: Call) -> Iterator[bool | None]:
    name = condition.parameter
    if condition.given is not None and condition.is_result:
        yield any(slot.parameter.name == name for slot in call.output_slots()) == condition.given
    elif condition.given is not None:
        yield _is(_is_given(call, name), condition.given)
    if condition.empty is not None:
        yield _is(_is_empty(call, name), condition.empty)
    if condition.among or condition.outside or condition.below is not None:
        items = call.constant(name)
        yield None if items is None else any(_passes(condition, item) for item in items)
    if condition.inner_axis_of:
        yield _is_inner_axis(call.integers(name), call.info(condition.inner_axis_of).shape)
    if condition.sizes:
        yield _SIZE_TESTS[condition.sizes](call, name)
    if condition.dtypes or condition.min_rank is not None or condition.max_rank is not None:
        yield from _tensor_verdicts(condition, call)


def _is(found: bool | None, wanted: bool) -> bool | None:
    return None if found is None else found == wanted


def _is_given(call: Call, name: str) -> bool | None:
    if call.hides(name):
        return None
    return call.value(name) is not None or call.info(name).type is not OMITTED


def _is_empty(call: Call, name: str) -> bool | None:
    if name in call.attributes:
        attribute, items = call.value(name), call.constant(name)
        if attribute is not None and attribute.type == attribute.TENSOR:
            return 0 in attribute.t.dims
        return None if items is None else not items
    info = call.info(name)
    return info.type is OMITTED or (None if info.count is None else info.count == 0)


def _passes(condition: m.Condition, item: m.Atom) -> bool:
    if condition.among and item not in condition.among:
        return False
    if item in condition.outside:
        return False
    return condition.below is None or (isinstance(item, int | float) and item < condition.below)


def _is_inner_axis(axis: list[int] | None, shape: Shape | None) -> bool | None:
    if axis == [-1]:
        return False
    return None if not axis or shape is None else any(size != 1 for size in shape[axis[0] :][1:])


def _is_uneven(call: Call, name: str) -> bool | None:
    if name in call.subgraphs:
        return _branches_differ(call)
    first, *others = [s.info.shape for s in call.input_slots() if s.parameter.name == name] or [()]
    if any(shapes_differ(first, other) for other in others):
        return True
    is_certain = first is not None and None not in first
    return False if all(is_certain and other == first for other in others) else None


def _branches_differ(call: Call) -> bool:
    """Only a known difference counts, since no runtime compares the branch that it skips."""
    first, *others = (graph.outputs for graph in call.subgraphs.values())
    pairs = (pair for other in others for pair in zip(first, other, strict=False))
    return any(shapes_differ(a.shape, b.shape) for a, b in pairs)


def _overhangs(call: Call, name: str) -> bool | None:
    axes = pooled_axes(call)
    return None if axes is None else _any({axis.overhangs for axis in axes})


def _is_short(call: Call, name: str) -> bool | None:
    mask, keys, past = (call.info(input_) for input_ in (name, "K", "past_key"))
    if not mask.shape or not keys.shape or not (past.shape or past.type is OMITTED):
        return None
    length, *parts = mask.shape[-1], *(k.shape[-2:][0] for k in (keys, past) if k.shape)
    numbers = [part for part in parts if isinstance(part, int)]
    if isinstance(length, int) and numbers == parts:
        return length < sum(numbers)
    return False if length is not None and parts == [length] else None


def _is_unsorted(call: Call, name: str) -> bool | None:
    axes = call.integers(name)
    return None if axes is None else axes != sorted(axes)


_SIZE_TESTS = {
    "uneven": _is_uneven,
    "overhangs": _overhangs,
    "short": _is_short,
    "unsorted": _is_unsorted,
}


def _tensor_verdicts(condition: m.Condition, call: Call) -> Iterator[bool | None]:
    info = call.info(condition.parameter)
    if info.type is OMITTED:
        yield False
    if condition.dtypes:
        yield element_dtype(info.type) in condition.dtypes if info.type else None
    if condition.min_rank is not None:
        yield None if info.rank is None else info.rank >= condition.min_rank
    if condition.max_rank is not None:
        yield None if info.rank is None else info.rank <= condition.max_rank
