"""Runs one operator at once: on ONNX Runtime, or else on onnx's reference evaluator."""

import contextlib
import copy
import functools
import hashlib
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import onnx

from opforge._catalog.type_names import split
from opforge.runtime._attributes import dtype_name
from opforge.runtime._onnx import attributes as attrs
from opforge.runtime._onnx import export, literals, nodes, sessions, types
from opforge.runtime._onnx.nodes import Request
from opforge.runtime._onnx.operands import slots_for
from opforge.runtime._onnx.opsets import USUAL_OPSET, Opsets
from opforge.runtime._onnx.scope import Scope, foreign
from opforge.runtime._onnx.values import Value, eager_value, is_eager, is_value
from opforge.runtime._schema import CallError, Operator

# How a kernel says that it lacks a feature, rather than that the input is wrong.
_LACKING = re.compile("not[ _]implemented|not supported|unsupported|not defined for", re.IGNORECASE)
_MOST_LOADED = 256
_loaded: OrderedDict[Hashable, "_Program"] = OrderedDict()
_lock = threading.Lock()


def run(request: Request) -> list[Value]:
    operator = request.operator
    if (
        nodes.is_constant(operator)
        and (data := attrs.constant_data(request.attributes)) is not None
    ):
        request.binding.result_type(nodes.with_results(request)[1][0])
        literal = literals.read(data.numpy())
        return [eager_value(literal.dtype, literal.array.copy())]
    feeds = {}
    for index, value in enumerate(request.operands):
        if value is not None:
            try:
                feeds[f"input {index}"] = _data(value)
            except literals.Unsuitable as problem:
                slot = slots_for(operator, len(request.operands))[index]
                raise operator.error(f"input `{slot.name}` {problem}") from None
    key = attrs.cache_key(request.attributes)
    if key is not None:
        # Some operators need shapes, and with them a mistake gets a better message.
        with contextlib.suppress(CallError):
            return _for_any_shape(request, key).run(feeds)
    model = _build(request, shaped=True)
    digest = hashlib.sha256(model.SerializeToString()).digest()
    return _program(request, digest, lambda: model).run(feeds)


def _data(value: Any) -> Any:
    if not is_value(value):
        return value
    if not is_eager(value):
        raise literals.Unsuitable(foreign(value, None))
    data = value.numpy()
    return list(map(_data, data)) if isinstance(data, list) else data


def _for_any_shape(request: Request, attribute_key: Hashable) -> "_Program":
    counted, slots = nodes.with_results(request)
    names = tuple(None if v is None else types.name_from_ir(v.type) for v in request.operands)
    key = request.operator, request.opset, attribute_key, names, len(slots)
    return _program(
        request, key, lambda: _build(counted._replace(outputs=len(slots)), shaped=False)
    )


def _program(request: Request, key: Hashable, model: Callable[[], onnx.ModelProto]) -> "_Program":
    with _lock:
        program = _loaded.pop(key, None)
    program = program or _Program(request.operator, model())
    # A loaded generator would go on from its last number, rather than start from the seed.
    if "seed" not in request.attributes:
        with _lock:
            _loaded[key] = program
            if len(_loaded) > _MOST_LOADED:
                _loaded.popitem(last=False)
    return program


def _build(request: Request, *, shaped: bool) -> onnx.ModelProto:
    """A model of one node. Without shapes it serves every call with these types."""
    # A revision means the same in each of its opsets, and runtimes lag behind the newest.
    scope = Scope(request.operator.name, opsets=Opsets(ceiling=USUAL_OPSET))
    inputs: list[Any] = [
        None
        if value is None
        else scope.add_input(
            f"input {index}",
            types.Typed(types.name_from_ir(value.type), value.shape if shaped else None),
        )
        for index, value in enumerate(request.operands)
    ]
    results = nodes.add_node(scope, request._replace(operands=inputs))
    return export.write_model(scope, {f"result {i}": value for i, value in enumerate(results)})


class _Program:
    def __init__(self, operator: Operator, model: onnx.ModelProto) -> None:
        self._operator = operator
        self._model = model
        self._types = [types.from_proto(output.type).type for output in model.graph.output]
        self._session = None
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
                if not _LACKING.search(str(error)):
                    raise self._operator.error(f"it failed on ONNX Runtime: {error}") from None
                results = self._on_reference(feeds, str(error))
        return [_result(type_, data) for type_, data in zip(self._types, results, strict=False)]

    @functools.cached_property
    def _evaluator(self) -> Any:
        from opforge.runtime._onnx import reference  # Slow to import, and seldom needed.

        return reference.evaluator(self._model)

    def _on_reference(self, feeds: dict[str, Any], refusal: str) -> Any:
        try:
            # ONNX Runtime is silent about NaNs and overflow too.
            with np.errstate(all="ignore"):
                results = self._evaluator.run(None, feeds)
            # It may give its input, or a view of it.
            return copy.deepcopy(results)
        except Exception as error:
            cause = str(error.__cause__ or error).partition("\n")[0][:200]
            raise self._operator.error(
                f"it failed to run.\n  ONNX Runtime: {refusal}\n"
                f"  onnx's reference evaluator: {cause}"
            ) from None


def _check_exchangeable(model: onnx.ModelProto) -> None:
    for value in (*model.graph.input, *model.graph.output):
        dtype = split(types.from_proto(value.type).type)[1]
        if dtype not in ("", "string") and types.data_type(dtype).numpy().isbuiltin != 1:
            raise sessions.Unavailable(f"it exchanges no {dtype} arrays with numpy")


def _result(type_: str, data: Any) -> Value:
    if "(" in type_:
        return eager_value(type_, data)
    array = np.asarray(data)
    found = dtype_name(array.dtype) or ""
    if found == "string":
        array = literals.read(array).array
    elif type_ and found != type_:  # The reference evaluator lets numpy promote.
        array = array.astype(types.data_type(type_).numpy())
    return eager_value(type_ or found, array)
