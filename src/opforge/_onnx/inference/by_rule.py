"""Applies an operator's rule to a call that fits its schema."""

import contextlib

from opforge._onnx import dims
from opforge._onnx.calls import Call, Values
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules.registry import Constraint, Infer, Unknown
from opforge._onnx.value_info import ValueInfo


def constrain(call: Call, constraints: Constraint) -> None:
    with contextlib.suppress(Unknown):
        constraints(call)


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
            if size is not None and (
                size < 0 if isinstance(size, int) else dims.is_at_most(size, -1)
            ):
                raise Mismatch(f"its result would have a size of {size}")
        results[index] = info
    return tuple(results)
