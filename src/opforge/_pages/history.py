"""What each opset of a domain added, changed and removed."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._diff.changes import Change
from opforge._diff.revisions import compare_revisions
from opforge._pages.standing import parts

Event = Literal["new", "restored", "changed", "removed"]


class Entry(NamedTuple):
    operator: m.Operator
    revision: m.Revision
    previous: int | None
    changes: list[Change]


class Release(NamedTuple):
    opset: int
    entries: dict[Event, list[Entry]]


def structural_changes(old: m.Revision, new: m.Revision) -> list[Change]:
    return [change for change in compare_revisions(old, new) if not change.docs_only]


def known_steps(domain: m.Domain) -> set[int]:
    """The opsets whose predecessor is known too. `-i` and `-x` leave gaps."""
    first = min((operator.revisions[0].since for operator in domain.operators), default=1)
    opsets = set(domain.opsets)
    return {opset for opset in opsets if opset - 1 in opsets or opset <= first}


def events(revisions: list[m.Revision]) -> Iterator[tuple[Event, m.Revision | None, m.Revision]]:
    """What each revision did, with the one before it."""
    for old, new in pairwise((None, *revisions)):
        assert new is not None
        if old is None:
            yield "new", old, new
        elif new.lifecycle == "removed":
            yield "removed", old, new
        else:
            yield "restored" if old.lifecycle == "removed" else "changed", old, new


def releases(domain: m.Domain) -> list[Release]:
    """Newest first, of the domain's own operators. An opset that did nothing is left out."""
    own = parts(domain)[0]
    known = known_steps(domain)
    by_opset: dict[int, Release] = {}
    for operator, revisions in own.operators:
        for event, old, new in events(revisions):
            if new.since in known:
                changes = structural_changes(old, new) if old and event != "removed" else []
                release = by_opset.setdefault(new.since, Release(new.since, {}))
                entry = Entry(operator, new, old.since if old else None, changes)
                release.entries.setdefault(event, []).append(entry)
    return [by_opset[opset] for opset in sorted(by_opset, reverse=True)]
