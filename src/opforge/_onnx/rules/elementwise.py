"""Operators that work on each element by itself."""

from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes

rules = RuleSet()

_UNARY = """
    Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli BitCast BitwiseNot Cast CastLike Ceil Celu Clip
    Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish
    Neg Not PRelu RandomNormalLike RandomUniformLike Reciprocal RegexFullMatch Relu Round Selu
    Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu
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
    result = h.broadcast(*shapes) if shapes else None
    return result if len(shapes) == len(call.inputs) else None
