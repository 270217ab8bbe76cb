"""What a generated package imports for PyTorch's operators. The first use of one imports torch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from opforge.runtime._torch import bind

__all__ = ["Any", "Sequence", "bind"]

# Only stubs use these, so they need not exist when a program runs.
if TYPE_CHECKING:
    import torch

    __all__ += [
        "Bool",
        "DType",
        "Device",
        "Float",
        "Generator",
        "Int",
        "Layout",
        "MemoryFormat",
        "Number",
        "Overload",
        "Packet",
        "QScheme",
        "Scalar",
        "Storage",
        "Stream",
        "Tensor",
    ]

    Tensor: TypeAlias = torch.Tensor
    Int: TypeAlias = int | torch.SymInt
    Float: TypeAlias = float | torch.SymFloat
    Bool: TypeAlias = bool | torch.SymBool
    Number: TypeAlias = bool | int | float
    Scalar: TypeAlias = complex | Int | Float | Bool
    DType: TypeAlias = torch.dtype
    Layout: TypeAlias = torch.layout
    MemoryFormat: TypeAlias = torch.memory_format
    QScheme: TypeAlias = torch.qscheme
    Device: TypeAlias = torch.device
    Generator: TypeAlias = torch.Generator
    Storage: TypeAlias = torch.UntypedStorage | torch.TypedStorage
    Stream: TypeAlias = torch.Stream
    Overload: TypeAlias = torch._ops.OpOverload

    class Packet(torch._ops.OpOverloadPacket):  # type: ignore[misc, unused-ignore]
        """Without the `__getattr__`, which would let any overload's name pass."""

        __getattr__: None  # type: ignore[assignment, misc, unused-ignore]

        def overloads(self) -> list[str]: ...
