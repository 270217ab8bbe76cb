"""The values that operators take and give: part of a graph, or holding data."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias

import msgspec
import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from typing_extensions import TypeVar

from opforge import model as m
from opforge._onnx.value_info import ValueInfo
from opforge.runtime import dtypes
from opforge.runtime._onnx import types
from opforge.runtime._onnx.operators import OPERATIONS, TensorOperators, WeakOperators
from opforge.runtime._schema import CallError

D = TypeVar("D", bound=dtypes.DType, default=Any)
V = TypeVar("V", bound="Value", default=Any)


class _Inferred(msgspec.Struct, gc=False):
    """What the core found, with the type, dtype and shape that onnx-ir was given for it."""

    info: ValueInfo
    type: Any
    dtype: object
    shape: object


class Value(ir.Value):
    """An onnx-ir value. Maps and sparse tensors are of this class itself."""

    # True of a result that was computed at once, and so belongs to no graph.
    _eager = False
    _data: Any = None
    _inferred: _Inferred | None = None
    # For a number made of sizes: how large it can be, and its dtype if numpy's data went into it.
    _magnitude: Any = None
    _numpy_dtype: Any = None

    def numpy(self) -> Any:
        """The data: an array, a list for a sequence, a dict for a map, None if empty."""
        if self._eager:
            return self._data
        if self.const_value is None or self.is_graph_input():
            raise CallError(
                f"`{self.name}` is part of a graph and has no data; "
                "run the model, or call the operator outside a Graph"
            )
        return self.const_value.numpy()

    def __repr__(self) -> str:
        if not self._eager:
            return super().__repr__()
        return f"{type(self).__name__}({self._data!r})"

    def __str__(self) -> str:
        return repr(self) if self._eager else super().__str__()


class TensorSequence(Value, Generic[D]):
    """A sequence of tensors of one dtype."""


class OptionalValue(Value, Generic[V]):
    """A tensor or a sequence that may be empty."""


class Tensor(TensorOperators[D], Value):
    """A tensor whose elements are of dtype D. Python's operators call ONNX's."""

    # Has `array + tensor` come here, rather than go to numpy.
    __array_priority__ = 100
    __hash__ = object.__hash__
    # Indexing alone would make `a, b = op.Relu(x)` split a tensor, and hide the mistake.
    __iter__: ClassVar[None] = None

    @property
    def element_type(self) -> type[D]:
        """The dtype as `opforge.runtime.dtypes` has it; `dtype` is onnx-ir's."""
        name = info_of(self).dtype
        if not name:
            raise CallError(f"the dtype of `{self.name}` is unknown; set its `dtype`")
        found: type[D] = getattr(dtypes, name)
        return found

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        if self.shape is None:
            raise CallError(f"the rank of `{self.name}` is unknown; set its `shape`")
        return len(self.shape)

    @property
    def sizes(self) -> tuple[Size, ...]:
        """The size of each axis: an int where it is known, and else a tensor that acts as one."""
        sizes: tuple[Size, ...] = OPERATIONS["sizes"](self)
        return sizes

    @property
    def T(self) -> Tensor[D]:
        """The tensor with its axes reversed."""
        return _tensor("T", self)

    def numpy(self) -> NDArray[Any]:
        """The data of a tensor that was computed at once, or of a constant."""
        array: NDArray[Any] = super().numpy()
        return array

    # Hidden, or type checkers would take `array + tensor` for an array.
    if not TYPE_CHECKING:

        def __array__(self, dtype=None, copy=None):
            array = np.asarray(self.numpy(), dtype)
            return array.copy() if copy else array

    def __bool__(self) -> bool:
        return bool(OPERATIONS["bool"](self))

    def __float__(self) -> float:
        return float(self._item())

    def __int__(self) -> int:
        return int(self._item())

    def _item(self) -> Any:
        array = self.numpy()
        if array.size != 1:
            raise CallError(f"only a tensor of one element is a number, and this has {array.size}")
        return array.item()

    def __len__(self) -> int:
        size = self.shape[0] if self.shape else None
        if not isinstance(size, int):
            raise CallError("`len` needs a first axis of a known size; use `sizes`")
        return size

    def __getitem__(self, index: Index | tuple[Index, ...], /) -> Tensor[D]:
        return _tensor("[]", self, index)

    def __pos__(self) -> Self:
        return self


