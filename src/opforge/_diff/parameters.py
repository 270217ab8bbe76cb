"""Changes to which inputs, attributes and outputs there are, and to the values that they take."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed, span
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.parameters import as_listed, bounds, element_dtype
from opforge._catalog.wording import noun, type_text, value_text
from opforge._diff.changes import Change, change
from opforge._diff.matching import Matching

_Found = Iterator[tuple[str, str]]


def parameter_changes(
    old: m.Revision, new: m.Revision, matching: Matching, *, positional: bool
) -> Iterator[Change]:
    for before, after in matching.converted:
        message = f"{code(before.name)} moved from {noun(before)} to {noun(after)}"
        message += "" if before.name == after.name else f", as {code(after.name)}"
        yield change(f"{noun(before)}-to-{noun(after)}", message, [before], [after])
    for before in matching.removed:
        message = f"The {noun(before)} {code(before.name)} was removed"
        yield change(f"{noun(before)}-removed", message, [before])
    for after in matching.added:
        yield from _addition(after, positional)
    for before, after in matching.kept:
        if before == after:
            continue
        differences = [*_differences(before, after, positional)]
        if _same_kind(before, after) and not _only_lists_its_types(old, before, new, after):
            differences += _choices(before, after)
        for rule, message in differences:
            found = change(rule, message, [before], [after])
            spares_callers = rule == "output-now-optional" and _is_returned(new, after)
            yield replace(found, breaks=("runtimes",)) if spares_callers else found


def position_changes(
    old: m.Revision, new: m.Revision, matching: Matching, *, positional: bool
) -> Iterator[Change]:
    old_places, new_places = _places(old), _places(new)
    for before, after in matching.kept:
        was, now = (
            old_places.get((before.role, before.name)),
            new_places.get((after.role, after.name)),
        )
        if was != now:
            message = f"The {noun(after)} {code(after.name)} moved from position {was} to {now}"
            rule = f"{noun(after)}-moved" if positional else "binding-changed"
            yield change(rule, message, [before], [after])


def _places(revision: m.Revision) -> dict[tuple[str, str], int]:
    return {
        (slot.role, slot.name): place
        for slots in (revision.operands, revision.results)
        for place, slot in enumerate(slots, 1)
    }


def _needed(parameter: m.Parameter) -> bool:
    """Whether a node without it is invalid. A node states even the attributes that are derived."""
    return parameter.presence != "optional" and parameter.default is None


def _may_vanish(parameter: m.Parameter, positional: bool) -> bool:
    """An empty variadic takes no position. A node that names its inputs must still name it."""
    return positional and parameter.many is not None and parameter.many.minimum == 0


def _is_returned(revision: m.Revision, result: m.Parameter) -> bool:
    """A call returns the first result, and all up to the last required one."""
    position = revision.results.index(result)
    return position == 0 or any(map(_needed, revision.results[position:]))


def _addition(parameter: m.Parameter, positional: bool) -> Iterator[Change]:
    kind, name = noun(parameter), code(parameter.name)
    if _needed(parameter) and not _may_vanish(parameter, positional):
        yield change(f"required-{kind}-added", f"New required {kind} {name}", after=[parameter])
        return
    default = "" if parameter.default is None else f", by default {_default(parameter)}"
    yield change(f"{kind}-added", f"New optional {kind} {name}{default}", after=[parameter])
    # Only ONNX's variadic inputs, which no attribute counts, are absent from a call when empty.
    if _needed(parameter) and parameter.many and (kind == "output" or parameter.many.count_from):
        verb = "return" if kind == "output" else "need"
        message = f"Calls now {verb} the list {name}, even where it is empty"
        yield change("binding-changed", message, after=[parameter])


def _differences(before: m.Parameter, after: m.Parameter, positional: bool) -> _Found:
    if before.name != after.name:
        message = f"The {noun(after)} {code(before.name)} was renamed to {code(after.name)}"
        yield f"{noun(after)}-renamed", message
    yield from _presence(before, after, positional)
    yield from _arity(before, after)
    if _same_kind(before, after):
        yield from _defaults(before, after)
        yield from _bounds(before, after)
    else:
        was, now = type_text(before.type), type_text(after.type)
        yield "attribute-type-changed", f"{code(after.name)} changed from {was} to {now}"


def _only_lists_its_types(
    old: m.Revision, before: m.Parameter, new: m.Revision, after: m.Parameter
) -> bool:
    """Whether an attribute's choices just repeat its type variable, and are reported with that."""
    for revision, attribute in ((old, before), (new, after)):
        variable = revision.type_variable(attribute.binds)
        if variable is None:
            return False
        if attribute.choices and set(attribute.choices) != set(
            map(element_dtype, variable.allowed)
        ):
            return False
    return True


def _storage(type_: m.Type) -> m.Type:
    """Drops what a catalog knows beyond the registry, such as a subgraph's signature."""
    return m.GraphType() if isinstance(type_, m.GraphType) else type_


