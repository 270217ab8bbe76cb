"""onnx's reference evaluator, with a Loop that gives what ONNX Runtime's does."""

import copy
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.run import documented, legacy, mended
from opforge._onnx.tensors import numpy_dtype
from opforge._onnx.value_info import from_type_proto


class Loop(OpRun):
    """The stock one never starts without a condition, and joins what it should stack."""

    def need_context(self) -> bool:
        return True

    def _run(self, limit: Any = None, condition: Any = None, *carried: Any, **rest: Any) -> Any:
        body = vars(self)["body"]
        going = np.array(True) if condition is None else condition
        rounds: list[list[Any]] = []
        while going and (limit is None or len(rounds) < limit):
            given = np.array(len(rounds), np.int64), going, *carried
            feeds = rest["context"] | dict(zip(body.input_names, given, strict=True))
            going, *results = body.run(None, feeds, attributes=rest.get("attributes"))
            rounds.append(results[len(carried) :])
            carried = tuple(results[: len(carried)])
        gathered = range(len(body.output_names) - 1 - len(carried))
        if not rounds:
            return *carried, *map(_empty_stack, body.proto_.output[1 + len(carried) :])
        return *carried, *(np.array([results[i] for results in rounds]) for i in gathered)


def _empty_stack(entry: onnx.ValueInfoProto) -> Any:
    """With no round to show them, the dtype and the shape are those that the body declares."""
    info = from_type_proto(entry.type)
    shape = [size if isinstance(size, int) else 0 for size in info.shape or ()]
    return np.empty([0, *shape], numpy_dtype(info.dtype or "float32"))


def load(model: onnx.ModelProto) -> Callable[[Mapping[str, Any]], list[Any]]:
    old = legacy.operators(s.imports_of(model).get(m.DEFAULT_DOMAIN, s.USUAL_OPSET))
    # Of two classes for one operator, the evaluator takes the first.
    own: list[type[OpRun]] = [*old, Loop, *mended.OPERATORS, *documented.OPERATORS]
    evaluator = ReferenceEvaluator(model, new_ops=own)

    def run(feeds: Mapping[str, Any]) -> list[Any]:
        # ONNX Runtime is silent about NaNs and overflow too.
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            results = evaluator.run(None, {name: _as_input(data) for name, data in feeds.items()})
        # It may give its input, or a view of it.
        return copy.deepcopy(list(results))

    return run


def _as_input(data: Any) -> Any:
    """The evaluator of onnx 1.18 has dtypes of its own in the place of ml_dtypes'."""
    if not isinstance(data, np.ndarray) or data.dtype.type.__module__ == "numpy":
        return data
    import onnx_ir as ir  # Slow to import, and seldom needed.

    return numpy_helper.to_array(ir.serde.serialize_tensor(ir.Tensor(data)))
