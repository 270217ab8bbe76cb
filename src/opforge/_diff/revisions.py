"""The structural comparison of two revisions, which the site, `diff` and `impact` share."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.conventions import ONNX, Convention
from opforge._catalog.wording import names, value_text
from opforge._diff.changes import Change, by_importance, change, sparing
from opforge._diff.matching import Matching, match_parameters
from opforge._diff.parameters import parameter_changes, position_changes
from opforge._diff.result_types import result_type_changes
from opforge._diff.shapes import shape_changes
from opforge._diff.signatures import judged_by_signature, renamed_in_place
from opforge._diff.steps import recorded_changes, renames_between, respelt
from opforge._diff.types import type_changes

# These describe the registry's own tooling or annotate the operator; no node behaves differently.
_DESCRIPTIVE_TRAITS = frozenset(
    {
        *("shape_inference", "data_propagation", "context_dependent", "experimental"),
        *("deterministic", "nondeterministic", "differentiable", "nondifferentiable"),
    }
)


def compare_revisions(
    old: m.Revision,
    new: m.Revision,
    *,
    between: Iterable[m.Revision] = (),
    convention: Convention = ONNX,
) -> list[Change]:
    """The changes from `old` to `new`, most important first.

    Changes of meaning are recorded step by step, so revisions that are not neighbours need the
    operator's others as `between`.
    """
    if convention.runs_removed and "removed" in (old.lifecycle, new.lifecycle):
        return by_importance(_for_old_graphs(old, new, convention))
    if new.lifecycle == "removed":
        return [] if old.lifecycle == "removed" else [removal(new.lifecycle_note)]
    between = tuple(between)
    changes = list(recorded_changes(old, new, between))
    if old.lifecycle == "removed":
        return [change("operator-restored", "The operator is back"), *changes]
    renames = renames_between(old, new, between)
    positional = convention.positional
    matching = match_parameters(old, new, positional=positional, renames=renames)
    if convention.states_types:
        matching = renamed_in_place(old, new, matching)
    changes += respelt(parameter_changes(old, new, matching, positional=positional), renames)
    changes += position_changes(old, new, matching, positional=positional)
    changes += type_changes(old, new, matching)
    changes += result_type_changes(old, new, matching)
    changes += shape_changes(matching)
    changes += _deprecation(old, new)
    changes += _binding_changes(old, new, matching)
    changes += _trait_changes(old, new, matching)
    changes += _body_changes(old, new)
    changes += _doc_changes(old, new, matching)
    if convention.states_types:
        changes = judged_by_signature(old, new, changes)
    return by_importance(changes)


def _for_old_graphs(old: m.Revision, new: m.Revision, convention: Convention) -> Iterator[Change]:
    """An operator that new graphs cannot use must still fit the graphs that hold it."""
    as_working = (replace(revision, lifecycle="active") for revision in (old, new))
    changes = compare_revisions(*as_working, convention=convention)
    if old.lifecycle != "removed":
        yield from (retirement(new.lifecycle_note), *changes)
        return
    if new.lifecycle != "removed":
        yield change("operator-restored", "The operator is back")
    yield from sparing("callers", changes)


def retirement(note: str = "") -> Change:
    message = _with_note("New graphs can no longer use the operator", note)
    return replace(change("operator-removed", message), breaks=("callers",))


def removal(note: str = "") -> Change:
    return change("operator-removed", _with_note("The operator was removed", note))


def _with_note(message: str, note: str) -> str:
    return f"{message}: {_squeezed(note)}" if note.strip() else message


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _deprecation(old: m.Revision, new: m.Revision) -> Iterator[Change]:
    if old.lifecycle != new.lifecycle:
        deprecated = _with_note("The operator is deprecated", new.lifecycle_note)
        revived = "The operator is no longer deprecated"
        yield change("deprecation-changed", revived if new.lifecycle == "active" else deprecated)


def _binding_changes(old: m.Revision, new: m.Revision, matching: Matching) -> Iterator[Change]:
    was, now = old.surface, new.surface
    if was.visibility == "visible" and now.visibility != "visible":
        yield change("operator-hidden", f"Bindings now leave it out: it is {now.visibility}")
    if now.visibility == "visible" and was.visibility != "visible":
        yield change("binding-added", f"Bindings now have it: it was {was.visibility}")
    if lost := [code(name) for name in was.endpoints if name not in now.endpoints]:
        yield change("binding-changed", f"It is no longer exported as {listed(lost, 'or')}")
    if gained := [code(name) for name in now.endpoints if name not in was.endpoints]:
        yield change("binding-added", f"It is now exported as {listed(gained)}")
    if was.argument_order != now.argument_order:
        before_order, after_order = _call_order(old), _call_order(new)
        if before_order != after_order[: len(before_order)]:
            order = ", ".join(map(code, after_order))
            yield change("binding-changed", f"Bindings now take the inputs in the order {order}")
    for before, after in matching.kept:
        if before.role == "result":
            continue
        name, called = code(after.name), after.api_name or after.name
        if (before.api_name or after.api_name) and (before.api_name or before.name) != called:
            message = f"Bindings now call {name} {code(called)}"
            yield change("binding-changed", message, [before], [after])
        was_default, now_default = (
            p.default if p.api_default is None else p.api_default for p in (before, after)
        )
        if before.api_default != after.api_default and was_default not in (None, now_default):
            default = after.api_default
            text = "the schema's" if default is None else code(value_text(default, after.type))
            message = f"In bindings, the default of {name} is now {text}"
            yield change("binding-changed", message, [before], [after])


def _call_order(revision: m.Revision) -> list[str]:
    return list(
        dict.fromkeys([*revision.surface.argument_order, *(p.name for p in revision.operands)])
    )


def _trait_changes(old: m.Revision, new: m.Revision, matching: Matching) -> Iterator[Change]:
    marked = [("The operator", old.traits, new.traits)]
    marked += [(code(b.name), a.traits, b.traits) for a, b in matching.kept if a.traits != b.traits]
    for subject, was, now in marked:
        for trait in sorted((set(was) ^ set(now)) - _DESCRIPTIVE_TRAITS):
            verb = "is now" if trait in now else "is no longer"
            yield change("traits-changed", f"{subject} {verb} marked {code(trait)}")
    # A ref can feed a plain input, but not the other way round.
    for before, after in matching.kept:
        was_ref, is_ref = "ref" in before.traits, "ref" in after.traits
        if was_ref != is_ref and is_ref == (after.role == "operand"):
            predicate = "now takes only a ref" if is_ref else "can no longer feed a ref input"
            yield change("types-narrowed", f"{code(after.name)} {predicate}", [before], [after])


def _body_changes(old: m.Revision, new: m.Revision) -> Iterator[Change]:
    had, has = (bool(r.bodies) or "context_dependent" in r.traits for r in (old, new))
    if has and not had:
        yield change("body-added", "It now has a function body")
    elif had and not has:
        yield change("body-removed", "It no longer has a function body")
    elif old.bodies and new.bodies:
        was, now = map(_by_case, (old, new))
        pairs = [(was[case], now[case]) for case in was if case in now]
        if not pairs:
            # Each body of a later version serves from a later opset.
            was, now = ({case[1]: body for case, body in each.items()} for each in (was, now))
            pairs = [(was[case], now[case]) for case in was if case in now]
            pairs = pairs or list(itertools.product(was.values(), now.values()))
        if any(_steps(before) != _steps(after) for before, after in pairs):
            yield change("body-changed", "Its function body changed")


def _by_case(revision: m.Revision) -> dict[Any, m.Body]:
    """By opset, and by the value of an attribute that chooses it."""
    return {(b.opset, value): b for b in revision.bodies for value in b.values or [None]}


def _steps(body: m.Body) -> str:
    """From its inputs on. Its imports move with each opset, and its attributes have no order."""
    inputs = body.text.rfind("(", 0, body.text.find("=>"))
    return "".join(body.text[max(inputs, 0) :].split())


def _reworded(before: str, after: str) -> bool:
    return before != after and before.split() != after.split()


def _doc_changes(old: m.Revision, new: m.Revision, matching: Matching) -> Iterator[Change]:
    if _reworded(old.doc, new.doc):
        yield change("doc-changed", "The description changed")
    if pairs := [(a, b) for a, b in matching.kept if _reworded(a.doc, b.doc)]:
        befores, afters = zip(*pairs, strict=True)
        message = f"The description of {names(afters)} changed"
        yield change("parameter-doc-changed", message, befores, afters)
    # Only the latest revision has examples, so their coming or going says nothing.
    examples = bool(old.examples and new.examples) and old.examples != new.examples
    remarks = old.since == new.since and old.meaning_changes != new.meaning_changes
    if examples or remarks or old.notes != new.notes:
        yield change("notes-changed", f"The {'examples' if examples else 'notes'} changed")
