"""Moves that are easily wrong, each with its right values. `opforge.migrate` has no net."""

# A model reads best on few lines.
# ruff: noqa: E501

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opforge
from opforge import text
from tests.changes import running
from tests.migrate.moving import assert_equivalent, model, operators

CASES = Path(__file__).with_name("cases")


def read(name):
    return text.parse_model((CASES / f"{name}.onnxtxt").read_text("utf-8"))


def moved(name, **options):
    """To the opset that the file's first line names."""
    target = re.search(r"--to (\d+)", (CASES / f"{name}.onnxtxt").read_text("utf-8"))[1]
    result = opforge.migrate(read(name), target, **options)
    assert running.rejection(result) is None
    return result


def f4(values):
    return np.array(values, "float32")


@pytest.mark.parametrize(
    ("name", "feeds", "wanted"),
    [
        ("argmax_in_function", {"x": f4([[1, 1, 0]])}, [0]),
        ("clip_int32", {"x": np.array([-2, 0, 2**31 - 1], "int32")}, [0, 0, 2**31 - 1]),
        (
            "gemm_alpha_half",
            {"a": np.full((1, 1, 4), 0.1, "float16"), "b": np.full((4, 1), 0.1, "float16")},
            [[[3998]]],
        ),
        (
            "layernorm_double",
            {"x": 1e8 + np.array([[0.0, 1, 2, 3]]), "s": np.ones(4)},
            np.array([[-1.5, -0.5, 0.5, 1.5]]) / np.sqrt(1.25 + 1e-5),
        ),
        (
            "logsumexp_computed_axes",
            {"x": f4([[800, 801], [-800, -801]]), "axes": np.array([1])},
            [[801.31326], [-799.68674]],
        ),
        ("pad_in_untaken_branch", {"x": f4([[1, 2, 3]]), "step": np.array(0)}, [[1, 1, 2, 3, 3]]),
        ("range_float", {"limit": f4(0.3)}, [0, 0.1, 0.2, 0.3]),
        ("softmax_empty", {"x": np.zeros((3, 2, 0, 4), "float32")}, np.zeros((3, 2, 0, 4))),
        ("stale_declared_size", {"x": f4([range(8)])}, [[-7]]),
        ("topk_smallest_nan", {"x": f4([np.nan, 1, 1, 0])}, [0, 1]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_result_has_the_right_values(name, feeds, wanted):
    found = running.on_runtime(moved(name), feeds)[0]
    assert found.shape == np.shape(wanted)
    assert_allclose(found, wanted, rtol=1e-6)


@pytest.mark.parametrize(
    "name",
    ["ceil_pool_split", "optional_input_in_function", "squeeze_unsorted", "unsorted_nodes"],
)
def test_the_result_computes_what_the_source_does(name):
    assert_equivalent(read(name), moved(name))


def test_a_default_session_splits_what_the_pool_really_gives():
    session = onnxruntime.InferenceSession(moved("ceil_pool_split").SerializeToString())
    found = session.run(None, {"x": np.ones((1, 1, 5, 5), "float32")})
    assert [part.shape for part in found] == [(1, 1, 2, 3), (1, 1, 1, 3)]


def test_a_downgrade_never_aims_at_a_private_operator():
    name = "layer_norm_with_runtime_source"
    result = moved(name, sources="onnxruntime")
    assert "LayerNormalization" not in operators(result.graph)
    assert_equivalent(read(name), result)


@pytest.mark.parametrize("name", ["function_int64_constant", "function_string_constant"])
def test_a_constant_that_an_old_function_cannot_hold_is_refused(name):
    with pytest.raises(opforge.OpforgeError, match="a float64 gives exactly"):
        moved(name)


def test_a_mask_of_one_key_holds_for_all():
    result = moved("attention_mask_of_one")
    feeds = running.random_feeds(result)
    scores = np.exp(feeds["q"] @ feeds["k"].swapaxes(2, 3) / 2 + feeds["m"])
    wanted = scores / scores.sum(-1, keepdims=True) @ feeds["v"]
    assert_allclose(running.on_runtime(result, feeds)[0], wanted, atol=1e-5)


def test_a_row_of_the_lowest_number_hides_every_key():
    result = moved("attention_lowest_mask")
    feeds = running.random_feeds(result) | {"m": f4([[np.finfo("float32").min] * 2, [0, 0]])}
    (found,) = running.on_runtime(result, feeds)
    assert not found[0, 0, 0].any()
    assert_equivalent(read("attention_lowest_mask"), result, feeds)


def test_a_nan_in_a_mask_hides_nothing():
    feeds = {"m": f4([[np.nan, 0], [np.nan, -np.inf]])}
    assert_equivalent(read("attention_lowest_mask"), moved("attention_lowest_mask"), feeds)


def test_grouped_attention_takes_an_empty_batch():
    graph = "(float[N,4,S,2] q, float[N,2,S,2] k) => (float[N,4,S,2] y) { y = Attention(q, k, k) }"
    feeds = {"q": np.ones((0, 4, 3, 2), "float32"), "k": np.ones((0, 2, 3, 2), "float32")}
    assert running.on_runtime(opforge.migrate(model(25, graph), 17), feeds)[0].shape == (0, 4, 3, 2)


def test_a_count_of_zero_is_refused_without_a_traceback():
    graph = (
        "(float[1,2,8] x, float[1,2,2] c) => (y) { y = RotaryEmbedding <num_heads = 0> (x, c, c) }"
    )
    with pytest.raises(opforge.OpforgeError, match="not valid as it is"):
        opforge.migrate(model(23, graph), 17)


def test_attention_gives_the_dtype_of_its_queries():
    result = moved("attention_v_dtype")
    assert running.on_runtime(result, running.random_feeds(result))[0].dtype == "float32"


def test_a_draw_is_one_with_the_given_probability():
    (mean,) = running.on_runtime(moved("bernoulli"), {"x": np.full(2000, 0.9, "float32")})
    assert 0.85 < mean < 0.95


def test_the_only_signal_axis_is_written_out():
    result, x = moved("dft_rank2"), f4([[1], [2], [3], [5]])
    assert [(a.name, a.i) for a in result.graph.node[0].attribute] == [("axis", 0)]
    (found,) = running.run(result, {"x": x})
    assert_allclose(found[:, 0] + 1j * found[:, 1], np.fft.fft(x[:, 0]), atol=1e-5)


def test_an_infinite_pixel_stays_infinite_under_a_filter():
    graph = """(float[1,4] x) => (float[1,2] y) <float[2] s = {1, 0.6}>
        { y = Resize <mode = "linear", antialias = 1> (x, "", s) }"""
    source = model(18, graph)
    assert_equivalent(source, opforge.migrate(source, 13), {"x": f4([[np.inf, 1, 2, 3]])})


@pytest.mark.parametrize(("rounding", "size"), [("ceil", 4), ("floor", 38)])
def test_a_tie_between_pixels_survives_the_rounding_of_the_scale(rounding, size):
    modes = (
        f'coordinate_transformation_mode = "asymmetric", nearest_mode = "round_prefer_{rounding}"'
    )
    graph = f'(float[7] x) => (float[?] y) <int64[1] s = {{{size}}}> {{ y = Resize <{modes}> (x, "", "", s) }}'
    assert_equivalent(model(19, graph), opforge.migrate(model(19, graph), without="Resize"))


def test_a_zero_keeps_its_sign():
    (found,) = running.on_runtime(moved("log1p_negative_zero"), {"x": f4([-0.0])})
    assert (found[0], np.signbit(found[0])) == (0, True)


def test_a_default_session_keeps_a_scale_for_each_channel():
    session = onnxruntime.InferenceSession(moved("qdq_per_channel").SerializeToString())
    assert_allclose(session.run(None, {"x": np.full((1, 1, 1, 4), 2, "float32")})[0][0, 1], 0.076)
    before = onnxruntime.InferenceSession(read("qdq_per_channel").SerializeToString())
    feeds = {"x": f4([[[[1.5, 0.5, 1, 2.5]]]])}
    assert_array_equal(session.run(None, feeds)[0], before.run(None, feeds)[0])


def test_nothing_is_rounded_to_a_half_before_the_scale():
    x, scale = np.arange(16).reshape(2, 8).astype("float16") + 1, np.full(8, 3, "float32")
    wanted = 3 * x.astype("f8") / np.sqrt((x.astype("f8") ** 2).mean(1, keepdims=True) + 1e-5)
    assert_allclose(
        running.on_runtime(moved("rmsnorm_mixed"), {"x": x, "s": scale})[0], wanted, 1e-6
    )


def test_a_map_over_a_sequence_becomes_a_loop():
    (found,) = running.on_runtime(moved("sequence_map"), {"s": [f4([1, 3]), f4([5])]})
    assert_array_equal(found, [[2], [5]])


def test_a_map_takes_constants_from_around_it():
    graph = """(seq(float[?]) s, float k) => (seq(float[1]) t) <int64[1] axes = {0}> {
        t = SequenceMap(s, k) <body = b (float[?] e, float f) => (float[1] u) {
            v = ReduceMean(e, axes)  u = Mul(v, f) }> }"""
    feeds = {"s": [f4([1, 3]), f4([5])], "k": f4(2)}
    assert_array_equal(
        running.on_runtime(opforge.migrate(model(18, graph), 13), feeds), [[[4], [10]]]
    )


def test_each_new_node_is_on_the_same_devices():
    nodes = moved("sharding").graph.node
    assert all(node.device_configurations[0].pipeline_stage == 1 for node in nodes)
    specs = [[x.tensor_name for x in node.device_configurations[0].sharding_spec] for node in nodes]
    assert specs == [["x"] * ("x" in node.input) for node in nodes]


def test_softplus_of_a_large_half_is_itself():
    (found,) = running.run(moved("softplus_bfloat16"), {"x": np.full(3, 100, ml_dtypes.bfloat16)})
    assert found.tolist() == [100] * 3


def test_a_window_of_float64_has_its_digits():
    wanted = 25 / 46 - 21 / 46 * np.cos(2 * np.pi * np.arange(400) / 399)
    assert_allclose(running.on_runtime(moved("window_double"), {})[0], wanted, rtol=1e-12)


def test_an_unused_import_does_not_hold_the_ir_version_up():
    source = model(17, "(float[2] x) => (float[2] y) { y = Neg(x) }", "", ', "ai.onnx.ml" : 5')
    result = opforge.migrate(source, 13)
    assert (result.ir_version, len(result.opset_import)) == (7, 1)


def test_callers_of_other_dtypes_keep_their_digits():
    function = (
        '<domain: "l", opset_import: ["" : 17]> F (x, s) => (y) { y = LayerNormalization(x, s) }'
    )
    graph = """(float[4] a, double[4] b) => (float[4] y, double[4] z) { y = l.F(a, a)  z = l.F(b, b) }"""
    source = model(17, graph, function, ', "l" : 1')
    assert_equivalent(source, opforge.migrate(source, 15), {"b": 1e8 + np.arange(4.0)})


@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_a_symmetric_resize_breaks_ties_as_the_kernel_does(rounding):
    node = f'Resize <coordinate_transformation_mode = "half_pixel_symmetric", nearest_mode = "{rounding}">'
    source = model(19, f'(float[N] x, float[1] s) => (float[?] y) {{ y = {node} (x, "", s) }}')
    result = opforge.migrate(source, without="Resize")
    for size, scale in ((5, 0.6), (5, 2.5), (24, 1.3), (26, 1.7)):
        assert_equivalent(source, result, {"x": f4(range(size)), "s": f4([scale])})


def test_a_slice_in_opset_10_does_not_lend_its_buffer_to_a_whole_tensor():
    source = text.parse_model("""<ir_version: 7, opset_import: ["" : 13]>
    g (float[N,3] x) => (float[N,3] z) <int64[1] a = {0}, int64[1] b = {100}> {
      s = Slice(x, a, b, a)  t = ReduceSum(s)  u = Add(x, t)
      v = Softmax(u)  w = Mul(v, u)  z = Neg(w)
    }""")
    result, feeds = opforge.migrate(source, 10), {"x": np.ones((200, 3), "f")}
    session = onnxruntime.InferenceSession(result.SerializeToString())
    assert running.same(session.run(None, feeds), running.run(source, feeds))


def test_an_attribute_counts_with_its_32_bits_in_a_rewrite_on_float64():
    source = text.parse_model("""<ir_version: 8, opset_import: ["" : 18]>
    g (double[2,1] x) => (double[2,1] y) <double[1] one = {1}, double[1] zero = {0}> {
      y = BatchNormalization <epsilon = 0.1> (x, one, zero, zero, zero)
    }""")
    result = opforge.migrate(source, without="BatchNormalization")
    (found,) = running.run(result, {"x": np.ones((2, 1))})
    np.testing.assert_allclose(found, float(np.float32(0.1)) ** -0.5, rtol=1e-12)
