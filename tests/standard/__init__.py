"""The standard's operators: samples of each, which the decompositions are held to."""

from tests.standard import (
    classical_samples,
    element_samples,
    image_samples,
    layer_samples,
    order_samples,
)

__all__ = [
    "classical_samples",
    "element_samples",
    "image_samples",
    "layer_samples",
    "order_samples",
]
