"""Why a node cannot be made legal, as data."""

from typing import Literal, NamedTuple

from opforge._base.phrases import code, listed, uncapitalised
from opforge._onnx.targets.target import Obstacle

Kind = Literal[
    "no-equivalent",  # Nothing is known to compute the same.
    "unknown",  # It needs a value, a size, a rank or a dtype that the model does not reveal.
    "invalid",  # The node is wrong as it is.
    "declined",  # A decomposition is not for such a node. Its cause is never shown.
    "callers-differ",  # A copy of the node's function for each caller mends it.
]


class Refusal(NamedTuple):
    """`cause` is a sentence without its full stop.

    `obstacle` is what the target has against the node, if its opsets are not to blame. `needs` are
    operators that a rewrite takes and that cannot be made legal; `cause` is then about the first.
    """

    cause: str
    kind: Kind = "no-equivalent"
    obstacle: Obstacle | None = None
    needs: tuple[str, ...] = ()

    @property
    def reason(self) -> str:
        """All of it in words."""
        cause = self.cause
        if self.needs:
            first, *others = self.needs
            subject = f"It takes a{'n' * (first[0] in 'AEIO')} {code(first)}"
            verb = "fit" if self.obstacle else "move"
            cause = f"{subject}, which cannot {verb}: {uncapitalised(cause)}"
            cause += f". It also takes {listed(map(code, others))}" if others else ""
        if self.obstacle and self.obstacle.message != cause:
            return f"{self.obstacle.message}. {cause}"
        return cause


class Refused(Exception):
    """Raised where a pattern, or the driver, has no way forward for a node."""

    def __init__(self, cause: str | Refusal, kind: Kind = "no-equivalent") -> None:
        self.refusal = cause if isinstance(cause, Refusal) else Refusal(cause, kind)
        super().__init__(self.refusal)

    def __str__(self) -> str:
        return self.refusal.reason


class Declined(Refused):
    """A decomposition leaves this node to the others."""

    def __init__(self) -> None:
        super().__init__("No decomposition is for such a node", "declined")
