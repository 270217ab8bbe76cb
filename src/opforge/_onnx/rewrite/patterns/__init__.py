"""One small pattern for each change that the catalog alone cannot carry a node across."""

from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns import (
    arithmetic,
    attention,
    axes,
    control_flow,
    labels,
    layout,
    normalization,
    onnxruntime,
    pooling,
    quantization,
    resampling,
    rotary,
    trees,
)

PATTERNS = PatternSet(
    arithmetic.patterns,
    attention.patterns,
    axes.patterns,
    control_flow.patterns,
    labels.patterns,
    layout.patterns,
    normalization.patterns,
    onnxruntime.patterns,
    pooling.patterns,
    quantization.patterns,
    resampling.patterns,
    rotary.patterns,
    trees.patterns,
)
