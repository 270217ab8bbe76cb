"""What a generated package imports for operators of the ONNX family."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray as Array
from onnx import SparseTensorProto, TypeProto

from opforge.runtime._binding import bind_module
from opforge.runtime._onnx import calls
from opforge.runtime._onnx.values import (
    AnyOperand,
    D,
    IntOperand,
    Operand,
    OptionalValue,
    Size,
    Tensor,
    TensorSequence,
    Value,
)
from opforge.runtime._schema import Attribute, Case, GraphInput, Many, Operator, Slot, Variable
from opforge.runtime.dtypes import DType

__all__ = [
    "AnyOperand",
    "AnyValue",
    "Array",
    "Attribute",
    "Body",
    "Branch",
    "Case",
    "DTypeLike",
    "GraphInput",
    "IntOperand",
    "Many",
    "Operand",
    "Operator",
    "OptionalValue",
    "SequenceOperand",
    "Several",
    "Size",
    "Slot",
    "SparseTensorProto",
    "Tensor",
    "TensorData",
    "TensorSequence",
    "TypeProto",
    "Variable",
    "bind",
    "require_opset",
]

DTypeLike: TypeAlias = type[DType]
TensorData: TypeAlias = Array[Any] | np.generic | onnx.TensorProto | Tensor[Any] | float
SequenceOperand: TypeAlias = TensorSequence[D] | Sequence[AnyOperand[D]]
Several: TypeAlias = Sequence[Tensor[D] | Array[Any]]
AnyValue: TypeAlias = Value | SequenceOperand[Any] | AnyOperand[Any] | Mapping[Any, Any]
Branch: TypeAlias = Callable[[], Sequence[AnyValue]] | onnx.GraphProto
Body: TypeAlias = Callable[..., Sequence[AnyValue]] | onnx.GraphProto


def bind(module: str, *, opset: int = 1, absent: Mapping[str, str] | None = None) -> None:
    """Makes a module's operators those of an opset. `absent` says why it lacks others."""
    bind_module(module, calls.call, opset, absent or {}, named=True)


def require_opset(package: str, opset: int) -> None:
    """Refuses the import of a package where the installed onnx is older than an opset."""
    newest = onnx.defs.onnx_opset_version()
    if newest < opset:
        raise ImportError(
            f"`{package}` needs an onnx with opset {opset} or later, but onnx {onnx.__version__} "
            f"ends at opset {newest}; upgrade onnx"
        )
