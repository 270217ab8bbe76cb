"""What each operator does to shapes, by its domain and name. docs/architecture.md shows a rule."""

from opforge._onnx.rules import (
    arithmetic,
    attention,
    control_flow,
    elementwise,
    images,
    indexing,
    joining,
    layout,
    matrices,
    ml,
    normalization,
    onnxruntime,
    quantization,
    recurrent,
    reductions,
    reshape,
    signals,
    slicing,
    sources,
    windows,
)
from opforge._onnx.rules.registry import Rule, merged

RULES = merged(
    (
        arithmetic.rules,
        attention.rules,
        control_flow.rules,
        elementwise.rules,
        images.rules,
        indexing.rules,
        joining.rules,
        layout.rules,
        matrices.rules,
        ml.rules,
        normalization.rules,
        *onnxruntime.RULE_SETS,
        quantization.rules,
        recurrent.rules,
        reductions.rules,
        reshape.rules,
        signals.rules,
        slicing.rules,
        sources.rules,
        windows.rules,
    )
)
_NONE = Rule()


def rule_for(domain: str, name: str) -> Rule:
    """One without parts, for an operator that has none."""
    return RULES.get((domain, name), _NONE)
