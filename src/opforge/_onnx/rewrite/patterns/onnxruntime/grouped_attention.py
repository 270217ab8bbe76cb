"""GroupQueryAttention, whose cache may hold a different number of tokens for each row of a batch.

The cache may also be a buffer with room to spare, or hold only a window. So the new tokens are not
just appended: each place of the new cache is gathered from the old one, the new tokens, or zeros.
"""

from typing import NamedTuple

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.attending import (
    attend,
    counting,
    hiding,
    length_of,
    lowest,
    merge_heads,
    split_heads,
    unsqueeze,
)
from opforge._onnx.rewrite.patterns.onnxruntime.attention import for_each_query, refuse_given
from opforge._onnx.rewrite.patterns.onnxruntime.common import MICROSOFT, scalar, widened
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()


class _Heads(NamedTuple):
    """How many heads the queries have, how many the keys and values have, and the size of one."""

    of_queries: int
    shared: int
    size: int


class _Step:
    """Where the tokens of one step lie in the text. What differs by row has the shape [batch, 1].

    There are `count` queries, at the `positions` from `start` on. A row's text stops before `end`.
    """

    def __init__(self, node: Node, b: Builder) -> None:
        self.last = b.reshape(b.cast(node["seqlens_k"], "int64"), -1, 1)
        self.end = b.op("Add", self.last, b.constant(1))
        self.total = b.cast(scalar(b, node["total_sequence_length"]), "int64")
        self.count = length_of(b, node["query"], 1)
        self.is_prompt = b.op("Equal", self.count, self.total)
        self.start = b.op("Sub", self.end, self.count)
        if not node.value("sliding_window_cache"):
            # A prompt starts at 0 in every row, since a shorter one is padded at its end.
            self.start = b.op("Where", self.is_prompt, b.constant(0), self.start)
        self.steps = counting(b, self.count)
        self.positions = b.op("Add", self.start, self.steps)


class _Cache:
    """The keys and the values: those that were kept, then the new ones, then a row of zeros."""

    def __init__(self, node: Node, b: Builder, step: _Step, heads: _Heads, new: list[str]) -> None:
        self._b, self._heads, self._count, self._kept = b, heads, step.count, step.start
        if node["key"] and not _has_a_key_for_each_query(node):
            self._count = length_of(b, node["key"], 1)
            self._kept = b.op("Where", b.op("Equal", self._count, step.count), step.start, step.end)
        self.room = length_of(b, node["past_key"], 2) if node["past_key"] else b.constant(0)
        self._rows = []
        for name, tokens in zip(("past_key", "past_value"), new, strict=True):
            joined = b.op("Pad", tokens, b.constant([0, 0, 0, 0, 0, 0, 1, 0], hint="pads"))
            joined = b.op("Concat", node[name], joined, axis=2) if node[name] else joined
            self._rows.append(b.reshape(joined, -1, heads.size))
        length = b.op("Add", self.room, b.op("Add", self._count, b.constant(1)))
        firsts = b.op("Range", b.constant(0), length_of(b, self._rows[0], 0), length)
        self._firsts = b.reshape(firsts, -1, heads.shared, 1)

    def at(self, places: str, dropped: str = "") -> list[str]:
        """Of these places in the text. The old cache had lost its first `dropped` tokens."""
        b = self._b
        capped = _smaller(b, b.op("Sub", places, self._kept), self._count)
        old = b.op("Sub", places, dropped) if dropped else places
        row = b.op("Where", b.op("Less", places, self._kept), old, b.op("Add", capped, self.room))
        indices = b.op("Add", self._firsts, unsqueeze(b, row, 1))
        return [b.op("Gather", rows, indices) for rows in self._rows]


def _has_a_key_for_each_query(node: Node) -> bool:
    """A layer that shares the cache of another one brings no keys of its own."""
    count = node.shape("query")[1]
    return not node["past_key"] or (count is not None and count == node.shape("key")[1])


def _larger(b: Builder, first: str, second: str) -> str:
    """Max takes no integers before opset 12."""
    return b.op("Where", b.op("Less", first, second), second, first)


