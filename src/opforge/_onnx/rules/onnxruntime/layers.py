"""Normalisations, activations, and layers that were fused with their neighbours."""

from collections.abc import Callable

from opforge import model as m
from opforge._onnx.calls import Call
from opforge._onnx.problems import Mismatch
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.matrices import gemm, matrix_product
from opforge._onnx.rules.normalization import layer_normalization
from opforge._onnx.rules.registry import RuleSet, Shapes
from opforge._onnx.rules.windows import convolution, pool
from opforge._onnx.value_info import Shape, ValueInfo

rules, in_default_domain = RuleSet("com.microsoft"), RuleSet()

# The results of an operator whose schema does not tell the type of each.
Typed = list[Shape | ValueInfo | None]

FLOAT = m.TensorType("float32")

rules.shapes("Gelu", "QuickGelu", "GatedAdd", "GatedRMSNorm", "BiasSoftmax")(h.like_input)
rules.shapes("FusedGemm")(gemm)


def _require_per_channel(call: Call, *names: h.Input, axis: int = -1) -> None:
    for name in names:
        h.require_shape(call, name, (h.size_at(call, 0, axis),))


@rules.shapes("BiasGelu", "FastGelu", "BiasAdd")
def _with_bias(call: Call) -> Shapes:
    h.require_broadcast(call, 1, h.like_input(call))
    return h.like_input(call)


@rules.shapes("BiasSplitGelu")
def _bias_split_gelu(call: Call) -> Shapes:
    _require_per_channel(call, "bias")
    *rows, width = h.ranked(call, 0, 3)
    return *rows, h.divided(width, 2, "a width of {} cannot be split in {}")


@in_default_domain.shapes("SimplifiedLayerNormalization")
def _simplified_layer_normalization(call: Call) -> Typed:
    found = layer_normalization(call)
    shape, statistic = found[:2] if isinstance(found, list) else (found, None)
    return [shape, ValueInfo(FLOAT, statistic if isinstance(statistic, tuple) else None)]


@rules.shapes("SkipLayerNormalization", "SkipSimplifiedLayerNormalization")
def _skip_layer_normalization(call: Call) -> Typed:
    shape = h.shape_of(call, least=2)
    h.require_broadcast(call, "skip", (None, *shape[-2:]))
    _require_per_channel(call, "gamma", "beta", "bias")
    statistic = ValueInfo(FLOAT, (*shape[:-1], 1))
    return [shape, statistic, statistic, shape]


@rules.shapes("EmbedLayerNormalization", "QEmbedLayerNormalization")
def _embed_layer_normalization(call: Call) -> Shapes:
    tokens, (_, width) = h.ranked(call, "input_ids", 2), h.ranked(call, 2, 2)
    for name in ("segment_ids", "mask"):
        h.require_shape(call, name, tokens)
    for position, shape in enumerate([(None, width)] * 2 + [(width,)] * 2, 3):
        h.require_shape(call, position, shape)
    return [(*tokens, width), tokens[:1], (*tokens, width)]


@rules.shapes("GroupNorm", "SkipGroupNorm")
def _group_norm(call: Call) -> Shapes:
    shape, axis = h.ranked(call, 0, 4), -1 if h.integer(call, "channels_last") else 1
    h.divided(shape[axis], h.integer(call, "groups"), "{} channels do not make {} groups")
    _require_per_channel(call, "gamma", "beta", "bias", axis=axis)
    return [shape, shape]


@rules.shapes("MoE", "QMoE")
def _mixture_of_experts(call: Call) -> Shapes:
    _, experts = h.ranked(call, "router_probs", 2)
    for name in ("fc1_experts_weights", "fc2_experts_weights", "fc3_experts_weights"):
        message = "`router_probs` is for {} experts, and the weights are for {}"
        experts = h.same(call, experts, h.size_at(call, name, 0), message)
    if isinstance(experts, int) and (chosen := h.integer(call, "k")) > experts:
        raise Mismatch(f"`k` is {chosen}, but there are only {experts} experts")
    return h.shape_of(call, least=2)


@rules.shapes("FusedMatMul", "TransposeMatMul", "FusedMatMulActivation", "GemmFastGelu")
def _fused_matmul(call: Call) -> Shapes:
    return matrix_product(call, _transposed(call, 0, "A"), _transposed(call, 1, "B"))


def _transposed(call: Call, position: int, side: str) -> Shape:
    moves_batch = h.integer(call, f"transBatch{side}")
    shape = h.shape_of(call, position, least=3 if moves_batch else 1)
    if moves_batch:
        shape = (*shape[1:-1], shape[0], shape[-1])
    return (*shape[:-2], *shape[-2:][::-1]) if h.integer(call, f"trans{side}") else shape


def channels_first(shape: Shape) -> Shape:
    return shape[0], shape[-1], *shape[1:-1]


def in_layout(call: Call, rule: Callable[[Shape], Shape]) -> Shape:
    """Applies a rule for pictures whose channels come first to the first input, in any layout."""
    shape = h.shape_of(call, least=3)
    if not call.name.startswith("Nhwc") and not h.integer(call, "channels_last"):
        return rule(shape)
    batch, channels, *picture = rule(channels_first(shape))
    return batch, *picture, channels


@rules.shapes("FusedConv")
def _fused_conv(call: Call) -> Shapes:
    shape = convolution(call, h.shape_of(call, least=3), h.shape_of(call, "W", least=3))
    h.require_shape(call, "Z", shape)
    return shape


@rules.shapes("NhwcConv")
def _nhwc_conv(call: Call) -> Shapes:
    weights = channels_first(h.shape_of(call, "W", least=3))
    return in_layout(call, lambda x: convolution(call, x, weights))


@rules.shapes("NhwcMaxPool")
def _nhwc_max_pool(call: Call) -> Shapes:
    return in_layout(call, lambda x: pool(call, x))
