"""ONNX Runtime's own operators: samples of each, which the rules and decompositions are held to."""

from tests.contrib import attention_samples, float_samples, quantized_samples, unlowered_samples

__all__ = ["attention_samples", "float_samples", "quantized_samples", "unlowered_samples"]
