"""Samplers, for the operators of which the catalog and the shape rules cannot say what is valid."""

from opforge._onnx.cases.samplers import (  # noqa: F401
    arithmetic,
    containers,
    images,
    layers,
    layout,
    ml,
    quantization,
    sources,
    windows,
)
from opforge._onnx.cases.samplers.registry import SAMPLERS

__all__ = ["SAMPLERS", "WITHOUT_CASES"]

WITHOUT_CASES = {
    ("ai.onnx.preview.training", "Gradient"): "it stands for a whole graph, and no engine runs it",
}
