"""The package under autograd, torch.export and torch.compile, each operator on its first use."""

import json
import sys

from ops import aten, team

assert "torch" not in sys.modules

import torch  # noqa: E402

try:
    team.scale  # noqa: B018
except AttributeError as error:
    unregistered = str(error)
import team_ops  # noqa: E402, F401


class Model(torch.nn.Module):
    def forward(self, x):
        return team.scale(aten.add.Tensor(aten.relu(x), x, alpha=2), 3.0)


def compiled(x):
    return team.scale.default(aten.mul.Tensor(aten.sin(x), aten.cos.default(x)))


x = torch.tensor([-1.0, 2.0])
graph = torch.export.export(Model(), (x,), strict=True).graph
result = torch.compile(compiled, backend="aot_eager", fullgraph=True)(x)
torch.testing.assert_close(result, torch.sin(2 * x))
leaf = x.clone().requires_grad_()
aten.sum.default(aten.pow.Tensor_Scalar(leaf, 2)).backward()
answer = {
    "exported": [str(node.target) for node in graph.nodes if node.op == "call_function"],
    "gradient": leaf.grad.tolist(),
    "same": aten.add.Tensor is torch.ops.aten.add.Tensor,
    "docs": [aten.add.__doc__, aten.add.out.__doc__, team.scale.__doc__],
    "unregistered": unregistered,
}
print(json.dumps(answer))
