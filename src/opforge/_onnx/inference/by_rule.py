"""Applies an operator's rule to a call that fits its schema."""

from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.calls import Call, Values, axis_parameters
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.registry import Infer, Rule, Unknown
from opforge._onnx.value_info import ValueInfo


def constrain(call: Call, rule: Rule) -> None:
    """Holds the call against the rule's constraints, and its axes against the ranks."""
    for parameter in axis_parameters(call.revision):
        rank = call.info(parameter.axis_of).rank
        # Of a default list of axes, ONNX Runtime passes over those that the input lacks.
        if not rank or (isinstance(parameter.default, tuple) and not call.value(parameter.name)):
            continue
        for axis in call.integers(parameter.name) or ():
            if not -rank <= axis < rank:
                raise Mismatch(
                    f"{code(parameter.name)} is {axis}, but {code(parameter.axis_of)} has the rank "
                    f"{rank}, so an axis is from {-rank} to {rank - 1}"
                )
    if rule.constraints:
        try:
            rule.constraints(call)
        except Unknown:
            return


def infer(call: Call, shapes: Infer) -> Values:
    """`call.inferred`, which has the types, with the shapes."""
    try:
        found = shapes(call)
    except Unknown:
        return call.inferred
    results = list(call.inferred)
    for index, entry in enumerate(found[: len(results)] if isinstance(found, list) else [found]):
        info = entry if isinstance(entry, ValueInfo) else ValueInfo(results[index].type, entry)
        for size in info.shape or ():
            if dims.is_negative(size):
                raise Mismatch(f"its result would have a size of {size}")
        results[index] = info
    return tuple(results)
