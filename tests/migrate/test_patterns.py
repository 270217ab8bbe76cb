"""Each pattern, on a model that needs it, run on both sides."""

# A case reads best on one line.
# ruff: noqa: E501

import numpy as np
import onnx
import pytest

from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.patterns import PATTERNS, legacy
from tests.changes import running
from tests.changes.running import without_reviews
from tests.migrate.moving import assert_equivalent, model, moved, operators

X = "float[2,3,4] x"
IMAGE = "float[1,2,4,6] x"
POOL = "kernel_shape = [2,2], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1"
TREE = (
    "nodes_treeids = [0,0,0,1], nodes_nodeids = [0,1,2,0], nodes_featureids = [1,0,0,0], "
    'nodes_modes = ["BRANCH_LT","LEAF","LEAF","LEAF"], nodes_values = [0.1,0.0,0.0,0.0], '
    "nodes_truenodeids = [1,0,0,0], nodes_falsenodeids = [2,0,0,0], {0}_treeids = [0,0,0,1], "
    "{0}_nodeids = [1,1,2,0], {0}_ids = [0,1,2,1], {0}_weights = [1.0,0.25,2.0,0.5]"
).format
RNN = "float[1,8,4] w, float[1,8,2] r, float[2,1,2] h"
SCAN = "num_scan_inputs = 1, body = b (float[3] a, float[3] e) => (float[3] o, float[3] p) { o = Add(a, e) p = Neg(o) }"
LINEAR = 'q_num_heads = 2, kv_num_heads = 2, update_rule = "linear"'

