"""Runs one operator at once: on ONNX Runtime, or else on onnx's reference evaluator."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import onnx

from opforge.runtime._attributes import dtype_name
from opforge.runtime._onnx import attributes as attrs
from opforge.runtime._onnx import export, literals, nodes, sessions, types
from opforge.runtime._onnx.nodes import Request
from opforge.runtime._onnx.operands import slots_for
from opforge.runtime._onnx.opsets import USUAL_OPSET, Opsets
from opforge.runtime._onnx.scope import Scope, foreign
from opforge.runtime._onnx.values import Value, eager_value, is_eager, is_value
from opforge.runtime._schema import Operator
from opforge.runtime._type_names import split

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
    return _program(request).run(feeds)


def _data(value: Any) -> Any:
    if not is_value(value):
        return value
    if not is_eager(value):
        raise literals.Unsuitable(foreign(value, None))
    data = value.numpy()
    return list(map(_data, data)) if isinstance(data, list) else data


def _program(request: Request) -> "_Program":
    key: Hashable = attrs.cache_key(request.attributes)
    built = None
    if key is None:
        built = _build(request, shaped=True)
        key = hashlib.sha256(built.SerializeToString()).digest()
    else:
        request, slots = nodes.with_results(request)
        request = request._replace(outputs=len(slots))
        names = tuple(None if v is None else types.name_from_ir(v.type) for v in request.operands)
        key = request.operator, request.opset, key, names, len(slots)
    with _lock:
        program = _loaded.pop(key, None)
    program = program or _Program(request.operator, built or _build(request, shaped=False))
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
        self._run: Callable[[None, dict[str, Any]], Any]
        self._refusal = ""
        try:
            _check_exchangeable(model)
            self._run = sessions.load(model).run
        except sessions.Unavailable as reason:
            self._fall_back(str(reason))

    def run(self, feeds: dict[str, Any]) -> list[Value]:
        try:
            results = self._run(None, feeds)
        except Exception as error:  # Neither runtime has a base class for its own.
            if not self._refusal and type(error).__name__ == "NotImplemented":
                self._fall_back(str(error))
                return self.run(feeds)
            cause = error.__cause__ or error
            raise self._operator.error(f"it failed to run: {cause}") from error
        return [_result(type_, data) for type_, data in zip(self._types, results, strict=False)]

    def _fall_back(self, refusal: str) -> None:
        from onnx.reference import ReferenceEvaluator  # Slow to import, and seldom needed.

        try:
            evaluator = ReferenceEvaluator(self._model)
        except Exception as error:
            raise self._operator.error(
                f"nothing here can run it.\n  ONNX Runtime: {refusal}\n"
                f"  onnx's reference evaluator: {str(error).partition(chr(10))[0][:200]}"
            ) from None

        def run(names: None, feeds: dict[str, Any]) -> Any:
            # ONNX Runtime is silent about NaNs and overflow too.
            with np.errstate(all="ignore"):
                return evaluator.run(names, feeds)

        self._run, self._refusal = run, refusal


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
