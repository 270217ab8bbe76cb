"""Normalisation, recurrence, attention, losses and optimisers."""

import numpy as np

from opforge._onnx.cases.sample import Sample
from opforge._onnx.cases.samplers.registry import samples


@samples("BatchNormalization InstanceNormalization")
def by_channel(s: Sample) -> None:
    shape = s.data(2 if s.operator[0] == "B" else 3, 5)
    each = shape[1:] if s.choice("spatial") == 0 else shape[1:2]
    s.set(**dict.fromkeys(("scale", "B", "mean", "var", "input_mean", "input_var"), each))
    s.vary("epsilon", None, 0.5)
    s.outputs = [True] * (3 if s.choice("training_mode") else 1)
    s.vary("momentum", None, 0.5)


@samples("GroupNormalization")
def by_group(s: Sample) -> None:
    shape, groups = s.data(3, 5), s.vary("num_groups", 2, 1, 4)
    each = (4 if s.opset >= 21 else groups,)
    s.set(X=(shape[0], 4, *shape[2:]), scale=each, bias=each)


@samples("LayerNormalization RMSNormalization")
def by_layer(s: Sample) -> None:
    shape = s.data(1, usual=3)
    normalized = shape[s.axis(len(shape)) :]
    scale = s.choose("shape of the scale", normalized, normalized[-1:])
    s.set(Scale=scale, scale=scale)
    s.vary("B", scale, None)
    s.vary("stash_type", None, "float32")


@samples("MeanVarianceNormalization")
def by_axes(s: Sample) -> None:
    rank = len(s.data(2))
    s.vary("axes", [0, *range(2, rank)], [rank - 1], [*range(1, rank)], *[None] * (rank == 4))
    s.kinds = ["plain", "large", "negative", "wide"]


@samples("LRN")
def local_response(s: Sample) -> None:
    s.set(X=(2, 5, *s.data(3, 5)[2:]))
    s.vary("size", 3, 1, 5, 2)
    s.vary("alpha", 0.5, None)


@samples("PRelu")
def leaky(s: Sample) -> None:
    shape = s.data()
    channels = (*shape[1:2], *[1] * (len(shape) - 2))
    s.vary("slope", channels, shape, shape[-1:], (1,)[: len(shape)], ())
    s.may_overflow = True


@samples("Dropout")
def dropout(s: Sample) -> None:
    s.data()
    s.vary("ratio", None, 0.25, 0.0)
    s.vary("training_mode", None, False, True)
    s.vary("seed", None, 7)
    # Before opset 12, nothing says what the mask holds outside training.
    s.outputs = [True, s.opset >= 12 and s.choose("output mask", False, True)]


@samples("RNN GRU LSTM")
def recurrent(s: Sample) -> None:
    gates, usual = {
        "RNN": (1, ["Tanh"]),
        "GRU": (3, ["Sigmoid", "Tanh"]),
        "LSTM": (4, ["Sigmoid", "Tanh", "Tanh"]),
    }[s.operator]
    ways = 2 if s.choice("direction") == "bidirectional" else 1
    steps, batch, hidden = 4, s.choose("batch", 2, 1, topic="form"), 3
    is_batch_first = s.choice("layout") == 1
    state = (batch, ways, hidden) if is_batch_first else (ways, batch, hidden)
    s.set(X=(batch, steps, 5) if is_batch_first else (steps, batch, 5), hidden_size=hidden)
    s.set(W=(ways, gates * hidden, 5), R=(ways, gates * hidden, hidden))
    s.vary("B", (ways, 2 * gates * hidden), None)
    s.vary("sequence_lens", None, [steps] * batch, [2, steps][:batch])
    s.vary("initial_h", None, state)
    s.vary("initial_c", None, state)
    s.vary("P", None, (ways, 3 * hidden))
    s.vary("clip", None, 0.5)
    s.vary("linear_before_reset", None, 0, 1)
    s.fed |= {"initial_h", "initial_c"}
    s.kinds = ["plain", "ties", "negative", "small"]
    other = s.choose("activation", None, *s.parameters["activations"].choices)
    s.set(activations=other and [*usual[:-1], other] * ways)
    has_beta = other in ("Affine", "ScaledTanh", "HardSigmoid")
    has_alpha = has_beta or other in ("LeakyRelu", "ThresholdedRelu", "Elu")
    s.set(activation_alpha=[0.4] * ways if has_alpha else None)
    s.set(activation_beta=[0.3] * ways if has_beta else None)