# The rule, the opsets from and to, the inputs, the constants, and the nodes.
CASES = [
    ("softmax-axis", 11, 21, "float[N,3,M] x", "", "y = Hardmax(x)"),
    ("softmax-axis", 11, 13, "float[3,2,0] x", "", "y = Softmax <axis = 0> (x)"),
    ("softmax-axis", 21, 7, X, "", "y = LogSoftmax <axis = -3> (x)"),
    ("dft-axis", 17, 20, "float[1,4,6,1] x", "", "y = DFT(x)"),
    ("dft-axis", 20, 17, "float[1,4,6,1] x", "", "y = DFT(x)"),
    ("negative-axes", 13, 9, X, "int64[2] a = {-1, 0}", "y = Unsqueeze(x, a)"),
    ("negative-axes", 13, 9, X, "", "y = Flatten <axis = -1> (x)"),
    ("negative-axes", 11, 9, "float[3] s, float[3,5] x", "", f"t, y = Scan <{SCAN}, scan_input_axes = [-1], scan_output_axes = [-1]> (s, x)"),
    ("negative-indices", 13, 9, "float[N,2] x, int32[4] i", "", "j = Neg(i)  y = Gather(x, j)"),
    ("negative-indices", 11, 9, "int64[4] i", "int64 n = {3}, float[2] v = {0,1}", "j = Neg(i)  y = OneHot(j, n, v)"),
    ("empty-axes", 18, 13, X, "", "y = ReduceSumSquare <noop_with_empty_axes = 1> (x)"),
    ("reduce-booleans", 20, 13, "bool[4,2] x", "int64[1] a = {1}", "y = ReduceMin(x, a)"),
    ("last-index", 13, 11, "int32[4,5] x", "", "y = ArgMax <axis = 1, select_last_index = 1> (x)"),
    ("top-k-count", 9, 21, X, "", "y, i = TopK <k = 2> (x)"),
    ("top-k-order", 11, 9, X, "int64[1] k = {2}", "y, i = TopK <largest = 0> (x, k)"),
    ("scatter-elements", 10, 18, "float[2,3] x, float[1,3] u, int64[1,3] i", "", "y = Scatter(x, i, u)"),
    ("scatter", 18, 9, "float[2,3] x, float[2,1] u", "int64[2,1] i = {-1,0}", "y = ScatterElements <axis = -1> (x, i, u)"),
    ("shape-slice", 15, 9, "float[N,3,M] x", "", "y = Shape <start = -2> (x)"),
    ("reshape-zeros", 14, 13, "float[0,3,4] x", "int64[3] s = {3,4,0}", "y = Reshape <allowzero = 1> (x, s)"),
    ("split-count", 13, 18, X, "", "y, z = Split(x)"),
    ("uneven-split", 18, 13, "float[7] x", "", "a, b, y = Split <num_outputs = 3> (x)"),
    ("split-by-slices", 18, 11, "float[N] x", "", "a, y = Split <num_outputs = 2> (x)"),
    ("unit-steps", 13, 9, X, "int64[1] a = {1}, int64[1] b = {3}", "y = Slice(x, a, b, a, a)"),
    ("pad-axes", 18, 10, X, "int64[2] p = {1,2}, int64[1] a = {-2}", 'y = Pad(x, p, "", a)'),
    ("pad-wrap", 19, 13, "float[5,4] x", "int64[4] p = {-1,2,3,-1}", 'y = Pad <mode = "wrap"> (x, p)'),
    ("pad-wrap", 19, 13, "float[N,2] x", "int64[4] p = {1,0,2,1}", 'y = Pad <mode = "wrap"> (x, p)'),
    ("constant-tensor", 13, 11, "", "", 'y = Constant <value_strings = ["a", "b"]> ()'),
    ("constant-of-any-dtype", 13, 8, X, "", "s = Constant <value_ints = [6, 4]> ()  y = Reshape(x, s)"),
    ("expanded-constant", 9, 8, X, "", "s = Shape(x)  y = ConstantOfShape <value = float[1] {2}> (s)"),
    ("triangle-mask", 14, 13, "float[2,N,4] x", "int64 k = {-1}", "y = Trilu <upper = 0> (x, k)"),
    ("triangle-mask", 14, 11, "bool[3,4] x", "", "y = Trilu(x)"),
    ("time-major", 14, 13, f"{X}, {RNN}", "", 'y, z = LSTM <hidden_size = 2, layout = 1> (x, w, r)'),
    ("depth-order", 13, 9, "float[1,8,2,3] x", "", 'y = DepthToSpace <blocksize = 2, mode = "CRD"> (x)'),
    ("head-counts", 23, 25, "float[1,2,4,2] x", "", "y = Attention <q_num_heads = 2, kv_num_heads = 2> (x, x, x)"),
    ("short-mask", 24, 23, "float[1,1,4,2] x, float[4,3] k", "", "y = Attention(x, x, x, k)"),
    ("plain-attention", 23, 13, "float[1,2,N,4] x, bool[N,N] k", "", "y = Attention <is_causal = 1> (x, x, x, k)"),
    ("batched-gemm", 29, 13, f"{X}, float[5,3] b, float[5] c", "", "y = Gemm <transA = 1, transB = 1, alpha = 2.0, beta = 0.5> (x, b, c)"),
    ("gemm-bias", 13, 9, "float[2,2] x", "", "y = Gemm(x, x)"),
    ("float-mod", 28, 13, f"{X}, float[4] b", "", "y = Mod(x, b)"),
    ("pow-exponent", 15, 11, X, "int64 n = {3}", "y = Pow(x, n)"),
    ("extreme-by-comparison", 13, 9, "int64[4] x, int64[4] z", "", "y = Min(x, z)"),
    ("variadic-broadcast", 8, 7, f"{X}, float[4] b", "", "y = Mean(x, b, b)"),
    ("log-of-one-plus", 29, 13, "", "float[6] x = {1e-10, -1, 0, 3, inf, 1e30}", "y = Log1p(x)"),
    ("exp-minus-one", 29, 13, "", "float[5] x = {1e-10, -100, 0, 3, inf}", "y = Expm1(x)"),
    ("celu-by-halves", 12, 9, X, "", "y = Celu <alpha = -1.5> (x)"),
    ("celu-as-elu", 12, 9, X, "", "y = Celu <alpha = 1.5> (x)"),
    ("function-body", 14, 9, X, "", "y = HardSwish(x)"),
    ("in-float32", 20, 13, "float16[2,3] x", "", "y = Gelu(x)"),
    ("gelu-by-formula", 20, 13, X, "", 'y = Gelu <approximate = "tanh"> (x)'),
    ("mish", 18, 13, X, "", "y = Mish(x)"),
    ("clip-integers", 13, 11, "int64[5] x", "int64 a = {1}", "y = Clip(x, a)"),
    ("clip-by-extremes", 13, 9, f"{X}, float a", "", 'y = Clip(x, "", a)'),
    ("clip-limits", 13, 9, "", "float16[2] x = {31744, 64512}", "y = Clip(x)"),
    ("clip-limits", 9, 13, "", "float16[2] x = {31744, 64512}", "y = Clip <min = 0.0> (x)"),
    ("unsorted-axes", 11, 10, "float[2,1,3,1] x", "", "y = Squeeze <axes = [3, 1]> (x)"),
    ("root-of-squares", 18, 13, f"{X}, int64[1] a", "", "y = ReduceL2(x, a)"),
    ("shifted-log-sum", 18, 13, f"{X}, int64[1] a", "", "y = ReduceLogSumExp(x, a)"),
    ("last-index", 13, 11, "", "float[3,3] x = {nan,1,1, 2,nan,2, 0,0,nan}", "y = ArgMax <axis = 1, select_last_index = 1> (x)"),
    ("top-k-order", 11, 10, "", "float[5] x = {nan, inf, 3.4028235e38, -inf, 0}, int64[1] k = {5}", "y, i = TopK <largest = 0> (x, k)"),
    ("range-by-positions", 11, 9, "int32 n", "int32 a = {7}, int32 d = {-2}", "y = Range(a, n, d)"),
    ("range-by-loop", 11, 7, "int32 n", "int32 a = {7}, int32 d = {-2}", "y = Range(a, n, d)"),
    ("range-by-loop", 11, 8, "int32 n", "int32 a = {7}, int32 d = {2}", "y = Range(a, n, d)"),
    ("window-of-cosines", 17, 13, "int64 a", "int64 n = {8}", "m = Add(a, n)  y = BlackmanWindow <periodic = 0> (m)"),
    ("empty-scales", 11, 18, f"{IMAGE}, float[0] e", "int64[4] s = {1,2,3,5}", "y = Resize(x, e, e, s)"),
    ("clip-bounds", 13, 9, X, "float a = {1}, float b = {-1}", "y = Clip(x, a, b)"),
    ("range-in-stash-type", 27, 13, "", "float16 a = {15360}, float16 b = {17664}", "y = Range(a, b, a)"),
    ("cast-to-known-dtype", 19, 13, f"{X}, int32 i", "", "y = CastLike(x, i)"),
    ("cast-settings", 19, 13, X, "", "y = Cast <to = 10, saturate = 0> (x)"),
    ("fnuz-infinity", 24, 19, X, "", "q = Cast <to = 18> (x)  y = Cast <to = 1> (q)"),
    ("hamming-coefficients", 17, 29, "", "int64 n = {8}", "y = HammingWindow(n)"),
    ("dropout-mask", 13, 8, X, "", "z, y = Dropout(x)"),
    ("dropout-mask", 10, 9, X, "", "z, y = Dropout(x)"),
    ("dropout-inference", 13, 10, f"{X}, float r", "bool t = {0}", "s = Sigmoid(r)  y = Dropout <seed = 1> (x, s, t)"),
    ("batch-norm-training", 15, 9, f"{X}, float[3] s, float[3] t", "float[3] v = {1,2,3}", "y, a, b = BatchNormalization <training_mode = 1> (x, s, s, t, v)"),
    ("batch-norm-per-activation", 7, 15, f"{X}, float[3,4] s", "", "v = Abs(s)  y = BatchNormalization <spatial = 0> (x, s, s, s, v)"),
    ("batch-norm-vector", 9, 7, "float[4] x, float[1] s", "", "v = Abs(s)  y = BatchNormalization(x, s, s, s, v)"),
    ("group-norm-scale", 18, 21, "float[2,C,4] x, float[1] s", "", "y = GroupNormalization <num_groups = 1> (x, s, s)"),
    ("group-norm", 18, 13, "float[2,4,3] x, float[2] s", "", "y = GroupNormalization <num_groups = 2> (x, s, s)"),
    ("layer-norm", 17, 9, f"{X}, float[4] s", "float k = {100}", "z = Add(x, k)  y = LayerNormalization <axis = 1> (z, s, s)"),
    ("rms-norm", 23, 13, "float16[2,4] x, float16[4] s", "", "y = RMSNormalization(x, s)"),
    ("stated-axes", 9, 13, IMAGE, "", "y = MeanVarianceNormalization(x)"),
    ("stated-axes", 12, 13, X, "", "y = MeanVarianceNormalization(x)"),
    ("stated-axes", 12, 21, IMAGE, "", "y = MeanVarianceNormalization(x)"),
    ("variance-formula", 29, 13, X, "float k = {100}", "z = Add(x, k)  y = MeanVarianceNormalization <axes = [1, 2]> (z)"),
    ("pool-last-window", 22, 12, "float[1,1,5,4] x", "", f"y, i = MaxPool <{POOL}> (x)"),
    ("pool-last-window", 22, 19, "float[1,1,N,6] x", "", f"y = AveragePool <{POOL}, count_include_pad = 1> (x)"),
    ("ceil-by-padding", 12, 9, IMAGE, "", "y = MaxPool <kernel_shape = [3,3], strides = [2,2], ceil_mode = 1> (x)"),
    ("unit-dilations", 19, 11, IMAGE, "", "y = AveragePool <kernel_shape = [2,2], dilations = [1,1]> (x)"),
    ("empty-auto-pad", 10, 13, "float[1,1,3,3] x", "", 'y = ConvTranspose <auto_pad = "", pads = [1,1,1,1]> (x, x)'),
    ("per-axis-scale", 13, 11, X, "float[3] s = {0.1,0.2,0.01}, int8[3] z = {0,-3,9}", "q = QuantizeLinear(x, s, z)  y = DequantizeLinear(q, s, z)"),
    ("per-axis-scale", 21, 11, "", "float[1,3] x = {nan, inf, -inf}, float[3] s = {1,2,3}, int16[3] z = {0,-3,9}", "y = QuantizeLinear(x, s, z)"),
    ("per-tensor-axis", 13, 10, X, "float s = {0.1}", "y = QuantizeLinear <axis = 0> (x, s)"),
    ("integer-saturation", 19, 13, X, "float s = {0.1}", "y = QuantizeLinear <saturate = 0> (x, s)"),
    ("dtype-by-zero-point", 21, 13, X, "float s = {0.1}", "y = QuantizeLinear <output_dtype = 3> (x, s)"),
    ("precision-of-scale", 23, 13, "int8[3] x", "float s = {0.1}", "y = DequantizeLinear <output_dtype = 1> (x, s)"),
    ("upsample-as-resize", 7, 10, IMAGE, "", "y = Upsample <scales = [1.0,1.0,2.0,1.5]> (x)"),
    ("resize-as-upsample", 19, 7, IMAGE, "int64[4] s = {1,2,8,18}", 'y = Resize(x, "", "", s)'),
    ("resize-coordinates", 10, 19, IMAGE, "float[4] s = {1,1,1.7,0.6}", "y = Resize(x, s)"),
    ("resize-coordinates", 10, 11, IMAGE, "float[4] s = {1,1,1.7,0.6}", 'y = Resize <mode = "linear"> (x, s)'),
    ("resize-tf-half-pixel", 11, 13, IMAGE, "float[0] r = {}, float[4] s = {1,1,1.5,0.5}", 'y = Resize <coordinate_transformation_mode = "tf_half_pixel_for_nn", nearest_mode = "floor"> (x, r, s)'),
    ("resize-empty-inputs", 13, 11, IMAGE, "int64[4] s = {1,2,3,5}", 'y = Resize(x, "", "", s)'),
    ("resize-symmetric", 19, 18, IMAGE, "float[4] s = {1,1,1.5,2}", 'y = Resize <mode = "linear", coordinate_transformation_mode = "half_pixel_symmetric"> (x, "", s)'),
    ("resize-aspect-ratio", 18, 13, IMAGE, "float[4] s = {1,1,2,2}", 'y = Resize <keep_aspect_ratio_policy = "not_larger"> (x, "", s)'),
    ("resize-axes", 18, 13, "float[N,2,4,6] x", "int64[2] s = {3,8}", 'y = Resize <axes = [3,2]> (x, "", "", s)'),
    ("roi-without-shift", 16, 10, IMAGE, "float[1,4] r = {0,0,0.5,2}, int64[1] b = {0}", 'y = RoiAlign <coordinate_transformation_mode = "output_half_pixel"> (x, r, b)'),
    ("roi-half-pixel", 16, 10, IMAGE, "float[1,4] r = {1,1,7,5}, int64[1] b = {0}", "y = RoiAlign <spatial_scale = 0.5> (x, r, b)"),
    ("grid-by-broadcasting", 20, 17, "float[1,2,3] x", "int64[4] s = {1,1,3,4}", "y = AffineGrid(x, s)"),
    ("grid-by-broadcasting", 20, 11, "float[2,3,4] x", "int64[5] s = {2,1,3,1,5}", "y = AffineGrid <align_corners = 1> (x, s)"),
    ("grid-by-broadcasting", 20, 13, "float[N,2,3] x, float[N,1,H,5] z", "", "s = Shape(z)  y = AffineGrid(x, s)"),
    ("function-body", 27, 11, "float[N,T,8] x", "", f"y, z = LinearAttention <{LINEAR}> (x, x, x)"),
    ("scan-batch", 8, 21, "float[2,3] s, float[2,4,3] x", "", f't, y = Scan <{SCAN}, directions = [1]> ("", s, x)'),
    ("scan-batch", 21, 8, "float[3] s, float[4,3] x", "", f"t, y = Scan <{SCAN}> (s, x)"),
    ("plain-value", 18, 15, X, "", "y = OptionalHasElement(x)"),
    ("cast-around", 14, 11, "int8[4] x", "int8 k = {100}", "z = Mul(x, k)  y = Add(z, k)"),
    ("function-body", 14, 11, "int32[4] x", "", "f = Cast <to = 1> (x)  y = HardSwish(f)"),
]  # fmt: skip
ML_CASES = [
    ("label-pairs", 1, 4, "", 'string[3] x = {"b", "z", "a"}', 'LabelEncoder <classes_strings = ["a","b"]>'),
    ("label-pairs", 2, 1, "int64[4] x", "", 'LabelEncoder <keys_int64s = [0], values_strings = ["a"]>'),
    ("label-lists", 4, 2, "int64[4] x", "", "LabelEncoder <keys_tensor = int64[1] {1}, values_tensor = float[1] {2}, default_tensor = float[1] {7}>"),
    ("tree-regressor", 3, 5, "float[9,2] x", "", f'TreeEnsembleRegressor <{TREE("target")}, n_targets = 3, post_transform = "LOGISTIC">'),
    ("tree-regressor", 1, 5, "float[9,2] x", "", f'TreeEnsembleRegressor <{TREE("target").replace("0,1,2,1", "0,0,0,0").replace("1,1,2,0", "1,3,2,0")}, n_targets = 1, base_values = [3.0]>'),
    ("tree-classifier", 1, 5, "float[9,2] x", "", f'TreeEnsembleClassifier <{TREE("class")}, classlabels_strings = ["a","b","c"], post_transform = "SOFTMAX">'),
]  # fmt: skip


