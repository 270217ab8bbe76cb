"""A change, and the rules that name each kind of change. docs/changes.md has a row for each."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from opforge import model as m
from opforge._base.record import Record

Audience = Literal["models", "callers", "runtimes"]

_ALL: tuple[Audience, ...] = ("models", "callers", "runtimes")
_USERS: tuple[Audience, ...] = ("models", "callers")

# Whom each rule breaks, most important rule first. Users' settings hold these names.
RULES: dict[str, tuple[Audience, ...]] = {
    "operator-removed": _USERS,
    "revision-removed": _USERS,
    "alias-removed": ("models",),
    "operator-restored": ("runtimes",),
    "meaning-changed": ("models", "runtimes"),
    "attribute-to-input": _ALL,
    "input-to-attribute": _ALL,
    "input-removed": _USERS,
    "attribute-removed": _USERS,
    "output-removed": _USERS,
    "attribute-renamed": _ALL,
    "required-input-added": _ALL,
    "required-attribute-added": _ALL,
    "required-output-added": _ALL,
    "input-moved": _ALL,
    "output-moved": _ALL,
    "input-now-required": _USERS,
    "attribute-now-required": _USERS,
    "output-now-required": _USERS,
    "attribute-type-changed": _ALL,
    "output-type-changed": _ALL,
    "aliasing-changed": _ALL,
    "variadic-to-single": _USERS,
    "signature-changed": ("models",),
    "default-changed": ("models",),
    "default-removed": ("models",),
    "choices-narrowed": ("models",),
    "range-narrowed": ("models",),
    "values-narrowed": ("models",),
    "types-narrowed": ("models",),
    "types-tied": ("models",),
    "shape-changed": ("models",),
    "single-to-variadic": ("callers", "runtimes"),
    "output-now-optional": ("callers", "runtimes"),
    "input-renamed": ("callers",),
    "binding-changed": ("callers",),
    "operator-hidden": ("callers",),
    "operator-added": ("runtimes",),
    "alias-added": ("runtimes",),
    "input-added": ("runtimes",),
    "attribute-added": ("runtimes",),
    "output-added": ("runtimes",),
    "input-now-optional": ("runtimes",),
    "attribute-now-optional": ("runtimes",),
    "choices-widened": ("runtimes",),
    "range-widened": ("runtimes",),
    "values-widened": ("runtimes",),
    "types-widened": ("runtimes",),
    "types-untied": ("runtimes",),
    "traits-changed": ("runtimes",),
    "body-removed": ("runtimes",),
    "kernel-removed": (),
    "kernel-added": (),
    "tags-changed": (),
    "body-changed": (),
    "body-added": (),
    "deprecation-changed": (),
    "default-added": (),
    "shape-stated": (),
    "output-renamed": (),
    "binding-added": (),
    "doc-changed": (),
    "parameter-doc-changed": (),
    "notes-changed": (),
}
_DOC_RULES = ("doc-changed", "parameter-doc-changed", "notes-changed")
_RANKS = {rule: rank for rank, rule in enumerate(RULES)}


class Change(Record, frozen=True, kw_only=True):
    """One difference between two revisions of an operator.

    `message` is a plain sentence in which names and values sit in backticks. `before` and `after`
    are the parameters and results that it concerns, as each revision has them.
    """

    rule: str
    message: str
    breaks: tuple[Audience, ...] = ()
    docs_only: bool = False
    before: tuple[m.Parameter, ...] = ()
    after: tuple[m.Parameter, ...] = ()
    meaning: m.MeaningChange | None = None

    @property
    def breaking(self) -> bool:
        """Whether something that worked stops working. New work for runtimes is not that."""
        return "models" in self.breaks or "callers" in self.breaks


def change(
    rule: str,
    message: str,
    before: Iterable[m.Parameter] = (),
    after: Iterable[m.Parameter] = (),
    meaning: m.MeaningChange | None = None,
) -> Change:
    before, after = tuple(before), tuple(after)
    breaks = RULES[rule]
    if (before or after) and not any(map(_callers_see, before + after)):
        breaks = tuple(audience for audience in breaks if audience != "callers")
    return Change(
        rule=rule,
        message=message,
        breaks=breaks,
        docs_only=rule in _DOC_RULES,
        before=before,
        after=after,
        meaning=meaning,
    )


def _callers_see(parameter: m.Parameter) -> bool:
    return parameter.presence != "derived" and "bookkeeping" not in parameter.traits


def sparing(audience: Audience, changes: Iterable[Change]) -> Iterator[Change]:
    """As if `audience` were safe from them. Those that concerned nobody else are dropped."""
    for found in changes:
        if found.breaks != (audience,):
            yield replace(found, breaks=tuple(a for a in found.breaks if a != audience))


def by_importance(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda found: _RANKS[found.rule])
