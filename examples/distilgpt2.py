"""distilgpt2 with a KV cache, written on the bindings, saved, and run on ONNX Runtime.

    pip install huggingface-hub safetensors "tokenizers>=1" onnxruntime
    opforge build -t python
    PYTHONPATH=out/python python examples/distilgpt2.py distilgpt2.onnx "The capital of France is"

The weights, 350 MB, come from Hugging Face. Each is read only when it is written to the model.
"""

import functools
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from ops import opset21 as op
from safetensors import safe_open
from tokenizers import Tokenizer

from opforge.runtime import Graph, Tensor, function
from opforge.runtime import dtypes as dt

REPOSITORY = "distilbert/distilgpt2"
LAYERS, HEADS, HEAD_WIDTH = 6, 12, 64

Floats = Tensor[dt.float32]
Weights = Mapping[str, Floats]


def linear(x: Floats, w: Weights, name: str) -> Floats:
    return x @ w[f"{name}.weight"] + w[f"{name}.bias"]


def norm(x: Floats, w: Weights, name: str) -> Floats:
    return op.LayerNormalization(x, w[f"{name}.weight"], w[f"{name}.bias"])


@function("com.example")
def attend(queries: Floats, keys: Floats, values: Floats, visible: Tensor[dt.bool]) -> Floats:
    """Mixes the values by how well their keys match each query."""
    scores = queries @ op.Transpose(keys, perm=[0, 1, 3, 2]) / HEAD_WIDTH**0.5
    return op.Softmax(op.Where(visible, scores, -np.inf), axis=-1) @ values


def attention(
    x: Floats, past: Floats, visible: Tensor[dt.bool], w: Weights, name: str
) -> tuple[Floats, Floats]:
    """`past` has the keys and values so far: [2, batch, HEADS, time, HEAD_WIDTH]."""
    batch, time, width = x.sizes
    qkv = op.Reshape(linear(x, w, f"{name}.c_attn"), [batch, time, 3, HEADS, HEAD_WIDTH])
    qkv = op.Transpose(qkv, perm=[2, 0, 3, 1, 4])
    present = op.Concat([past, qkv[1:]], axis=3)
    mixed = attend(qkv[0], present[0], present[1], visible)
    joined = op.Reshape(op.Transpose(mixed, perm=[0, 2, 1, 3]), [batch, time, width])
    return linear(joined, w, f"{name}.c_proj"), present


def gpt2(g: Graph, ids: Tensor[dt.int64], pasts: list[Floats], w: Weights) -> dict[str, Floats]:
    """The scores of the next token, and each layer's longer cache."""
    seen = pasts[0].sizes[3]
    everything = op.Range(0, seen + ids.sizes[1], 1)
    positions = everything[seen:]
    visible = everything <= positions[:, None]
    x = w["wte.weight"][ids] + w["wpe.weight"][positions]
    presents = {}
    for layer, past in enumerate(pasts):
        h = f"h.{layer}"
        with g.scope(f"{h}.attn"):
            mixed, presents[f"present.{layer}"] = attention(
                norm(x, w, f"{h}.ln_1"), past, visible, w, f"{h}.attn"
            )
            x = x + mixed
        with g.scope(f"{h}.mlp"):
            hidden = linear(norm(x, w, f"{h}.ln_2"), w, f"{h}.mlp.c_fc")
            x = x + linear(op.Gelu(hidden, approximate="tanh"), w, f"{h}.mlp.c_proj")
    return {"logits": norm(x[:, -1], w, "ln_f") @ w["wte.weight"].T, **presents}


def lazy_weights(g: Graph) -> Weights:
    checkpoint: Any = safe_open(hf_hub_download(REPOSITORY, "model.safetensors"), "numpy")
    weights = {}
    for key in checkpoint.offset_keys():
        name, shape = key.removeprefix("transformer."), checkpoint.get_slice(key).get_shape()
        load = functools.partial(checkpoint.get_tensor, key)
        weights[name] = g.initializer(name, load, dt.float32, shape)
    return weights


def save(path: str) -> None:
    with Graph("distilgpt2", doc="Scores the next token.", metadata={"source": REPOSITORY}) as g:
        ids = g.input("ids", dt.int64, ["batch", "time"])
        shape: list[int | str] = [2, "batch", HEADS, "seen", HEAD_WIDTH]
        pasts = [g.input(f"past.{layer}", dt.float32, shape) for layer in range(LAYERS)]
        outputs = gpt2(g, ids, pasts, lazy_weights(g))
    g.save(path, outputs, external_data=True)


def continuation(path: str, prompt: list[int], count: int) -> list[int]:
    """The likeliest token, again and again. After the prompt, each run takes only the last."""
    session = onnxruntime.InferenceSession(path)
    pasts: list[Any] = [np.zeros((2, 1, HEADS, 0, HEAD_WIDTH), np.float32)] * LAYERS
    tokens: list[int] = []
    for _ in range(count):
        feeds = {f"past.{layer}": past for layer, past in enumerate(pasts)}
        logits, *pasts = session.run(None, {"ids": np.array([tokens[-1:] or prompt]), **feeds})
        tokens.append(int(np.asarray(logits).argmax()))
    return tokens


def main(path: str = "distilgpt2.onnx", prompt: str = "The capital of France is") -> None:
    save(path)
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    print(prompt + tokenizer.decode(continuation(path, tokenizer.encode(prompt).ids, 12)))


if __name__ == "__main__":
    main(*sys.argv[1:])
