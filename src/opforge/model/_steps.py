"""What is known about the step from one revision of an operator to the next."""

from collections.abc import Mapping

from opforge._base.record import Record
from opforge.model._values import Atom


class MeaningChange(Record, frozen=True, kw_only=True):
    """A difference from the previous revision that no field of the schema shows.

    It spares a node that gives one of the parameters in `unless`: with one of the listed values, or
    with any value where none is listed.
    """

    text: str
    unless: Mapping[str, tuple[Atom, ...]] = {}
