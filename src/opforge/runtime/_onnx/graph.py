"""The graph that users open, and tensors made from data."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, SupportsIndex, overload

import onnx
import onnx_ir as ir

from opforge import model as m
from opforge import text
from opforge._onnx.check.declarations import disagreement
from opforge._onnx.value_info import Shape, ValueInfo, from_type_proto
from opforge._onnx.value_types import dtype_name
from opforge.runtime._attributes import shown
from opforge.runtime._onnx import export, literals, nodes, saving, types
from opforge.runtime._onnx.inlining import Inlined, ModelSource
from opforge.runtime._onnx.scope import CURRENT, Root, checked_name, enter, info_of_data, leave
from opforge.runtime._onnx.values import (
    AnyOperand,
    D,
    Tensor,
    eager_value,
    is_eager,
    is_value,
)
from opforge.runtime._schema import CallError

# `str` gives the elements of weights up to this size.
_MOST_PRINTED = 2**14


class Graph:
    """An ONNX graph. Inside `with graph:`, calling an operator adds a node to it.

    `doc` and `metadata` go to its models.
    """

    def __init__(
        self, name: str = "main", *, doc: str = "", metadata: Mapping[str, str] | None = None
    ) -> None:
        self._root = Root(name)
        self._metadata = dict(metadata or {})
        for given in (doc, *self._metadata, *self._metadata.values()):
            if not isinstance(given, str):
                raise CallError(f"`doc` and `metadata` hold strings, not {shown(given)}")
        self._root.graph.doc_string = doc or None

    def __enter__(self) -> Self:
        enter(self._root, self._root.prefix())
        return self

    def __exit__(self, *exception: object) -> None:
        leave()

    @contextlib.contextmanager
    def scope(self, name: str) -> Iterator[None]:
        """Inside, the names of nodes, values and initializers start with `name/`. Scopes nest."""
        current = CURRENT.get().scope
        scope = current if current and current.root is self._root else self._root
        with scope.entered(f"{self._root.prefix()}{checked_name(name)}/"):
            yield

    @property
    def ir_graph(self) -> ir.Graph:
        """The onnx-ir graph that holds the nodes."""
        return self._root.graph

    @overload
    def input(
        self,
        name: str,
        dtype: type[D],
        shape: Sequence[int | str | None] | None = None,
        *,
        doc: str = "",
        default: AnyOperand[D] | ir.TensorProtocol | None = None,
    ) -> Tensor[D]: ...
    @overload
    def input(self, name: str, dtype: onnx.TypeProto, *, doc: str = "") -> Any: ...
    def input(
        self,
        name: str,
        dtype: object,
        shape: Sequence[Any] | None = None,
        *,
        doc: str = "",
        default: Any = None,
    ) -> Any:
        """Adds an input: a tensor of a dtype, or a value of any TypeProto.

        A size in `shape` is a number, a name, or None if unknown. With a `default`, which is
        stored as a weight, a run may leave the input out.
        """
        what = f"input `{name}`"
        if isinstance(dtype, onnx.TypeProto):
            info = from_type_proto(dtype)
            if types.to_ir(info.type) is None:
                raise CallError(f"{what} has a type that is incomplete, or unknown to this onnx")
        else:
            sizes = None if shape is None else _shape(what, shape)
            info = ValueInfo(m.TensorType(_dtype(what, dtype)), sizes)
        held = None if default is None else _weight(f"the default of {what}", default, dtype, None)
        if held is not None and (odd := disagreement(info_of_data(info.dtype or "", held), info)):
            raise CallError(f"the default of {what} is {odd[1]}, but must be {odd[2]}")
        value = self._root.claim(checked_name(name), lambda: self._root.add_input(name, info))
        if held is not None:
            value.const_value = held
            self._root.graph.register_initializer(value)
        value.doc_string = doc or None
        return value

    @overload
    def initializer(self, name: str, data: AnyOperand[D] | ir.TensorProtocol) -> Tensor[D]: ...
    @overload
    def initializer(
        self, name: str, data: AnyOperand[D] | ir.TensorProtocol, dtype: type[D]
    ) -> Tensor[D]: ...
    @overload
    def initializer(
        self, name: str, data: Callable[[], AnyOperand[D]], dtype: type[D], shape: Sequence[int]
    ) -> Tensor[D]: ...
    def initializer(self, name: str, data: Any, dtype: Any = None, shape: Any = None) -> Any:
        """Adds a weight under a name. An array is copied, unless it is memory-mapped or read-only.

        A function, or a lazy tensor of onnx-ir, is asked for its data when a model is written.
        """
        name = self._root.prefix() + checked_name(name)
        held = _weight(f"initializer `{name}`", data, dtype, shape)
        info = info_of_data(dtype_name(held.dtype) or "", held)
        return self._root.claim(name, lambda: self._root.add_initializer(name, info, held))

    def inline(self, model: ModelSource) -> Inlined:
        """A model, or the one in a file, as a callable that adds its nodes to this graph.

        It takes the inputs by name, and gives a dict of the outputs. All calls share the weights.
        """
        return Inlined(self._root, model)

    def to_model(self, /, **outputs: ir.Value) -> onnx.ModelProto:
        """A model with these outputs, the nodes that they need, and every input."""
        return self._checked_draft(outputs, "`to_model(y=y)`").whole()

    def save(
        self,
        path: str | os.PathLike[str],
        outputs: Mapping[str, ir.Value],
        external_data: bool = False,
    ) -> None:
        """Writes what `to_model` would give, with one weight in memory at a time.

        With `external_data`, the weights go to a file whose name has `.data` added.
        """
        draft = self._checked_draft(outputs, '`save(path, {"y": y})`')
        saving.save(draft, Path(path), external_data=external_data)

    def __str__(self) -> str:
        """ONNX text, whose outputs are the values that no node uses."""
        results = (value for node in self._root.graph for value in node.outputs)
        draft = self._draft(
            {value.name: value for value in results if value.name and not value.uses()}
        )
        for header, data in draft.weights:
            if data.size > _MOST_PRINTED:
                header.data_location = header.EXTERNAL
                header.external_data.add(key="location", value="not shown")
            else:
                header.raw_data = data.tobytes()
            draft.model.graph.initializer.append(header)
        return text.to_text(draft.model)

    def _checked_draft(self, outputs: Mapping[str, ir.Value], example: str) -> export.Draft:
        if not isinstance(outputs, Mapping) or not outputs:
            raise CallError(f"a model needs an output: name each, as in {example}")
        values = {}
        for name, given in outputs.items():
            try:
                values[checked_name(name)] = nodes.as_result(self._root, given)
            except literals.Unsuitable as problem:
                raise CallError(f"output `{name}` {problem}") from None
        draft = self._draft(values)
        export.complete_outputs(draft.model)
        return draft

    def _draft(self, outputs: Mapping[str, ir.Value]) -> export.Draft:
        with self._root.lock:
            draft = export.draft_model(self._root, outputs)
        if doc := self._root.graph.doc_string:
            draft.model.doc_string = doc
        onnx.helper.set_model_props(draft.model, self._metadata)
        return draft


@overload
def tensor(data: AnyOperand[D]) -> Tensor[D]: ...
@overload
def tensor(data: AnyOperand[D], dtype: type[D]) -> Tensor[D]: ...
def tensor(data: Any, dtype: Any = None) -> Any:
    """A tensor that holds a copy of some data. In a graph it is a constant of just this dtype."""
    name, array = _array("the data", data, dtype)
    return eager_value(m.TensorType(name), array.copy())


def _array(what: str, data: Any, dtype: object) -> tuple[str, Any]:
    try:
        literal = literals.read(data.numpy() if is_eager(data) else data)
        name = literals.choose_dtype([literal], ()) if dtype is None else _dtype(what, dtype)
        return name, literals.convert(literal, name)
    except literals.Unsuitable as problem:
        raise CallError(f"{what} {problem}") from None


def _weight(what: str, data: Any, dtype: object, shape: Any) -> Any:
    """An onnx-ir tensor that later changes to an array do not reach."""
    if not is_value(data) and hasattr(data, "numpy") and isinstance(data.dtype, ir.DataType):
        if dtype is None or _dtype(what, dtype) == dtype_name(data.dtype):
            return data
        data, shape = data.numpy, data.shape.dims
    if not callable(data):
        _, array = _array(what, data, dtype)
        return literals.to_tensor(array if literals.needs_no_copy(array) else array.copy())
    name, sizes = _dtype(what, dtype), _shape(what, shape)
    if not all(isinstance(size, int) for size in sizes):
        raise CallError(f"the shape of {what} must list numbers, not {shown(shape)}")

    def load() -> Any:
        _, array = _array(what, data(), dtype)
        if array.shape != sizes:
            raise CallError(f"{what} has the shape {list(array.shape)}, not {list(sizes)}")
        return literals.to_tensor(array)

    return ir.LazyTensor(load, types.data_type(name), ir.Shape(sizes))


def _dtype(what: str, given: object) -> str:
    name = types.dtype_from(given)
    if name is None or name == "undefined":
        raise CallError(f"{what} needs a dtype, such as `dtypes.float32`, not {shown(given)}")
    return name


def _shape(what: str, sizes: Any) -> Shape:
    def is_size(size: Any) -> bool:
        if isinstance(size, SupportsIndex):
            return int(size) >= 0
        return size is None or isinstance(size, str | ir.SymbolicDim)

    if not isinstance(sizes, list | tuple | ir.Shape) or not all(map(is_size, sizes)):
        raise CallError(
            f"the shape of {what} must list sizes, names, or None for an unknown size, "
            f"not {shown(sizes)}"
        )
    plain = (size.value if isinstance(size, ir.SymbolicDim) else size for size in sizes)
    return tuple(int(size) if isinstance(size, SupportsIndex) else size or None for size in plain)
