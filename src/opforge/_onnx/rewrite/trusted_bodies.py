"""The operators whose function body in onnx may stand for them, and on which dtypes.

Other bodies overflow, lose digits, fail on empty tensors or are wrong. tests/rewrite/test_bodies.py
holds each entry against its operator, so an operator that a later onnx adds needs a line here.
"""

from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.refusals import Refused

_ON_ANY_DTYPE = """
    CenterCropPad DepthToSpace GeGLU GreaterOrEqual HardSigmoid HardSwish LeakyRelu LessOrEqual Pack
    PRelu ReduceL1 Relu Softsign SpaceToDepth SwiGLU Swish Unpack
"""
# The pattern `in-float32` takes halves to these.
ON_WIDE_FLOATS = """
    CausalConvWithState FlexAttention GroupedMatMul LinearAttention
    LogCumSumExp NegativeLogLikelihoodLoss ReduceLogSum ReduceSumSquare Shrink
    SoftmaxCrossEntropyLoss ThresholdedRelu
"""
# The dtypes of the first input. None stands for all.
TRUSTED: dict[str, tuple[str, ...] | None] = {
    **dict.fromkeys(_ON_ANY_DTYPE.split()),
    **dict.fromkeys(ON_WIDE_FLOATS.split(), ("float32", "float64")),
}


def require_trusted_dtype(node: Node) -> None:
    first = node.revision.operands[0].name
    if (dtypes := TRUSTED[node.name]) and (dtype := node.dtype(first)) not in dtypes:
        raise Refused(f"Its function body does not give the same values on {dtype}")
