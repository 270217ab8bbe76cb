"""Exports a small transformer with dynamic sizes at opset 23. Runs under torch's interpreter."""

import sys

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, WORDS, LONGEST = 32, 4, 50, 64


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.before_attention, self.before_mlp = nn.RMSNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.projections, self.mixing = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, WIDTH))

    def forward(self, x):
        batch, length, _ = x.shape
        parts = self.projections(self.before_attention(x)).chunk(3, dim=-1)
        heads = (part.view(batch, length, HEADS, -1).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + self.mixing(attended.transpose(1, 2).reshape(batch, length, WIDTH))
        return x + self.mlp(self.before_mlp(x))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.positions = nn.Embedding(WORDS, WIDTH), nn.Embedding(LONGEST, WIDTH)
        self.blocks, self.head = nn.Sequential(Block(), Block()), nn.Linear(WIDTH, WORDS)

    def forward(self, ids):
        x = self.words(ids) + self.positions(torch.arange(ids.shape[1]))
        return self.head(self.blocks(x)).log_softmax(-1)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.onnx.export(
        Transformer().eval(),
        (torch.randint(WORDS, (2, 5)),),
        sys.argv[1],
        opset_version=23,
        input_names=["ids"],
        dynamic_shapes={"ids": {0: "batch", 1: "length"}},
        external_data=False,
        verbose=False,
    )