def _same_kind(before: m.Parameter, after: m.Parameter) -> bool:
    if before.role != "attribute" or _storage(before.type) == _storage(after.type):
        return True
    # ONNX stores a dtype as an int, and a catalog may or may not know that an int is one.
    return {before.type, after.type} == {m.DTypeType(), m.ScalarType("int64")}


def _presence(before: m.Parameter, after: m.Parameter, positional: bool) -> _Found:
    kind, name = noun(after), code(after.name)
    if _needed(after) and not _needed(before) and not _may_vanish(after, positional):
        yield f"{kind}-now-required", f"The {kind} {name} is now required"
    elif _needed(before) and not _needed(after) and not _may_vanish(before, positional):
        default = "" if after.default is None else f", by default {_default(after)}"
        yield f"{kind}-now-optional", f"The {kind} {name} is now optional{default}"
    elif before.presence == "derived" and after.presence != "derived":
        yield "binding-changed", f"{name} no longer follows from the inputs"
    elif after.presence == "derived" and before.presence != "derived":
        yield "binding-changed", f"{name} now follows from the inputs, so calls cannot give it"


def _arity(before: m.Parameter, after: m.Parameter) -> _Found:
    subject = f"The {noun(after)} {code(after.name)}"
    was, now = before.many, after.many
    if was and not now:
        yield "variadic-to-single", f"{subject} is now one value, not several"
    elif now and not was:
        yield "single-to-variadic", f"{subject} is now {span(now.minimum, now.maximum, 'value')}"
        if now.minimum > 1:
            yield "range-narrowed", f"{subject} can no longer be one value"
    elif was and now and (was.minimum, was.maximum) != (now.minimum, now.maximum):
        capped = now.maximum is not None and (was.maximum is None or now.maximum < was.maximum)
        spans = span(now.minimum, now.maximum, "value"), span(was.minimum, was.maximum, "value")
        rule = "range-narrowed" if capped or now.minimum > was.minimum else "range-widened"
        yield rule, "{} is now {}; it was {}".format(subject, *spans)


def _default(parameter: m.Parameter) -> str:
    assert parameter.default is not None
    return code(value_text(parameter.default, parameter.type))


def _stored(value: m.Value | None, parameter: m.Parameter) -> m.Value | None:
    is_dtype = isinstance(parameter.type, m.DTypeType) and isinstance(value, str)
    return DTYPE_CODES.get(str(value), value) if is_dtype else value


def _defaults(before: m.Parameter, after: m.Parameter) -> _Found:
    name = code(after.name)
    is_same = _stored(before.default, before) == _stored(after.default, after)
    if before.any_case and after.any_case:
        is_same = str(before.default).lower() == str(after.default).lower()
    if is_same or _needed(before) or _needed(after):
        return
    if before.default is None:
        yield "default-added", f"{name} now has a stated default, {_default(after)}"
    elif after.default is None:
        yield "default-removed", f"{name} no longer defaults to {_default(before)}"
    else:
        was, now = _default(before), _default(after)
        yield "default-changed", f"The default of {name} changed from {was} to {now}"


_BOUND_NAMES = {
    "value": ("minimum of", "maximum of"),
    "length": ("least length of", "greatest length of"),
    "items": ("minimum of the items of", "maximum of the items of"),
}


def _bounds(before: m.Parameter, after: m.Parameter) -> _Found:
    # Any list has a length of at least 0.
    old, new = (
        {(b.of, b.is_upper): b.limit for b in bounds(p) if b != ("length", False, 0)}
        for p in (before, after)
    )
    for of, is_upper in old | new:
        was, now = old.get((of, is_upper)), new.get((of, is_upper))
        subject = f"The {_BOUND_NAMES[of][is_upper]} {code(after.name)}"
        if now is None:
            yield "range-widened", f"{subject}, {was}, was dropped"
        elif was is None:
            yield "range-narrowed", f"{subject} is now {now}"
        elif was != now:
            rule = "range-narrowed" if (now < was) == is_upper else "range-widened"
            yield rule, f"{subject} changed from {was} to {now}"


def _lists(parameter: m.Parameter, choices: Container[object], value: m.Value | None) -> bool:
    return (as_listed(value, parameter) if isinstance(value, str) else value) in choices


def _choices(before: m.Parameter, after: m.Parameter) -> _Found:
    name = code(after.name)
    was, now = (
        {_stored(choice, p): code(value_text(choice, p.type)) for choice in p.choices}
        for p in (before, after)
    )
    if was and now:
        if lost := [text for choice, text in was.items() if not _lists(after, now, choice)]:
            yield "choices-narrowed", f"{name} no longer allows {listed(lost, 'or')}"
        elif before.any_case and not after.any_case:
            yield "choices-narrowed", f"{name} no longer takes its choices in any letter case"
        if gained := [text for choice, text in now.items() if not _lists(before, was, choice)]:
            yield "choices-widened", f"{name} now also allows {listed(gained)}"
        elif after.any_case and not before.any_case:
            yield "choices-widened", f"{name} now takes its choices in any letter case"
    elif now:
        yield "choices-narrowed", f"{name} now allows only {listed(now.values(), 'or')}"
    elif was:
        yield "choices-widened", f"{name} now allows any value"
