"""Operators that reduce axes, and the losses."""

from collections.abc import Sequence

from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()

_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"


def _reduced(call: Call, shape: Shape, axes: Sequence[int]) -> Shape:
    reduced = {h.axis_in(axis, len(shape), "axes") for axis in axes}
    if h.integer(call, "keepdims", 1):
        return tuple([1 if axis in reduced else size for axis, size in enumerate(shape)])
    return tuple([size for axis, size in enumerate(shape) if axis not in reduced])


@rules.shapes(*(f"Reduce{name}" for name in _REDUCTIONS.split()))
def reduce(call: Call) -> Shapes:
    axes, keeps = call.integers("axes"), h.integer(call, "keepdims", 1)
    if call.info("axes").count == 0:
        axes = []
    if axes is None:
        shape = h.shape_of(call)
        if keeps:
            return tuple(1 if size == 1 else None for size in shape)
        # Only two axes or more could name the same one twice.
        return h.unknown(len(shape) - 1) if call.info("axes").count == 1 and shape else None
    if not axes and h.integer(call, "noop_with_empty_axes"):
        return call.inputs[0].shape
    if not axes and not keeps:
        return ()
    shape = h.shape_of(call)
    return _reduced(call, shape, axes or range(len(shape)))


@rules.shapes("ArgMax", "ArgMin")
def _arg(call: Call) -> Shapes:
    return _reduced(call, h.shape_of(call, least=1), [h.integer(call, "axis")])


@rules.shapes("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def _loss(call: Call) -> Shapes:
    scores, labels = call.inputs[0].shape, call.inputs[1].shape
    if scores is not None:
        batch, classes, *others = h.shape_of(call, least=2)
        h.require_shape(call, 2, (classes,))
        labels = (batch, *others)
        h.require_shape(call, 1, labels)
    return [labels if h.word(call, "reduction") == "none" else (), scores]
