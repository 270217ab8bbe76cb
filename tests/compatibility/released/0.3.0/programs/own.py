"""Uses a team's operators inside onnx, and through the generated package."""

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

import opforge
from opforge.runtime import Graph, dtypes as dt
from released_ops import opset_com_acme3 as acme

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["com.acme" : 1]>
    g (float[2] x) => (float[2] y) { y = com.acme.Snap <way = "DOWN"> (x) }
""")
with opforge.register("operators.yaml"):
    onnx.checker.check_model(model, full_check=True)
    (y,) = ReferenceEvaluator(model).run(None, {"x": np.float32([0.5, 1.5])})
assert y.tolist() == [0, 1]

carried = opforge.migrate(model, sources=["operators.yaml"], bodies=True)
assert [function.name for function in carried.functions] == ["Snap"]

assert acme.Snap(np.float32([0.5]), way="up").numpy().tolist() == [1]
with Graph("g") as g:
    patches = acme.Unfold(g.input("x", dt.float32, ["N", 4, 10]), k=3)
assert list(patches.shape) == ["N", 6, 8, 2]
