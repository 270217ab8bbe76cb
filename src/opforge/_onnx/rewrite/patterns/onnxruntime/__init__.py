"""Decompositions of ONNX Runtime's own operators. Each computes what the CPU kernel does.

They use the standard's fused operators, which are decomposed in their turn where the target lacks
them.
"""

from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.onnxruntime import (
    activations,
    attention,
    fused,
    grouped_attention,
    normalization,
    packed_weights,
    quantized,
)

patterns = PatternSet(
    activations.patterns,
    attention.patterns,
    fused.patterns,
    grouped_attention.patterns,
    normalization.patterns,
    packed_weights.patterns,
    quantized.patterns,
)
