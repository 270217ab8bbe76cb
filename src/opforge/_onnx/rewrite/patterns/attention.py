"""Attention."""

import math

import numpy as np

from opforge._onnx.rewrite.draft import Draft
from opforge._onnx.rewrite.fragment import Unmovable
from opforge._onnx.rewrite.registry import mends, replaces


@mends("head-counts")
def head_counts(node: Draft) -> None:
    if node.rank("Q") == 4:
        node.drop("q_num_heads", "kv_num_heads")


@mends("short-mask")
def padded_mask(node: Draft) -> None:
    mask = node["attn_mask"]
    missing = node.op("Sub", node.size_of(node["K"], -2), node.size_of(mask, -1))
    if node["past_key"]:
        missing = node.op("Add", missing, node.size_of(node["past_key"], -2))
    zeros = node.constant([0] * (2 * node.rank("attn_mask") - 1))
    pads = node.op("Concat", zeros, missing, axis=0)
    if node.dtype("attn_mask") == "bool":
        node["attn_mask"] = node.op("Pad", mask, pads)
    else:
        node["attn_mask"] = node.op("Pad", mask, pads, node.constant_like(-np.inf, mask))


@replaces("Attention")
def plain_attention(node: Draft) -> None:
    """The usual case, in a fraction of the nodes of the body, which serves for all others."""
    has_extras = node["past_key"] or node.value("softcap") or node.has("softmax_precision")
    is_plain = node.rank("Q") == 4 and not has_extras and node.value("scale", 1) > 0
    if not is_plain or any(map(node.gives, (1, 2, 3))) or node.size("Q", 1) != node.size("K", 1):
        raise Unmovable("The operator does not exist before opset 23")
    q, mask = node["Q"], node["attn_mask"]
    # Each side takes the root of the scale, so that half floats do not overflow.
    scale = node.value("scale") if node.has("scale") else 1 / math.sqrt(node.size("Q", 3))
    root, never = (node.constant_like(x, q, "scale") for x in (math.sqrt(scale), -np.inf))
    keys = node.op("Transpose", node["K"], perm=[0, 1, 3, 2])
    scores = node.op("MatMul", node.op("Mul", q, root), node.op("Mul", keys, root))
    bias = node.constant_like(0, q, "zero")
    if mask:
        is_boolean = node.dtype("attn_mask") == "bool"
        bias = node.op("Where", mask, bias, never) if is_boolean else node.cast_like(mask, q)
    if is_causal := node.value("is_causal"):
        bias = node.op("Where", _is_later(node), never, bias)
    weights = node.op("Softmax", node.op("Add", scores, bias) if mask or is_causal else scores)
    if mask:
        # A query that may see no key gives zeros.
        is_blind = node.op("Equal", node.op("ReduceMax", bias, axes=[-1]), never)
        weights = node.op("Where", is_blind, node.constant_like(0, q, "zero"), weights)
    node.replace(node.op("MatMul", node.cast_like(weights, node["V"]), node["V"]))


def _is_later(node: Draft) -> str:
    """For each query and key, whether the key comes after the query."""
    queries, keys = (
        node.op(
            "Range", node.constant(0), node.reshape(node.size_of(node[name], 2)), node.constant(1)
        )
        for name in "QK"
    )
    return node.op("Greater", keys, node.op("Unsqueeze", queries, node.constant([1])))
