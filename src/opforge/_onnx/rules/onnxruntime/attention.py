"""Attention, and the position embeddings that go with it."""

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.dims import Size
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.onnxruntime.layers import Typed
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import ValueInfo

rules = RuleSet("com.microsoft")


def head_count(call: Call, name: str = "num_heads") -> int:
    if (count := h.integer(call, name)) < 1:
        raise Mismatch(f"`{name}` is {count}, not 1 or more")
    return count


def head_size(width: Size, heads: Size) -> Size:
    return h.divided(width, heads, "a width of {} cannot be split into {} heads")


def _grouped_head_size(call: Call, width: Size) -> Size:
    """Without `key`, `query` holds the heads of the keys and the values too."""
    heads, shared = head_count(call), head_count(call, "kv_num_heads")
    h.divided(heads, shared, "`num_heads` is {}, which is no multiple of `kv_num_heads`, {}")
    return head_size(width, heads if h.is_given(call, "key") else heads + 2 * shared)


@rules.shapes("GroupQueryAttention", "SparseAttention")
def _grouped_attention(call: Call) -> Typed:
    batch, length, width = h.ranked(call, "query", 3)
    size, shared = _grouped_head_size(call, width), h.integer(call, "kv_num_heads")
    if h.is_given(call, "key") != h.is_given(call, "value"):
        raise Mismatch("it takes both `key` and `value`, or neither")
    if h.integer(call, "do_rotary") and not h.is_given(call, "cos_cache"):
        raise Mismatch("`do_rotary` needs `cos_cache` and `sin_cache`")
    for name in ("key", "value"):
        h.require_shape(call, name, (batch, None, dims.multiply(shared, size)))
    room = total = h.element(call, "total_sequence_length")
    is_packed = h.integer(call, "kv_cache_bit_width") == 4
    stored = dims.ceil_divide(size, 2) if is_packed else size
    if h.is_given(call, "past_key"):
        for name in ("past_key", "past_value"):
            h.require_shape(call, name, (batch, shared, None, stored))
        # A cache that shares its buffer with the result is longer than the text so far.
        is_fixed = call.name == "SparseAttention" or h.integer(call, "sliding_window_cache")
        past = h.size_at(call, "past_key", 2)
        room = past if is_fixed else dims.maximum(past, total)
    like = call.info("past_key" if h.is_given(call, "past_key") else "query")
    present = ValueInfo(like.type, (batch, shared, room, stored))
    heads = h.integer(call, "num_heads")
    output = batch, length, dims.multiply(heads, size)
    return [output, present, present, (batch, heads, length, total)]


@rules.shapes("PagedAttention")
def _paged_attention(call: Call) -> Shapes:
    tokens, width = h.ranked(call, "query", 2)
    size = h.integer(call, "v_head_size") or _grouped_head_size(call, width)
    caches = (call.info(name).shape for name in ("key_cache", "value_cache"))
    return [(tokens, dims.multiply(head_count(call), size)), *caches]


@rules.shapes("MultiHeadAttention")
def _multi_head_attention(call: Call) -> Shapes:
    heads, query = head_count(call), h.shape_of(call, "query", least=3)
    batch, length = query[:2]
    size = head_size(query[2], heads) if len(query) == 3 else query[-1]
    new, value_size = length, size
    if h.is_given(call, "key"):
        key = h.shape_of(call, "key", least=3)
        h.same(call, batch, key[0], "`query` has a batch of {}, and `key` of {}")
        new = key[2 if len(key) == 4 else 1]
        if len(key) == 3:
            h.same(call, query[2], key[2], "`query` has a width of {}, and `key` of {}")
    if h.is_given(call, "value"):
        value = h.shape_of(call, "value", least=3)
        new = h.same(call, new, value[-2], "there are {} keys and {} values")
        value_size = head_size(value[2], heads) if len(value) == 3 else value[-1]
    room = total = new
    if h.is_given(call, "past_key"):
        h.require_shape(call, "past_key", (batch, heads, None, size))
        past = h.size_at(call, "past_key", 2)
        is_shared = h.is_given(call, "past_sequence_length")
        total = None if is_shared else dims.add(past, new)
        # The CPU kernel ignores `past_sequence_length` unless it searches beams.
        room = past if is_shared and h.is_given(call, "cache_indirection") else total
    h.require_broadcast(call, "attention_bias", (batch, heads, length, total))
    return [
        (batch, length, dims.multiply(heads, value_size)),
        (batch, heads, room, size),
        (batch, heads, room, value_size),
        (batch, heads, length, total),
    ]


