"""Products of matrices."""

from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()


def matrix_product(call: Call, a: Shape, b: Shape) -> Shape:
    """As numpy's `matmul`, of shapes that have at least one axis."""
    message = "incompatible dimensions for matrix multiplication, {} and {}"
    h.same(call, a[-1], b[-2:][0], message)
    columns = b[-1:] if len(b) > 1 else ()
    return (*h.broadcast(a[:-2], b[:-2]), *a[-2:-1], *columns)


@rules.shapes("MatMul", "MatMulInteger")
def _matmul(call: Call) -> Shapes:
    return matrix_product(call, h.shape_of(call, 0, least=1), h.shape_of(call, 1, least=1))


@rules.shapes("Gemm")
def gemm(call: Call) -> Shapes:
    a, b = (
        h.ranked(call, name, 2)[:: -1 if h.integer(call, f"trans{name}") else 1] for name in "AB"
    )
    h.same(call, a[1], b[0], "the inner sizes of `A` and `B` are {} and {}")
    h.require_broadcast(call, "C", (a[0], b[1]))
    return a[0], b[1]