def _smaller(b: Builder, first: str, second: str) -> str:
    return b.op("Where", b.op("Less", first, second), first, second)


@patterns.decomposition("GroupQueryAttention", MICROSOFT)
def group_query_attention(node: Node, b: Builder) -> list[str]:
    refuse_given(node, "the results for padded tokens are not specified", "query_seqlens")
    if any(node.value(f"{side}_quant_type") != "NONE" for side in "kv"):
        raise Refused("Its cache is quantised")
    node.ignore("kv_cache_bit_width", "k_scale", "v_scale")
    count, shared = node.value("num_heads"), node.value("kv_num_heads")
    size = node.size("query", 2) // (count if node["key"] else count + 2 * shared)
    heads, step = _Heads(count, shared, size), _Step(node, b)
    q, *new = _projections(node, b, step, heads)
    cache = _Cache(node, b, step, heads, new)
    if node.value("sliding_window_cache"):
        refuse_given(node, "it cannot have a cache that holds only a window", "attention_bias")
        before, after = (_dropped(node, b, cache.room, end) for end in (step.start, step.end))
        present = cache.at(b.op("Add", after, counting(b, cache.room)), before)
        # Several new tokens may still need keys that the new cache has dropped.
        places = b.op("Add", before, counting(b, b.op("Add", cache.room, step.count)))
        seen, places = cache.at(places, before), unsqueeze(b, places, 1, 2)
    else:
        places = counting(b, _larger(b, cache.room, step.total))
        seen = present = cache.at(places)
    output, scores = _attended(node, b, step, [q, *seen], places)
    return [merge_heads(b, output), *present, scores]


def _dropped(node: Node, b: Builder, room: str, length: str) -> str:
    """How many tokens a cache has lost at this length. When full, it drops all but a window."""
    stride = b.op("Sub", room, b.constant(node.value("local_window_size") - 1))
    over = _larger(
        b, b.op("Sub", length, b.constant(node.value("local_window_size"))), b.constant(0)
    )
    return b.op("Mul", b.op("Div", over, stride), stride)


def _projections(node: Node, b: Builder, step: _Step, heads: _Heads) -> list[str]:
    """The queries, keys and values, split into heads, normalised and rotated."""
    count, shared, _ = heads
    if node["key"]:
        given = zip(("query", "key", "value"), (count, shared, shared), strict=True)
        *turning, v = (split_heads(b, node[name], number) for name, number in given)
    else:
        packed = split_heads(b, node["query"], count + 2 * shared)
        turning = [b.slice(packed, 0, count + shared, axis=1)]
        v = b.slice(packed, count + shared, None, axis=1)

    def parted(joined: list[str]) -> list[str]:
        if len(joined) == 2:
            return joined
        return [b.slice(joined[0], 0, count, axis=1), b.slice(joined[0], count, None, axis=1)]

    node.ignore("qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon")
    if node["q_norm_weight"]:
        pairs = zip("qk", parted(turning), strict=True)
        turning = [_normalized(node, b, side, x) for side, x in pairs]
    return [*parted(_rotated(node, b, step, turning)), v]


def _normalized(node: Node, b: Builder, side: str, x: str) -> str:
    epsilon = node.value(f"{side}_norm_epsilon", node.value("qk_norm_epsilon"))
    return b.op("RMSNormalization", x, node[f"{side}_norm_weight"], epsilon=epsilon, opset=23)


