"""One small pattern for each change that the catalog alone cannot carry a node across."""

from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns import (
    activations,
    arithmetic,
    attention,
    axes,
    control_flow,
    generators,
    labels,
    layout,
    legacy,
    normalization,
    onnxruntime,
    pooling,
    quantization,
    reductions,
    resampling,
    rotary,
    standard,
    trees,
)

PATTERNS = PatternSet(
    activations.patterns,
    arithmetic.patterns,
    attention.patterns,
    axes.patterns,
    control_flow.patterns,
    generators.patterns,
    labels.patterns,
    layout.patterns,
    legacy.patterns,
    normalization.patterns,
    onnxruntime.patterns,
    pooling.patterns,
    quantization.patterns,
    reductions.patterns,
    resampling.patterns,
    rotary.patterns,
    standard.patterns,
    trees.patterns,
)
