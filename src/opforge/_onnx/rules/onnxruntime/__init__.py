"""The operators that ONNX Runtime's optimisers and quantisers, and onnxruntime-genai, write."""

from opforge._onnx.rules.onnxruntime import attention, layers, quantized, recurrent

RULE_SETS = (
    attention.rules,
    layers.rules,
    layers.in_default_domain,
    quantized.rules,
    recurrent.rules,
)
