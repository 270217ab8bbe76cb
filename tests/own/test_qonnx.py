"""examples/qonnx: its bodies against formulas written apart from them, and Brevitas's models."""

import decimal

import ml_dtypes
import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from numpy.lib.stride_tricks import sliding_window_view
from onnx.reference import ReferenceEvaluator

import opforge
from opforge import text
from opforge._cli.main import cli
from opforge._onnx.walk import find_calls
from opforge._readers.body_warnings import body_warnings
from opforge._readers.sources import read_sources
from opforge._readers.standard import load_standard
from tests.python import packages
from tests.support import ROOT

QONNX = ROOT / "examples/qonnx"
MODES = {
    "ROUND": decimal.ROUND_HALF_EVEN,
    "half_even": decimal.ROUND_HALF_EVEN,
    "CEIL": decimal.ROUND_CEILING,
    "floor": decimal.ROUND_FLOOR,
    "UP": decimal.ROUND_UP,
    "DOWN": decimal.ROUND_DOWN,
    "HALF_UP": decimal.ROUND_HALF_UP,
    "Half_Down": decimal.ROUND_HALF_DOWN,
}
RANDOM = np.random.default_rng(0)
# Ties, the float just below a half, and values beyond every range.
X = np.float32([*np.arange(-10, 10, 0.125), 0.49999997 / 4, 1e6, -1e6, *RANDOM.normal(0, 3, 50)])


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return packages.load(opforge.load(QONNX), tmp_path_factory.mktemp("qonnx"), "qonnx_ops")


@pytest.fixture(scope="module")
def q(package):
    return package.opset_qonnx_custom_op_general2


def rounded(values, mode):
    whole = (decimal.Decimal(float(v)).to_integral_value(MODES[mode]) for v in values)
    return np.float32(list(map(float, whole)))


def integers(bits, signed, narrow):
    every = range(-(2 ** (bits - 1)), 2 ** (bits - 1)) if signed else range(2**bits)
    kept = every if not narrow else every[1:] if signed else every[:-1]
    return kept[0], kept[-1]


def same(found, expected):
    np.testing.assert_array_equal(found.numpy(), np.float32(expected))


@pytest.mark.slow
def test_no_body_has_a_warning():
    reading = read_sources([QONNX])
    assert body_warnings(reading.bodies, reading.whole) == []


@pytest.mark.parametrize("mode", MODES)
def test_each_rounding_mode(q, mode):
    expected = rounded(np.clip(X * 4, -32, 31), mode) / 4
    same(q.Quant(X, 0.25, 0.0, 6.0, rounding_mode=mode), expected)


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_ranges(q, signed, narrow):
    flags, limits = {"signed": signed, "narrow": narrow}, integers(4, signed, narrow)
    expected = (rounded(np.clip(X * 2 + 3, *limits), "ROUND") - 3) / 2
    same(q.IntQuant(X, 0.5, 3.0, np.int32(4), **flags), expected)
    coarse = rounded(np.clip(rounded(X * 8 + 4, "ROUND") / 4, *limits), "floor")
    same(q.Trunc(X, 0.125, 4.0, 8.0, 0.5, 4.0, **flags), (coarse - 1) / 2)


def test_one_bit(q):
    same(q.BipolarQuant(X, 0.5), [0.5 if x >= 0 else -0.5 for x in X])
    same(q.IntQuant(X, 0.5, 0.0, 1.0), [0.5 if x >= 0 else -0.5 for x in X])
    same(q.IntQuant(X, 1.0, 0.0, 1.0, signed=False), X > 0.5)


def test_the_first_trunc_is_a_shift(package):
    whole = np.arange(-128, 128)
    found = package.opset_qonnx_custom_op_general1.Trunc(np.float32(whole / 2), 0.5, 0.0, 8.0, 5.0)
    same(found, (whole >> 3) / 2)


@pytest.mark.parametrize(
    ("dtype", "bits", "overflow"),
    [
        (ml_dtypes.float8_e4m3fn, (4, 3, 7), {"has_nan": True}),
        (ml_dtypes.float8_e5m2, (5, 2, 15), {"has_nan": True, "has_inf": True}),
        (ml_dtypes.float4_e2m1fn, (2, 1, 1), {}),
    ],
)
def test_float_quant_is_a_cast(q, dtype, bits, overflow):
    powers = np.float32(2.0 ** np.arange(-20, 20))
    x = np.float32([*X, *powers, *np.nextafter(powers, 0), *(-1.5 * powers), np.inf])
    largest = float(ml_dtypes.finfo(dtype).max)
    inputs = x * 2, 2.0, *map(float, bits), largest
    same(q.FloatQuant(*inputs), np.float32(np.clip(x, -largest, largest).astype(dtype)) * 2)
    same(q.FloatQuant(*inputs, saturation=False, **overflow), np.float32(x.astype(dtype)) * 2)


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("layout", ["NCHW", "NCW", "NC", "NWC", "NHWC"])
def test_multi_threshold(q, layout, rows):
    x = np.float32(RANDOM.integers(-4, 5, [3 if axis == "C" else 2 for axis in layout]))
    thresholds = np.sort(np.float32(RANDOM.integers(-4, 5, (rows, 5))))
    expected = np.zeros(x.shape)
    for at in np.ndindex(x.shape):
        expected[at] = np.searchsorted(thresholds[at[layout.index("C")] % rows], x[at], "right")
    given = {"out_dtype": "INT4", "out_scale": 2.0, "out_bias": -5.0, "data_layout": layout}
    same(q.MultiThreshold(x, thresholds, **given), expected * 2 - 5)


