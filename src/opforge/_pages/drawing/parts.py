"""What a drawing is made of."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# Among a node's constant inputs, this stands for one that arrives by a wire.
WIRE = "•"


class Box(NamedTuple):
    """`takes` and `gives` name values. A node also `captures` those that its subgraphs read.

    No output depends on an `unused` one.
    """

    kind: Literal["node", "input", "output"]
    title: str
    lines: Sequence[str] = ()
    takes: Sequence[str] = ()
    gives: Sequence[str] = ()
    captures: Sequence[str] = ()
    called: str = ""
    tooltip: str = ""
    unused: bool = False


class Panel(NamedTuple):
    """The function itself, or one subgraph. A box comes after those that it takes from."""

    title: str
    boxes: list[Box]
