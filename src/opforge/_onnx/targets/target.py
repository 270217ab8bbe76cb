"""A target answers one question: why is this node not legal, if it is not?

The answer is data, so that the rewrite driver and the decompositions can act on it.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._onnx.calls import Call

Kind = Literal[
    "operator",  # The target lacks the operator.
    "function",  # It calls no local functions, so this one must be inlined.
    "dtype",  # `allowed` has the dtypes that it takes for the parameter.
    "rank",  # `allowed` has the ranks.
    "shape",  # The parameter must have the shape of another, so that nothing is broadcast.
    "choice",  # `allowed` has the values of an attribute or a constant input.
    "bound",  # `allowed` has the least and the greatest value; None is no bound.
    "constant",  # The input must be an initializer, or the output of a Constant.
    "absent",  # The input, output or attribute must be left out.
    "present",  # The optional input or attribute must be given.
    "static",  # The parameter's sizes must be numbers.
    "arity",  # `allowed` has the most inputs, or outputs, that it takes.
    "other",  # A limit that only the message describes.
]


class Obstacle(NamedTuple):
    """Why a node is not legal. `message` is a sentence without its full stop.

    `parameter` names an input, output or attribute, and is "" where the whole node is meant.
    """

    kind: Kind
    message: str
    parameter: str = ""
    allowed: tuple[m.Atom | None, ...] = ()


class Target:
    """Takes all that its opsets have. `opsets` are by domain; other domains stay as they are.

    `ir_version` is the newest that the target loads, and None where it loads any.
    """

    def __init__(self, opsets: Mapping[str, int], ir_version: int | None = None) -> None:
        self.opsets, self.ir_version = opsets, ir_version

    def obstacle(self, call: Call) -> Obstacle | None:
        """The first of `obstacles`, or None for a legal node."""
        return next(iter(self.obstacles(call)), None)

    def obstacles(self, call: Call) -> list[Obstacle]:
        """For a call that is written in the target's opsets, with its outputs inferred.

        Whether the node is valid there is a question for `check`.
        """
        if call.function is not None or call.operator is None or call.domain not in self.opsets:
            return []
        if self.has(call.domain, call.operator):
            return []
        return [Obstacle("operator", f"The operator is not in opset {self.opsets[call.domain]}")]

    def has(self, domain: str, operator: m.Operator) -> bool:
        """Whether any node of an operator can be legal. It saves building one to ask."""
        revision = operator.at(self.opsets[domain]) if domain in self.opsets else operator.latest
        return revision is not None and revision.lifecycle != "removed"

    def opset_refusals(self, opsets: Mapping[str, int]) -> list[str]:
        """Why it does not load a model with these imports."""
        return []

    def with_opsets(self, opsets: Mapping[str, int]) -> "Target":
        """The same target for a model in other opsets."""
        return Target({**self.opsets, **opsets}, self.ir_version)
