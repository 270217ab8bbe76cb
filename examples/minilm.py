"""Wraps MiniLM, so that it gives one embedding of unit length for each sentence.

    pip install huggingface-hub "tokenizers>=1" onnxruntime
    opforge build -t python
    PYTHONPATH=out/python python examples/minilm.py embedder.onnx

The model, 90 MB, comes from Hugging Face. It is of opset 11, and moves to opset 21.
"""

import sys

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from ops import opset21 as op
from tokenizers import Tokenizer

from opforge.runtime import Graph, Tensor
from opforge.runtime import dtypes as dt

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["A cat sleeps on the sofa.", "The kitten is napping.", "Interest rates rose again."]


def pooled(hidden: Tensor[dt.float32], mask: Tensor[dt.int64]) -> Tensor[dt.float32]:
    shares = op.Cast(mask, to=dt.float32)[..., None]
    mean = op.ReduceSum(hidden * shares, 1, keepdims=0) / op.ReduceSum(shares, 1, keepdims=0)
    return mean / op.ReduceL2(mean, -1)


def pooled_in_numpy(hidden: NDArray[np.float32], mask: NDArray[np.int64]) -> NDArray[np.float32]:
    shares = mask.astype(np.float32)[..., None]
    mean = (hidden * shares).sum(1) / shares.sum(1)
    return np.asarray(mean / np.linalg.norm(mean, axis=-1, keepdims=True))


def save(source: str, path: str) -> None:
    with Graph("embedder") as g:
        ids = g.input("ids", dt.int64, ["batch", "time"])
        mask = g.input("mask", dt.int64, ["batch", "time"])
        minilm = g.inline(source)
        found = minilm(input_ids=ids, attention_mask=mask, token_type_ids=ids * 0)
        g.save(path, {"embedding": pooled(found["last_hidden_state"], mask)})


def main(path: str = "embedder.onnx") -> None:
    source = hf_hub_download(REPOSITORY, "onnx/model.onnx")
    save(source, path)

    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    encoded = [tokenizer.encode(sentence) for sentence in SENTENCES]
    ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
    embeddings = np.asarray(
        onnxruntime.InferenceSession(path).run(None, {"ids": ids, "mask": mask})[0]
    )

    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
    hidden = np.asarray(onnxruntime.InferenceSession(source).run(None, feeds)[0])
    np.testing.assert_allclose(embeddings, pooled_in_numpy(hidden, mask), atol=1e-5)
    print("The embeddings match numpy's. Their likeness to the first:")
    for likeness, sentence in zip(embeddings @ embeddings[0], SENTENCES, strict=True):
        print(f"{likeness:5.2f}  {sentence}")


if __name__ == "__main__":
    main(*sys.argv[1:])
