"""Inputs and results for frameworks in which any slot may hold a list of tensors."""

from collections.abc import Sequence
from typing import Any

from opforge.runtime._attributes import shown
from opforge.runtime._schema import Invocation, Slot


def items_of(call: Invocation, slot: Slot, given: object) -> list[Any]:
    """What a call gives for an input, as a list."""
    operator, what = call.operator, f"input `{slot.name}`"
    if given is None:
        if not slot.optional:
            raise operator.error(f"{what} is required, so it cannot be None")
        return []
    if slot.many is None:
        return [given]
    if not isinstance(given, list | tuple):
        raise operator.error(f"{what} must be a list of tensors, not {shown(given)}")
    operator.check_count(what, len(given), slot.many)
    return list(given)


def is_lone_list(slots: Sequence[Slot]) -> bool:
    """Whether `_outputs` counts the items of one result, rather than results."""
    return len(slots) == 1 and slots[0].many is not None


def wanted_results(call: Invocation) -> int:
    operator = call.operator
    return 1 if is_lone_list(operator.results) else operator.result_count(call.outputs)


def returned(call: Invocation, results: Sequence[Any]) -> Any:
    """One result bare, several as a tuple, and each list as a tuple."""
    operator = call.operator
    if is_lone_list(operator.results) and call.outputs not in (None, len(results[0])):
        raise operator.error(f"`_outputs` is {call.outputs}, but it gives {len(results[0])}")
    kept = [tuple(r) if isinstance(r, list) else r for r in results[: wanted_results(call)]]
    return kept[0] if len(kept) == 1 else tuple(kept) or None
