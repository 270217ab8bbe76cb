"""Each decomposition against ONNX Runtime's kernel, over attributes, optional inputs and dtypes.

`CONTRIB_SEEDS=200 pytest tests/contrib` runs a long sweep.
"""

import os

import pytest

from opforge._onnx.rewrite.patterns import onnxruntime
from tests.contrib.lowering import assert_lowers, standard_only
from tests.contrib.sample import MAKERS, Sample
from tests.contrib.unlowered_samples import UNLOWERED

SEEDS = int(os.environ.get("CONTRIB_SEEDS", "3"))
OPERATORS = [name for name in MAKERS if name not in UNLOWERED]


def test_every_decomposition_has_samples():
    assert {name for pattern in onnxruntime.patterns for name in pattern.operators} <= {*OPERATORS}


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_decomposition_computes_what_the_kernel_does(operator, catalog):
    taken_away = [operator.removeprefix("onnx:")] * operator.startswith("onnx:")
    targets = [standard_only(catalog, opset, *taken_away) for opset in (23, 21)]
    has_many_options = "Attention" in operator or operator in (
        "MatMulNBits",
        "GatherBlockQuantized",
    )
    for seed in range(SEEDS * len(targets) * (4 if has_many_options else 1)):
        sample = Sample(operator, seed)
        try:
            assert_lowers(sample, targets[seed % len(targets)], catalog)
        except Exception as error:
            error.add_note(f"seed {seed}: {sample}")
            raise
