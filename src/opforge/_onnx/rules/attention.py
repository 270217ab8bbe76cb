"""Attention, and the operators around it."""

from opforge._base.phrases import code
from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape

rules = RuleSet()


def _heads(call: Call, name: str, count_name: str, rank: int) -> Shape:
    """Batch, heads, positions and head size, also of an input that has its heads side by side."""
    shape = h.ranked(call, name, rank)
    if rank == 4:
        return shape
    if (count := h.integer(call, count_name)) < 1:
        raise Mismatch(f"inputs of rank 3 need a positive {code(count_name)}")
    message = f"a width of {{}} in {code(name)} does not fall into {{}} heads"
    return shape[0], count, shape[1], h.divided(shape[2], count, message)


@rules.shapes("Attention")
def _attention(call: Call) -> Shapes:
    rank = h.known(next((info.rank for info in call.inputs[:3] if info.rank is not None), None))
    if rank not in (3, 4):
        raise Mismatch(f"`Q`, `K` and `V` have the rank 3 or 4, not {rank}")
    batch, heads, queries, width = _heads(call, "Q", "q_num_heads", rank)
    k, v = (_heads(call, name, "kv_num_heads", rank) for name in "KV")
    h.same(call, width, k[3], "the heads of `Q` have the size {}, but those of `K` {}")
    h.divided(heads, k[1], "the {} heads of `Q` cannot share the {} heads of `K`")
    total = h.same(call, k[2], v[2], "`K` has {} positions, but `V` {}")
    if h.is_given(call, "past_key") and h.is_given(call, "past_value"):
        for name, new in (("past_key", k), ("past_value", v)):
            h.require_shape(call, name, h.with_size(new, 2, None))
        pasts = h.size_at(call, "past_key", 2), h.size_at(call, "past_value", 2)
        past = h.same(call, *pasts, "`past_key` has {} positions, but `past_value` {}")
        total = dims.add(past, total)
    y = (batch, heads, queries, v[3]) if rank == 4 else (batch, queries, dims.multiply(heads, v[3]))
    return [y, h.with_size(k, 2, total), h.with_size(v, 2, total), (batch, heads, queries, total)]


@rules.shapes("RotaryEmbedding")
def _rotary_embedding(call: Call) -> Shapes:
    h.require_shape(call, "sin_cache", call.info("cos_cache").shape)
    shape = h.shape_of(call, least=3)
    _heads(call, "X", "num_heads", min(len(shape), 4))
    return shape