def with_outputs(opset, inputs, constants, nodes, imports=""):
    """The last node's outputs are the graph's, with the type and rank that a run gives them."""
    graph = f"({inputs}) => () {f'<{constants}>' if constants else ''} {{ {nodes} }}"
    source = model(opset, graph, imports=imports)
    names = source.graph.node[-1].output
    source.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for entry, array in zip(
        source.graph.output, running.run(source, running.random_feeds(source)), strict=True
    ):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(np.asarray(array).dtype)
        entry.type.CopyFrom(onnx.helper.make_tensor_type_proto(dtype, [None] * np.ndim(array)))
    return source


def assert_moves_by(rule, source, targets, catalog):
    result = onnx.ModelProto.FromString(source.SerializeToString())
    assert rule in {name for done in migrate_model(result, targets, catalog) for name in done.rules}
    assert_equivalent(source, result)


@pytest.mark.parametrize("case", CASES, ids=lambda case: "{}-{}-{}".format(*case))
def test_a_pattern_computes_the_same(standard, case):
    rule, start, target, *graph = case
    assert_moves_by(rule, with_outputs(start, *graph), {"ai.onnx": target}, standard)


@pytest.mark.parametrize("case", ML_CASES, ids=lambda case: "{}-{}-{}".format(*case))
def test_a_pattern_for_classical_models_computes_the_same(standard, case):
    rule, start, target, inputs, constants, call = case
    nodes = f"{'y, z' if 'Classifier' in call else 'y'} = ai.onnx.ml.{call} (x)"
    source = with_outputs(17, inputs, constants, nodes, f', "ai.onnx.ml" : {start}')
    assert_moves_by(rule, source, {"ai.onnx.ml": target}, standard)


