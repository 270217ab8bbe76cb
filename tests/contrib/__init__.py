"""ONNX Runtime's own operators: samples of each, which the rules and decompositions are held to."""

from tests.contrib import standard_samples, unlowered_samples

__all__ = ["standard_samples", "unlowered_samples"]
