"""Adds what is known of each step from one version of an operator to the next, from steps.toml."""

import functools
import tomllib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from opforge import model as m


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """One `[[step]]`. steps.toml explains the fields."""

    operators: tuple[str, ...]
    to: int
    meaning: m.MeaningChange
    domain: str = m.DEFAULT_DOMAIN


@functools.cache
def _steps() -> list[Step]:
    text = Path(__file__).with_suffix(".toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text)["step"], list[Step])


def apply(domain: str, operator: str, revision: m.Revision) -> m.Revision:
    """Replaces what the revision had, so it may be applied to a saved catalog again."""
    found = [
        step.meaning
        for step in _steps()
        if operator in step.operators and (step.domain, step.to) == (domain, revision.since)
    ]
    return replace(revision, meaning_changes=tuple(found)) if found else revision
