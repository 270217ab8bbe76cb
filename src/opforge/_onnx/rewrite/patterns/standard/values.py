"""Values with Python's operators, so that a long decomposition reads as its formula."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.casts import WIDER
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.value_info import ValueInfo

# A number where the model states it, and otherwise an int64 scalar that the graph computes.
Size: TypeAlias = "int | Value"
# A number takes the dtype of the value beside it.
Operand: TypeAlias = "float | Value"


class Value:
    """`//` and `%` are for integers that are not negative, on which ONNX agrees with Python."""

    def __init__(self, b: Builder, name: str) -> None:
        self.b, self.name = b, name
        self._sizes: dict[int, Value] = {}

    @property
    def info(self) -> ValueInfo:
        return self.b.info(self.name)

    @property
    def dtype(self) -> str:
        if self.info.dtype is None:
            raise Refused("It needs the dtype of an input, which is not known", "unknown")
        return self.info.dtype

    @property
    def rank(self) -> int:
        if self.info.rank is None:
            raise Refused("It needs the rank of an input, which is not known", "unknown")
        return self.info.rank

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    def of(self, other: Operand) -> "Value":
        if isinstance(other, Value):
            return other
        return Value(self.b, self.b.constant_like(other, self.name))

    def op(self, name: str, /, *others: "Operand | Sequence[Size] | None", **given: Any) -> "Value":
        """A node whose first input it is. A list is an int64 vector, and None is left out."""
        values = (vector(self.b, x) if isinstance(x, Sequence) else x for x in others)
        names = ("" if x is None else self.of(x).name for x in values)
        return Value(self.b, self.b.op(name, self.name, *names, **given))

    # Arithmetic

    def __add__(self, other: Operand) -> "Value":
        return self if other == 0 else self.op("Add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self if other == 0 else self.op("Sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self if other == 1 else self.op("Mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self if other == 1 else self.op("Div", other)

    __radd__, __rmul__, __floordiv__ = __add__, __mul__, __truediv__

    def __rsub__(self, other: float) -> "Value":
        return self.of(other) - self

    def __rtruediv__(self, other: float) -> "Value":
        return self.of(other) / self

    __rfloordiv__ = __rtruediv__

    def __mod__(self, other: Size) -> "Value":
        return self - self // other * other

    def __matmul__(self, other: "Value") -> "Value":
        return self.op("MatMul", other)

    def __neg__(self) -> "Value":
        return self.op("Neg")

    def __abs__(self) -> "Value":
        return self.op("Abs")

    def __lt__(self, other: Operand) -> "Value":
        return self.op("Less", other)

    def __gt__(self, other: Operand) -> "Value":
        return self.op("Greater", other)

    def __and__(self, other: "Value") -> "Value":
        return self.op("And", other)

    def __or__(self, other: "Value") -> "Value":
        return self.op("Or", other)

    def __invert__(self) -> "Value":
        return self.op("Not")

    def equals(self, other: Operand) -> "Value":
        return self.op("Equal", other)

    def is_number(self) -> "Value":
        """Not NaN. Before opset 11, Equal takes no floats."""
        return (self < math.inf) | (self > -math.inf)

    def where(self, chosen: Operand, otherwise: Operand) -> "Value":
        """Two numbers are int64."""
        like = next((x for x in (chosen, otherwise) if isinstance(x, Value)), None)
        like = like or scalar(self.b, 0)
        return self.op("Where", like.of(chosen), like.of(otherwise))

    def clamp(self, low: Operand, high: Operand) -> "Value":
        return self.op("Max", low).op("Min", high)

    def sum(self, *axes: int, keep: bool = False) -> "Value":
        return self.op("ReduceSum", axes, keepdims=int(keep)) if axes else self

    def max(self, *axes: int, keep: bool = False) -> "Value":
        return self.op("ReduceMax", axes=list(axes), keepdims=int(keep)) if axes else self

    # Dtypes

    def cast(self, dtype: str) -> "Value":
        return Value(self.b, self.b.cast(self.name, dtype))

    def like(self, other: "Value") -> "Value":
        return self.cast(other.info.dtype) if other.info.dtype else self

    def wide(self) -> "Value":
        """In a dtype that runtimes compute in. Kernels too round only their result to a half."""
        is_usual = self.info.dtype in ("int32", "float32") or self.info.dtype not in WIDER
        return self if is_usual else self.cast(WIDER[self.dtype][0])

    @property
    def lowest(self) -> float:
        return -math.inf if self.is_float else int(np.iinfo(self.dtype).min)

    # Shapes

    @functools.cached_property
    def shape(self) -> "Value":
        return self.op("Shape")

    def size(self, axis: int) -> Size:
        if self.info.shape and isinstance(size := self.info.shape[axis], int):
            return size
        if axis not in self._sizes:
            place = axis % self.rank if self.info.shape else axis
            self._sizes[axis] = self.shape.op("Gather", place)
        return self._sizes[axis]

    @property
    def sizes(self) -> list[Size]:
        return [self.size(axis) for axis in range(self.rank)]

    def reshape(self, *sizes: Size) -> "Value":
        """A size may be 0 when the model runs, so give each one and no -1."""
        unknown = [size for size in sizes if isinstance(size, Value)]
        if len(unknown) > 1 or 0 in sizes:
            y = self.op("Reshape", sizes, allowzero=1, opset=14)
        else:
            y = self.op("Reshape", [-1 if isinstance(size, Value) else size for size in sizes])
        return y.stated(sizes)

    def flat(self) -> "Value":
        return self.op("Reshape", [-1])

    def stated(self, sizes: Iterable[Size]) -> "Value":
        """Notes sizes that inference cannot see."""
        shape = tuple(size if isinstance(size, int) else None for size in sizes)
        self.b.fragment.learn(self.name, ValueInfo(self.info.type, shape))
        return self

    def unsqueeze(self, *axes: int) -> "Value":
        return self.op("Unsqueeze", axes) if axes else self

    def along(self, axis: int, rank: int) -> "Value":
        """A vector, so that it broadcasts along this axis of a tensor of this rank."""
        return self.unsqueeze(*range(1, rank - axis % rank))

    def transpose(self, order: Iterable[int]) -> "Value":
        order = list(order)
        return self if order == sorted(order) else self.op("Transpose", perm=order)

    def take(self, indices: Size, axis: int = 0) -> "Value":
        return self.op("Gather", scalar(self.b, indices), axis=axis)

    def cut(self, start: Size, end: "Size | None", axis: int = 0, step: int = 1) -> "Value":
        last = end if end is not None else 2**63 - 1 if step > 0 else -(2**63)
        return self.op("Slice", [start], [last], [axis], *[[step]] * (step != 1))

    def pad(self, axis: int, before: Size, after: Size, fill: float = 0) -> "Value":
        if before == 0 and after == 0:
            return self
        sizes, pads = self.sizes, list[Size]([0] * 2 * self.rank)
        pads[axis % self.rank], pads[axis % self.rank + self.rank] = before, after
        sizes[axis] = sizes[axis] + before + after
        return self.op("Pad", pads, *[fill] * (fill != 0)).stated(sizes)

    def with_spare(self, *axes: int, fill: float = 0) -> "Value":
        """With one more element on each axis that may have none, so that index 0 is valid."""
        y = self
        for axis in axes:
            y = y if isinstance(size := y.size(axis), int) and size else y.pad(axis, 0, 1, fill)
        return y


def operand(node: Node, b: Builder, name: str) -> Value:
    return Value(b, node[name])


def optional(node: Node, b: Builder, name: str) -> Value | None:
    return Value(b, node[name]) if node[name] else None


def operands(node: Node, b: Builder) -> list[Value]:
    return [Value(b, name) for name in node.input_list()]


def scalar(b: Builder, x: Operand, dtype: str = "int64") -> Value:
    return x.cast(dtype) if isinstance(x, Value) else Value(b, b.constant(x, dtype))


def vector(b: Builder, sizes: Sequence[Size]) -> Value:
    parts: list[Value] = []
    for is_computed, run in itertools.groupby(sizes, lambda size: isinstance(size, Value)):
        if is_computed:
            parts += (scalar(b, size).unsqueeze(0) for size in run)
        else:
            parts.append(Value(b, b.constant(list(run))))
    return concat(parts, 0) if parts else Value(b, b.constant([]))


def sizes_in(node: Node, b: Builder, name: str, count: int) -> list[Size]:
    """The `count` integers of an attribute or an input."""
    if not node[name]:
        return list(node.values(name))
    given = operand(node, b, name)
    items = given.info.items or [None] * count
    flat = (given if given.info.rank == 1 else given.flat()).cast("int64")
    return [item if isinstance(item, int) else flat.take(i) for i, item in enumerate(items)]


def concat(parts: Sequence[Value], axis: int) -> Value:
    return parts[0].op("Concat", *parts[1:], axis=axis) if len(parts) > 1 else parts[0]


def positions(b: Builder, count: Size) -> Value:
    """0, 1 and so on, as int64."""
    return scalar(b, 0).op("Range", count, 1).stated([count])


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sorted(sizes, key=lambda size: isinstance(size, Value)):
        total = total * size
    return total


def at_least(size: Size, low: int) -> Size:
    return max(size, low) if isinstance(size, int) else size.op("Max", low)


def from_the_front(indices: Value, size: Size) -> Value:
    """As int64. A negative index counts from the end."""
    indices = indices.cast("int64")
    if min(indices.info.numbers or [-1]) >= 0:
        return indices
    return (indices < 0).where(indices + size, indices)
