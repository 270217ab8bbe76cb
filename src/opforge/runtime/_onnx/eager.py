"""Runs one operator at once: on ONNX Runtime, or else on onnx's reference evaluator."""

import contextlib
import dataclasses
import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.run import sessions
from opforge._onnx.run.values import as_declared
from opforge._onnx.structure import USUAL_OPSET
from opforge._onnx.tensors import numpy_dtype
from opforge._onnx.value_info import ABSENT, ValueInfo, from_type_proto
from opforge.runtime._attributes import dtype_name
from opforge.runtime._onnx import (
    attributes,
    export,
    inference,
    literals,
    subgraphs,
)
from opforge.runtime._onnx.opsets import Opsets
from opforge.runtime._onnx.requests import Request, count_results
from opforge.runtime._onnx.scope import Root, foreign
from opforge.runtime._onnx.values import Value, eager_value, info_of, is_eager, is_value
from opforge.runtime._schema import CallError, Operator

_MOST_LOADED = 256
_LARGEST_KEPT = 2**20
_loaded: OrderedDict[Hashable, "_Program"] = OrderedDict()
_lock = threading.Lock()


def configure(
    *,
    providers: Sequence[str | tuple[str, Mapping[str, Any]]] | None = None,
    custom_op_libraries: Iterable[str | os.PathLike[str]] | None = None,
) -> None:
    """Sets where calls outside a graph run, for the whole process. What is not given stays.

    `providers` are ONNX Runtime's, in order of preference; an empty list means the CPU.
    `custom_op_libraries` are the paths of shared libraries with a team's own kernels.
    """
    for name, given in ("providers", providers), ("custom_op_libraries", custom_op_libraries):
        if isinstance(given, str | os.PathLike):
            raise CallError(f"`{name}` must be a list, as in [{str(given)!r}]")
    setup = sessions.setup
    if providers is not None:
        setup = setup._replace(providers=tuple(providers) or sessions.Setup().providers)
    if custom_op_libraries is not None:
        setup = setup._replace(libraries=tuple(map(os.path.abspath, custom_op_libraries)))
    try:
        if setup != sessions.Setup():
            sessions.check(setup)
    except sessions.Unavailable as reason:
        raise CallError(f"ONNX Runtime cannot be set up so: {reason}") from None
    with _lock:
        sessions.setup = setup
        _loaded.clear()
        inference.forget()


class _Root(Root):
    """Weights that subgraphs use are fed to the model, so that no session holds a copy."""

    def __init__(self, name: str, feeds: dict[str, Any]) -> None:
        # A revision means the same in each of its opsets, and runtimes lag behind the newest.
        super().__init__(name, Opsets(ceiling=USUAL_OPSET))
        self._feeds = feeds

    def weight(self, dtype: str, array: NDArray[Any]) -> Value:
        # The caller may change an array before the model runs, so each use gets what it saw.
        for name, value in self.made.setdefault(id(array), []):
            if self._feeds[name].dtype == array.dtype and np.array_equal(self._feeds[name], array):
                return value  # type: ignore[no-any-return]
        name = self.names.numbered("weight")
        self._feeds[name] = array.copy()
        value = self.add_input(name, ValueInfo(m.TensorType(dtype), array.shape))
        self.made[id(array)].append((name, value))
        return value


def run(request: Request) -> list[Value]:
    definition = request.definition
    if definition.is_constant and (data := attributes.constant_data(request.settings)) is not None:
        inference.judge(request, (), count_results(request))
        literal = literals.read(data.numpy())
        return [eager_value(m.TensorType(literal.dtype), literal.array.copy())]
    feeds = {}
    for index, value in enumerate(request.operands):
        if value is not None:
            try:
                feeds[f"input {index}"] = _data(value)
            except literals.Unsuitable as problem:
                raise request.input_error(index, problem) from None
    key = attributes.cache_key(request.settings)
    if key is not None:
        # Some operators need shapes, and with them a mistake gets a better message.
        with contextlib.suppress(CallError):
            count = count_results(request)
            given = tuple(None if v is None else info_of(v).type for v in request.operands)
            counted = dataclasses.replace(request, outputs=count)
            key = definition, request.opset, key, given, count
            return _program(request, key, lambda: _build(counted, feeds, shaped=False)).run(feeds)
    model, verdict = _build(request, feeds, shaped=True)
    key = (
        hashlib.sha256(model.SerializeToString()).digest()
        if model.ByteSize() < _LARGEST_KEPT
        else None
    )
    return _program(request, key, lambda: (model, verdict)).run(feeds)


