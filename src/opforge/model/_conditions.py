"""What a registry says only in prose about a node, as data that can be tested."""

from opforge._base.record import Record
from opforge.model._values import Atom


class Condition(Record, frozen=True, kw_only=True):
    """A test of a node's input, attribute or output. It holds when each field that is set does.

    `given` asks whether the node has the parameter at all, and `empty` whether it is left out or
    has no elements. `among`, `outside` and `below` hold when any element of its value passes; an
    attribute that is left out has its default. The rest test a tensor's dtype and rank.
    """

    parameter: str
    given: bool | None = None
    empty: bool | None = None
    among: tuple[Atom, ...] = ()
    outside: tuple[Atom, ...] = ()
    below: int | None = None
    dtypes: tuple[str, ...] = ()
    min_rank: int | None = None
    max_rank: int | None = None


class Conflict(Record, frozen=True, kw_only=True):
    """A node for which all of `when` hold is invalid. `text` follows the operator's name.

    A `tolerated` conflict is one that ONNX Runtime runs all the same.
    """

    when: tuple[Condition, ...]
    text: str
    tolerated: bool = False
