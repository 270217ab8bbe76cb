"""Adds what schemas say only in prose about a valid node, from rules.toml."""

import functools
import itertools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from opforge import model as m
from opforge._base.phrases import code, listed

_Item = TypeVar("_Item")


class Coverage(msgspec.Struct, forbid_unknown_fields=True):
    """The revisions that an entry of the overlay speaks of."""

    operators: tuple[str, ...]
    domain: str = m.DEFAULT_DOMAIN
    since: int = 1
    until: int | None = None

    def covers(self, domain: str, operator: str, since: int) -> bool:
        is_named = operator in self.operators and domain == self.domain
        return is_named and self.since <= since <= (self.until or since)


class Rule(Coverage):
    """One entry of rules.toml, which explains the fields."""

    choices: dict[str, tuple[str | int, ...]] = {}
    flags: tuple[str, ...] = ()
    tolerated: dict[str, tuple[str, ...]] = {}
    any_case: tuple[str, ...] = ()
    at_least: dict[str, int] = {}
    axis_of: dict[str, str] = {}
    one_of: tuple[str, ...] = ()
    excludes: dict[str, tuple[str, ...]] = {}
    needs: dict[str, tuple[str, ...]] = {}
    conflict: m.Conflict | None = None


@functools.cache
def rules() -> list[Rule]:
    text = Path(__file__).with_suffix(".toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text)["rule"], list[Rule])


def apply(domain: str, operator: str, revision: m.Revision) -> m.Revision:
    for rule in rules():
        if rule.covers(domain, operator, revision.since):
            names = {parameter.name for parameter in (*revision.parameters, *revision.results)}
            revision = replace(
                revision,
                parameters=tuple(_restricted(p, rule) for p in revision.parameters),
                conflicts=_joined(revision.conflicts, tuple(_conflicts(rule, names))),
            )
    return revision


def _joined(had: tuple[_Item, ...], more: tuple[_Item, ...]) -> tuple[_Item, ...]:
    """A saved catalog may have the rule already."""
    return (*had, *(item for item in more if item not in had))


def _restricted(parameter: m.Parameter, rule: Rule) -> m.Parameter:
    name = parameter.name
    parameter = replace(parameter, axis_of=rule.axis_of.get(name, parameter.axis_of))
    if parameter.role != "attribute":
        return parameter
    if name in rule.at_least:
        bound = "item_minimum" if isinstance(parameter.type, m.ListType) else "minimum"
        parameter = replace(parameter, **{bound: rule.at_least[name]})
    return replace(
        parameter,
        choices=(0, 1) if name in rule.flags else rule.choices.get(name, parameter.choices),
        tolerated=_joined(parameter.tolerated, rule.tolerated.get(name, ())),
        tolerates_case=parameter.tolerates_case or name in rule.any_case,
    )


def _conflicts(rule: Rule, names: set[str]) -> Iterator[m.Conflict]:
    if alternatives := [name for name in rule.one_of if name in names]:
        neither = tuple(m.Condition(parameter=name, empty=True) for name in alternatives)
        yield m.Conflict(when=neither, text=f"needs {listed(map(code, alternatives), 'or')}")
    pairs = [(name, other) for name, others in rule.excludes.items() for other in others]
    for first, second in (*itertools.combinations(alternatives, 2), *pairs):
        if {first, second} <= names:
            both = tuple(m.Condition(parameter=name, empty=False) for name in (second, first))
            yield m.Conflict(when=both, text=f"takes {code(first)} or {code(second)}, not both")
    for name, others in rule.needs.items():
        for other in others:
            when = (
                m.Condition(parameter=name, given=True),
                m.Condition(parameter=other, given=False),
            )
            yield m.Conflict(when=when, text=f"needs {code(other)} when it has {code(name)}")
    if rule.conflict:
        yield rule.conflict
