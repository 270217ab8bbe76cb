"""Fits a model to a runtime through the Python functions."""

import numpy as np
import onnx

import opforge
from opforge import text

MODEL, NPU = "programs/model.onnxtxt", "runtimes/npu.yaml"

assert opforge.check(MODEL).errors == 0
verdict = opforge.impact(MODEL, runtime=NPU).runtime
assert not verdict.supported
assert [(m.name, m.kind, m.migrate_can_mend) for m in verdict.missing_kernels] == [
    ("HardSwish", "operator", True)
]

source = text.parse_model(open(MODEL, "rb").read(), file=MODEL)
fitted = opforge.migrate(source, runtime=NPU, dims={"N": 1})
assert opforge.impact(fitted, runtime=NPU).runtime.supported
report = opforge.compare(source, fitted, inputs={"x": np.ones((1, 8))}, atol=1e-6, rtol=1e-5)
assert report.verdict == "equal"
assert "HardSwish" in [change.name for change in report.differences.operators]

plain = opforge.migrate(source, to=21, without=["HardSwish"])
assert "HardSwish" not in [node.op_type for node in plain.graph.node]
onnx.checker.check_model(plain, full_check=True)
