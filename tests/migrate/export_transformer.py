"""Run by an interpreter with torch: exports a small transformer at opset 23, with dynamic sizes."""

import sys

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS = 32, 4


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm = nn.Embedding(100, WIDTH), nn.RMSNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.encode = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 64, activation="gelu", batch_first=True
        )

    def forward(self, ids):
        x, (batch, length) = self.embed(ids), ids.shape
        parts = self.project(self.norm(x)).chunk(3, -1)
        q, k, v = (part.view(batch, length, HEADS, -1).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.encode(x + attended.transpose(1, 2).reshape(batch, length, WIDTH)).mean(1)


if __name__ == "__main__":
    torch.manual_seed(0)
    example, sizes = (torch.randint(0, 100, (2, 5)),), ({0: "batch", 1: "length"},)
    torch.onnx.export(
        Transformer().eval(), example, sys.argv[1], opset_version=23, dynamic_shapes=sizes
    )
