"""Builds ONNX graphs, and runs single operators."""

from opforge.runtime._onnx.graph import Graph, tensor
from opforge.runtime._onnx.values import OptionalValue, Tensor, TensorSequence, Value

__all__ = ["Graph", "OptionalValue", "Tensor", "TensorSequence", "Value", "tensor"]
