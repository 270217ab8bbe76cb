"""The graph that users open, and tensors made from data."""

from collections.abc import Sequence
from contextvars import Token
from typing import Any, Self, SupportsIndex, overload

import onnx
import onnx_ir as ir

from opforge.runtime._attributes import shown
from opforge.runtime._onnx import export, literals, nodes, types
from opforge.runtime._onnx.scope import CURRENT, Scope
from opforge.runtime._onnx.values import AnyOperand, D, Tensor, Value, eager_value, is_eager
from opforge.runtime._schema import CallError


class Graph:
    """An ONNX graph. Inside `with graph:`, calling an operator adds a node to it."""

    def __init__(self, name: str = "main") -> None:
        self._scope = Scope(name)
        self._tokens: list[Token[Scope | None]] = []
        self._names: set[str] = set()

    def __enter__(self) -> Self:
        self._tokens.append(CURRENT.set(self._scope))
        return self

    def __exit__(self, *exception: object) -> None:
        CURRENT.reset(self._tokens.pop())

    @property
    def ir_graph(self) -> ir.Graph:
        """The onnx-ir graph that holds the nodes."""
        return self._scope.graph

    @overload
    def input(
        self, name: str, dtype: type[D], shape: Sequence[int | str | None] | None = None
    ) -> Tensor[D]: ...
    @overload
    def input(self, name: str, dtype: onnx.TypeProto) -> Any: ...
    def input(self, name: str, dtype: object, shape: Sequence[Any] | None = None) -> Any:
        """Adds an input: a tensor of a dtype, or a value of any TypeProto.

        A size in `shape` is a number, a name, or None if unknown.
        """
        what = f"input `{name}`"
        if isinstance(dtype, onnx.TypeProto):
            typed = types.from_proto(dtype)
            if types.to_ir(typed.type) is None:
                raise CallError(f"{what} has a type that is incomplete, or unknown to this onnx")
        else:
            typed = types.Typed(_dtype(what, dtype), None if shape is None else _shape(what, shape))
        return self._scope.add_input(self._claim(name), typed)

    @overload
    def initializer(self, name: str, data: AnyOperand[D]) -> Tensor[D]: ...
    @overload
    def initializer(self, name: str, data: AnyOperand[D], dtype: type[D]) -> Tensor[D]: ...
    def initializer(self, name: str, data: Any, dtype: Any = None) -> Any:
        """Adds a copy of some data under a name, as for a weight."""
        value = _from_data(f"initializer `{name}`", data, dtype)
        dtype = types.name_from_ir(value.type)
        return self._scope.add_initializer(self._claim(name), dtype, value.numpy())

    def to_model(self, /, **outputs: ir.Value) -> onnx.ModelProto:
        """A model with these outputs, the nodes that they need, and every input."""
        if not outputs:
            raise CallError("a model needs an output: name each, as in `to_model(y=y)`")
        values = {}
        for name, given in outputs.items():
            try:
                values[name] = nodes.in_scope(self._scope, given)
            except literals.Unsuitable as problem:
                raise CallError(f"output `{name}` {problem}") from None
        model = export.write_model(self._scope, values)
        export.complete_outputs(model)
        return model

    def _claim(self, name: str) -> str:
        if not isinstance(name, str) or not name:
            raise CallError(f"a name must be a string that is not empty, not {shown(name)}")
        if name in self._names or name in self._scope.graph.initializers:
            raise CallError(f"graph `{self._scope.graph.name}` already has a value named `{name}`")
        self._names.add(name)
        return name


@overload
def tensor(data: AnyOperand[D]) -> Tensor[D]: ...
@overload
def tensor(data: AnyOperand[D], dtype: type[D]) -> Tensor[D]: ...
def tensor(data: Any, dtype: Any = None) -> Any:
    """A tensor that holds a copy of some data. In a graph it is a constant of just this dtype."""
    return _from_data("the data", data, dtype)


def _from_data(what: str, data: Any, dtype: object) -> Value:
    try:
        literal = literals.read(data.numpy() if is_eager(data) else data)
        name = literals.choose_dtype([literal], ()) if dtype is None else _dtype(what, dtype)
        return eager_value(name, literals.convert(literal, name).copy())
    except literals.Unsuitable as problem:
        raise CallError(f"{what} {problem}") from None


def _dtype(what: str, given: object) -> str:
    name = types.dtype_from(given)
    if name is None or name == "undefined":
        raise CallError(f"{what} needs a dtype, such as `dtypes.float32`, not {shown(given)}")
    return name


def _shape(what: str, sizes: Any) -> ir.Shape:
    def is_size(size: Any) -> bool:
        if isinstance(size, SupportsIndex):
            return int(size) >= 0
        return size is None or isinstance(size, str | ir.SymbolicDim)

    if not isinstance(sizes, list | tuple | ir.Shape) or not all(map(is_size, sizes)):
        raise CallError(
            f"the shape of {what} must list sizes, names, or None for an unknown size, "
            f"not {shown(sizes)}"
        )
    return types.shape_from(sizes)
