"""A transformer block as an ONNX model, checked against numpy.

    opforge build -t python
    PYTHONPATH=out/python python examples/transformer_block.py

The same function also runs at once, outside a graph.
"""

from collections.abc import Mapping

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from ops import opset21 as op

from opforge.runtime import Graph, Tensor, tensor
from opforge.runtime import dtypes as dt

WIDTH, HEADS = 64, 4
HEAD_WIDTH = WIDTH // HEADS

Floats = Tensor[dt.float32]
Array = NDArray[np.float32]
Weights = Mapping[str, Array]


def attention(x: Floats, w: Weights) -> Floats:
    """Causal self-attention over [batch, time, WIDTH]."""
    queries, keys, values = (
        op.Transpose(op.Reshape(part, [0, 0, HEADS, HEAD_WIDTH]), perm=[0, 2, 1, 3])
        for part in op.Split(x @ w["qkv"], axis=-1, num_outputs=3)
    )
    scores = queries @ op.Transpose(keys, perm=[0, 1, 3, 2]) / HEAD_WIDTH**0.5
    positions = op.Range(0, op.Gather(op.Shape(x), 1), 1)
    visible = positions <= op.Unsqueeze(positions, [1])
    mixed = op.Softmax(op.Where(visible, scores, -np.inf), axis=-1) @ values
    return op.Reshape(op.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, WIDTH]) @ w["out"]


def block(x: Floats, w: Weights) -> Floats:
    x = x + attention(op.LayerNormalization(x, w["gain1"], w["bias1"]), w)
    hidden = op.LayerNormalization(x, w["gain2"], w["bias2"]) @ w["up"]
    return x + op.Gelu(hidden, approximate="tanh") @ w["down"]


def block_in_numpy(x: Array, w: Weights) -> Array:
    def normalise(x: Array, gain: Array, bias: Array) -> Array:
        spread = np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return np.asarray((x - x.mean(-1, keepdims=True)) / spread * gain + bias)

    batch, time, _ = x.shape
    qkv = normalise(x, w["gain1"], w["bias1"]) @ w["qkv"]
    queries, keys, values = qkv.reshape(batch, time, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
    scores = queries @ keys.swapaxes(-1, -2) / HEAD_WIDTH**0.5
    shares = np.tril(np.exp(scores - scores.max(-1, keepdims=True)))
    mixed = shares / shares.sum(-1, keepdims=True) @ values
    x = x + mixed.swapaxes(1, 2).reshape(x.shape) @ w["out"]
    h = normalise(x, w["gain2"], w["bias2"]) @ w["up"]
    gelu = h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3))) / 2
    return np.asarray(x + gelu @ w["down"])


def main() -> None:
    random = np.random.default_rng(0)
    shapes: dict[str, tuple[int, ...]] = {
        "qkv": (WIDTH, 3 * WIDTH),
        "out": (WIDTH, WIDTH),
        "up": (WIDTH, 4 * WIDTH),
        "down": (4 * WIDTH, WIDTH),
        **dict.fromkeys(("gain1", "bias1", "gain2", "bias2"), (WIDTH,)),
    }
    weights = {
        name: random.normal(0, 0.25, shape).astype(np.float32) for name, shape in shapes.items()
    }

    with Graph("transformer_block") as graph:
        y = block(graph.input("x", dt.float32, ["batch", "time", WIDTH]), weights)
    model = graph.to_model(y=y)
    onnx.checker.check_model(model, full_check=True)

    data = random.standard_normal((2, 10, WIDTH), np.float32)
    expected = block_in_numpy(data, weights)
    (from_model,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": data})
    at_once = block(tensor(data, dt.float32), weights).numpy()
    for result in (np.asarray(from_model), at_once):
        np.testing.assert_allclose(result, expected, atol=1e-4)
    print(f"The model's {len(model.graph.node)} nodes match numpy, and so do eager calls.")


if __name__ == "__main__":
    main()