def test_every_upgrade_and_downgrade_has_a_case():
    """Decompositions of the standard's operators are in tests/rewrite too."""
    names = {pattern.name for pattern in PATTERNS if pattern.kind != "decomposition"}
    # These only refuse, drop an attribute that has no effect, or have no source that runs.
    others = {"broadcast-mask", "grid-rank", "pad-value", "resize-antialias"}
    names -= {step.name for step in legacy.patterns}  # In tests/standard.
    assert names - {case[0] for case in CASES + ML_CASES} == others


@pytest.mark.parametrize("sizes", [(2, 3), (0, 3), (2, 0), (0, 0)])
def test_a_zero_in_a_computed_shape_stays_a_zero(standard, sizes):
    graph = """(float[A,B,2] x) => (float[?,?,?] y) <int64[3] order = {2,0,1}>
        { s = Shape(x)  t = Gather(s, order)  y = Reshape <allowzero = 1> (x, t) }"""
    source = model(14, graph)
    assert_equivalent(source, moved(source, standard, 13), {"x": np.ones((*sizes, 2), "f4")})


def test_a_shape_that_cannot_hold_a_zero_needs_no_further_node(standard):
    graph = "(float[N,6] x) => (float[?,?] y) <int64[2] s = {-1,3}> { y = Reshape <allowzero = 1> (x, s) }"
    assert operators(moved(model(14, graph), standard, 13).graph) == ["Reshape"]


