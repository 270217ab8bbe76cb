"""Decompositions of standard operators into the few that every runtime has.

Each may use any other standard operator, which is decomposed in its turn where the target lacks it.
"""

from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard import (
    classical,
    detection,
    einsum,
    elementwise,
    fourier,
    integers,
    pools,
    quantized,
    rearranging,
    recurrent,
    reducing,
    resizing,
    sampling,
    scanning,
    scattering,
    sorting,
    unrolling,
)

patterns = PatternSet(
    classical.patterns,
    detection.patterns,
    einsum.patterns,
    elementwise.patterns,
    fourier.patterns,
    integers.patterns,
    pools.patterns,
    quantized.patterns,
    rearranging.patterns,
    recurrent.patterns,
    reducing.patterns,
    resizing.patterns,
    sampling.patterns,
    scanning.patterns,
    scattering.patterns,
    sorting.patterns,
    unrolling.patterns,
)
