"""Rotary position embeddings."""

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node, invalid
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.attending import unsqueeze

patterns = PatternSet()


@patterns.decomposition("RotaryEmbedding")
def rotation(node: Node, b: Builder) -> str:
    """Each pair of a head's elements turns by the angle of its token."""
    x, is_split = node["X"], node.rank("X") == 4
    if is_split:
        node.ignore("num_heads")
        size = node.size("X", 3)
    else:
        size = node.size("X", 2) // node.value("num_heads")
        x = b.reshape(x, 0, 0, node.value("num_heads"), size)
    width, axis = node.value("rotary_embedding_dim") or size, 1 if is_split else 2
    if (
        isinstance(angles := (node.info("cos_cache").shape or [None])[-1], int)
        and angles != width // 2
    ):
        raise invalid(f"`cos_cache` has {angles} angles for {width // 2} pairs")
    if node["position_ids"]:
        positions = unsqueeze(b, node["position_ids"], axis)
        cos, sin = (b.op("Gather", node[name], positions) for name in ("cos_cache", "sin_cache"))
    else:
        cos, sin = (unsqueeze(b, node[name], axis) for name in ("cos_cache", "sin_cache"))
    is_interleaved = node.value("interleaved")
    spans = [(0, width // 2, 1), (width // 2, width, 1)]
    first, second = (
        b.op("Slice", x, *(b.constant([bound]) for bound in (start, end, 3, step)))
        for start, end, step in ([(0, width, 2), (1, width, 2)] if is_interleaved else spans)
    )
    parts = [
        b.op("Sub", b.op("Mul", first, cos), b.op("Mul", second, sin)),
        b.op("Add", b.op("Mul", first, sin), b.op("Mul", second, cos)),
    ]
    if is_interleaved:
        pairs = b.op("Concat", *(unsqueeze(b, part, 4) for part in parts), axis=4)
        parts = [b.reshape(pairs, 0, 0, 0, width)]
    if width < size:
        parts.append(b.slice(x, width, None, axis=3))
    y = b.op("Concat", *parts, axis=3) if len(parts) > 1 else parts[0]
    return y if is_split else b.reshape(y, 0, 0, node.size("X", 2))
