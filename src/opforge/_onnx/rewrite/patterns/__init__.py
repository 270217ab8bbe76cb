"""One small pattern for each change that the catalog alone cannot carry a node across."""

from opforge._onnx.rewrite.patterns import (
    arithmetic,
    attention,
    axes,
    control_flow,
    labels,
    layout,
    normalization,
    pooling,
    quantization,
    resampling,
    trees,
)

__all__ = [
    "arithmetic",
    "attention",
    "axes",
    "control_flow",
    "labels",
    "layout",
    "normalization",
    "pooling",
    "quantization",
    "resampling",
    "trees",
]
