"""Attention."""

import functools

import numpy as np

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns import attending as a
from opforge._onnx.rewrite.rewriter import Rewriter

patterns = PatternSet()


@patterns.upgrade_for("head-counts")
def head_counts(node: Node, rw: Rewriter) -> None:
    if node.rank("Q") == 4:
        node.ignore("q_num_heads", "kv_num_heads")
        rw.drop("q_num_heads", "kv_num_heads")


@patterns.downgrade_for("short-mask")
def padded_mask(node: Node, rw: Rewriter) -> None:
    rw.set_input("attn_mask", _padded(node, rw, node["attn_mask"]))


def _padded(node: Node, b: Builder, mask: str) -> str:
    """From version 24, a mask that is shorter than the keys hides the rest."""
    missing = b.op("Sub", b.size_of(node["K"], -2), b.size_of(mask, -1))
    if node["past_key"]:
        missing = b.op("Add", missing, b.size_of(node["past_key"], -2))
    zeros = b.constant([0] * (2 * node.rank("attn_mask") - 1))
    pads = b.op("Concat", zeros, missing, axis=0)
    if b.info(mask).dtype == "bool":
        return b.op("Pad", mask, pads)
    return b.op("Pad", mask, pads, b.constant_like(-np.inf, mask))


@patterns.decomposition("Attention")
def plain_attention(node: Node, b: Builder) -> list[str]:
    """Unlike the operator's body, this never repeats the keys and values for each query head."""
    q, k, v, is_split = node["Q"], node["K"], node["V"], node.rank("Q") == 4
    node.ignore("q_num_heads", "kv_num_heads", "qk_matmul_output_mode")
    if not is_split:
        count, shared = node.value("q_num_heads"), node.value("kv_num_heads")
        q, k, v = map(a.split_heads, [b] * 3, (q, k, v), (count, shared, shared))
    if node["past_key"]:
        k, v = (
            b.op("Concat", node[f"past_{name}"], x, axis=2)
            for name, x in (("key", k), ("value", v))
        )
    bias, may_hide_all, is_padding = _bias(node, b, q, k)
    # ONNX Runtime's kernels, which end at version 24, also take the lowest number to hide a key.
    # They overwrite the scores of padding, where the body of later versions adds to them.
    has_kernel = node.revision.since < 25
    hidden = a.lowest(node.dtype("Q")) if has_kernel else -np.inf
    found = a.attend(
        b,
        *(q, k, b.cast_like(v, q)),
        scale=node.value("scale"),
        bias=bias,
        is_padding=is_padding if has_kernel else "",
        softcap=node.value("softcap"),
        blind_at=hidden if may_hide_all else None,
        precision=_precision(node),
    )
    stage = found[1 + node.value("qk_matmul_output_mode")] if node.gives(3) else ""
    return [found.output if is_split else a.merge_heads(b, found.output), k, v, stage]


def _precision(node: Node) -> str:
    """ONNX Runtime never takes the softmax in fewer digits than the scores have."""
    asked = node.value("softmax_precision")
    is_wider = asked == "float64" or (asked == "float32" and node.dtype("Q").endswith("16"))
    return str(asked) if is_wider else ""


def _bias(node: Node, b: Builder, q: str, k: str) -> tuple[str, bool, str]:
    """What is added to the scores, whether it may leave a query no key, and the padding."""
    dtype, mask = node.dtype("Q"), node["attn_mask"]
    if mask and node.dtype("attn_mask") == "bool":
        mask = b.op(
            "Where", mask, b.constant(0, dtype, "zero"), b.constant(-np.inf, dtype, "never")
        )
    elif mask:
        mask = b.cast(mask, dtype)
    if mask and node.revision.since >= 24:
        length, total = node.shape("attn_mask")[-1], (b.info(k).shape or [None] * 4)[2]
        mask = mask if length == total and total is not None else _padded(node, b, mask)
    keys = a.counting(b, a.length_of(b, k, 2))
    queries = a.unsqueeze(b, a.counting(b, a.length_of(b, q, 2)), 1)
    hidden, is_padding = [], ""
    if lengths := node["nonpad_kv_seqlen"]:
        lengths = a.unsqueeze(b, lengths, 1, 2, 3)
        is_padding = b.op("Greater", keys, b.op("Sub", lengths, b.constant(1)))
        hidden.append(is_padding)
    if node["past_key"]:
        queries = b.op("Add", queries, a.length_of(b, node["past_key"], 2))
    elif lengths:
        queries = b.op("Add", queries, b.op("Sub", lengths, a.length_of(b, q, 2)))
    left, right = (node.value(f"{side}_window_size", -1) for side in ("left", "right"))
    if node.value("is_causal"):
        hidden.append(b.op("Greater", keys, queries))
    elif right >= 0:
        hidden.append(b.op("Greater", b.op("Sub", keys, queries), b.constant(right)))
    if left >= 0:
        hidden.append(b.op("Greater", b.op("Sub", queries, keys), b.constant(left)))
    may_hide_all = bool(mask or lengths or left >= 0)
    if not hidden:
        return mask, may_hide_all, is_padding
    is_hidden = functools.reduce(functools.partial(b.op, "Or"), hidden)
    return a.hiding(b, is_hidden, mask, dtype), may_hide_all, is_padding
