"""The graph, subgraph or function that calls add nodes to."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
from numpy.typing import NDArray

from opforge import model as m
from opforge._onnx.graph import Names
from opforge._onnx.tensors import MOST_INTEGERS, from_tensor
from opforge._onnx.value_info import ValueInfo
from opforge.runtime._attributes import shown
from opforge.runtime._onnx import literals
from opforge.runtime._onnx.opsets import Opsets
from opforge.runtime._onnx.values import Value, new_value
from opforge.runtime._schema import CallError


class Place(NamedTuple):
    """Where calls go: to a scope, with a prefix for names, or without one straight to a runtime."""

    scope: Scope | None = None
    prefix: str = ""
    outer: Place | None = None


_NOWHERE = Place()
_ROOT = "opforge.root"
# Each thread and task has its own, so they can share a graph.
CURRENT: ContextVar[Place] = ContextVar("place", default=_NOWHERE)


def enter(scope: Scope, prefix: str) -> None:
    CURRENT.set(Place(scope, prefix, CURRENT.get()))


def leave() -> None:
    CURRENT.set(CURRENT.get().outer or _NOWHERE)


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise CallError(f"a name must be a string that is not empty, not {shown(name)}")
    return name


class Scope:
    """The scope of a function names its values by itself, so that equal bodies look alike.

    In a branch that is `never_taken`, sizes need not fit: a condition on them may guard it.
    """

    def __init__(self, name: str, parent: Scope, *, is_function: bool = False) -> None:
        self.graph = ir.Graph([], [], nodes=[], name=name)
        self.root: Root = parent.root
        self.names: Names = Names() if is_function else parent.names
        self.in_function: bool = is_function or parent.in_function
        self.never_taken: bool = parent.never_taken
        self.visible: list[ir.Graph] = [self.graph, *parent.visible]
        # Constants and sizes, so that each is made once.
        self.made: dict[Hashable, Any] = {}

    @contextlib.contextmanager
    def entered(self, prefix: str) -> Iterator[None]:
        enter(self, prefix)
        try:
            yield
        finally:
            leave()

    def sees(self, value: ir.Value) -> bool:
        owner = value.graph
        return owner is self.graph or any(owner is graph for graph in self.visible)

    def add_input(self, name: str, info: ValueInfo) -> Value:
        value = new_value(info, name)
        self.graph.inputs.append(value)
        return value

    def add_initializer(self, name: str, info: ValueInfo, data: Any) -> Value:
        value = new_value(info, name)
        value.const_value = data
        self.graph.register_initializer(value)
        return value

    def constant(self, dtype: str, array: NDArray[Any]) -> Value:
        """Weights belong to the main graph, from which they can be streamed and shared."""
        is_weight = array.size > MOST_INTEGERS or (
            self.in_function and array.ndim > 0 and literals.family(dtype) == "float"
        )
        return self.root.weight(dtype, array) if is_weight else self._stored(dtype, array)

    def _stored(self, dtype: str, array: NDArray[Any]) -> Value:
        """An initializer with a copy of the data. Equal data is stored once."""
        content: Hashable
        if array.size > MOST_INTEGERS and literals.needs_no_copy(array):
            content = array.ctypes.data, array.strides
        elif dtype == "string":
            content = tuple(array.flat)
        else:
            content = array.tobytes()
            array = np.frombuffer(content, array.dtype).reshape(array.shape)
        key = dtype, array.shape, content
        with self.root.lock:
            value: Value | None = self.made.get(key)
            if value is None or value.graph is not self.graph:
                data, name = literals.to_tensor(array), self.names.numbered("constant")
                value = self.made[key] = self.add_initializer(name, info_of_data(dtype, data), data)
        return value


class Root(Scope):
    """The main graph, and what all of its scopes share."""

    def __init__(self, name: str, opsets: Opsets | None = None) -> None:
        # It stands in for its own parent.
        self.root, self.names, self.visible = self, Names(), []
        self.in_function = self.never_taken = False
        super().__init__(name, self)
        self.opsets = opsets or Opsets()
        self.lock = threading.RLock()
        self.has_disputed_size = False
        self.graph.meta[_ROOT] = weakref.ref(self)
        self._claimed: dict[str, Value] = {}
        self._reclaimable: dict[str, Value] = {}

    def prefix(self) -> str:
        """What names in this graph start with, here and now."""
        scope, prefix, _ = CURRENT.get()
        return prefix if prefix and scope and scope.root is self else ""

    def weight(self, dtype: str, array: NDArray[Any]) -> Value:
        return self._stored(dtype, array)

    def claim(self, name: str, make: Callable[[], Value]) -> Value:
        """An input or an initializer under exactly this name."""
        with self.lock:
            value = self._reclaimable.pop(name, None)
            if value is None and name in self._claimed:
                raise CallError(f"graph `{self.graph.name}` already has a value named `{name}`")
            if value is None and name in self.graph.initializers:
                # Its name was made up, so it makes way.
                self.graph.initializers[name].name = self.names.unique(name)
            self._claimed[name] = value = make() if value is None else value
            self.names.taken[name] = None
            return value

    def checkpoint(self, names: Names) -> Callable[[], None]:
        """Gives a function that frees the names taken from now on, for a body that runs again."""
        taken, claimed = len(names.taken), len(self._claimed)

        def restore() -> None:
            with self.lock:
                while len(self._claimed) > claimed:
                    self._reclaimable.update([self._claimed.popitem()])
                while len(names.taken) > taken:
                    names.taken.popitem()
                self.names.taken.update(dict.fromkeys(self.graph.initializers))

        return restore


def info_of_data(dtype: str, data: Any) -> ValueInfo:
    """What the core knows of an onnx-ir tensor. Only one that is small and at hand is read."""
    shape = tuple(data.shape.dims)
    if data.size > MOST_INTEGERS or dtype == "string" or not isinstance(data, ir.Tensor):
        return ValueInfo(m.TensorType(dtype), shape)
    proto = onnx.TensorProto(data_type=data.dtype, dims=shape, raw_data=data.tobytes())
    return from_tensor(proto)[0]


def root_of(value: ir.Value) -> Root | None:
    """The main graph that has this value among its own, if it is still in use."""
    reference = None if value.graph is None else value.graph.meta.get(_ROOT)
    root: Root | None = reference and reference()
    return root if root and root.graph is value.graph else None


def foreign(value: ir.Value, scope: Scope | None) -> str:
    """Why a value cannot be used here. The text follows the name of what it was given for."""
    owner = "no graph" if value.graph is None else f"graph `{value.graph.name}`"
    if scope is None:
        return f"belongs to {owner}, but the call is outside it; make it inside `with graph:`"
    return (
        f"is a value from another graph: it belongs to {owner}, and only values of "
        f"`{scope.graph.name}` and the graphs around it can be used here"
    )
