"""Layers that carry a state from one token to the next."""

from opforge._onnx import dims
from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.onnxruntime.attention import head_count, head_size
from opforge._onnx.rules.onnxruntime.layers import Typed
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.value_info import Shape, ValueInfo

rules = RuleSet("com.microsoft")


@rules.shapes("DynamicQuantizeLSTM")
def _lstm(call: Call) -> Shapes:
    length, batch, _ = h.ranked(call, "X", 3)
    directions = 2 if h.word(call, "direction") == "bidirectional" else 1
    state = directions, batch, h.integer(call, "hidden_size") or h.size_at(call, "R", 1)
    return [(length, *state), state, state]


@rules.shapes("LinearAttentionGate")
def _gate(call: Call) -> Shapes:
    return [h.like_input(call), h.like_input(call)]


def _windowed(call: Call, state: Shape) -> Shape:
    window = h.integer(call, "state_window")
    return (window, *state) if window else state


@rules.shapes("LinearAttention")
def _linear_attention(call: Call) -> Typed:
    batch, length, width = h.ranked(call, "query", 3)
    heads, shared = head_count(call, "q_num_heads"), head_count(call, "kv_num_heads")
    value_size = head_size(h.ranked(call, "value", 3)[2], shared)
    state = _windowed(call, (batch, shared, head_size(width, heads), value_size))
    like = call.info("past_state" if h.is_given(call, "past_state") else "query")
    output = batch, length, dims.multiply(max(heads, shared), value_size)
    return [output, ValueInfo(like.type, state)]


@rules.shapes("GatedDeltaNet")
def _gated_delta_net(call: Call) -> Shapes:
    state = h.ranked(call, "initial_state", 4)
    if not h.is_given(call, "value"):
        return [(*h.shape_of(call, least=2)[:-1], *state[1:3]), state]
    value = h.shape_of(call, "value", least=3)
    batch = value[0] if len(value) == 4 else state[0]
    if h.is_given(call, "cu_seqlens"):
        batch = dims.subtract(h.size_at(call, "cu_seqlens", 0), 1)
    return [value, (batch, *value[-2:], h.size_at(call, "query", -1))]


@rules.shapes("CausalConvWithState")
def _causal_conv(call: Call) -> Shapes:
    shape = h.shape_of(call, least=3)
    reach = dims.subtract(h.size_at(call, "weight", -1), 1)
    carried = h.integer(call, "state_length") or dims.multiply(reach, h.integer(call, "dilation"))
    if channels := h.integer(call, "input_channels"):
        shape = h.with_size(shape, -1, channels)
    if h.is_given(call, "past_state") or h.integer(call, "state_channels_last", -1) >= 0:
        return [shape, call.info("past_state").shape]
    state = h.with_size(shape, 1 if h.integer(call, "channels_last") else -1, carried)
    return [shape, _windowed(call, state)]


@rules.shapes("VarlenCausalConvWithState")
def _varlen_causal_conv(call: Call) -> Shapes:
    state = h.ranked(call, "initial_state", 3)
    updates = state[0], h.integer(call, "state_update_capacity"), state[1]
    return [h.like_input(call), state, updates]
