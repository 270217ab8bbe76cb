"""Compares two declared schemas. A change breaks where PyTorch's own check refuses it.

So does a new required argument after the first `out`, which that check overlooks.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog import schemas
from opforge._catalog.wording import noun
from opforge._diff.changes import Change, by_importance, change

_INT, _NUMBER = schemas.NAMED_TYPES["int"], schemas.NAMED_TYPES["Scalar"]
_NUMBERS = [schemas.NAMED_TYPES[name] for name in ("int", "float", "complex")]
_OPEN_ENDS = {"any_arguments": "takes any further arguments", "any_results": "returns any results"}


def compare_schemas(old: m.Revision, new: m.Revision) -> list[Change]:
    changes = [*_argument_changes(old.parameters, new.parameters), *_result_changes(old, new)]
    for trait, predicate in _OPEN_ENDS.items():
        if (trait in old.traits) != (trait in new.traits):
            verb = "now" if trait in new.traits else "no longer"
            changes.append(change("binding-changed", f"It {verb} {predicate}"))
    changes += membership_changes(old.tags, new.tags, "tag", "tags-changed", "tags-changed")
    if old.doc and new.doc and old.doc.split() != new.doc.split():
        changes.append(change("doc-changed", "The description changed"))
    return by_importance(changes)


def membership_changes(
    old: Sequence[str], new: Sequence[str], singular: str, gain_rule: str, loss_rule: str
) -> Iterator[Change]:
    for rule, verb, these, others in (
        (gain_rule, "gained", new, old),
        (loss_rule, "lost", old, new),
    ):
        if names := [code(name) for name in these if name not in others]:
            yield change(rule, f"It {verb} the {singular}{'s' * (len(names) > 1)} {listed(names)}")


def _first_out(parameters: Sequence[m.Parameter]) -> int:
    return next((at for at, p in enumerate(parameters) if schemas.is_out(p)), len(parameters))


def _argument_changes(old: Sequence[m.Parameter], new: Sequence[m.Parameter]) -> Iterator[Change]:
    """Arguments keep their positions, except that new ones may go before the first `out`."""
    old_out, new_out = _first_out(old), _first_out(new)
    old_names, places = {p.name for p in old}, {p.name: at for at, p in enumerate(new)}
    added = {at: p for at, p in enumerate(new) if p.name not in old_names}
    moved, removed = [], False
    for at, before in enumerate(old):
        expected = at if at < old_out else at - old_out + new_out
        if before.name in places:
            after = new[places[before.name]]
            moved += [(before, after)] if places[before.name] != expected else []
        elif expected in added:
            after = added.pop(expected)
            message = f"The argument {code(before.name)} was renamed to {code(after.name)}"
            yield change(f"{noun(after)}-renamed", message, [before], [after])
        else:
            removed = True
            message = f"The argument {code(before.name)} was removed"
            yield change(f"{noun(before)}-removed", message, [before])
            continue
        yield from _changes_within(before, after)
    for after in added.values():
        text = code(schemas.parameter_text(after))
        if after.default is None:
            yield change(
                f"required-{noun(after)}-added", f"New required argument {text}", [], [after]
            )
        else:
            yield change(f"{noun(after)}-added", f"New argument {text}", [], [after])
    if moved and not removed:
        befores, afters = zip(*moved, strict=True)
        names = listed(code(after.name) for after in afters)
        yield change("input-moved", f"The position of {names} changed", befores, afters)


def _changes_within(before: m.Parameter, after: m.Parameter) -> Iterator[Change]:
    for rule, predicate in _differences(before, after):
        yield change(rule, f"{code(after.name)} {predicate}", [before], [after])


def _differences(before: m.Parameter, after: m.Parameter) -> Iterator[tuple[str, str]]:
    if before.type != after.type:
        widened = _may_replace(before.type, after.type)
        yield "types-widened" if widened else "types-narrowed", _retyping(before, after)
    if _aliasing(before) != _aliasing(after):
        yield "aliasing-changed", _realiasing(before, after)
    if after.keyword_only and not before.keyword_only:
        yield "binding-changed", "must now be given by name"
    elif before.keyword_only and not after.keyword_only:
        yield "binding-added", "can now be given by position"
    was, now = (
        None if p.default is None else code(schemas.default_text(p)) for p in (before, after)
    )
    if was and not now:
        yield f"{noun(after)}-now-required", f"no longer defaults to {was}"
    elif now and not was:
        yield f"{noun(after)}-now-optional", f"now defaults to {now}"
    elif _stored_default(before) != _stored_default(after):
        yield "default-changed", f"now defaults to {now}, not {was}"


def _result_changes(old: m.Revision, new: m.Revision) -> Iterator[Change]:
    if len(old.results) != len(new.results):
        rule = "output-removed" if len(new.results) < len(old.results) else "required-output-added"
        was, now = (code(schemas.results_text(r), whole=True) for r in (old, new))
        yield change(rule, f"It now returns {now}, not {was}", old.results, new.results)
        return
    for position, (before, after) in enumerate(zip(old.results, new.results, strict=True), 1):
        subject = f"Result {position}" if len(old.results) > 1 else "The result"
        found = []
        if before.name != after.name:
            was, now = (f"named {code(r.name)}" if r.name else "unnamed" for r in (before, after))
            found.append(("output-renamed", f"was {was} and is now {now}", True))
        if before.type != after.type:
            breaks = not _may_replace(after.type, before.type)
            found.append(("output-type-changed", _retyping(before, after), breaks))
        if _aliasing(before) != _aliasing(after):
            found.append(("aliasing-changed", _realiasing(before, after), True))
        for rule, predicate, breaks in found:
            made = change(rule, f"{subject} {predicate}", [before], [after])
            yield replace(made, breaks=(made.breaks or ("callers",)) if breaks else ())


def _retyping(before: m.Parameter, after: m.Parameter) -> str:
    was, now = (code(schemas.spelt_type(parameter.type)) for parameter in (before, after))
    return f"changed from {was} to {now}"


def _aliasing(parameter: m.Parameter) -> object:
    return parameter.alias, parameter.element_alias


def _realiasing(before: m.Parameter, after: m.Parameter) -> str:
    was, now = (code(schemas.annotated_type(parameter)) for parameter in (before, after))
    if schemas.is_written(before) == schemas.is_written(after):
        return f"changed its aliases, from {was} to {now}"
    return f"is {'now' if schemas.is_written(after) else 'no longer'} mutated: {was} became {now}"


def _stored_default(parameter: m.Parameter) -> str:
    """As text, since 1, 1.0 and True are three defaults."""
    names = schemas.ENUMERATIONS.get(schemas.without_optional(parameter.type), ())
    return repr(names.index(parameter.default) if parameter.default in names else parameter.default)


def _may_replace(old: m.Type, new: m.Type) -> bool:
    """Whether `new` takes every value of `old`, and is declared with the same length."""
    was, now = (getattr(schemas.without_optional(type_), "length", None) for type_ in (old, new))
    return was == now and _is_subtype(_stored_type(old), _stored_type(new))


def _stored_type(type_: m.Type) -> m.Type:
    """The dispatcher sees a SymInt, a dtype, a layout and a memory format as ints."""
    match type_:
        case m.OptionalType(element):
            return m.OptionalType(_stored_type(element))
        case m.ListType(element):
            return m.ListType(_stored_type(element))
    is_int = type_ in schemas.ENUMERATIONS or type_ == schemas.NAMED_TYPES["SymInt"]
    return _INT if is_int else type_


def _is_subtype(narrow: m.Type, wide: m.Type) -> bool:
    if narrow == wide or wide == m.OpaqueType("Any"):
        return True
    if isinstance(wide, m.OptionalType):
        is_none = narrow == m.OpaqueType("NoneType")
        return is_none or _is_subtype(schemas.without_optional(narrow), wide.element)
    return wide == _NUMBER and narrow in _NUMBERS
