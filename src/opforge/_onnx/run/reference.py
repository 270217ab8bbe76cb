"""onnx's reference evaluator, with a Loop that gives what ONNX Runtime's does."""

from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun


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
        return *carried, *(np.array([results[i] for results in rounds]) for i in gathered)


def evaluator(model: onnx.ModelProto) -> ReferenceEvaluator:
    return ReferenceEvaluator(model, new_ops=[Loop])


def as_input(data: Any) -> Any:
    """The evaluator of onnx 1.18 has dtypes of its own in the place of ml_dtypes'."""
    is_narrow = isinstance(data, np.ndarray) and data.dtype.isbuiltin != 1
    return numpy_helper.to_array(ir.serde.serialize_tensor(ir.Tensor(data))) if is_narrow else data
