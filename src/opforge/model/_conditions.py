"""What a registry says only in prose about a node, as data that can be tested."""

from typing import Literal

from opforge._base.record import Record
from opforge.model._values import Atom


class Condition(Record, frozen=True, kw_only=True):
    """A test of a node's input, attribute or output. It holds when each field that is set does.

    `given` asks whether the node has the parameter at all; `is_result` means the output, where an
    input has the same name. `empty` asks whether it is left out or has no elements. `among`,
    `outside` and `below` hold when any element of its value passes; an attribute that is left out
    has its default. `dtypes`, `min_rank` and `max_rank` test a tensor.

    `inner_axis_of` names an input, and holds when a size of it after this axis is not 1. `sizes` is
    a test that takes the whole node: the values of a variadic input or the results of the branches
    are `uneven` in shape, a pool's last window `overhangs` into the padding, an attention mask
    is `short` of the keys, or axes are `unsorted`.
    """

    parameter: str
    is_result: bool = False
    given: bool | None = None
    empty: bool | None = None
    among: tuple[Atom, ...] = ()
    outside: tuple[Atom, ...] = ()
    below: int | None = None
    inner_axis_of: str = ""
    sizes: Literal["uneven", "overhangs", "short", "unsorted"] | None = None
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