def _rotated(node: Node, b: Builder, step: _Step, tensors: list[str]) -> list[str]:
    if node.value("do_rotary") != 1:
        node.ignore("cos_cache", "sin_cache", "position_ids", "rotary_interleaved")
        return tensors
    positions = step.positions
    if given := node["position_ids"]:
        # For a prompt, the kernel counts on from the very first position.
        counted = b.op("Add", step.steps, b.slice(b.reshape(given, -1), 0, 1))
        given = b.op("Slice", given, b.constant([0]), unsqueeze(b, step.count, 0), b.constant([1]))
        positions = b.op("Where", step.is_prompt, counted, given)
    each = [positions] * len(tensors)
    if node["key"] and not _has_a_key_for_each_query(node):
        bounds = b.constant([0]), b.size_of(node["key"], 1), b.constant([1])
        each[1] = b.op("Slice", positions, *bounds)
    caches = node["cos_cache"], node["sin_cache"]
    settings = {
        "interleaved": int(node.value("rotary_interleaved") == 1),
        "rotary_embedding_dim": 2 * node.size("cos_cache", 1),
    }
    # tract refuses `position_ids` that are counted from sizes, so the rows are picked here.
    rows = {at: [b.op("Gather", cache, at) for cache in caches] for at in dict.fromkeys(each)}
    pairs = zip(tensors, each, strict=True)
    return [b.op("RotaryEmbedding", x, *rows[at], opset=23, **settings) for x, at in pairs]


def _takes_quick_path(node: Node) -> bool:
    """The kernel has two paths, which differ only on tokens that pad a prompt.

    On the quick one, such a token's window moves on, and it gets zeros once it sees no key.
    """
    has_sink = node["head_sink"] or node.value("smooth_softmax") == 1
    is_plain = not (has_sink or node.value("softcap") or node.value("qk_output"))
    return is_plain and node.dtype("query") == "float32"


def _is_hidden(node: Node, b: Builder, step: _Step, places: str) -> str:
    """For each row, query and place."""
    last, positions = unsqueeze(b, step.last, 1, 3), unsqueeze(b, step.positions, 1, 3)
    if not node.value("causal"):
        node.ignore("local_window_size")
        return b.op("Greater", places, last)
    newest = _smaller(b, positions, last)
    is_later, window = b.op("Greater", places, newest), node.value("local_window_size")
    if window == 0:
        raise Refused("With `local_window_size = 0`, no query sees a key")
    if window < 0:
        return is_later
    oldest = b.op("Add", positions if _takes_quick_path(node) else newest, b.constant(1 - window))
    return b.op("Or", is_later, b.op("Less", places, oldest))


def _attended(node: Node, b: Builder, step: _Step, qkv: list[str], places: str) -> tuple[str, str]:
    """The result, and `output_qk`."""
    dtype, is_hidden = node.dtype("query"), _is_hidden(node, b, step, places)
    if extra := node["attention_bias"]:
        # It ends with the text, and the cache may be longer.
        columns = _smaller(b, places, b.op("Sub", step.total, b.constant(1)))
        extra = b.op("Gather", extra, columns, axis=3)
    scale, softcap = node.value("scale") or None, max(node.value("softcap", 0.0), 0.0)
    sink = node["head_sink"] and b.reshape(widened(b, node["head_sink"]), -1, 1, 1)
    if node.value("smooth_softmax") == 1:
        sink = sink or b.constant(0, "float32", "sink")
    stage = node.value("qk_output") * node.gives(3)
    if b.has("Attention") and not sink and not stage:
        bias = hiding(b, is_hidden, extra, dtype)
        bias = bias if node.value("causal") else for_each_query(b, bias, qkv[0])
        return b.op("Attention", *qkv, bias, scale=scale, softcap=softcap or None, opset=23), ""
    q, k, v = (widened(b, x) for x in qkv)
    may_hide_all = _takes_quick_path(node) and (extra or node.value("local_window_size") >= 0)
    found = attend(
        b,
        *(q, k, v),
        scale=scale,
        bias=hiding(b, is_hidden, widened(b, extra), "float32"),
        softcap=softcap,
        sink=sink,
        blind_at=lowest("float32") if may_hide_all else None,
    )
    if not stage:
        return b.cast(found.output, dtype), ""
    scores = b.op("Where", is_hidden, b.constant(0, "float32"), found.biased)
    bounds = b.constant([0]), unsqueeze(b, step.total, 0), b.constant([3])
    scores = b.op("Slice", scores if stage == 1 else found.weights, *bounds)
    return b.cast(found.output, dtype), b.cast(scores, dtype)
