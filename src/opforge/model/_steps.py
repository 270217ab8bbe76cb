"""What is known about the step from one revision of an operator to the next."""

from collections.abc import Mapping

from opforge._base.record import Record
from opforge.model._conditions import Condition
from opforge.model._values import Atom


class MeaningChange(Record, frozen=True, kw_only=True):
    """A difference from the previous revision that no field of the schema shows.

    It touches a node for which all conditions of one entry of `when` hold, or any node where there
    is no entry. It spares a node that gives one of the parameters in `unless`: with one of the
    listed values, or with any value where none is listed. One that is `upward_only` spares every
    node that moves to an older revision. `name` tells which rewrite mends it.
    """

    text: str
    unless: Mapping[str, tuple[Atom, ...]] = {}
    when: tuple[tuple[Condition, ...], ...] = ()
    upward_only: bool = False
    name: str = ""


class Extension(Record, frozen=True, kw_only=True):
    """Nodes that a revision takes and the previous one did not, where no field shows that.

    `text` is a noun phrase, such as "a negative `axis`". `when` and `name` are as in MeaningChange.
    """

    text: str
    when: tuple[tuple[Condition, ...], ...] = ()
    name: str = ""


class Rename(Record, frozen=True, kw_only=True):
    """A new name for the same thing: a parameter, or a value of the attribute `value_of`."""

    old: str
    new: str
    value_of: str = ""
