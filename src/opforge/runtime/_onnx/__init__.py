"""Builds ONNX graphs, and runs single operators."""

from opforge.runtime._onnx import arithmetic, indexing, operators
from opforge.runtime._onnx.eager import configure
from opforge.runtime._onnx.functions import function
from opforge.runtime._onnx.graph import Graph, tensor
from opforge.runtime._onnx.values import OptionalValue, Tensor, TensorSequence, Value

__all__ = [
    "Graph",
    "OptionalValue",
    "Tensor",
    "TensorSequence",
    "Value",
    "configure",
    "function",
    "tensor",
]

operators.OPERATIONS.update(arithmetic.OPERATIONS | indexing.OPERATIONS)
