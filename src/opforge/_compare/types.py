"""Changes to the types that inputs and outputs allow, whatever their variables are called."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from opforge import model as m
from opforge._compare.changes import Change, change
from opforge._compare.matching import Matching, Pair
from opforge._graphs.phrases import code, listed, names
from opforge.model._wording import types_text

_ANY_TENSOR = m.TensorType()
_Types = frozenset[m.Type]


def type_changes(old: m.Revision, new: m.Revision, matching: Matching) -> Iterator[Change]:
    slots = [pair for pair in matching.kept if pair[0].role != "attribute"]
    # An attribute can set a variable that no input or output has.
    used = {variable_of(after) for _, after in slots}
    setters = [(a, b) for a, b in matching.kept if a.binds and b.binds and b.binds not in used]
    yield from _allowed_changes(old, new, slots + setters)
    yield from _sharing_changes(old, new, slots)


def variable_of(parameter: m.Parameter) -> str:
    return parameter.type.name if isinstance(parameter.type, m.VariableType) else parameter.binds


def _allowed(revision: m.Revision, parameter: m.Parameter) -> _Types:
    if parameter.role != "attribute":
        return frozenset(revision.allowed_types(parameter) or [_ANY_TENSOR])
    variable = revision.type_variable(parameter.binds)
    return frozenset(variable.allowed if variable and variable.allowed else [_ANY_TENSOR])


def _beyond(types: _Types, others: _Types) -> _Types:
    """Those of `types` that `others` do not cover."""
    rest = types - others
    if _ANY_TENSOR in others:
        return frozenset(type_ for type_ in rest if not isinstance(type_, m.TensorType))
    return rest


def _allowed_changes(old: m.Revision, new: m.Revision, pairs: list[Pair]) -> Iterator[Change]:
    by_type: defaultdict[tuple[object, object], list[Pair]] = defaultdict(list)
    for before, after in pairs:
        by_type[variable_of(before) or before.type, variable_of(after) or after.type].append(
            (before, after)
        )
    heirs = Counter(now for _, now in by_type)
    # Variables that changed in the same way share one finding.
    found: dict[tuple[str, str], tuple[list[str], list[Pair]]] = {}
    for (_, now), group in by_type.items():
        before, after = group[0]
        named_by_variable = variable_of(after) and heirs[now] == 1
        labels = [variable_of(after)] if named_by_variable else [p.name for _, p in group]
        for key in _deltas(_allowed(old, before), _allowed(new, after)):
            subjects, members = found.setdefault(key, ([], []))
            subjects += labels
            members += group
    for (rule, predicate), (subjects, members) in found.items():
        subject = listed(dict.fromkeys(map(code, subjects)))
        yield change(rule, f"{subject} {predicate}", *zip(*members, strict=True))


def _deltas(was: _Types, now: _Types) -> Iterator[tuple[str, str]]:
    if was == now:
        return
    lost, gained = _beyond(was, now), _beyond(now, was)
    if lost and len(was) == len(now) == 1 and gained:
        yield "types-narrowed", f"changed from {types_text(was)} to {types_text(now)}"
        return
    if _ANY_TENSOR in lost:
        yield "types-narrowed", f"went from any dtype to only {types_text(now)}"
    elif lost:
        yield "types-narrowed", f"lost {types_text(lost)}"
    if _ANY_TENSOR in gained:
        yield "types-widened", "can now have any dtype"
    elif gained:
        yield "types-widened", f"gained {types_text(gained)}"


def shared_variable(parameter: m.Parameter) -> str:
    """The variable that ties this parameter's type to others', or "" where it is free."""
    return "" if parameter.many and not parameter.many.homogeneous else variable_of(parameter)


def _tie(revision: m.Revision, parameter: m.Parameter) -> object:
    """Equal for parameters that always have the same type."""
    allowed = _allowed(revision, parameter)
    if len(allowed) == 1 and _ANY_TENSOR not in allowed:
        return allowed
    return shared_variable(parameter) or (parameter.role, parameter.name)


def _sharing_changes(old: m.Revision, new: m.Revision, slots: list[Pair]) -> Iterator[Change]:
    for group in _newly_shared(old, new, slots):
        befores, afters = zip(*group, strict=True)
        yield change("types-tied", f"{names(afters)} must now have the same type", befores, afters)
    for group in _newly_shared(new, old, [(after, before) for before, after in slots]):
        afters, befores = zip(*group, strict=True)
        message = f"{names(afters)} no longer need the same type"
        yield change("types-untied", message, befores, afters)
    for before, after in slots:
        if before.many and after.many and before.many.homogeneous != after.many.homogeneous:
            rule, verb = (
                ("types-tied", "must now have")
                if after.many.homogeneous
                else ("types-untied", "no longer need")
            )
            message = f"The values of {code(after.name)} {verb} the same type"
            yield change(rule, message, [before], [after])


def _newly_shared(
    first: m.Revision, second: m.Revision, slots: Sequence[Pair]
) -> Iterator[list[Pair]]:
    """Groups that share a variable in the second revision and could differ in the first."""
    groups: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in slots:
        groups[shared_variable(pair[1])].append(pair)
    groups.pop("", None)
    for group in groups.values():
        if len({shared_variable(a) or id(a) for a, _ in group}) == 1:
            continue
        fixed = isinstance(_tie(second, group[0][1]), frozenset)
        if not fixed and len({_tie(first, a) for a, _ in group}) > 1:
            yield group
