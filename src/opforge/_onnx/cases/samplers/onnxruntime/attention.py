"""Samples of the attention operators."""

from typing import Any

import numpy as np

from opforge._onnx.cases.sample import Input
from opforge._onnx.cases.samplers.onnxruntime.parts import Parts, samples

LOWEST = float(np.finfo(np.float32).min)
POSITIONS = 24


def rotary_caches(s: Parts, width: int) -> list[Any]:
    angles = s.numbers.uniform(0, 7, (POSITIONS, width // 2))
    return [Input(f(angles).astype(s.dtype), angles.shape, True) for f in (np.cos, np.sin)]


def attention_bias(s: Parts, heads: int) -> Input:
    """Exporters mask with the lowest number, and a padded token may see nothing else."""
    bias = s.floats(s.pick("B", 1), s.pick(heads, 1), "S", "T")
    if s.dtype == np.float32 and s.operator != "GroupQueryAttention" and s.chance():
        bias.array[s.numbers.random(bias.array.shape) < 0.5] = LOWEST
    return bias


@samples("RotaryEmbedding")
def rotary_embedding(s: Parts) -> None:
    s.dtype = s.pick(np.float32, np.float32, np.float16)
    heads, size = s.pick(1, 3), s.pick(4, 8)
    width = s.pick(size, size, size // 2)
    x = s.floats("B", heads, "S", size) if s.chance() else s.floats("B", "S", heads * size)
    positions = s.integers(0, 9, np.int64, *s.pick(("B", "S"), (1,)))
    s.inputs = [x, positions, *rotary_caches(s, width)]
    s.set(interleaved=s.pick(None, 0, 1), scale=s.maybe(2.0, 0.2))
    if width < size or s.chance():
        s.set(num_heads=heads, rotary_embedding_dim=width)
    elif s.chance():
        s.set(num_heads=heads)


@samples("GroupQueryAttention")
def group_query_attention(s: Parts) -> None:
    s.dtype = s.pick(np.float32, np.float32, np.float32, np.float16)
    (heads, shared), size = s.pick((1, 1), (4, 2), (3, 1), (2, 2)), s.pick(16, 32)
    step = s.pick("prompt", "token", "token", "tokens")
    batch = 1 if step == "tokens" else s.sizes["B"]
    new = 1 if step == "token" else s.pick(2, 5)
    before = 0 if step == "prompt" else s.pick(1, 6)
    total = before + new
    # A cache that shares its buffer with the result is as long as the longest text.
    room = total + s.pick(0, 3) if s.chance(0.3) else before
    window = s.pick(None, -1, 1, 3)
    holds_window = window in (1, 3) and s.chance()
    room = window + s.pick(0, 2) if holds_window else room
    s.sizes = {"B": batch, "S": new, "P": room, "T": total}
    lengths = s.integers(new - 1 if before or holds_window else 0, total - 1, np.int32, "B")
    if s.chance():
        lengths.array[:] = total - 1
    if s.chance():
        qkv = [s.floats("B", "S", (heads + 2 * shared) * size), None, None]
    else:
        qkv = [s.floats("B", "S", count * size) for count in (heads, shared, shared)]
    if qkv[1] and room >= total and not holds_window and s.chance():
        # The layer shares the cache of another one.
        s.sizes["L"] = s.pick(0, new)
        qkv[1:] = [s.floats("B", "L", shared * size) for _ in "kv"]
    has_past = room or s.chance()
    past = [s.floats("B", shared, "P", size) if has_past else None for _ in "kv"]
    rotary = [None] * 3
    if s.chance(0.6):
        positions = s.maybe(s.integers(0, 9, np.int64, "B", "S"), 0.3)
        rotary = [*rotary_caches(s, s.pick(size, 16)), positions]
        s.set(do_rotary=1, rotary_interleaved=s.pick(None, 0, 1))
    total_length = s.integers(total, total, np.int32, *s.pick((), (1,)))
    extras = [
        s.maybe(attention_bias(s, heads), 0 if holds_window else 0.25),
        s.maybe(s.weights(heads), 0.2),
    ]
    s.inputs = [*qkv, *past, lengths, total_length, *rotary, *extras]
    s.outputs = [True] * 3
    s.set(num_heads=heads, kv_num_heads=shared, scale=s.pick(None, 0.0, 0.4))
    s.set(softcap=s.pick(None, 0.0, 1.5), smooth_softmax=s.pick(None, None, None, 0, 1))
    s.set(local_window_size=window, sliding_window_cache=1 if holds_window else None)
    s.set(causal=s.maybe(0, 0 if window else 0.5))
    if not holds_window and s.chance(0.2):
        s.outputs.append(True)
        s.set(qk_output=s.pick(1, 2))


def key_mask(s: Parts, *, has_starts: bool) -> Any:
    total, batch = s.sizes["T"], s.sizes["B"]
    s.sizes["M"] = s.pick(2 * batch if has_starts else batch, 3 * batch + 2)
    masks = [
        s.integers(0, total, np.int32, "B"),
        s.integers(0, total, np.int32, "M"),
        s.integers(0, 1, np.int32, "B", "T"),
        s.integers(0, 1, np.int32, "B", "S", "T"),
    ]
    s.set(mask_filter_value=s.pick(None, None, -2.0, LOWEST))
    if "mask_filter_value" not in s.attributes:
        # Where every key is masked, adding -10000 leaves the scores three digits.
        s.precision = 1e-3
    return s.pick(None, *masks)


@samples("MultiHeadAttention")
def multi_head_attention(s: Parts) -> None:
    heads, size = s.pick(1, 3), s.pick(2, 8)
    form = s.pick("self", "cross", "cached", "split", "packed")
    if form == "packed":
        pair = [s.floats("B", "S", heads * size), s.floats("B", 4, heads, 2, size)]
        s.inputs, s.has_kernel = s.pick(pair, [s.floats("B", "S", heads, 3, size)]), False
        s.set(num_heads=heads, scale=s.maybe(0.4))
        return
    value_size = size if form in ("cached", "split") else s.pick(size, 4)
    new = "S" if form in ("self", "cached") else "L"
    s.sizes |= {"L": s.pick(1, 4), "P": s.pick(0, 3) if form == "cached" else 0}
    s.sizes["T"] = s.sizes["P"] + s.sizes[new]
    if form == "split":
        key, value = (s.floats("B", heads, new, width) for width in (size, value_size))
    else:
        key, value = (s.floats("B", new, heads * width) for width in (size, value_size))
    past = [s.floats("B", heads, "P", size) if form == "cached" else None for _ in "kv"]
    bias = s.maybe(s.weights(heads * (2 * size + value_size)))
    masks = [key_mask(s, has_starts=False), s.maybe(attention_bias(s, heads), 0.4)]
    s.inputs = [s.floats("B", "S", heads * size), key, value, bias, *masks, *past]
    s.outputs = [True] * (3 if form == "cached" or (value_size == size and s.chance()) else 1)
    s.set(num_heads=heads, scale=s.pick(None, 0.0, 0.4), unidirectional=s.pick(None, 0, 1))


@samples("Attention QAttention")
def attention(s: Parts) -> None:
    heads, size, width = s.pick(1, 3), s.pick(2, 8), s.pick(6, 16)
    has_past = s.chance(0.4)
    s.sizes["P"] = s.pick(0, 3) if has_past else 0
    s.sizes["T"] = s.sizes["P"] + s.sizes["S"]
    past = s.floats(2, "B", heads, "P", size) if has_past else None
    sizes, mask = [heads * size] * 3, key_mask(s, has_starts=True)
    s.outputs = [True, has_past]
    s.set(num_heads=heads, scale=s.pick(None, 0.0, 0.4), unidirectional=s.pick(None, 0, 1))
    if s.operator == "Attention":
        if s.chance():
            sizes[2] = sizes[0] if has_past else heads * 4
            s.set(qkv_hidden_sizes=sizes)
        weights = [s.weights(width, sum(sizes), scale=0.3), s.maybe(s.weights(sum(sizes)), 0.8)]
        bias = None if has_past else s.maybe(attention_bias(s, heads), 0.4)
        s.inputs = [s.floats("B", "S", width), *weights, mask, past, bias]
        return
    dtype, columns = s.pick(np.uint8, np.int8), s.pick((), (sum(sizes),))
    s.inputs = [
        s.integers(0, 255, np.uint8, "B", "S", width),
        s.integers(0, 2 ** (s.weight_bits - 1) - 1, dtype, width, sum(sizes), is_weight=True),
        s.weights(sum(sizes)),
        s.scales(size=0.005),
        s.scales(*columns, size=0.005),
        mask,
        s.maybe(s.integers(100, 150, np.uint8), 0.8),
        s.maybe(s.integers(20, 40, dtype, *columns, is_weight=True), 0.8),
        past,
    ]
