"""What the catalog records of the steps between two revisions, beyond what their fields show."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed
from opforge._catalog.wording import value_text
from opforge._diff.changes import Change, change


def steps_between(
    old: m.Revision, new: m.Revision, between: Iterable[m.Revision]
) -> list[tuple[m.Revision, m.Revision]]:
    """Each pair of neighbours from one revision to the other, as (earlier, later), oldest first."""
    first, last = sorted((old.since, new.since))
    known = {r.since: r for r in (*between, old, new) if first <= r.since <= last}
    return list(pairwise(known[since] for since in sorted(known)))


def unreviewed(
    old: m.Revision, new: m.Revision, between: Iterable[m.Revision]
) -> list[tuple[m.Revision, m.Revision]]:
    return [(a, b) for a, b in steps_between(old, new, between) if b.reviewed_from != a.since]


def recorded_changes(
    old: m.Revision, new: m.Revision, between: Sequence[m.Revision]
) -> Iterator[Change]:
    if old.since == new.since and not old.meaning_changes:
        # With no earlier version to differ from, it can only speak of the edit itself.
        if all(revision.since >= old.since for revision in between):
            yield from (change("meaning-changed", c.text, meaning=c) for c in new.meaning_changes)
        return
    upward = old.since < new.since
    for _, step in steps_between(old, new, between):
        undone = "" if upward else f"This change of version {step.since} is undone: "
        for meaning in step.meaning_changes:
            if upward or not meaning.upward_only:
                yield change("meaning-changed", undone + meaning.text, meaning=meaning)
        for extension in step.extensions:
            if upward:
                yield change("values-widened", f"It now also takes {extension.text}")
            else:
                text = f"Before version {step.since}, it does not take {extension.text}"
                lost = m.MeaningChange(text=text, when=extension.when, name=extension.name)
                yield change("values-narrowed", text, meaning=lost)


def renames_between(
    old: m.Revision, new: m.Revision, between: Iterable[m.Revision]
) -> list[m.Rename]:
    """From the names of `old` to those of `new`, whichever is the earlier."""
    renames = [rename for _, step in steps_between(old, new, between) for rename in step.renames]
    return renames if old.since < new.since else [replace(r, old=r.new, new=r.old) for r in renames]


def respelt(changes: Iterable[Change], renames: Sequence[m.Rename]) -> Iterator[Change]:
    """A value with a new spelling is no new default, and a lost one says what to write."""
    for found in changes:
        if found.rule not in ("default-changed", "choices-narrowed"):
            yield found
            continue
        (before,), (after,) = found.before, found.after
        spellings = {r.old: r.new for r in renames if r.value_of == after.name}
        if found.rule == "choices-narrowed" and spellings:
            pairs = (
                " for ".join(code(value_text(value, after.type)) for value in (new, old))
                for old, new in spellings.items()
            )
            yield replace(found, message=f"{found.message}: write {listed(pairs)}")
        elif not spellings or spellings.get(str(before.default)) != after.default:
            yield found
