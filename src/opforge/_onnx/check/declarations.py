"""What a graph declares of its values, against what they are."""

from collections.abc import Iterator

from opforge._base.phrases import code
from opforge._catalog.wording import type_text
from opforge._onnx.calls import Call
from opforge._onnx.problems import Problem
from opforge._onnx.value_info import ValueInfo, shapes_differ
from opforge._onnx.value_types import OMITTED


def disagreement(first: ValueInfo, second: ValueInfo) -> tuple[str, str, str] | None:
    """If one value cannot be both: the rule that is broken, and each side in words."""
    if first.type and second.type and first.type != second.type:
        return "type-mismatch", type_text(first.type), type_text(second.type)
    if shapes_differ(first.shape, second.shape):
        return "shape-mismatch", str(first), str(second)
    return None


def output_problems(call: Call) -> Iterator[Problem]:
    """Paths lead from the node. One wrong input spoils every output, so only the first is named."""
    for position, (stated, found) in enumerate(zip(call.declared, call.inferred, strict=True)):
        if stated.type is not OMITTED and (conflict := disagreement(found, stated)):
            rule, gives, declared = conflict
            message = (
                f"{code(call.name)} gives {gives} here, but this value is declared as {declared}"
            )
            yield Problem(("output", position), rule, message, is_stale=True)
            return
