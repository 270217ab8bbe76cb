"""Changes to the dtype that an output has when neither an input nor the node sets it."""

from collections.abc import Iterator

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import element_dtype, shared_variable
from opforge._catalog.type_variables import origins
from opforge._diff.changes import Change, change
from opforge._diff.matching import Matching

# A dtype, or the input whose dtype it is.
_Origin = str | m.Parameter


def result_type_changes(old: m.Revision, new: m.Revision, matching: Matching) -> Iterator[Change]:
    ancestors = {after.name: before for before, after in matching.kept if after.role == "operand"}
    restated = {after.binds for before, after in matching.kept if before.default and after.default}
    for before, after in matching.kept:
        variable = new.type_variable(shared_variable(after))
        if after.role != "result" or variable is None or variable.name in restated:
            continue
        # The other rules cover a variable that has one type, or that an input has too.
        found = origins(new, variable.name)
        if found.only or found.operands:
            continue
        was, now = _origin(old, before), _origin(new, after)
        then = ancestors.get(now.name) if isinstance(now, m.Parameter) else now
        if was and then and _identity(old, was) != _identity(old, then):
            text = (
                f"{code(after.name)} now has {_text(now or then)} by default; it had {_text(was)}"
            )
            setters: dict[str, tuple[m.Atom, ...]] = {setter.name: () for setter in found.setters}
            meaning = m.MeaningChange(text=text, unless=setters)
            yield change("meaning-changed", text, [before], [after], meaning)


def _only_dtype(revision: m.Revision, parameter: m.Parameter) -> str | None:
    allowed = revision.allowed_types(parameter)
    return element_dtype(allowed[0]) if len(allowed) == 1 else None


def _origin(revision: m.Revision, result: m.Parameter) -> _Origin | None:
    """None where every node sets it, or the catalog does not say."""
    found = origins(revision, shared_variable(result))
    if fixed := _only_dtype(revision, result) or next(iter(found.operands), None):
        return fixed
    if any(setter.presence == "required" and setter.default is None for setter in found.setters):
        return None
    return next(iter(found.followed), None) or found.default or None


def _identity(revision: m.Revision, origin: _Origin) -> object:
    """Equal for origins that always give the same dtype."""
    if isinstance(origin, str):
        return origin
    return _only_dtype(revision, origin) or origin.type


def _text(origin: _Origin) -> str:
    return f"the dtype {origin}" if isinstance(origin, str) else f"the dtype of {code(origin.name)}"
