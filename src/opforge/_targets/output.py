"""What goes into a target and what comes out of it.

A target is a function `render(catalog, options)` that yields Files and Skips. It writes nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from opforge._catalog.conventions import convention_of
from opforge.model import Catalog


class TargetOptions(NamedTuple):
    package: str = "ops"
    min_opset_version: int | None = None
    package_version: str | None = None
    opforge_requirement: str | None = None


class File(NamedTuple):
    """`path` is relative to the output folder, with forward slashes."""

    path: str
    content: str | bytes
    is_executable: bool = False


class Skip(NamedTuple):
    """Something that the target leaves out. The summary groups these by `reason`."""

    subject: str
    reason: str


def lost_in_node_form(catalog: Catalog) -> Iterator[Skip]:
    """What a target must own up to when it works from `in_node_form(catalog)`."""
    for domain in catalog.domains:
        if convention_of(domain).declared:
            yield Skip(domain.name, "without aliases, mutation and the order of the arguments")


Target = Callable[[Catalog, TargetOptions], Iterable[File | Skip]]
