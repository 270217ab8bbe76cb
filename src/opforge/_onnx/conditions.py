"""Whether the catalog's conditions hold for a call. None means that it is not known."""

from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.calls import Call
from opforge._onnx.value_types import OMITTED


def all_hold(conditions: Iterable[m.Condition], call: Call) -> bool | None:
    verdicts = {verdict for condition in conditions for verdict in _verdicts(condition, call)}
    return False if False in verdicts else None if None in verdicts else True


def _verdicts(condition: m.Condition, call: Call) -> Iterator[bool | None]:
    name = condition.parameter
    if condition.given is not None:
        yield _is(_is_given(call, name), condition.given)
    if condition.empty is not None:
        yield _is(_is_empty(call, name), condition.empty)
    if condition.among or condition.outside or condition.below is not None:
        items = call.constant(name)
        yield None if items is None else any(_passes(condition, item) for item in items)
    if condition.dtypes or condition.min_rank is not None or condition.max_rank is not None:
        yield from _tensor_verdicts(condition, call)


def _is(found: bool | None, wanted: bool) -> bool | None:
    return None if found is None else found == wanted


def _is_given(call: Call, name: str) -> bool | None:
    if call.hides(name):
        return None
    return call.value(name) is not None or call.known(name).type is not OMITTED


def _is_empty(call: Call, name: str) -> bool | None:
    if name in call.attributes:
        attribute, items = call.value(name), call.constant(name)
        if attribute is not None and attribute.type == attribute.TENSOR:
            return 0 in attribute.t.dims
        return None if items is None else not items
    known = call.known(name)
    return known.type is OMITTED or (None if known.count is None else known.count == 0)


def _passes(condition: m.Condition, item: m.Atom) -> bool:
    if condition.among and item not in condition.among:
        return False
    if item in condition.outside:
        return False
    return condition.below is None or (isinstance(item, int | float) and item < condition.below)


def _tensor_verdicts(condition: m.Condition, call: Call) -> Iterator[bool | None]:
    known = call.known(condition.parameter)
    if known.type is OMITTED:
        yield False
    if condition.dtypes:
        yield element_dtype(known.type) in condition.dtypes if known.type else None
    if condition.min_rank is not None:
        yield None if known.rank is None else known.rank >= condition.min_rank
    if condition.max_rank is not None:
        yield None if known.rank is None else known.rank <= condition.max_rank