def test_xnor_popcount(q):
    a, b = (np.float32(RANDOM.integers(0, 2, shape)) for shape in ((2, 3, 7), (7, 4)))
    same(q.XnorPopcountMatMul(a, b), (a[..., None] == b).sum(axis=-2))


@pytest.mark.parametrize(("kernel", "ibits", "obits"), [(2, 4, 4), (3, 8, 5), (2, 1, 2), (1, 4, 8)])
def test_pools(q, kernel, ibits, obits):
    x = RANDOM.integers(-8, 8, (2, 3, 7, 6))
    last = np.float32(x.transpose(0, 2, 3, 1))
    windows = sliding_window_view(x, (kernel, kernel), (2, 3))[:, :, ::2, ::2]
    expected = windows.sum((4, 5)) >> max(((2**ibits - 1) * kernel**2).bit_length() - obits, 0)
    given = {"kernel": kernel, "stride": 2, "ibits": ibits, "obits": obits, "signed": True}
    same(q.QuantAvgPool2d(np.float32(x), **given), expected)
    same(q.QuantAvgPool2d(last, data_layout="NHWC", **given), expected.transpose(0, 2, 3, 1))
    found = q.MaxPoolNHWC(last, kernel_shape=[kernel] * 2, strides=[2, 2], pads=[0] * 4)
    same(found, windows.max((4, 5)).transpose(0, 2, 3, 1))


def test_the_shape_of_im2col():
    model = text.parse_model(
        '<ir_version: 8, opset_import: ["finn.custom_op.general" : 1]>'
        "g (float[N, 9, W, 3] x) => (y) { y = finn.custom_op.general.Im2Col <kernel_size = [3, 2],"
        ' stride = [2, 1], pad_amount = [1, 0, 1, 0], input_shape = ""> (x) }'
    )
    (call,) = find_calls(model, load_standard([QONNX]))
    assert call.outputs[0].shape == ("N", 5, "W - 1", 18)


def exported(domain, version, opset, trunc):
    """Scales and bit widths are initializers that are inputs too, and every flag is written."""
    flags = 'narrow = 0, rounding_mode = "ROUND", signed = 1'
    return text.parse_model(f"""
        <ir_version: 7, producer_name: "pytorch",
         opset_import: ["" : {opset}, "{domain}" : {version}]>
        main_graph (float[1,2,4,4] x, float s, float z, float b) => (float[1,3,4,4] y) <
          float s = {{0.25}}, float z = {{0}}, float b = {{8}}, float four = {{4}},
          float[3,1,1,1] ws = {{0.5, 0.25, 1}}, float[3,2,1,1] w = {{1, -1, 0.3, 2, -0.7, 0}},
          float three = {{3}}, float seven = {{7}}, float top = {{448}}
        > {{
          xq = {domain}.Quant <{flags}> (x, s, z, b)
          wq = {domain}.Quant <narrow = 1, rounding_mode = "FLOOR", signed = 1> (w, ws, z, four)
          c = Conv <kernel_shape = [1, 1]> (xq, wq)
          t = {domain}.Trunc {trunc}
          f = {domain}.FloatQuant <
            has_inf = 0, has_nan = 1, has_subnormal = 1, rounding_mode = "round", saturation = 1
          > (t, s, four, three, seven, top)
          y = {domain}.BipolarQuant(f, s)
        }}""")


OLD_TRUNC = '<rounding_mode = "FLOOR"> (c, s, z, b, four)'
NEW_TRUNC = '<narrow = 0, rounding_mode = "ROUND", signed = 1> (c, s, z, b, four, four)'


@pytest.mark.parametrize(
    "form",
    [
        ("onnx.brevitas", 1, 13, OLD_TRUNC),
        ("qonnx.custom_op.general", 1, 14, OLD_TRUNC),
        ("qonnx.custom_op.general", 2, 18, NEW_TRUNC),
    ],
    ids=lambda form: f"{form[0]}-{form[1]}",
)
def test_a_model_as_brevitas_exports_it(form):
    model = exported(*form)
    assert opforge.check(model, sources=QONNX).problems == ()
    with opforge.register(QONNX):
        onnx.checker.check_model(model, full_check=True)
        (y,) = ReferenceEvaluator(model).run(None, {"x": X[-32:].reshape(1, 2, 4, 4)})
    assert (y.shape, set(y.flat)) == ((1, 3, 4, 4), {0.25, -0.25})
    model.graph.node[0].attribute[1].s = b"NEAREST"
    rules = [problem.rule for problem in opforge.check(model, sources=QONNX).problems]
    assert rules == ["attribute-value"]


@pytest.mark.parametrize(
    ("opset", "goal", "said"),
    [
        (11, ["--to", "13"], "Verified"),
        (11, ["--runtime", "onnxruntime"], "Verified"),
        (7, ["--to", "13"], "has no form in its opset"),
    ],
)
@pytest.mark.slow
def test_a_model_older_than_the_bodies_is_verified(tmp_path, opset, goal, said):
    (tmp_path / "q.onnxtxt").write_text(f"""
        <ir_version: 6, opset_import: ["" : {opset}, "onnx.brevitas" : 1]>
        g (float[8] x) => (float[8] y) <float s = {{0.1}}, float z = {{0}}, float b = {{4}}> {{
          t = onnx.brevitas.Quant <signed = 1, narrow = 0, rounding_mode = "CEIL"> (x, s, z, b)
          y = onnx.brevitas.Quant <signed = 0, narrow = 1, rounding_mode = "FLOOR"> (t, b, z, b)
        }}""")
    paths = [tmp_path / "q.onnxtxt", tmp_path / "out.onnx", "--source", QONNX]
    result = CliRunner().invoke(cli, ["migrate", *map(str, paths), *goal])
    assert result.exit_code == 0, result.output
    assert said in " ".join(result.output.split())
