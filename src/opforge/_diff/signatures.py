"""Which changes break saved graphs, where a node states its types and counts as attributes.

TensorFlow fills in each attribute that an old node lacks with its default. The node stays valid if
its inputs and outputs then have the types that they had, in the same order. So two inputs can
become one list of two, while an input that gets a type attribute of its own may break every graph.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import element_dtype
from opforge._catalog.wording import noun, type_text
from opforge._diff.changes import Change, change, sparing
from opforge._diff.matching import Matching


class _Value(NamedTuple):
    """An input or output of an old node. `type` is a dtype, or made of that node's attributes."""

    type: str
    slot: m.Parameter

    @property
    def text(self) -> str:
        # Function bodies refer to an output by its name.
        return f"{self.slot.name}: {self.type}" if self.slot.role == "result" else self.type


def renamed_in_place(old: m.Revision, new: m.Revision, matching: Matching) -> Matching:
    """Inputs `a, b` that became `b, c` were both renamed, if their types stayed in place."""
    was, now = ([p.name for p in revision.operands] for revision in (old, new))
    if matching.converted or len(was) != len(now) or set(was) == set(now):
        return matching
    if _mismatch(old, new, old.operands, new.operands):
        return matching
    kept = [pair for pair in matching.kept if pair[0].role != "operand"]
    return matching._replace(
        kept=[*zip(old.operands, new.operands, strict=True), *kept],
        removed=[p for p in matching.removed if p.role != "operand"],
        added=[p for p in matching.added if p.role != "operand"],
    )


def judged_by_signature(
    old: m.Revision, new: m.Revision, changes: Iterable[Change]
) -> list[Change]:
    """`changes`, of which exactly those break models that make an old node invalid."""
    mismatches = {
        "operand": _mismatch(old, new, old.operands, new.operands),
        "result": _mismatch(old, new, old.results, new.results),
    }
    judged = []
    for found in changes:
        roles = {parameter.role for parameter in (*found.before, *found.after)}
        if any(map(mismatches.get, roles)):
            is_rename = found.rule == "output-renamed"
            judged.append(replace(found, breaks=("models",)) if is_rename else found)
        elif not roles or _restricts_attributes(old, new, found):
            judged.append(found)
        else:
            judged += sparing("models", [found])
    breaking = [found for found in judged if "models" in found.breaks]
    explained = {p.role for found in breaking for p in (*found.before, *found.after)}
    judged += [found for role, found in mismatches.items() if found and role not in explained]
    return [*judged, *_stricter_than_they_look(old, new)]


def _attributes(revision: m.Revision) -> dict[str, m.Parameter]:
    return {attribute.name: attribute for attribute in revision.attributes}


def _restricts_attributes(old: m.Revision, new: m.Revision, found: Change) -> bool:
    if any(p.role == "attribute" for p in found.before):
        return True
    if any(p.role == "attribute" and p.presence != "optional" for p in found.after):
        return True
    # The types that an attribute allows are reported with the inputs and outputs that have them.
    was, now = _attributes(old), _attributes(new)
    variables = {p.type.name for p in found.before if isinstance(p.type, m.VariableType)}
    return found.rule == "types-narrowed" and any(
        now[name].choices and not set(was[name].choices or [None]) <= set(now[name].choices)
        for name in variables & was.keys() & now.keys()
    )


def _stricter_than_they_look(old: m.Revision, new: m.Revision) -> Iterator[Change]:
    """Edits that are no change in other frameworks."""
    now = _attributes(new)
    for before in old.attributes:
        after, name = now.get(before.name, before), code(before.name)
        if {before.type, after.type} == {m.DTypeType(), m.ScalarType("int64")}:
            message = f"{name} changed from {type_text(before.type)} to {type_text(after.type)}"
            yield change("attribute-type-changed", message, [before], [after])
        elif isinstance(after.type, m.ListType) and (before.minimum, after.minimum) == (None, 0):
            message = f"{name} now states a least length, 0, which counts as a restriction"
            yield change("range-narrowed", message, [before], [after])


def _mismatch(
    old: m.Revision, new: m.Revision, before: Sequence[m.Parameter], after: Sequence[m.Parameter]
) -> Change | None:
    stated = _attributes(old)
    defaults = {a.name: a.default for a in new.attributes if a.name not in stated}
    was, now = (
        [value for slot in slots for value in _values(slot, defaults, len(before) + 1)]
        for slots in (before, after)
    )
    if len(was) == len(now) and all(map(_fits, was, now)):
        return None
    had, needs = (
        code(f"({', '.join('ref ' * _is_ref(value) + value.text for value in values)})")
        for values in (was, now)
    )
    message = f"A saved node has the {noun([*before, *after][0])}s {had}, but now needs {needs}"
    return change("signature-changed", message, before, after)


def _values(slot: m.Parameter, defaults: dict[str, m.Value | None], most: int) -> list[_Value]:
    """A default count can be huge, and `most` values are enough to show that it is wrong."""
    variable = slot.type.name if isinstance(slot.type, m.VariableType) else ""
    filled_in = defaults.get(variable)
    if isinstance(filled_in, tuple):
        return [_Value(str(dtype), slot) for dtype in filled_in]
    type_ = str(filled_in or variable or element_dtype(slot.type))
    if slot.many is None or not slot.many.homogeneous:
        return [_Value(type_, slot)]
    counter = "".join(slot.many.count_from[:1])
    count = defaults.get(counter)
    if isinstance(count, int):
        return [_Value(type_, slot)] * min(count, most)
    return [_Value(f"{counter} * {type_}", slot)]


def _is_ref(value: _Value) -> bool:
    return "ref" in value.slot.traits


def _fits(was: _Value, now: _Value) -> bool:
    """A ref can feed a plain input, but not the other way round."""
    given, needed = (was, now) if was.slot.role == "operand" else (now, was)
    return was.text == now.text and (_is_ref(given) or not _is_ref(needed))
