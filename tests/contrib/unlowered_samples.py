"""Samples of the operators that have rules for their shapes, and no decomposition."""

import numpy as np

from opforge._onnx.cases.samplers.onnxruntime.attention import rotary_caches
from opforge._onnx.cases.samplers.onnxruntime.quantized import packed
from tests.contrib.sample import Input, samples

UNLOWERED = []


def unlowered(operators):
    UNLOWERED.extend(operators.split())
    return samples(operators)


@unlowered("MoE QMoE")
def mixture_of_experts(s):
    tokens = s.pick(("B", "S"), ("S",))
    s.sizes["R"] = int(np.prod(s.shape(tokens)))
    s.inputs = [s.floats(*tokens, 8), s.floats("R", 3)]
    for rows, columns in ((32, 8), (8, 16)):
        if s.operator == "MoE":
            s.inputs += [s.weights(3, rows, columns), None]
        else:
            s.inputs += [packed(s, 3, rows, columns // 2), s.scales(3, rows), None]
    s.set(k=s.pick(1, 2), activation_type="swiglu", swiglu_fusion=1)


@unlowered("DynamicQuantizeLSTM")
def lstm(s):
    count = s.pick(1, 2)
    s.inputs = [s.floats("S", "B", 4), packed(s, count, 4, 12), packed(s, count, 3, 12)]
    s.inputs += [None] * 5 + [s.scales(count), packed(s, count)] * 2
    s.outputs = [True] * 3
    s.set(hidden_size=3, direction="bidirectional" if count == 2 else None)


@unlowered("MRotaryEmbedding")
def multimodal_rotary_embedding(s):
    s.inputs = [s.floats("B", 2, "S", 8), s.integers(0, 9, np.int64, 3, "B", "S")]
    s.inputs += rotary_caches(s, 8)
    s.set(mrope_section=[2, 1, 1])


@unlowered("GatedAdd GatedRMSNorm LinearAttentionGate")
def gated(s):
    x = s.floats("B", "S", 4)
    s.inputs = {
        "GatedAdd": [x, x, s.floats("B", "S", 1)],
        "GatedRMSNorm": [x, s.weights(2), x],
        "LinearAttentionGate": [x, s.weights(4), s.weights(4), x],
    }[s.operator]
    s.outputs = [True] * (2 if s.operator == "LinearAttentionGate" else 1)


@unlowered("LinearAttention")
def linear_attention(s):
    heads, shared = s.pick((2, 2), (4, 2), (2, 4))
    s.inputs = [s.floats("B", "S", width) for width in (heads * 4, shared * 4, shared * 6)]
    s.inputs.append(s.maybe(s.floats("B", shared, 4, 6)))
    s.outputs = [True, True]
    s.set(q_num_heads=heads, kv_num_heads=shared, update_rule="linear")


def offsets(s):
    """Of a batch whose tokens are packed along one axis, of the size R."""
    s.sizes |= {"R": s.sizes["B"] * s.sizes["S"], "B + 1": s.sizes["B"] + 1}
    return Input(np.arange(s.sizes["B + 1"], dtype=np.int32) * s.sizes["S"], ("B + 1",))


@unlowered("GatedDeltaNet")
def gated_delta_net(s):
    starts = s.maybe(offsets(s))
    tokens = ("R",) if starts else ("B", "S")
    s.inputs = [s.floats(*tokens, 2, 4), s.floats(*tokens, 2, 4), s.floats(*tokens, 4, 6)]
    if s.chance():
        s.inputs = [s.floats(*tokens, 40), None, None]
    s.inputs += [starts, None, None, s.floats("B", 4, 6, 4)]
    s.outputs = [True, True]
    s.set(update_rule="linear")


@unlowered("CausalConvWithState VarlenCausalConvWithState")
def causal_conv(s):
    dilation, weights = s.pick(1, 2), s.weights(4, 1, 3)
    if s.operator == "VarlenCausalConvWithState":
        starts = offsets(s)
        s.inputs = [s.floats("R", 4), weights, starts, None, s.floats("B", 4, 2 * dilation)]
    elif s.chance():
        s.inputs = [s.floats("B", 4, "S"), weights, None, s.maybe(s.floats("B", 4, 2 * dilation))]
    else:
        s.inputs = [s.floats("B", "S", 4), weights, None, s.maybe(s.floats("B", 2 * dilation, 4))]
        s.set(channels_last=1)
    s.outputs = [True, True]
    s.set(dilation=dilation)
