"""Changes to which inputs, attributes and outputs there are, and to the values that they take."""

from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._compare.changes import Change, change
from opforge._compare.matching import Matching
from opforge._graphs.phrases import code, listed, noun, span
from opforge.model._onnx_names import DTYPE_CODES
from opforge.model._wording import type_text, value_text

_Found = Iterator[tuple[str, str]]


def parameter_changes(matching: Matching) -> Iterator[Change]:
    for before, after in matching.converted:
        message = f"{code(before.name)} moved from {noun(before)} to {noun(after)}"
        message += "" if before.name == after.name else f", as {code(after.name)}"
        yield change(f"{noun(before)}-to-{noun(after)}", message, [before], [after])
    for before in matching.removed:
        message = f"The {noun(before)} {code(before.name)} was removed"
        yield change(f"{noun(before)}-removed", message, [before])
    yield from map(_addition, matching.added)
    for before, after in matching.kept:
        if before != after:
            for rule, message in _differences(before, after):
                yield change(rule, message, [before], [after])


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


def _addition(parameter: m.Parameter) -> Change:
    kind, name = noun(parameter), code(parameter.name)
    if _needed(parameter) and not (parameter.many and parameter.many.minimum == 0):
        return change(f"required-{kind}-added", f"New required {kind} {name}", after=[parameter])
    default = "" if parameter.default is None else f", by default {_default(parameter)}"
    return change(f"{kind}-added", f"New optional {kind} {name}{default}", after=[parameter])


def _differences(before: m.Parameter, after: m.Parameter) -> _Found:
    if before.name != after.name:
        message = f"The {noun(after)} {code(before.name)} was renamed to {code(after.name)}"
        yield f"{noun(after)}-renamed", message
    yield from _presence(before, after)
    yield from _arity(before, after)
    if before.role == "attribute" and _storage(before.type) != _storage(after.type):
        was, now = type_text(before.type), type_text(after.type)
        if _retyped(before.type, after.type):
            yield "attribute-type-changed", f"{code(after.name)} changed from {was} to {now}"
            return
    yield from _defaults(before, after)
    yield from _minimum(before, after)
    # The choices of an attribute that sets a type variable are reported with that variable.
    if not (before.binds and after.binds):
        yield from _choices(before, after)


def _storage(type_: m.Type) -> m.Type:
    """Drops what a catalog knows beyond the registry, such as a subgraph's signature."""
    return m.GraphType() if isinstance(type_, m.GraphType) else type_


def _retyped(before: m.Type, after: m.Type) -> bool:
    # ONNX stores a dtype as an int, and a catalog may or may not know that an int is one.
    return {before, after} != {m.DTypeType(), m.ScalarType("int64")}


def _presence(before: m.Parameter, after: m.Parameter) -> _Found:
    kind, name = noun(after), code(after.name)
    if _needed(after) and not _needed(before):
        yield f"{kind}-now-required", f"The {kind} {name} is now required"
    elif _needed(before) and not _needed(after):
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


def _stored_default(parameter: m.Parameter) -> m.Value | None:
    default = parameter.default
    is_dtype = isinstance(parameter.type, m.DTypeType) and isinstance(default, str)
    return DTYPE_CODES.get(str(default), default) if is_dtype else default


def _defaults(before: m.Parameter, after: m.Parameter) -> _Found:
    name = code(after.name)
    if _stored_default(before) == _stored_default(after) or _needed(before) or _needed(after):
        return
    if before.default is None:
        yield "default-added", f"{name} now has a stated default, {_default(after)}"
    elif after.default is None:
        yield "default-removed", f"{name} no longer defaults to {_default(before)}"
    else:
        was, now = _default(before), _default(after)
        yield "default-changed", f"The default of {name} changed from {was} to {now}"


def _minimum(before: m.Parameter, after: m.Parameter) -> _Found:
    is_list = isinstance(after.type, m.ListType)
    was, now = ((p.minimum or None) if is_list else p.minimum for p in (before, after))
    if was == now:
        return
    subject = f"The {'least length' if is_list else 'minimum'} of {code(after.name)}"
    if now is None:
        yield "range-widened", f"{subject}, {was}, was dropped"
    elif was is None:
        yield "range-narrowed", f"{subject} is now {now}"
    else:
        rule = "range-narrowed" if now > was else "range-widened"
        yield rule, f"{subject} changed from {was} to {now}"


def _choices(before: m.Parameter, after: m.Parameter) -> _Found:
    def values(choices: Iterable[m.Atom], conjunction: str) -> str:
        return listed((code(value_text(c, after.type)) for c in choices), conjunction)

    name, was, now = code(after.name), set(before.choices), set(after.choices)
    if was and now:
        if lost := [choice for choice in before.choices if choice not in now]:
            yield "choices-narrowed", f"{name} no longer allows {values(lost, 'or')}"
        if gained := [choice for choice in after.choices if choice not in was]:
            yield "choices-widened", f"{name} now also allows {values(gained, 'and')}"
    elif now:
        yield "choices-narrowed", f"{name} now allows only {values(after.choices, 'or')}"
    elif was:
        yield "choices-widened", f"{name} now allows any value"
