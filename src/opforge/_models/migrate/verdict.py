"""What is asked of the child process that runs both models, and what it answers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from opforge._models.migrate.differences import Difference
from opforge._models.migrate.inputs import Recipe


class Side(NamedTuple):
    """One of the two models. `bodies` are serialised functions for its own operators.

    The reference evaluator gives some old revisions their newest meaning. `misread` names one.
    """

    file: Path
    bodies: list[bytes]
    misread: str


class Trial(NamedTuple):
    source: Side
    result: Side
    recipe: Recipe


@dataclass
class Verdict:
    """`engines` ran the source and the result. `first` is the first value that differs."""

    status: Literal["equal", "different", "invalid", "unverified", "skipped"]
    reason: str = ""
    engines: tuple[str, ...] = ()
    outputs: dict[str, Difference] = field(default_factory=dict)
    first: str = ""

    @property
    def is_failure(self) -> bool:
        return self.status in ("different", "invalid")
