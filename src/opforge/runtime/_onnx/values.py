"""The values that operators take and give: part of a graph, or holding data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from typing_extensions import TypeVar

from opforge.runtime import dtypes
from opforge.runtime._onnx import types
from opforge.runtime._schema import CallError

D = TypeVar("D", bound=dtypes.DType, default=Any)
V = TypeVar("V", bound="Value", default=Any)


class Value(ir.Value):
    """An onnx-ir value. Maps and sparse tensors are of this class itself."""

    __slots__ = ()
    # True of a result that was computed at once, and so belongs to no graph.
    _eager = False
    _data: Any = None

    def numpy(self) -> Any:
        """The data: an array, a list for a sequence, a dict for a map, None if empty."""
        if self._eager:
            return self._data
        if self.const_value is None:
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

    __slots__ = ()


class OptionalValue(Value, Generic[V]):
    """A tensor or a sequence that may be empty."""

    __slots__ = ()


def _apply(symbol: str, *operands: Any) -> Any:
    from opforge.runtime._onnx import arithmetic  # It calls operators, which make values.

    return arithmetic.apply(symbol, *operands)


class Tensor(Value, Generic[D]):
    """A tensor whose elements are of dtype D. Python's operators call ONNX's."""

    __slots__ = ()
    # Has `array + tensor` come here, rather than go to numpy.
    __array_priority__ = 100
    __hash__ = object.__hash__
    # On the result of `==` in a graph: what `in` and `index` expect its truth to be.
    _identical: bool | None = None

    @property
    def element_type(self) -> type[D]:
        """The dtype as `opforge.runtime.dtypes` has it; `dtype` is onnx-ir's."""
        name = types.name_from_ir(self.type)
        if not name:
            raise CallError(f"the dtype of `{self.name}` is unknown; set its `dtype`")
        found: type[D] = getattr(dtypes, name)
        return found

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
        return bool(_apply("bool", self))

    def __add__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("+", self, other)

    def __radd__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("+", other, self)

    def __sub__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("-", self, other)

    def __rsub__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("-", other, self)

    def __mul__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("*", self, other)

    def __rmul__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("*", other, self)

    def __truediv__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("/", self, other)

    def __rtruediv__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("/", other, self)

    def __floordiv__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("//", self, other)

    def __rfloordiv__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("//", other, self)

    def __mod__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("%", self, other)

    def __rmod__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("%", other, self)

    def __pow__(self, other: Operand[Any], /) -> Tensor[D]:
        return _tensor("**", self, other)

    def __rpow__(self, other: Numbers, /) -> Tensor[D]:
        return _tensor("**", other, self)

    def __matmul__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("@", self, other)

    def __rmatmul__(self, other: Operand[D], /) -> Tensor[D]:
        return _tensor("@", other, self)

    def __and__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("&", self, other)

    def __rand__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("&", other, self)

    def __or__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("|", self, other)

    def __ror__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("|", other, self)

    def __xor__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("^", self, other)

    def __rxor__(self, other: IntOperand[D], /) -> Tensor[D]:
        return _tensor("^", other, self)

    def __neg__(self) -> Tensor[D]:
        return _tensor("neg", self)

    def __pos__(self) -> Tensor[D]:
        return self

    def __abs__(self) -> Tensor[D]:
        return _tensor("abs", self)

    def __invert__(self) -> Tensor[D]:
        return _tensor("~", self)

    def __lt__(self, other: Operand[D], /) -> Tensor[dtypes.bool]:
        return _tensor("<", self, other)

    def __le__(self, other: Operand[D], /) -> Tensor[dtypes.bool]:
        return _tensor("<=", self, other)

    def __gt__(self, other: Operand[D], /) -> Tensor[dtypes.bool]:
        return _tensor(">", self, other)

    def __ge__(self, other: Operand[D], /) -> Tensor[dtypes.bool]:
        return _tensor(">=", self, other)

    def __eq__(self, other: object, /) -> Tensor[dtypes.bool]:  # type: ignore[override]
        return _tensor("==", self, other)

    def __ne__(self, other: object, /) -> Tensor[dtypes.bool]:  # type: ignore[override]
        return _tensor("!=", self, other)


def _tensor(symbol: str, *operands: Any) -> Tensor[Any]:
    result: Tensor[Any] = _apply(symbol, *operands)
    return result


_Item = TypeVar("_Item")
# Not recursive, because a string would pass for a list of anything, nested without end.
_Nested: TypeAlias = _Item | Sequence[_Item | Sequence[_Item | Sequence[_Item | Sequence[_Item]]]]
Numbers: TypeAlias = NDArray[Any] | _Nested[complex | float | np.generic]
Operand: TypeAlias = Tensor[D] | Numbers
IntOperand: TypeAlias = Tensor[D] | NDArray[Any] | _Nested[int | np.integer[Any] | np.bool_]
AnyOperand: TypeAlias = Tensor[D] | NDArray[Any] | _Nested[complex | float | str | np.generic]


def new_value(typed: types.Typed, name: str | None = None) -> Value:
    """A value of the class that suits its type. One of unknown type is most likely a tensor."""
    kind: type[Value] = Tensor
    if "(" in typed.type:
        head = typed.type.partition("(")[0]
        kind = {"seq": TensorSequence, "optional": OptionalValue}.get(head, Value)
    return kind(name=name, type=types.to_ir(typed.type), shape=typed.shape)


def eager_value(type_: str, data: Any) -> Value:
    shape = None if "(" in type_ else types.shape_from(data.shape)
    value = new_value(types.Typed(type_, shape))
    value._eager = True
    value._data = data
    return value


def is_eager(value: ir.Value) -> bool:
    return getattr(value, "_eager", False)


def is_value(given: object) -> bool:
    # onnx-ir's values derive from a Protocol, which makes `isinstance` slow.
    return ir.Value in type(given).__mro__
