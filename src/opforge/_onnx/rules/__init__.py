"""What each operator does to shapes, by its domain and name. docs/architecture.md shows a rule."""

from opforge._onnx.rules import elementwise, matrices
from opforge._onnx.rules.registry import merged

RULES = merged(
    (
        elementwise.rules,
        matrices.rules,
    )
)
