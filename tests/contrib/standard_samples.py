"""Samples of the standard's attention operators, with the edges that a decomposition must keep."""

import numpy as np

from opforge._onnx.cases.samplers.onnxruntime.attention import attention_bias, rotary_caches
from tests.contrib.sample import samples


@samples("onnx:RotaryEmbedding")
def standard_rotary_embedding(s):
    s.dtype, s.opset = s.pick(np.float32, np.float32, np.float16), 23
    heads, size = s.pick(1, 3), s.pick(4, 8)
    width, is_split = s.pick(size, size // 2), s.chance()
    s.inputs = [s.floats("B", heads, "S", size) if is_split else s.floats("B", "S", heads * size)]
    if s.chance():
        s.inputs += [*rotary_caches(s, width), s.integers(0, 9, np.int64, "B", "S")]
    else:
        s.inputs += [s.floats("B", "S", width // 2) for _ in range(2)]
    s.set(interleaved=s.pick(None, 1), num_heads=s.maybe(heads, 0.5 if is_split else 1))
    s.set(rotary_embedding_dim=s.maybe(width, 0.5 if width == size else 1))


@samples("onnx:Attention")
def standard_attention(s):
    s.dtype, s.opset = s.pick(np.float32, np.float32, np.float16), s.pick(23, 24, 25)
    (heads, shared), value_size = s.pick((1, 1), (4, 2), (3, 1), (2, 2)), s.pick(4, 6)
    # After a cache, the kernel lets a single query see all keys, also those that come after it.
    has_past = s.chance(0.4)
    new = "S" if has_past and s.sizes["S"] == 1 else s.pick("S", "L")
    s.sizes |= {"L": s.pick(1, 4), "P": s.pick(0, 3) if has_past else 0, "D": 4}
    s.sizes["T"] = s.sizes["M"] = s.sizes["P"] + s.sizes[new]
    if s.chance():
        size = s.pick(4, 4, "D")
        s.inputs = [s.floats("B", heads, "S", size), s.floats("B", shared, new, size)]
        s.inputs.append(s.floats("B", shared, new, value_size))
    else:
        s.inputs = [s.floats("B", "S", heads * 4), s.floats("B", new, shared * 4)]
        s.inputs.append(s.floats("B", new, shared * value_size))
        s.set(q_num_heads=heads, kv_num_heads=shared)
    bias = attention_bias(s, heads)
    dims = bias.dims[s.pick(0, 1, 2) :]
    s.inputs.append(s.pick(None, bias, s.integers(0, 1, bool, *dims)))
    s.inputs += [s.floats("B", shared, "P", size) if has_past else None for size in (4, value_size)]
    if s.opset > 23 and not has_past and s.chance():
        s.inputs.append(s.integers(0, s.sizes["T"], np.int64, "B"))
    s.outputs = [True, has_past, has_past, s.chance(0.3)]
    s.set(is_causal=s.pick(None, 1), scale=s.maybe(0.4), softcap=s.maybe(1.5, 0.3))
    s.set(qk_matmul_output_mode=s.pick(None, 1, 2, 3), softmax_precision=s.pick(None, None, 1))
    if s.opset > 24:
        s.set(left_window_size=s.pick(None, 0, 2))
        s.set(right_window_size=None if "is_causal" in s.attributes else s.pick(None, 0, 1))
