"""Adds what is known of each step from one version of an operator to the next, from steps.toml."""

import functools
import tomllib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import msgspec
from msgspec.structs import replace

from opforge import model as m


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """One `[[step]]`. steps.toml explains the fields."""

    operators: tuple[str, ...]
    to: int
    domain: str = m.DEFAULT_DOMAIN
    meaning: m.MeaningChange | None = None
    extension: m.Extension | None = None
    renames: tuple[m.Rename, ...] = ()
    successor: str = ""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    step: list[Step]
    reviewed: dict[str, dict[str, str]]


_Key = tuple[str, str, int]


@functools.cache
def _read() -> tuple[dict[_Key, list[Step]], dict[_Key, int]]:
    """The findings, and the version that each review started from."""
    text = Path(__file__).with_suffix(".toml").read_text("utf-8")
    file = msgspec.convert(tomllib.loads(text), _File)
    findings: defaultdict[_Key, list[Step]] = defaultdict(list)
    for step in file.step:
        for operator in step.operators:
            findings[step.domain, operator, step.to].append(step)
    reviews = {}
    for domain, histories in file.reviewed.items():
        for history, operators in histories.items():
            versions = [int(version) for version in history.split()]
            for operator in operators.split():
                for earlier, later in pairwise(versions):
                    reviews[domain, operator, later] = earlier
    return dict(findings), reviews


def apply(domain: str, operator: str, revision: m.Revision) -> m.Revision:
    """Replaces what the revision had, so it may be applied to a saved catalog again."""
    findings, reviews = _read()
    key = domain, operator, revision.since
    if key not in reviews or revision.origin == "module":
        return revision
    steps = findings.get(key, [])
    successors = (f"use `{step.successor}`" for step in steps if step.successor)
    return replace(
        revision,
        meaning_changes=tuple(step.meaning for step in steps if step.meaning),
        extensions=tuple(step.extension for step in steps if step.extension),
        renames=tuple(rename for step in steps for rename in step.renames),
        lifecycle_note=next(successors, revision.lifecycle_note),
        reviewed_from=reviews[key],
    )
