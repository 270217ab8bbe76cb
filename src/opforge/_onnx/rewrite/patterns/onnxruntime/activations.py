"""The kinds of GELU, and the other small fusions of transformers."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.onnxruntime.common import MICROSOFT, plus

patterns = PatternSet()


def _body(name: str, operator: str, text: str) -> None:
    header = f'<domain: "{MICROSOFT}", opset_import: ["" : 20]>'
    patterns.body(name, operator, f"{header}\n{operator} {text}", MICROSOFT)


_body("standard-gelu", "Gelu", "(X) => (Y) {\n  Y = Gelu (X)\n}")
_body(
    "bias-gelu",
    "BiasGelu",
    """(A, B) => (C) {
  sum = Add (A, B)
  C = Gelu (sum)
}""",
)
_body(
    "quick-gelu",
    "QuickGelu",
    """<alpha> (X) => (Y) {
  alpha = Constant <value_float: float = @alpha> ()
  factor = CastLike (alpha, X)
  scaled = Mul (X, factor)
  gate = Sigmoid (scaled)
  Y = Mul (X, gate)
}""",
)
_body(
    "bias-add",
    "BiasAdd",
    """(X, bias, skip) => (Y) {
  sum = Add (X, bias)
  Y = Add (sum, skip)
}""",
)
_body(
    "bias-split-gelu",
    "BiasSplitGelu",
    """(X, bias) => (Y) {
  sum = Add (X, bias)
  left, right = Split <axis = -1, num_outputs = 2> (sum)
  gate = Gelu (right)
  Y = Mul (left, gate)
}""",
)


@patterns.decomposition("FastGelu GemmFastGelu", MICROSOFT)
def fast_gelu(node: Node, b: Builder) -> str:
    x = b.op("MatMul", node["X"], node["W"]) if node["W"] else node["X"]
    return b.op("Gelu", plus(b, x, node["bias"]), approximate="tanh", opset=20)
