"""The graph or subgraph that calls add nodes to."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from opforge.runtime._onnx import literals, types
from opforge.runtime._onnx.opsets import Opsets
from opforge.runtime._onnx.values import Value, new_value

# None where calls run at once.
CURRENT: ContextVar[Scope | None] = ContextVar("scope", default=None)


class Scope:
    def __init__(
        self, name: str, parent: Scope | None = None, opsets: Opsets | None = None
    ) -> None:
        self.opsets: Opsets = parent.opsets if parent else opsets or Opsets()
        self.graph = ir.Graph([], [], nodes=[], name=name)
        self.root: Scope = parent.root if parent else self
        self.visible: list[ir.Graph] = [self.graph, *(parent.visible if parent else ())]
        # Operators that were added on the user's behalf, in whatever opset the graph then had,
        # each with the types of its inputs.
        self.implicit: dict[tuple[str, tuple[str, ...]], None] = parent.implicit if parent else {}
        self._numbers: Iterator[int] = parent._numbers if parent else itertools.count()
        self._constants: dict[object, Value] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        token = CURRENT.set(self)
        try:
            yield
        finally:
            CURRENT.reset(token)

    def fresh_name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def sees(self, value: ir.Value) -> bool:
        owner = value.graph
        return owner is self.graph or any(owner is graph for graph in self.visible)

    def add_input(self, name: str, typed: types.Typed) -> Value:
        value = new_value(typed, name)
        self.graph.inputs.append(value)
        return value

    def add_initializer(self, name: str, dtype: str, array: NDArray[Any]) -> Value:
        value = new_value(types.Typed(dtype, types.shape_from(array.shape)), name)
        value.const_value = literals.to_tensor(array)
        self.graph.register_initializer(value)
        return value

    def constant(self, dtype: str, array: NDArray[Any]) -> Value:
        """An initializer with a copy of the data. Equal data is stored once."""
        content = tuple(array.flat) if dtype == "string" else array.tobytes()
        key = dtype, array.shape, content
        if key not in self._constants or self._constants[key].graph is not self.graph:
            if isinstance(content, bytes):
                array = np.frombuffer(content, array.dtype).reshape(array.shape)
            self._constants[key] = self.add_initializer(self.fresh_name("constant"), dtype, array)
        return self._constants[key]


def foreign(value: ir.Value, scope: Scope | None) -> str:
    """Why a value cannot be used here. The text follows the name of what it was given for."""
    owner = "no graph" if value.graph is None else f"graph `{value.graph.name}`"
    if scope is None:
        return f"belongs to {owner}, but the call is outside it; make it inside `with graph:`"
    return (
        f"is a value from another graph: it belongs to {owner}, and only values of "
        f"`{scope.graph.name}` and the graphs around it can be used here"
    )
