"""The report of `compare`, for Python and for JSON."""

import msgspec

from opforge._models.verdict import Run


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """What something is in the models A and B: a type, an opset or a count. None is absent."""

    name: str
    a: str | int | None
    b: str | int | None
    note: str | None = None


class Differences(msgspec.Struct, frozen=True, kw_only=True):
    """What differs in two models as they are written."""

    inputs: tuple[Change, ...] = ()
    outputs: tuple[Change, ...] = ()
    opsets: tuple[Change, ...] = ()
    operators: tuple[Change, ...] = ()
    weights: tuple[Change, ...] = ()


class Comparison(Run, frozen=True, kw_only=True):
    """The `verdict` is `equal`, `different` or `unverified`."""

    differences: Differences
