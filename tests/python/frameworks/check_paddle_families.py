"""Runs in Paddle's interpreter: sparse operators, and packages made for another version."""

import json

import paddle
from both import ops_paddle_sparse as sparse

from opforge.runtime import CallError, _paddle
from opforge.runtime.v1.paddle import Operator, Slot

dense = paddle.to_tensor([[0.0, -2.0], [-3.0, 0.0]])
result = sparse.abs(dense.to_sparse_coo(2))
assert result.is_sparse_coo()
assert sparse.to_dense(result).tolist() == dense.abs().tolist()

for results, order in [
    ([Slot("Y")], None),
    ([Slot("Y", optional=True)], None),
    ([Slot("Out"), Slot("Y")], None),
    ([Slot("out"), Slot("Y")], ["X"]),
]:
    relu = Operator("relu", inputs=[Slot("X")], results=results, argument_order=order)
    try:
        message = f"no error, but {_paddle.run(relu(dense, _outputs=None), ())}"
    except CallError as error:
        message = str(error)
    assert "result `Y`" in message, message

print(json.dumps({"agree": ["abs", "to_dense"], "failures": {}}))
