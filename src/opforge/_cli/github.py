"""Findings as workflow commands, which GitHub Actions shows on the lines of a pull request."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from opforge._base.diagnostics import Location
from opforge._base.phrases import counted, inert

Level = Literal["error", "warning", "notice"]

# Of each level, GitHub shows this many for a step, and drops the rest without a word.
_SHOWN = 10
_LISTED_IN_LAST = 30


class Annotation(NamedTuple):
    level: Level
    title: str
    message: str
    place: Location | None = None


def workflow_commands(annotations: Iterable[Annotation]) -> Iterator[str]:
    """Where there are too many, the last that shows counts the rest, and the log has them all."""
    annotations = list(annotations)
    for level in get_args(Level):
        ours = [annotation for annotation in annotations if annotation.level == level]
        if len(ours) <= _SHOWN:
            yield from map(_command, ours)
            continue
        yield from map(_command, ours[: _SHOWN - 1])
        rest = list(map(_log_line, ours[_SHOWN - 1 :]))
        title = counted(len(rest), f"more {level}")
        heading = f"{title}, of {len(ours):,} in all. This step's log has every one."
        yield _command(Annotation(level, title, "\n".join([heading, *rest[:_LISTED_IN_LAST]])))
        yield from rest


def _command(annotation: Annotation) -> str:
    file, line, column = annotation.place or ("", 0, 0)
    properties = {"file": file, "line": line, "col": column, "title": annotation.title}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{annotation.level} {listed}::{_escaped(annotation.message)}"


def _escaped(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")


def _log_line(annotation: Annotation) -> str:
    """The runner obeys a line that starts with `::`, and `##[` anywhere in one."""
    place = f"{annotation.place}: " if annotation.place else ""
    line = f"- {place}{annotation.message} [{annotation.title}]"
    return " ".join(inert(line).split()).replace("##[", "## [")
