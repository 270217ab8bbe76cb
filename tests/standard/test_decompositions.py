"""Each decomposition against ONNX Runtime's kernel, over attributes, optional inputs and dtypes.

Where it has no kernel, onnx's reference evaluator stands in. `STANDARD_SEEDS=100 pytest
tests/standard` runs a long sweep.
"""

import os

import numpy as np
import pytest

from opforge._onnx.rewrite.patterns import standard
from tests.contrib.lowering import lowered, operators, small, standard_only
from tests.contrib.sample import run
from tests.standard.sample import MAKERS, Standard

SEEDS = int(os.environ.get("STANDARD_SEEDS", "0"))
# small.yaml has these, so only taking them away sets off their decomposition.
IN_SMALL = ("AveragePool", "MaxPool", "Pow", "Resize")


def target_for(sample, catalog, seed):
    if sample.needs or sample.operator in IN_SMALL or seed % 3 == 2:
        return standard_only(catalog, 21, sample.operator)
    return small(catalog, (13, 11)[seed % 3])


def assert_same(found, wanted, sample):
    for ours, theirs in zip(found, map(np.asarray, wanted), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind != "f" or sample.is_exact is True:
            np.testing.assert_array_equal(ours, theirs)
            continue
        share = 3e-3 if theirs.dtype == np.float16 else sample.precision
        usual = np.abs(theirs[np.abs(theirs) < 1e4]).max(initial=0)
        slack = np.finfo(theirs.dtype).tiny if sample.is_exact else share * usual
        np.testing.assert_allclose(ours, theirs, rtol=share, atol=slack)


def is_held(operator, seed, catalog):
    """False where no engine runs the sample."""
    sample = Standard(operator, seed)
    if (wanted := sample.results()) is None:
        return False
    try:
        result = lowered(sample.model(results=wanted), target_for(sample, catalog, seed), catalog)
        assert operator not in operators(result)
        for optimized in (False, True):
            assert_same(run(result, sample.feeds(), optimized=optimized), wanted, sample)
    except Exception as error:
        error.add_note(f"seed {seed}: {sample}")
        raise
    return True


def test_every_decomposition_has_samples():
    assert {name for pattern in standard.patterns for name in pattern.operators} == {*MAKERS}


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 12), marks=pytest.mark.slow)])
@pytest.mark.parametrize("operator", MAKERS)
def test_a_decomposition_computes_what_the_kernel_does(operator, seeds, catalog):
    seeds = range(seeds.start, SEEDS) if SEEDS and seeds.start else seeds
    assert sum(is_held(operator, seed, catalog) for seed in seeds) >= len(seeds) / 2
