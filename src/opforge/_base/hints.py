"""Hints that an editor can apply: words for a person, with the change that they describe."""

from typing import NamedTuple, Self


class Respell(NamedTuple):
    misspelt: str
    meant: str


class UseDomain(NamedTuple):
    """The operator is in this domain."""

    domain: str


class AddImport(NamedTuple):
    domain: str
    opset: int


class SetIrVersion(NamedTuple):
    version: int


class Retype(NamedTuple):
    """An attribute's value should be written as this kind, such as `floats`."""

    kind: str


Fix = Respell | UseDomain | AddImport | SetIrVersion | Retype


class Fixable(str):
    """It is a string, so the fix travels wherever a hint does."""

    fix: Fix | None = None

    def by(self, fix: Fix) -> Self:
        self.fix = fix
        return self


def fix_of(hint: str) -> Fix | None:
    return hint.fix if isinstance(hint, Fixable) else None
