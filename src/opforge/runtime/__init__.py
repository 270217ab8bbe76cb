"""What users of a generated Python package need: graphs, values and dtypes.

docs/python.md is the guide. Generated code itself imports `opforge.runtime.v1`.
"""

from typing import TYPE_CHECKING

from opforge.runtime import dtypes
from opforge.runtime._schema import CallError

__all__ = [
    "CallError",
    "Graph",
    "OptionalValue",
    "Tensor",
    "TensorSequence",
    "Value",
    "configure",
    "dtypes",
    "function",
    "tensor",
]

if TYPE_CHECKING:
    from opforge.runtime._onnx import (
        Graph,
        OptionalValue,
        Tensor,
        TensorSequence,
        Value,
        configure,
        function,
        tensor,
    )
else:

    def __getattr__(name: str) -> object:
        # Packages for TensorFlow and Paddle run where onnx is not installed.
        if name in __all__:
            from opforge.runtime import _onnx

            return getattr(_onnx, name)
        raise AttributeError(f"module 'opforge.runtime' has no attribute {name!r}")