def _projected_widths(call: Call) -> tuple[Size, Size]:
    """The widths of the queries and of the values after the projection."""
    depth, width = h.ranked(call, 1, 2)
    h.same(
        call, h.size_at(call, 0, -1), depth, "the input has a width of {}, for {} rows of weights"
    )
    h.require_shape(call, "bias", (width,))
    if not (widths := h.integers(call, "qkv_hidden_sizes")):
        third = h.divided(width, 3, "the weights have {} columns, which is no multiple of {}")
        return third, third
    if len(widths) != 3 or widths[0] != widths[1]:
        raise Mismatch("`qkv_hidden_sizes` must be three sizes, of which the first two are equal")
    h.same(call, sum(widths), width, "`qkv_hidden_sizes` add up to {}, for {} columns of weights")
    return widths[0], widths[2]


@rules.shapes("Attention", "QAttention")
def _attention(call: Call) -> Shapes:
    batch, length, _ = h.ranked(call, 0, 3)
    heads, (width, value_width) = head_count(call), _projected_widths(call)
    size, room = head_size(width, heads), length
    if h.is_given(call, "past"):
        h.require_shape(call, "past", (2, batch, heads, None, size))
        past = h.size_at(call, "past", 3)
        # Only some providers honour the attribute.
        room = None if h.integer(call, "past_present_share_buffer") else dims.add(past, length)
    return [(batch, length, value_width), (2, batch, heads, room, size)]


@rules.shapes("PackedAttention")
def _packed_attention(call: Call) -> Shapes:
    return h.ranked(call, 0, 2)[0], _projected_widths(call)[1]


@rules.shapes("PackedMultiHeadAttention")
def _packed_multi_head_attention(call: Call) -> Shapes:
    if h.is_given(call, "value"):
        return h.ranked(call, "query", 2)[0], h.ranked(call, "value", 2)[1]
    tokens, heads, _, size = h.ranked(call, "query", 4)
    return tokens, dims.multiply(heads, size)


@rules.shapes("QOrderedAttention")
def _ordered_attention(call: Call) -> Shapes:
    return *h.ranked(call, 0, 3)[:2], h.size_at(call, "V_weight", 1)


@rules.shapes("RemovePadding")
def _remove_padding(call: Call) -> Shapes:
    batch, length, width = h.ranked(call, 0, 3)
    return [(None, width), (batch, length), (dims.add(batch, 1),), (1,)]


@rules.shapes("RestorePadding")
def _restore_padding(call: Call) -> Shapes:
    return *h.ranked(call, "token_offset", 2), h.ranked(call, 0, 2)[1]


@rules.shapes("RotaryEmbedding", "MRotaryEmbedding")
def _rotary_embedding(call: Call) -> Shapes:
    h.require_shape(call, "sin_cache", h.ranked(call, "cos_cache", 2))
    if h.integer(call, "rotary_embedding_dim") and not h.integer(call, "num_heads"):
        raise Mismatch("`rotary_embedding_dim` needs `num_heads`")
    return h.like_input(call)


@rules.shapes("RelativePositionBias")
def _relative_position_bias(call: Call) -> Shapes:
    lengths = (h.element(call, name) for name in ("query_length", "key_length"))
    return 1, h.ranked(call, "bias_table", 2)[1], *lengths


@rules.shapes("GatedRelativePositionBias")
def _gated_relative_position_bias(call: Call) -> Shapes:
    tokens = "token_offset" if h.is_given(call, "token_offset") else "query_layer"
    batch, length = h.shape_of(call, tokens, least=2)[:2]
    return batch, head_count(call), length, length
