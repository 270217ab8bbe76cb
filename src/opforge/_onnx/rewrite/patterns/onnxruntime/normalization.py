"""Normalisations, with the sums and embeddings that were fused into them."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.attending import counting, length_of, unsqueeze
from opforge._onnx.rewrite.patterns.onnxruntime.common import (
    MICROSOFT,
    in_layout,
    plus,
    scalar,
    widened,
)

patterns = PatternSet()


def _inverse_rms(node: Node, b: Builder, x: str, axis: int) -> str:
    x = widened(b, x)
    axes = list(range(axis, 0 if axis < 0 else node.rank("X")))
    mean = b.op("ReduceMean", b.op("Mul", x, x), axes=axes)
    epsilon = b.cast_like(b.op("Constant", value_float=node.attribute("epsilon")), x)
    return b.cast(b.op("Reciprocal", b.op("Sqrt", b.op("Add", mean, epsilon))), "float32")


@patterns.decomposition("SimplifiedLayerNormalization")
def simplified_layer_norm(node: Node, b: Builder) -> list[str]:
    y = b.op("RMSNormalization", node["X"], node["scale"], opset=23, **node.given())
    return [y, _inverse_rms(node, b, node["X"], node.value("axis")) if node.gives(1) else ""]


@patterns.decomposition("SkipLayerNormalization SkipSimplifiedLayerNormalization", MICROSOFT)
def skip_layer_norm(node: Node, b: Builder) -> list[str]:
    x, skip, gamma, beta, bias = (
        widened(b, node[name]) for name in ("input", "skip", "gamma", "beta", "bias")
    )
    total, epsilon = plus(b, x, skip, bias), node.attribute("epsilon")
    if node.name == "SkipLayerNormalization":
        count = 3 if node.gives(1) or node.gives(2) else 1
        y, *statistics = b.ops(
            count, "LayerNormalization", total, gamma, beta, epsilon=epsilon, opset=17
        )
    else:
        y = b.op("RMSNormalization", total, gamma, epsilon=epsilon, opset=23)
        inverse = _inverse_rms(node, b, total, -1)
        statistics = [b.filled(b.op("Shape", inverse), 0, "float32"), inverse]
    y, total = (b.cast_like(value, node["input"]) for value in (y, total))
    return [y, *(statistics or ["", ""]), total]


@patterns.decomposition("EmbedLayerNormalization QEmbedLayerNormalization", MICROSOFT)
def embed_layer_norm(node: Node, b: Builder) -> list[str]:
    def table(name: str, indices: str = "") -> str:
        stored = node[name] or node[f"{name}_quant"]
        rows = b.op("Gather", stored, indices) if indices else stored
        if node.name == "EmbedLayerNormalization":
            return widened(b, rows)
        parameters = (scalar(b, node[f"{name}_{part}"]) for part in ("scale", "zero_point"))
        return b.op("DequantizeLinear", rows, *parameters)

    node.ignore("mask_index_type")
    ids, segments = node["input_ids"], node["segment_ids"]
    positions = node["position_ids"] or counting(b, length_of(b, ids, 1))
    total = plus(
        b,
        table("word_embedding", ids),
        table("position_embedding", positions),
        segments and table("segment_embedding", segments),
    )
    epsilon = node.attribute("epsilon")
    y = b.op("LayerNormalization", total, table("gamma"), table("beta"), epsilon=epsilon, opset=17)
    if node["mask"]:
        is_token = b.op("Equal", node["mask"], b.constant(1, "int32"))
        counts = b.op("ReduceSum", b.cast(is_token, "int32"), b.constant([1]), keepdims=0)
    else:
        counts = b.filled(b.size_of(ids, 0), 0, "int32")
    like = node["gamma"] or node["gamma_scale"]
    return [b.cast_like(y, like), counts, b.cast_like(total, like)]


@patterns.decomposition("GroupNorm SkipGroupNorm", MICROSOFT)
def group_norm_with_activation(node: Node, b: Builder) -> list[str]:
    is_last = node.value("channels_last")
    skip, bias, gamma, beta = (widened(b, node[n]) for n in ("skip", "bias", "gamma", "beta"))
    if skip and node.rank("skip") == 2:
        skip = unsqueeze(b, skip, *((1, 2) if is_last else (2, 3)))
    if bias and not is_last:
        bias = unsqueeze(b, bias, 1, 2)
    total = plus(b, widened(b, node["X"]), skip, bias)

    def normalized(x: str) -> str:
        settings = {"num_groups": node.attribute("groups"), "epsilon": node.attribute("epsilon")}
        return b.op("GroupNormalization", x, gamma, beta, opset=21, **settings)

    y = in_layout(node, b, total, normalized)
    if node.value("activation"):
        y = b.op("Mul", y, b.op("Sigmoid", y))
    return [b.cast_like(value, node["X"]) for value in (y, total)]