def _data(value: Any) -> Any:
    if not is_value(value):
        return value
    if not is_eager(value):
        raise literals.Unsuitable(foreign(value, None))
    data = value.numpy()
    return list(map(_data, data)) if isinstance(data, list) else data


_Built = tuple[onnx.ModelProto, inference.Verdict]


def _program(request: Request, key: Hashable | None, build: Callable[[], _Built]) -> "_Program":
    with _lock:
        program = _loaded.pop(key, None)
    program = program or _Program(request.definition.operator, *build())
    # A random operator that stayed loaded would continue its numbers, not repeat them.
    if key is not None and "seed" not in request.settings:
        with _lock:
            _loaded[key] = program
            if len(_loaded) > _MOST_LOADED:
                _loaded.popitem(last=False)
    return program


def _build(request: Request, feeds: dict[str, Any], *, shaped: bool) -> _Built:
    """A model of one node. Without shapes it serves every call with these types."""
    root = _Root(request.definition.name, feeds)
    inputs: list[Any] = [
        None
        if info is ABSENT
        else root.add_input(f"input {index}", ValueInfo(info.type, info.shape if shaped else None))
        for index, info in enumerate(request.inputs())
    ]
    own = dataclasses.replace(request, operands=inputs, settings=dict(request.settings), name=None)
    results, verdict = subgraphs.add_node(root, own)
    outputs = {f"result {index}": value for index, value in enumerate(results)}
    return export.draft_model(root, outputs).whole(), verdict


class _Program:
    def __init__(
        self, operator: Operator, model: onnx.ModelProto, verdict: inference.Verdict
    ) -> None:
        self._warnings = verdict.warnings
        self._operator = operator
        self._model = model
        self._types = [from_type_proto(output.type).type for output in model.graph.output]
        self._session = None
        self._evaluator: Any = None
        self._refusal = ""
        try:
            _check_exchangeable(model)
            self._session = sessions.load(model)
        except sessions.Unavailable as reason:
            self._refusal = str(reason)

    def run(self, feeds: dict[str, Any]) -> list[Value]:
        if self._session is None:
            results = self._on_reference(feeds, self._refusal)
        else:
            try:
                results = self._session.run(None, feeds)
            except Exception as error:  # Its exceptions have no base of their own.
                if not sessions.is_lacking(error):
                    raise self._operator.error(f"it failed on ONNX Runtime: {error}") from None
                results = self._on_reference(feeds, str(error))
        for message in self._warnings:
            inference.warn_user(message)
        return [_result(type_, data) for type_, data in zip(self._types, results, strict=False)]

    def _on_reference(self, feeds: dict[str, Any], refusal: str) -> Any:
        from opforge._onnx.run import reference  # Slow to import, and seldom needed.

        try:
            self._evaluator = self._evaluator or reference.load(self._model)
            return self._evaluator(feeds)
        except Exception as error:
            cause = str(error.__cause__ or error).partition("\n")[0][:200]
            raise self._operator.error(
                f"it failed to run.\n  ONNX Runtime: {refusal}\n"
                f"  onnx's reference evaluator: {cause}"
            ) from None


def _check_exchangeable(model: onnx.ModelProto) -> None:
    for value in (*model.graph.input, *model.graph.output):
        type_ = from_type_proto(value.type).type
        dtype = element_dtype(type_) if type_ else None
        if dtype and numpy_dtype(dtype).isbuiltin != 1:
            raise sessions.Unavailable(f"it exchanges no {dtype} arrays with numpy")


def _result(type_: m.Type | None, data: Any) -> Value:
    if type_ is not None and not isinstance(type_, m.TensorType):
        return eager_value(type_, data)
    array = np.asarray(data)
    found = dtype_name(array.dtype)
    if found == "string":
        array = literals.read(array).array
    elif type_ and type_.dtype and found != type_.dtype:
        array = as_declared(array, type_.dtype)
    return eager_value(type_ or m.TensorType(found), array)
