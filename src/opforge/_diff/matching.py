"""Decides which parameter of one revision became which parameter of another."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m

Pair = tuple[m.Parameter, m.Parameter]


class Matching(NamedTuple):
    """`converted` pairs an attribute with the input that it became, or the other way round."""

    kept: list[Pair]
    converted: list[Pair]
    removed: list[m.Parameter]
    added: list[m.Parameter]


def match_parameters(
    old: m.Revision, new: m.Revision, *, positional: bool, renames: Iterable[m.Rename] = ()
) -> Matching:
    """Names decide first. Where nodes are `positional`, the same place then means a rename."""
    removed = {(p.role, p.name): p for p in (*old.parameters, *old.results)}
    added = {(p.role, p.name): p for p in (*new.parameters, *new.results)}

    def take(before: m.Parameter | None, after: m.Parameter | None) -> list[Pair]:
        if before is None or after is None:
            return []
        old_key, new_key = (before.role, before.name), (after.role, after.name)
        free = old_key in removed and new_key in added
        return [(removed.pop(old_key), added.pop(new_key))] if free else []

    kept: list[Pair] = []
    converted: list[Pair] = []
    for key, before in list(removed.items()):
        kept += take(before, added.get(key))
    # TopK's attribute `k` became the input `K`.
    folded: dict[tuple[str, str], m.Parameter] = {
        (role, name.casefold()): after for (role, name), after in added.items()
    }
    new_names = {rename.old: rename.new for rename in renames if not rename.value_of}
    for (role, name), before in list(removed.items()):
        kept += take(before, added.get((role, new_names.get(name, name))))
        if role != "result":
            other = "attribute" if role == "operand" else "operand"
            converted += take(before, folded.get((other, new_names.get(name, name).casefold())))
    if positional:
        for slots in ((old.operands, new.operands), (old.results, new.results)):
            for before, after in zip(*slots, strict=False):
                kept += take(before, after)
    # Only a doc that stayed the same tells a renamed attribute from an unrelated one.
    arrivals = {_identity(p): p for p in added.values() if p.role == "attribute" and p.doc}
    for before in list(removed.values()):
        kept += take(before, arrivals.get(_identity(before)))
    return Matching(kept, converted, list(removed.values()), list(added.values()))


def _identity(parameter: m.Parameter) -> str:
    return repr(replace(parameter, name=""))
