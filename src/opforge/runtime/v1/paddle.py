"""What a generated package imports for Paddle's operators. The first call imports Paddle."""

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
    "GraphInput",
    "Many",
    "Operand",
    "Operator",
    "Slot",
    "Tensor",
    "Variable",
    "bind",
]

if TYPE_CHECKING:
    import paddle

    Tensor: TypeAlias = paddle.Tensor
    Operand: TypeAlias = paddle.Tensor | NDArray[Any] | np.generic | complex | Sequence[Any]
    DTypeLike: TypeAlias = paddle.dtype | type[DType] | type[np.generic] | np.dtype[Any] | str
else:
    Tensor = Operand = DTypeLike = Any


def bind(module: str, *, opset: int = 1, absent: Mapping[str, str] | None = None) -> None:
    """Makes a module's operators run on Paddle. `absent` says why it lacks others."""
    bind_module(module, _run, opset, absent or {})


def _run(call: Invocation, given: Collection[str], opset: int) -> Any:
    from opforge.runtime import _paddle

    return _paddle.run(call, given)
