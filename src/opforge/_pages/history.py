"""What each opset of a domain added, changed and removed."""

from itertools import pairwise
from typing import NamedTuple

from opforge import model as m
from opforge._diff.changes import Change
from opforge._pages.page import structural_changes


class Entry(NamedTuple):
    operator: m.Operator
    since: int
    previous: int | None
    changes: list[Change]


class Release(NamedTuple):
    opset: int
    added: list[Entry]
    changed: list[Entry]
    removed: list[Entry]


def releases(domain: m.Domain) -> list[Release]:
    """Newest first. An opset in which nothing happened is left out."""
    by_opset: dict[int, Release] = {}
    for operator in domain.operators:
        for old, new in pairwise((None, *operator.revisions)):
            assert new is not None
            release = by_opset.setdefault(new.since, Release(new.since, [], [], []))
            if new.lifecycle == "removed":
                release.removed.append(Entry(operator, new.since, None, []))
            elif old is None or old.lifecycle == "removed":
                release.added.append(Entry(operator, new.since, None, []))
            else:
                changes = structural_changes(old, new)
                release.changed.append(Entry(operator, new.since, old.since, changes))
    return [by_opset[opset] for opset in sorted(by_opset, reverse=True)]
