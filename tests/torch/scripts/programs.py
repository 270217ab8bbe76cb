"""Saves small programs with torch.export, before and after its decompositions.

Answers with the calls in each one's graphs, as torch itself counts them, and with the dtypes and
the decompositions that export has.
"""

import json
import sys
from collections import Counter

import torch
from torch import nn
from torch._export.serde.schema import SCALAR_TYPE_TO_C10
from torch._export.serde.serialize import _TORCH_TO_SERIALIZE_DTYPE


@torch.library.custom_op("npu::scale", mutates_args=())
def scale(x: torch.Tensor, k: float) -> torch.Tensor:
    return x * k


scale.register_fake(lambda x, k: torch.empty_like(x))


class Vision(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
            *(nn.Hardswish(), nn.Flatten(), nn.Dropout(), nn.Linear(36, 5), nn.LayerNorm(5)),
        )

    def forward(self, image):
        best, place = self.layers(image).max(dim=1)
        return best.reshape(image.shape[0] * 1, 1).t() + 1, place.to(torch.int32)


class Flow(nn.Module):
    def forward(self, x, steps):
        def repeated(x):
            _, y = torch.while_loop(
                lambda i, y: i < steps, lambda i, y: (i + 1, y.cos()), (steps * 0, x)
            )
            return y

        with torch.no_grad():
            x = x.view(x.shape[0] * 2, 2).sin()
        return torch.cond(x.sum() > 0, repeated, lambda x: torch.lgamma(x), (x,))


class Rare(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("seen", torch.zeros(1, dtype=torch.float16))

    def forward(self, x, times: int):
        self.seen.add_(1)
        count = (x > 0).sum().item()
        torch._check(count >= 0)
        return scale(torch.linalg.eigvals(x).abs(), 2.0) * times, torch.zeros(count), count


batch = torch.export.Dim("batch", min=2, max=64)
PROGRAMS = {
    "vision": (Vision().eval(), (torch.ones(2, 3, 8, 8),), ({0: batch},)),
    "flow": (Flow(), (torch.ones(3, 4), torch.tensor(2)), ({0: batch}, None)),
    "rare": (Rare(), (torch.ones(3, 3), 2), None),
}


def calls(program):
    graphs = (m.graph for m in program.graph_module.modules() if hasattr(m, "graph"))
    nodes = (node for graph in graphs for node in graph.nodes)
    return Counter(n.target.name() for n in nodes if isinstance(n.target, torch._ops.OpOverload))


folder, answer = json.load(sys.stdin), {}
for name, (module, inputs, sizes) in PROGRAMS.items():
    exported = torch.export.export(module, inputs, dynamic_shapes=sizes)
    for file, program in ((name, exported), (f"{name}-core", exported.run_decompositions())):
        torch.export.save(program, f"{folder}/{file}.pt2")
        answer[file] = calls(program)
dtypes = {
    int(code): [str(dtype).removeprefix("torch."), SCALAR_TYPE_TO_C10[code], dtype.itemsize]
    for dtype, code in _TORCH_TO_SERIALIZE_DTYPE.items()
}
decomposed = [operator.name() for operator in torch.export.default_decompositions()]
print(json.dumps({"calls": answer, "dtypes": dtypes, "decomposed": decomposed}))
