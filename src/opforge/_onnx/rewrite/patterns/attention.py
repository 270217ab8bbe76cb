"""Attention."""

import math

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.refusals import Declined
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


@patterns.upgrade_for("head-counts")
def head_counts(node: Node, rw: Rewriter) -> None:
    if node.rank("Q") == 4:
        node.ignore("q_num_heads", "kv_num_heads")
        rw.drop("q_num_heads", "kv_num_heads")


@patterns.downgrade_for("short-mask")
def padded_mask(node: Node, rw: Rewriter) -> None:
    mask = node["attn_mask"]
    missing = rw.op("Sub", rw.size_of(node["K"], -2), rw.size_of(mask, -1))
    if node["past_key"]:
        missing = rw.op("Add", missing, rw.size_of(node["past_key"], -2))
    zeros = rw.constant([0] * (2 * node.rank("attn_mask") - 1))
    pads = rw.op("Concat", zeros, missing, axis=0)
    if node.dtype("attn_mask") == "bool":
        rw.set_input("attn_mask", rw.op("Pad", mask, pads))
    else:
        rw.set_input("attn_mask", rw.op("Pad", mask, pads, rw.constant_like(-np.inf, mask)))


@patterns.decomposition("Attention", until=23)
def plain_attention(node: Node, b: Builder) -> str:
    """The usual case, in a fraction of the nodes of the body, which serves for all others."""
    has_extras = node["past_key"] or node.value("softcap") or node.has("softmax_precision")
    is_plain = node.rank("Q") == 4 and not has_extras and node.value("scale", 1) > 0
    if not is_plain or any(map(node.gives, (1, 2, 3))) or node.size("Q", 1) != node.size("K", 1):
        raise Declined
    node.ignore("q_num_heads", "kv_num_heads", "qk_matmul_output_mode")
    q, mask = node["Q"], node["attn_mask"]
    # Each side takes the root of the scale, so that half floats do not overflow.
    scale = node.value("scale") if node.has("scale") else 1 / math.sqrt(node.size("Q", 3))
    root, never = (b.constant_like(x, q, "scale") for x in (math.sqrt(scale), -np.inf))
    keys = b.op("Transpose", node["K"], perm=[0, 1, 3, 2])
    scores = b.op("MatMul", b.op("Mul", q, root), b.op("Mul", keys, root))
    bias = b.constant_like(0, q, "zero")
    if mask:
        is_boolean = node.dtype("attn_mask") == "bool"
        bias = b.op("Where", mask, bias, never) if is_boolean else b.cast_like(mask, q)
    if is_causal := node.value("is_causal"):
        bias = b.op("Where", _is_later(node, b), never, bias)
    weights = b.op("Softmax", b.op("Add", scores, bias) if mask or is_causal else scores)
    if mask:
        # A query that may see no key gives zeros.
        is_blind = b.op("Equal", b.op("ReduceMax", bias, axes=[-1]), never)
        weights = b.op("Where", is_blind, b.constant_like(0, q, "zero"), weights)
    return b.op("MatMul", b.cast_like(weights, node["V"]), node["V"])


def _is_later(node: Node, b: Builder) -> str:
    """For each query and key, whether the key comes after the query."""
    queries, keys = (
        b.op("Range", b.constant(0), b.reshape(b.size_of(node[name], 2)), b.constant(1))
        for name in "QK"
    )
    return b.op("Greater", keys, b.op("Unsqueeze", queries, b.constant([1])))
