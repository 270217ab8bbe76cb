from collections.abc import Callable
from typing import Any, Generic, Never, Self, TypeAlias, TypeVar, overload

from numpy.typing import NDArray

from opforge.runtime import dtypes as dt
from opforge.runtime._onnx.values import IntOperand, Operand, Tensor, WeakTensor

_D = TypeVar("_D", bound=dt.DType)
_E = TypeVar("_E", bound=dt.DType)
_F = TypeVar("_F", bound=dt.float16 | dt.bfloat16 | dt.float32 | dt.float64)
_Int: TypeAlias = WeakTensor[dt.int64]
_Number: TypeAlias = float | NDArray[Any] | WeakTensor[Any]
_Exponent: TypeAlias = Tensor[dt.int32] | Tensor[dt.int64]

OPERATIONS: dict[str, Callable[..., Any]]

# The operators of tensors. Integers take no floats, and have no `/`.

class _Arithmetic(Generic[_D]):
    @overload
    def __call__(self: _Arithmetic[_F], other: Operand[_F], /) -> Tensor[_F]: ...
    @overload
    def __call__(self, other: IntOperand[_D], /) -> Tensor[_D]: ...

class _Power(Generic[_D]):
    @overload
    def __call__(self: _Power[_F], other: Operand[Any], /) -> Tensor[_F]: ...
    @overload
    def __call__(self, other: IntOperand[_D] | _Exponent, /) -> Tensor[_D]: ...

class _Division(Generic[_D]):
    @overload
    def __call__(self: _Division[_F], other: Operand[_F], /) -> Tensor[_F]: ...
    @overload
    def __call__(self, other: Never, /) -> Tensor[_D]: ...

class _Logic(Generic[_D]):
    def __call__(self, other: IntOperand[_D], /) -> Tensor[_D]: ...

class _Comparison(Generic[_D]):
    def __call__(self, other: Operand[_D], /) -> Tensor[dt.bool]: ...

class TensorOperators(Generic[_D]):
    __add__: _Arithmetic[_D]
    __radd__: _Arithmetic[_D]
    __sub__: _Arithmetic[_D]
    __rsub__: _Arithmetic[_D]
    __mul__: _Arithmetic[_D]
    __rmul__: _Arithmetic[_D]
    __floordiv__: _Arithmetic[_D]
    __rfloordiv__: _Arithmetic[_D]
    __mod__: _Arithmetic[_D]
    __rmod__: _Arithmetic[_D]
    __matmul__: _Arithmetic[_D]
    __rmatmul__: _Arithmetic[_D]
    __rpow__: _Arithmetic[_D]
    __pow__: _Power[_D]
    __truediv__: _Division[_D]
    __rtruediv__: _Division[_D]
    __and__: _Logic[_D]
    __rand__: _Logic[_D]
    __or__: _Logic[_D]
    __ror__: _Logic[_D]
    __xor__: _Logic[_D]
    __rxor__: _Logic[_D]
    __lt__: _Comparison[_D]
    __le__: _Comparison[_D]
    __gt__: _Comparison[_D]
    __ge__: _Comparison[_D]
    def __divmod__(self, other: Operand[_D], /) -> tuple[Tensor[_D], Tensor[_D]]: ...
    def __rdivmod__(self, other: Operand[_D], /) -> tuple[Tensor[_D], Tensor[_D]]: ...
    def __eq__(self, other: object, /) -> Tensor[dt.bool]: ...  # type: ignore[override]
    def __ne__(self, other: object, /) -> Tensor[dt.bool]: ...  # type: ignore[override]
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...
    def __invert__(self) -> Self: ...

# The operators of sizes, which are an int's. The type of a power depends on its exponent's sign.

class _WeakArithmetic(Generic[_D]):
    @overload
    def __call__(self: _WeakArithmetic[dt.int64], other: int | _Int, /) -> _Int: ...
    @overload
    def __call__(self, other: _Number, /) -> WeakTensor[Any]: ...
    @overload
    def __call__(self, other: Tensor[_E], /) -> Tensor[_E]: ...

class _WeakDivision:
    @overload
    def __call__(self, other: _Number, /) -> WeakTensor[dt.float64]: ...
    @overload
    def __call__(self, other: Tensor[_F], /) -> Tensor[_F]: ...

class _WeakComparison:
    @overload
    def __call__(self, other: _Number, /) -> WeakTensor[dt.bool]: ...
    @overload
    def __call__(self, other: Tensor[Any], /) -> Tensor[dt.bool]: ...

class WeakOperators(Generic[_D]):
    __add__: _WeakArithmetic[_D]
    __radd__: _WeakArithmetic[_D]
    __sub__: _WeakArithmetic[_D]
    __rsub__: _WeakArithmetic[_D]
    __mul__: _WeakArithmetic[_D]
    __rmul__: _WeakArithmetic[_D]
    __floordiv__: _WeakArithmetic[_D]
    __rfloordiv__: _WeakArithmetic[_D]
    __mod__: _WeakArithmetic[_D]
    __rmod__: _WeakArithmetic[_D]
    __pow__: _WeakArithmetic[dt.DType]
    __rpow__: _WeakArithmetic[dt.DType]
    __truediv__: _WeakDivision
    __rtruediv__: _WeakDivision
    __lt__: _WeakComparison
    __le__: _WeakComparison
    __gt__: _WeakComparison
    __ge__: _WeakComparison
    def __lshift__(self, other: int | _Int, /) -> _Int: ...
    def __rlshift__(self, other: int | _Int, /) -> _Int: ...
    def __rshift__(self, other: int | _Int, /) -> _Int: ...
    def __rrshift__(self, other: int | _Int, /) -> _Int: ...
    def __round__(self) -> _Int: ...
    def __floor__(self) -> _Int: ...
    def __ceil__(self) -> _Int: ...
    def __trunc__(self) -> _Int: ...
