"""Changes to the types that inputs and outputs allow, whatever their variables are called."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.parameters import shared_variable
from opforge._catalog.wording import names, types_text
from opforge._diff.changes import Change, change
from opforge._diff.matching import Matching, Pair

_ANY_TENSOR = m.TensorType()
_EVERY_TENSOR = frozenset(map(m.TensorType, DTYPE_BY_CODE.values())) - {m.TensorType("undefined")}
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
    # Beside other types, "any tensor" is spelt out.
    if _ANY_TENSOR in others or others >= _EVERY_TENSOR:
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
        # Operator YAML makes up `T_X` for an `X` that lists its own types.
        is_known = variable_of(after) not in ("", f"T_{after.name}")
        named_by_variable = is_known and heirs[now] == 1
        labels = [variable_of(after)] if named_by_variable else [p.name for _, p in group]
        for key in _deltas(_allowed(old, before), _allowed(new, after)):
            subjects, members = found.setdefault(key, ([], []))
            subjects += labels
            members += group
    for (rule, predicate), (subjects, members) in found.items():
        subject = listed(dict.fromkeys(map(code, subjects)))
        befores, afters = zip(*members, strict=True)
        yield change(rule, f"{subject} {predicate}", befores, afters)


def _deltas(was: _Types, now: _Types) -> Iterator[tuple[str, str]]:
    if was == now:
        return
    lost, gained = _beyond(was, now), _beyond(now, was)
    if lost and gained and lost == was and gained == now:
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


def _tie(revision: m.Revision, parameter: m.Parameter) -> object:
    """Equal for parameters that always have the same type."""
    allowed = _allowed(revision, parameter)
    if len(allowed) == 1 and _ANY_TENSOR not in allowed:
        return allowed
    return shared_variable(parameter) or (parameter.role, parameter.name)


def _sharing_changes(old: m.Revision, new: m.Revision, slots: list[Pair]) -> Iterator[Change]:
    for parts in _merged(old, new, slots):
        befores, afters = zip(*chain(*parts), strict=True)
        newcomers = names(after for _, after in chain(*parts[1:]))
        message = f"{newcomers} must now have the type of {code(afters[0].name)}"
        yield change("types-tied", message, befores, afters)
    for parts in _merged(new, old, [(after, before) for before, after in slots]):
        afters, befores = zip(*chain(*parts), strict=True)
        leavers = names(after for after, _ in chain(*parts[1:]))
        message = f"{leavers} can now differ in type from {code(afters[0].name)}"
        yield change("types-untied", message, befores, afters)
    for before, after in slots:
        if before.many and after.many and before.many.homogeneous != after.many.homogeneous:
            subject = f"The values of {code(after.name)}"
            if after.many.homogeneous:
                yield change("types-tied", f"{subject} must now have one type", [before], [after])
            else:
                yield change("types-untied", f"{subject} can now differ in type", [before], [after])


def _merged(first: m.Revision, second: m.Revision, slots: list[Pair]) -> Iterator[list[list[Pair]]]:
    """Sets of parameters that could differ in the first revision and share a type in the second."""
    groups: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in slots:
        groups[shared_variable(pair[1])].append(pair)
    groups.pop("", None)
    for group in groups.values():
        if len(group) > 1 and not isinstance(_tie(second, group[0][1]), frozenset):
            parts: defaultdict[object, list[Pair]] = defaultdict(list)
            for pair in group:
                parts[_tie(first, pair[0])].append(pair)
            if len(parts) > 1:
                yield list(parts.values())
