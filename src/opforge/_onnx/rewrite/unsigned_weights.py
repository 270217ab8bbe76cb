"""Products of uint8 and int8, which ONNX Runtime gets wrong on x86 processors without VNNI.

It adds each two such products in 16 bits, and that saturates. With 128 added to the weights and to
their zero point, both factors are uint8 and the sums are exact.
"""

import numpy as np

from opforge._onnx.rewrite.rewriter import Rewriter

# The positions of an integer product's weights, and of their zero point.
WEIGHTS_AT = {
    **dict.fromkeys(("ConvInteger", "DynamicQuantizeMatMul", "MatMulInteger"), (1, 3)),
    **dict.fromkeys(("QGemm", "QLinearConv", "QLinearMatMul"), (3, 5)),
    "MatMulIntegerToFloat": (1, 5),
    "QAttention": (1, 7),
}


def store_unsigned(rw: Rewriter) -> bool:
    """Whether the node had constant weights of int8, which are now uint8."""
    node = rw.node
    if node.name not in WEIGHTS_AT or node.revision.origin not in ("onnx", "onnxruntime"):
        return False
    weights, point = (node.revision.operands[place].name for place in WEIGHTS_AT[node.name])
    given = [name for name in (weights, point) if node[name]]
    if node.info(weights).dtype != "int8" or not all(map(node.is_constant, given)):
        return False
    for name in (weights, point):
        signed = node.array(name) if name in given else np.array(0)
        rw.set_input(name, rw.constant(signed.astype("int16") + 128, "uint8", name))
    rw.rules.append("unsigned-weights")
    return True