@samples("Attention")
@samples("FlexAttention", "ai.onnx.preview")
def attention(s: Sample) -> None:
    batch, queries, keys, size = 2, s.choose("queries", 3, 1), s.choose("keys", 3, 4), 4
    heads, shared = s.choose("heads", (2, 2), (4, 2), (2, 1))
    value_size = s.choose("size of values", size, 2)
    shapes = {
        "Q": (batch, heads, queries, size),
        "K": (batch, shared, keys, size),
        "V": (batch, shared, keys, value_size),
    }
    is_flat = s.has("q_num_heads") and s.rank(3, 4) == 3
    s.set(**{k: (b, n, h * d) if is_flat else (b, h, n, d) for k, (b, h, n, d) in shapes.items()})
    s.set(q_num_heads=heads if is_flat else None, kv_num_heads=shared if is_flat else None)
    s.fed |= {"K", "V", "attn_mask", "past_key", "past_value", "nonpad_kv_seqlen"}
    s.kinds = ["plain", "ties", "negative", "small"]
    s.vary("softmax_precision", None, "float32", "float64")
    if s.operator == "FlexAttention":
        return
    past = s.choose("past", 0, 2)
    s.set(past_key=(batch, shared, past, size) if past else None)
    s.set(past_value=(batch, shared, past, value_size) if past else None)
    s.vary("nonpad_kv_seqlen", None, *[[keys, keys - 1]] * (not past))
    scores = (batch, heads, queries, past + keys)
    if s.vary("attn_mask", None, scores[2:], scores, (batch, 1, *scores[2:])):
        dtype = s.choose("dtype of the mask", s.dtype_of("Q"), "bool")
        s.set_dtype("attn_mask", dtype)
        # A row that is all hidden has no meaning.
        s.within["attn_mask"] = lambda x: x + (np.arange(past + keys) == 0).astype(x.dtype)
    s.vary("left_window_size", None, -1, 1)
    s.vary("right_window_size", None, -1, 0)
    shown = s.choose("qk_matmul_output", "no", None, *s.parameters["qk_matmul_output_mode"].choices)
    s.set(qk_matmul_output_mode=None if shown == "no" else shown)
    s.outputs = [True, past > 0, past > 0, shown != "no"]


@samples("LinearAttention")
def linear_attention(s: Sample) -> None:
    rule, steps = s.choice("update_rule"), s.choose("steps", 3, 1)
    heads, shared = s.choose("heads", (2, 2), (4, 2))
    values = s.vary("v_num_heads", None, 0, *[4] * (heads == shared)) or shared
    s.set(query=(2, steps, heads * 3), key=(2, steps, shared * 3), value=(2, steps, values * 2))
    s.set(q_num_heads=heads, kv_num_heads=shared, decay=None, beta=None)
    s.vary("past_state", None, (2, values, 3, 2))
    s.vary("chunk_size", None, 2)
    if "gated" in rule:
        s.vary("decay", (2, steps, values), (2, steps, values * 3))
    if "delta" in rule:
        s.vary("beta", (2, steps, values), (2, steps, 1))
    s.within |= {"decay": lambda x: -np.abs(x), "beta": lambda x: np.abs(np.tanh(x))}
    s.fed |= {"key", "value", "past_state", "decay", "beta"}


@samples("RotaryEmbedding")
def rotary(s: Sample) -> None:
    is_flat, turned = s.rank(3, 4) == 3, s.vary("rotary_embedding_dim", None, 0, 4, 8) or 8
    s.set(X=(2, 3, 16) if is_flat else (2, 2, 3, 8), num_heads=2 if is_flat else None)
    rows = (5,) if s.vary("position_ids", (2, 3), None) else (2, 3)
    s.set(cos_cache=(*rows, turned // 2), sin_cache=(*rows, turned // 2))
    s.fed.add("position_ids")


@samples("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(s: Sample) -> None:
    shape = (4, 3, *s.data(2, 5, usual=2)[2:])
    labels = (np.arange(np.prod(shape) // 3) % 3).reshape(4, *shape[2:])
    s.set(input=shape, scores=shape, target=labels, labels=labels)
    s.vary("weight", None, (3,))
    s.vary("weights", None, (3,))
    s.vary("ignore_index", None, 1, -100)
    s.within |= dict.fromkeys(("weight", "weights"), lambda x: 0.5 + np.abs(x))
    s.fed |= {"target", "labels"}


@samples("Adagrad Adam Momentum", "ai.onnx.preview.training")
def optimizer(s: Sample) -> None:
    tensors, states = s.choose("tensors", 1, 2), 2 if s.operator == "Adam" else 1
    s.set(R=0.1, inputs=[(2, 3)] * tensors * (2 + states))
    s.vary("T", 2, 0)
    s.within["inputs"] = lambda x: 0.1 + np.abs(x)
    s.fed.add("inputs")
    s.vary("alpha", 0.5, 0.9, None)
    s.vary("beta", 0.5, 0.9, None)
    s.outputs = [True] * tensors * (1 + states)
