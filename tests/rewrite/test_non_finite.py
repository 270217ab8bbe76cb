"""Rewrites give what ONNX Runtime's kernels give where inputs hold NaN and infinities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opforge
from tests.changes import running
from tests.migrate.moving import model

DTYPES = {"float": "float32", "double": "float64", "float16": "float16"}


def odd(*shape, dtype="float32", share=0.5):
    """With many ties, and with the greatest finite numbers where much is odd."""
    rng, most = np.random.default_rng(shape), np.finfo(dtype).max
    pool = [np.nan, np.nan, np.inf, -np.inf, *([most, -most] if share >= 0.5 else [])]
    usual = rng.integers(-2, 3, shape)
    return np.where(rng.random(shape) < share, rng.choice(pool, shape), usual).astype(dtype)


def assert_kept(source, result, feeds):
    wanted, found = (running.on_runtime(each, feeds) for each in (source, result))
    assert isinstance(found, list), found
    for ours, theirs in zip(found, wanted, strict=True):
        assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(
    ("dtype", "opset"), [("float", 7), ("float", 10), ("double", 8), ("double", 9), ("float16", 8)]
)
def test_the_smallest_elements_move_below_opset_11(dtype, opset, count):
    graph = f"({dtype}[N,M] x) => ({dtype}[?,?] y, int64[?,?] i) <int64[1] k = {{{count}}}>"
    source = model(13, graph + "{ y, i = TopK <largest = 0> (x, k) }")
    result = opforge.migrate(source, opset)
    for rows in (300, 0):
        assert_kept(source, result, {"x": odd(rows, 5, dtype=DTYPES[dtype], share=0.7)})


@pytest.mark.parametrize("name", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize(("dtype", "axis"), [("float", 0), ("float", -1), ("double", 1)])
def test_the_last_index_moves_to_opset_10(name, dtype, axis):
    node = f"{name} <axis = {axis}, keepdims = 0, select_last_index = 1>"
    source = model(13, f"({dtype}[A,B,C] x) => (int64[?,?] y) {{ y = {node} (x) }}")
    result = opforge.migrate(source, 10)
    for shape in ((3, 200, 3), (200, 3, 2), (1, 1, 1), (0, 0, 0)):
        assert_kept(source, result, {"x": odd(*shape, dtype=DTYPES[dtype], share=0.8)})


@pytest.mark.parametrize("reduction", ["max", "min"])
@pytest.mark.parametrize(("name", "width"), [("ScatterElements", 40), ("ScatterND", 1)])
def test_a_scatter_forgets_a_nan_at_the_next_update(name, width, reduction):
    graph = f"(float[4,40] x, int64[11,{width}] i, float[11,40] u) => (float[4,40] y)"
    source = model(18, graph + f'{{ y = {name} <reduction = "{reduction}"> (x, i, u) }}')
    indices = np.random.default_rng(0).integers(-3, 3, (11, width))
    feeds = {"x": odd(4, 40), "i": indices, "u": odd(11, 40)}
    assert_kept(source, opforge.migrate(source, 13), feeds)


@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("mode", ["max", "avg"])
def test_regions_meet_the_same_pixels_also_outside_the_image(mode, ratio):
    graph = "(float[1,30,6,7] x, float[3,4] r) => (float[3,30,2,2] y) <int64[3] i = {0,0,0}>"
    node = f'RoiAlign <mode="{mode}", sampling_ratio={ratio}, output_height=2, output_width=2>'
    source = model(16, graph + f"{{ y = {node} (x, r, i) }}")
    regions = np.array([[0.5, 1, 4, 5.5], [-4, 2, 3, 10], [2, 2, 2.25, 5]], "float32")
    feeds = {"x": odd(1, 30, 6, 7, share=0.15), "r": regions}
    assert_kept(source, opforge.migrate(source, 16, without="RoiAlign"), feeds)


def test_attention_ignores_what_the_padding_of_its_keys_holds():
    inputs = "float[1,1,2,4] q, float[1,1,3,4] k, float[1,1,3,4] v, int64[1] n"
    node = 'Attention(q, k, v, "", "", "", n)'
    source = model(24, f"({inputs}) => (float[1,1,2,4] y) {{ y = {node} }}")
    q, k, v = (odd(1, 1, length, 4, share=0) for length in (2, 3, 3))
    k[..., 2, :] = np.nan
    feeds = {"q": q, "k": k, "v": v, "n": np.array([2])}
    assert np.isfinite(running.on_runtime(source, feeds)[0]).all()
    assert_kept(source, opforge.migrate(source, 20), feeds)


@pytest.mark.parametrize("antialias", [0, 1])
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_a_resize_makes_no_nan_of_its_own(mode, antialias):
    """ONNX Runtime makes some, out of neighbours with a weight of 0."""
    node = f'Resize <mode = "{mode}", antialias = {antialias}> (x, "", s)'
    source = model(19, f"(float[1,40,5,7] x, float[4] s) => (float[?,?,?,?] y) {{ y = {node} }}")
    result = opforge.migrate(source, 19, without="Resize")
    for scales in ((3, 1.7), (0.5, 0.75), (0.6, 2)):
        feeds = {"x": odd(1, 40, 5, 7, share=0.08), "s": np.float32([1, 1, *scales])}
        (wanted,), (found,) = (running.on_runtime(each, feeds) for each in (source, result))
        is_number = ~np.isnan(wanted)
        assert_allclose(found[is_number], wanted[is_number], rtol=1e-4, atol=1e-4)


def test_a_query_that_sees_no_key_lets_a_nan_of_the_values_through():
    inputs = "float[1,1,2,4] q, float[1,1,3,4] k, float[1,1,3,4] v, bool[2,3] m"
    source = model(23, f"({inputs}) => (float[1,1,2,4] y) {{ y = Attention(q, k, v, m) }}")
    q, k, v = (odd(1, 1, length, 4, share=0) for length in (2, 3, 3))
    v[..., 1, 2] = np.nan
    feeds = {"q": q, "k": k, "v": v, "m": np.array([[False] * 3, [True] * 3])}
    assert_kept(source, opforge.migrate(source, 20), feeds)


@pytest.mark.parametrize("length", [4, 5])
def test_a_transform_gives_no_other_number_than_the_kernel_and_no_number_for_an_infinity(length):
    source = model(17, f"(float[200,{length},2] x) => (float[?,?,?] y) {{ y = DFT(x) }}")
    feeds = {"x": odd(200, length, 2, share=0.15)}
    result = opforge.migrate(source, 13)
    (wanted,), (found,) = (running.on_runtime(each, feeds) for each in (source, result))
    is_number = np.isfinite(wanted)
    assert 0 < is_number.mean() < 1
    assert (np.isfinite(found) == is_number).all()
    assert_allclose(found[is_number], wanted[is_number], atol=1e-4)
