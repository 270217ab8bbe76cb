import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from opforge._onnx.run.differences import Tolerance, difference
from opforge._onnx.run.randomness import are_distributed_alike
from opforge._onnx.run.values import KINDS, draw


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ([1.0, 1e-9], [1.000001, 0.0], True),
        ([1.0, 2.0], [1.003, 2.0], False),
        ([1e-6, 2e-6], [2e-6, 1e-6], False),
        ([-3e38, 1.0, 1.0], [-3e38, 1.0, 2.0], False),
        ([np.nan, np.inf], [np.nan, np.inf], True),
        ([np.nan, 1.0], [0.0, 1.0], False),
        ([np.inf], [-np.inf], False),
        ([1.0], [[1.0]], False),
    ],
)
def test_rounding_is_told_from_a_difference(first, second, is_equal):
    assert difference(np.float32(first), np.float32(second)).is_equal == is_equal


def test_the_precision_of_the_computation_counts_and_not_that_of_the_output():
    first, second = np.float32([1, 2]), np.float32([1.002, 2])
    assert difference(first, second, "float16").is_equal
    assert not difference(first, second, "float32").is_equal
    assert not difference(np.float64([0.1]), np.float64(np.float32([0.1]))).is_equal


def test_integers_that_one_float_stands_for_differ():
    assert not difference(np.int64([2**53]), np.int64([2**53 + 1])).is_equal


FLOATS = arrays("float32", array_shapes(min_dims=0, min_side=0, max_side=4))


@given(FLOATS)
def test_an_array_equals_itself_but_for_the_sign_of_zero(array):
    assert difference(array, np.where(array == 0, np.float32(0), array)).is_equal


@given(
    arrays("float64", (2, 5), elements=st.integers(-99, 99).map(float)),
    st.sampled_from([0, 0.5, 7, 100]),
    st.sampled_from([0, 0.25, 2]),
)
def test_both_tolerances_together_mean_what_numpys_do(pair, atol, rtol):
    found = difference(*pair, tolerance=Tolerance(atol, rtol))
    assert found.is_equal == np.allclose(pair[1], pair[0], rtol, atol)


@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "float64", "uint8", "int4", "int64", "bool"]
)
def test_every_kind_of_value_fits_every_dtype(dtype):
    for kind in KINDS:
        values = draw(kind, dtype, (3, 50), np.random.default_rng(0))
        assert (values.dtype.name, values.shape) == (dtype, (3, 50))
        assert np.isfinite(values.astype("float64")).all()


@given(st.integers(0, 2**32), st.sampled_from([1, 30, 2000]))
def test_draws_are_told_apart_by_mean_and_spread(seed, size):
    draws = np.random.default_rng(seed).normal(size=(3, 48, size))
    assert are_distributed_alike([*draws[0]], [*draws[1]])
    assert not are_distributed_alike([*draws[0]], [*(draws[2] + 3)])
    assert size == 1 or not are_distributed_alike([*draws[0]], [*(draws[2] * 2)])