def test_a_body_brings_only_the_branch_that_it_takes(standard):
    nodes = f"y, z = LinearAttention <{LINEAR}> (x, x, x)"
    source = with_outputs(27, "float[1,3,8] x", "", nodes)
    result = moved(source, standard, 13)
    assert {"If", "Scan"}.intersection(operators(result.graph)) == {"Scan"}
    assert_equivalent(source, result)


@pytest.mark.parametrize(
    ("start", "target", "inputs", "nodes", "reason", "nearest"),
    [
        (18, 13, f"{X}, int64[1] a", "y = ReduceMean(x, a)", "`axes`, which is no constant", 18),
        (21, 17, "string[2] x", "y = StringConcat(x, x)", "does not exist before opset 20", 20),
        (13, 11, "float[] x", "y = Hardmax <axis = 1> (x)", "the rank of `input`", 13),
        (13, 10, f"{X}, bool t", 'y = Dropout(x, "", t)', "`training_mode`, which is no", 12),
        (18, 13, X, "z, y = Split <axis = 5, num_outputs = 2> (x)", "not valid as it is", 18),
        (13, 11, X, "y = Hardmax <axis = -6> (x)", "not valid as it is", 13),
        (18, 13, f"{X}, int64[2] p", 'a = Constant <value_ints = [3]> ()  y = Pad(x, p, "", a)', "not valid as it is", 18),
        (18, 13, f"{X}, float[1] s", 'y = Resize <axes = [-4]> (x, "", s)', "not valid as it is", 18),
        (9, 13, "int64[2] x", "y = Erf(x)", "cannot be int64", 12),
        (13, 21, X, "y = Mystery(x)", "No source has this operator", 13),
    ],
)  # fmt: skip
def test_what_has_no_equivalent_is_refused(standard, start, target, inputs, nodes, reason, nearest):
    with pytest.raises(CannotMigrate) as refusal:
        moved(model(start, f"({inputs}) => (y) {{ {nodes} }}"), standard, target)
    (stuck,) = refusal.value.stuck
    assert (reason in stuck.reason, stuck.nearest) == (True, nearest), stuck.reason


def test_a_step_that_nobody_reviewed_is_refused(standard):
    source = model(6, f"({X}) => (y) {{ y = Add(x, x) }}")
    with pytest.raises(CannotMigrate, match="nobody has reviewed that step"):
        moved(source, without_reviews(standard, "Add"), 13)
