"""Attention as the transformer optimiser writes it, and the rotary embedding that goes before."""

from opforge._base.phrases import code
from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.attending import (
    attend,
    counting,
    length_of,
    lowest,
    merge_heads,
    split_heads,
    unsqueeze,
)
from opforge._onnx.rewrite.patterns.onnxruntime.common import MICROSOFT, plus, widened
from opforge._onnx.rewrite.patterns.onnxruntime.quantized import integer_product, with_scale
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

_USUAL_FILTER = -10000.0


@patterns.decomposition("RotaryEmbedding", MICROSOFT)
def standard_rotary_embedding(node: Node, b: Builder) -> str:
    # No kernel reads `scale`, and `is_packed_batching` only turns off a check of the length.
    node.ignore("scale", "is_packed_batching", "num_heads")
    x, positions, is_split = node["input"], node["position_ids"], node.rank("input") == 4
    width, heads = node.value("rotary_embedding_dim"), None
    if not is_split:
        size = 2 * node.size("cos_cache", 1)
        heads = node.value("num_heads") if width else node.size("input", 2) // size
    if node.rank("position_ids") < 2:
        steps = counting(b, length_of(b, x, 2 if is_split else 1))
        rows = b.op("Concat", b.size_of(x, 0), b.constant([1]), axis=0)
        positions = b.op("Expand", b.op("Add", steps, positions), rows)
    caches = [node["cos_cache"], node["sin_cache"]]
    if width and node.shape("cos_cache")[1] != width // 2:
        # The kernel takes a wider cache to hold rows of the width that it needs.
        caches = [b.reshape(cache, -1, width // 2) for cache in caches]
    settings = {"num_heads": heads, "rotary_embedding_dim": width, **node.given("interleaved")}
    return b.op("RotaryEmbedding", x, *caches, positions, opset=23, **settings)


def refuse_given(node: Node, reason: str, *names: str) -> None:
    for name in filter(node.has, names):
        raise Refused(f"With {code(name)}, {reason}")


@patterns.decomposition("MultiHeadAttention", MICROSOFT)
def multi_head_attention(node: Node, b: Builder) -> list[str]:
    shares = "it writes into its cache in place, which no standard operator does"
    refuse_given(node, shares, "past_sequence_length", "cache_indirection")
    count = node.value("num_heads")
    q, k, v = (widened(b, node[name]) for name in ("query", "key", "value"))
    width = node.size("query", -1) * (1 if node.rank("query") == 3 else count)
    if not k:
        q, k, v = (_unpacked(b, q, index, width) for index in range(3))
    elif not v:
        k, v = (_unpacked(b, k, index, width) for index in range(2))
    is_split = bool(node["value"]) and node.rank("value") == 4
    if bias := widened(b, node["bias"]):
        q = b.op("Add", q, b.slice(bias, 0, width))
        # Keys and values that come split into heads have had their bias.
        if not is_split:
            k = b.op("Add", k, b.slice(bias, width, 2 * width))
            v = b.op("Add", v, b.slice(bias, 2 * width, None))
    q = split_heads(b, q, count)
    if not is_split:
        k, v = split_heads(b, k, count), split_heads(b, v, count)
    past = [widened(b, node[name]) for name in ("past_key", "past_value")]
    results = _attended(node, b, [q, k, v], past, "key_padding_mask")
    results[0] = merge_heads(b, results[0])
    return [x and b.cast_like(x, node["query"]) for x in results]


def _unpacked(b: Builder, packed: str, index: int, width: int) -> str:
    return b.reshape(b.op("Gather", packed, b.constant(index), axis=3), 0, 0, width)


@patterns.decomposition("Attention QAttention", MICROSOFT)
def attention_with_projection(node: Node, b: Builder) -> list[str]:
    if node.value("do_rotary"):
        raise Refused("Its doc does not say by which angles `do_rotary` turns")
    if node["past"] and node.value("past_present_share_buffer"):
        raise Refused("It writes into its cache in place, which no standard operator does")
    node.ignore("past_present_share_buffer", "past_sequence_length", "rotary_embedding_dim")
    if node.name == "Attention":
        weights, like = "weights", node["input"]
        projected = b.op("MatMul", widened(b, like), widened(b, node[weights]))
    else:
        weights, like = "weight", node["bias"]
        projected = integer_product(b, with_scale(node, "input"), with_scale(node, weights))
    projected, count = plus(b, projected, widened(b, node["bias"])), node.value("num_heads")
    widths = node.values("qkv_hidden_sizes") or [node.size(weights, 1) // 3] * 3
    parts = b.ops(3, "Split", projected, b.constant(widths, hint="widths"), axis=2)
    qkv = [split_heads(b, x, count) for x in parts]
    stacked = widened(b, node["past"])
    past = [stacked and b.op("Gather", stacked, b.constant(index)) for index in range(2)]
    output, k, v, _ = _attended(node, b, qkv, past, "mask_index")
    results = [merge_heads(b, output)]
    if node.gives(1):
        results.append(b.op("Concat", unsqueeze(b, k, 0), unsqueeze(b, v, 0), axis=0))
    return [b.cast_like(x, like) for x in results]


def _attended(node: Node, b: Builder, qkv: list[str], past: list[str], mask: str) -> list[str]:
    """The result, all keys, all values and the scores, from tensors that are split into heads."""
    q, k, v = qkv
    if past[0]:
        k, v = (b.op("Concat", *pair, axis=2) for pair in zip(past, (k, v), strict=True))
    keys = counting(b, length_of(b, k, 2))
    node.ignore("mask_filter_value")
    bias = node[mask] and _padding_bias(node, b, mask, q, keys)
    if node.value("unidirectional"):
        is_later = _is_later(b, q, keys, past[0] and length_of(b, past[0], 2))
        never, zero = (b.constant(x, "float32") for x in (lowest("float32"), 0))
        bias = b.op("Where", is_later, never, bias or zero)
    if extra := widened(b, node["attention_bias"]):
        bias = plus(b, extra, bias)
    scale = node.value("scale") or None
    if node.gives(3) or not b.has("Attention"):
        found = attend(b, q, k, v, scale=scale, bias=bias)
        return [found.output, k, v, found.biased]
    if extra or (bias and node.value("mask_filter_value", _USUAL_FILTER) <= lowest("float32")):
        # With the lowest number on every key, this operator weighs them alike, and the standard's
        # gives zeros. Half of that number hides a key just as well.
        is_vast = b.op("Less", bias, b.constant(lowest("float32") / 2, "float32"))
        bias = b.op("Where", is_vast, b.op("Mul", bias, b.constant(0.5, "float32")), bias)
    mask = bias and for_each_query(b, bias, q)
    return [b.op("Attention", q, k, v, mask, scale=scale, opset=23), k, v, ""]


def for_each_query(b: Builder, bias: str, q: str) -> str:
    """ONNX Runtime's kernel of the standard Attention does not stretch a mask over the queries."""
    return b.op("Expand", bias, b.op("Concat", b.size_of(q, 2), b.constant([1]), axis=0))


def _is_later(b: Builder, q: str, keys: str, before: str) -> str:
    """The kernel masks nothing for the last query, even where there are more keys than queries."""
    count = length_of(b, q, 2)
    queries = unsqueeze(b, counting(b, count), 1)
    is_not_last = b.op("Less", queries, b.op("Sub", count, b.constant(1)))
    return b.op("And", b.op("Greater", keys, plus(b, queries, before)), is_not_last)


def _padding_bias(node: Node, b: Builder, name: str, q: str, keys: str) -> str:
    mask, rank = node[name], node.rank(name)
    if rank > 3:
        raise Refused(f"No doc and no CPU kernel says what a {code(name)} of rank {rank} means")
    if rank > 1:
        is_seen = b.op("Greater", mask, b.constant(0, "int32"))
        is_seen = unsqueeze(b, is_seen, *range(1, 5 - rank))
    else:
        is_seen = _is_between(node, b, name, q, keys)
    hidden = b.constant(node.value("mask_filter_value", _USUAL_FILTER), "float32", "filter")
    return b.op("Where", is_seen, b.constant(0, "float32", "zero"), hidden)


def _is_between(node: Node, b: Builder, name: str, q: str, keys: str) -> str:
    """A vector has each row's end. If it is twice as long as the batch, their starts follow."""
    mask = b.cast(node[name], "int64")
    batch, length = node.shape(node.revision.operands[0].name)[0], node.shape(name)[0]
    if batch == length and batch is not None:
        return b.op("Less", keys, unsqueeze(b, mask, 1, 2, 3))
    count = length_of(b, q, 0)
    rows = unsqueeze(b, counting(b, count), 1, 2, 3)
    has_starts = b.cast(b.op("Equal", length_of(b, mask, 0), b.op("Add", count, count)), "int64")
    starts = b.op("Gather", mask, b.op("Add", rows, b.op("Mul", count, has_starts)))
    is_before = b.op("Less", keys, b.op("Mul", starts, has_starts))
    return b.op("And", b.op("Less", keys, b.op("Gather", mask, rows)), b.op("Not", is_before))
