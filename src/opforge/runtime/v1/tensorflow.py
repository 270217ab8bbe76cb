"""What a generated package imports for TensorFlow's ops. The first call imports TensorFlow."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opforge.runtime._binding import bind_module
from opforge.runtime._schema import (
    Attribute,
    GraphInput,
    Invocation,
    Many,
    Operator,
    Slot,
    Variable,
)
from opforge.runtime.dtypes import DType

__all__ = [
    "Attribute",
    "DTypeLike",
    "Function",
    "GraphInput",
    "Many",
    "Operand",
    "Operator",
    "ShapeLike",
    "Slot",
    "Tensor",
    "TensorData",
    "Variable",
    "bind",
]

if TYPE_CHECKING:
    import tensorflow as tf

    Tensor: TypeAlias = tf.Tensor
    Operand: TypeAlias = (
        tf.Tensor | tf.Variable | NDArray[Any] | np.generic | complex | str | Sequence[Any]
    )
    DTypeLike: TypeAlias = tf.DType | type[DType] | type[np.generic] | np.dtype[Any] | str
    ShapeLike: TypeAlias = tf.TensorShape | Sequence[int | None] | None
else:
    Tensor = Operand = DTypeLike = ShapeLike = Any
TensorData: TypeAlias = Any
Function: TypeAlias = Any


def bind(module: str, *, opset: int = 1, absent: Mapping[str, str] | None = None) -> None:
    """Makes a module's operators run on TensorFlow. `absent` says why it lacks others."""
    bind_module(module, _run, opset, absent or {})


def _run(call: Invocation, given: Collection[str], opset: int) -> Any:
    from opforge.runtime import _tensorflow

    return _tensorflow.run(call)