class WeakTensor(WeakOperators[D], Tensor[D]):  # type: ignore[misc]
    """A size that only a run knows, or a number computed from sizes.

    It stands for a Python int, float or bool, and like those takes the dtype of a tensor beside it.
    """


def _tensor(symbol: str, *operands: Any) -> Tensor[Any]:
    result: Tensor[Any] = OPERATIONS[symbol](*operands)
    return result


_Item = TypeVar("_Item")
# Not recursive, because a string would pass for a list of anything, nested without end.
_Nested: TypeAlias = _Item | Sequence[_Item | Sequence[_Item | Sequence[_Item | Sequence[_Item]]]]
_Number: TypeAlias = complex | float | np.generic
_Whole: TypeAlias = int | np.integer[Any] | np.bool_
Size: TypeAlias = int | WeakTensor[dtypes.int64]
Operand: TypeAlias = Tensor[D] | NDArray[Any] | _Nested[_Number | WeakTensor]
AnyOperand: TypeAlias = Tensor[D] | NDArray[Any] | _Nested[_Number | WeakTensor | str]
IntOperand: TypeAlias = (
    Tensor[D] | NDArray[Any] | _Nested[_Whole | Size] | Sequence[_Whole | Tensor[dtypes.int64]]
)
Index: TypeAlias = IntOperand[dtypes.int64] | Tensor[dtypes.int32] | slice | EllipsisType | None


_CLASSES: dict[type, type[Value]] = {
    m.SequenceType: TensorSequence,
    m.OptionalType: OptionalValue,
    m.MapType: Value,
    m.SparseType: Value,
}


def new_value(info: ValueInfo, name: str | None = None) -> Value:
    """A value of the class that suits its type. One of unknown type is most likely a tensor."""
    type_, shape = types.to_ir(info.type), types.shape_to_ir(info.shape)
    value = _CLASSES.get(type(info.type), Tensor)(name=name, type=type_, shape=shape)
    value._inferred = _Inferred(info, type_, type_ and type_.dtype, shape)
    return value


def info_of(value: ir.Value) -> ValueInfo:
    """What was inferred, unless a user or a pass has set the value's type or shape since."""
    kept: _Inferred | None = getattr(value, "_inferred", None)
    if (
        kept
        and value.shape is kept.shape
        and value.type is kept.type
        and (kept.type is None or kept.type.dtype is kept.dtype)
    ):
        return kept.info
    return types.info_from_ir(value.type, value.shape)


def same_as(value: Any, other: ir.Value) -> Any:
    """For a new value with the other's type, shape and elements, which inference cannot tell."""
    value._inferred.info = info_of(other)
    return value


def eager_value(type_: m.Type, data: Any) -> Value:
    value = new_value(ValueInfo(type_, data.shape if isinstance(type_, m.TensorType) else None))
    value._eager = True
    value._data = data
    return value


def is_eager(value: object) -> bool:
    return getattr(value, "_eager", False) is True


def is_value(given: object) -> bool:
    # onnx-ir's values derive from a Protocol, which makes `isinstance` slow.
    return type(given) is Tensor or ir.Value in type(given).__mro__


def is_strong(given: object) -> bool:
    """Whether this is a value that keeps its dtype beside any other."""
    return type(given) is not WeakTensor and is_value(given)


def as_weak(value: Any, magnitude: object = None, numpy_dtype: object = None) -> Any:
    """Marks a result that no one else holds."""
    value.__class__, value._magnitude, value._numpy_dtype = WeakTensor, magnitude, numpy_dtype
    return value
