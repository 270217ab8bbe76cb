"""Whether a change touches the nodes of one call."""

from collections.abc import Callable
from typing import Literal

from opforge import model as m
from opforge._catalog.parameters import broken_bound, outside_choices, shared_variable
from opforge._diff.changes import Change
from opforge._onnx.attributes import attribute_items
from opforge._onnx.calls import Call, Slot
from opforge._onnx.conditions import any_holds
from opforge._onnx.value_types import admits

# "maybe" where it depends on a type or value that the model does not reveal.
Effect = Literal["no", "maybe", "yes"]


def effect(change: Change, call: Call, target: m.Revision | None) -> Effect:
    """`target` is the revision that the nodes move to."""
    if "models" not in change.breaks:
        return "no"
    test = _TESTS.get(change.rule)
    # What has no test, such as a removal or a new required input, spares no node.
    verdict = test(change, call, target) if test and target else True
    return "maybe" if verdict is None else "yes" if verdict else "no"


def holds_only_default(change: Change, call: Call) -> bool:
    """Whether the attribute that a change removes could as well have been left out."""
    if change.rule != "attribute-removed" or (default := change.before[0].default) is None:
        return False
    items = default if isinstance(default, tuple) else (default,)
    # A dtype of 0 has no name.
    return call.constant(change.before[0].name) == ((0,) if default == "undefined" else items)


def _slots(call: Call, parameter: m.Parameter) -> list[Slot]:
    given = call.input_slots() if parameter.role == "operand" else call.output_slots()
    return [slot for slot in given if slot.parameter.name == parameter.name]


def _has(call: Call, parameter: m.Parameter) -> bool:
    if parameter.role == "attribute":
        return parameter.name in call.attributes
    return bool(_slots(call, parameter))


def _uses_it(change: Change, call: Call, target: m.Revision) -> bool:
    return any(_has(call, parameter) for parameter in change.before)


def _keeps_its_place(change: Change, call: Call, target: m.Revision) -> bool:
    """Even an empty name is one too many, once the place is gone."""
    is_input = change.before[0].role == "operand"
    given, places = (call.inputs, target.operands) if is_input else (call.declared, target.results)
    crowded = len(given) > len(places) and not (places and places[-1].many)
    return crowded or _uses_it(change, call, target)


def _is_converted(change: Change, call: Call, target: m.Revision) -> bool:
    (before,), (after,) = change.before, change.after
    if after.presence == "required" and after.default is None:
        return True
    return (_keeps_its_place if before.role == "operand" else _uses_it)(change, call, target)


def _lacks_it(change: Change, call: Call, target: m.Revision) -> bool | None:
    (parameter,) = change.before
    if not _has(call, parameter):
        return True
    if parameter.role != "attribute" or call.value(parameter.name) is not None:
        return False
    return True if parameter.name in call.unset else None


def _keeps_a_changed_default(change: Change, call: Call, target: m.Revision) -> bool | None:
    """Two defaults of an axis, such as 1 and -1, are the same at some rank."""
    (before,), (after,) = change.before, change.after
    rank = call.info(before.axis_of).rank if before.axis_of else None
    if rank and isinstance(before.default, int) and isinstance(after.default, int):
        return abs(before.default - after.default) != rank and _lacks_it(change, call, target)
    return _lacks_it(change, call, target)


def _changes_meaning(change: Change, call: Call, target: m.Revision) -> bool | None:
    meaning = change.meaning or m.MeaningChange(text="")
    given = {slot.parameter.name for slot in call.input_slots()}
    for name, values in meaning.unless.items():
        attribute = call.value(name)
        if not values and (attribute is not None or name in given):
            return False
        items = [] if attribute is None else attribute_items(attribute)
        if items and all(item in values for item in items):
            return False
    return any_holds(meaning.when, call) if meaning.when else True


def _has_lost_choice(change: Change, call: Call, target: m.Revision) -> bool | None:
    (before,), (after,) = change.before, change.after
    return None if call.hides(before.name) else bool(outside_choices(call.items(before), after))


def _is_out_of_range(change: Change, call: Call, target: m.Revision) -> bool | None:
    (before,), (after,) = change.before, change.after
    if before.role == "attribute":
        if call.hides(before.name):
            return None
        return call.value(before.name) is not None and bool(broken_bound(call.items(before), after))
    count, many = len(_slots(call, before)), after.many or m.Many(minimum=1, maximum=1)
    if count == 0 and after.presence == "optional":
        return False
    return count < many.minimum or (many.maximum is not None and count > many.maximum)


def _types(change: Change, call: Call) -> list[tuple[m.Parameter, m.Type | None]]:
    """The type of each value that the change concerns, with the parameter that it now meets."""
    return [
        (after, slot.type)
        for before, after in zip(change.before, change.after, strict=True)
        if before.role != "attribute"
        for slot in _slots(call, before)
    ]


def _has_lost_type(change: Change, call: Call, target: m.Revision) -> bool | None:
    values = _types(change, call)
    if any(type_ and not admits(target.allowed_types(p), type_) for p, type_ in values):
        return True
    settled = {shared_variable(parameter) for parameter, type_ in values if type_} - {""}
    doubtful = any(not type_ and shared_variable(p) not in settled for p, type_ in values)
    return None if doubtful else False


def _mixes_types(change: Change, call: Call, target: m.Revision) -> bool | None:
    types = [type_ for _, type_ in _types(change, call)]
    if len(set(types) - {None}) > 1:
        return True
    return None if None in types and len(types) > 1 else False


_TESTS: dict[str, Callable[[Change, Call, m.Revision], bool | None]] = {
    "meaning-changed": _changes_meaning,
    "attribute-to-input": _is_converted,
    "input-to-attribute": _is_converted,
    "attribute-renamed": _is_converted,
    "input-removed": _keeps_its_place,
    "output-removed": _keeps_its_place,
    "attribute-removed": _uses_it,
    "attribute-type-changed": _uses_it,
    "input-moved": _uses_it,
    "output-moved": _uses_it,
    "input-now-required": _lacks_it,
    "attribute-now-required": _lacks_it,
    "output-now-required": _lacks_it,
    "default-changed": _keeps_a_changed_default,
    "default-removed": _lacks_it,
    "choices-narrowed": _has_lost_choice,
    "range-narrowed": _is_out_of_range,
    "variadic-to-single": _is_out_of_range,
    "values-narrowed": _changes_meaning,
    "types-narrowed": _has_lost_type,
    "types-tied": _mixes_types,
}
