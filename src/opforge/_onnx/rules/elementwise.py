"""Operators whose result has the shape of their inputs, broadcast where there are several."""

from opforge._onnx.calls import Call
from opforge._onnx.dims import zeros
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()

_UNARY = """
    Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli BitwiseNot Cast CastLike Ceil Celu Clip Cos Cosh
    CumProd CumSum Elu Erf Exp Expm1 Floor Gelu HardSigmoid HardSwish Hardmax Identity IsInf IsNaN
    LeakyRelu Log Log1p LogCumSumExp LogSoftmax Mish Neg Not PRelu RandomNormalLike
    RandomUniformLike Reciprocal RegexFullMatch Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softmax
    Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu
"""
_BROADCASTING = """
    Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less
    LessOrEqual Max Mean Min Mod Mul Or Pow StringConcat Sub Sum Where Xor
"""

rules.shapes(*_UNARY.split())(h.like_input)


@rules.shapes(*_BROADCASTING.split())
def broadcasting(call: Call) -> Shapes:
    # Before opset 7, only the second input was stretched, and from a given axis.
    if call.parameter("broadcast"):
        return call.inputs[0].shape
    shapes = [info.shape for info in call.inputs if info.shape is not None]
    result = h.broadcast(*_settled(call, shapes)) if shapes else None
    return result if len(shapes) == len(call.inputs) else None


def _settled(call: Call, shapes: list[Shape]) -> list[Shape]:
    """Two sizes that differ only for an empty tensor, and then do not broadcast, are the same."""
    if len(shapes) != 2 or shapes[0] == shapes[1]:
        return shapes
    first, second = map(list, shapes)
    for axis in range(-min(map(len, shapes)), 0):
        odd = zeros.only_exception(first[axis], second[axis])
        if odd and not (h.may_stretch(*odd) or h.may_stretch(*odd[::-1])):
            size = h.same(call, first[axis], second[axis], "{} and {} do not broadcast")
            first[axis] = second[axis] = size
    return [tuple(first), tuple(second)]


@rules.shapes("Dropout")
def _dropout(call: Call) -> Shapes:
    h.ranked(call, 1, 0)
    h.ranked(call, 2, 0)
    return [call.inputs[0].shape] * 2


@rules.constraints("Clip")
def _clip(call: Call) -> None:
    h.require_single(call, "min", "max")


@rules.constraints("CumProd", "CumSum")
def _cumulative(call: Call) -> None:
    h.require_single(call, "axis")


@rules.constraints("PRelu")
def _prelu(call: Call) -> None:
    # It did not broadcast as numpy does before opset 7.
    if h.since(call) >= 7:
        h.require_broadcast(call, "slope", call.inputs[0].shape)


@rules.constraints("Hardmax", "LogSoftmax", "Softmax")
def _softmax(call: Call) -> None:
    h.shape_of(call, least=1)
