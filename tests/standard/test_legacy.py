"""Opsets 1 to 6. ONNX Runtime runs none of them, so it runs the result, and not the source."""
# ruff: noqa: E501

from pathlib import Path

import numpy as np
import onnx
import pytest

from opforge._models.migrate.verification import Verifier
from opforge._onnx.io.weights import Weights
from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.patterns import legacy
from opforge._onnx.run import reference
from opforge._onnx.run.whole import Settings
from tests.changes import running

X = "float[2,3,3,3] x"
NORM = "float[3] s = {1,2,3}, float[3] m = {1,0,-1}, float[3] v = {0.5,1,2}"
LAYER = "float[3,2,2] x, float[1,{0},2] w, float[1,{0},2] r".format
# The rule, the opset, the inputs, the constants, the nodes, and the result in numpy.
CASES = [
    ("in-place-hint", 1, X, "", "y = Relu <consumed_inputs = [0]> (x)", lambda x: x.clip(0)),
    ("in-place-hint", 4, X, "", "y = Reshape <consumed_inputs = [0], shape = [0,-1]> (x)", lambda x: x.reshape(2, 27)),
    ("default-changed", 1, "float[9] x", "", "y = Selu(x)", lambda x: 1.0507 * np.where(x > 0, x, 1.6732 * np.expm1(x))),
    ("needless-permission", 6, "float[2,3] x, float[3] c", "", "y = Gemm <broadcast = 1, transA = 1> (x, x, c)", lambda x, c: x.T @ x + c),
    ("needless-permission", 1, LAYER(8), "", "y = LSTM <hidden_size = 2, output_sequence = 1> (x, w, r)", None),
    ("needless-permission", 1, LAYER(2), "", "y = RNN <hidden_size = 2, output_sequence = 1> (x, w, r)", None),
    ("misspelt-direction", 1, LAYER(6), "", "z, y = GRU <hidden_size = 2> (x, w, r)", None),
    ("broadcast-from-axis", 6, f"{X}, float[3] b", "", "y = Add <broadcast = 1, axis = 1> (x, b)", lambda x, b: x + b[:, None, None]),
    ("broadcast-from-axis", 1, "float[N,3,3] x, float[N,3] b", "", "y = Less <broadcast = 1, axis = 0> (x, b)", lambda x, b: x < b[..., None]),
    ("broadcast-from-axis", 5, f"{X}, float[3] b", "", "y = Div <broadcast = 1, consumed_inputs = [0]> (x, b)", lambda x, b: x / b),
    ("broadcast-from-axis", 6, X, "float[3] e = {1,2,3}", "y = Pow <broadcast = 1, axis = 2> (x, e)", lambda x: x ** np.float32([[1], [2], [3]])),
    ("slope-axis", 6, f"{X}, float[3] s", "", "y = PRelu(x, s)", lambda x, s: np.where(x < 0, x * s[:, None, None], x)),
    ("test-mode", 6, X, "", "y = Dropout <is_test = 1> (x)", lambda x: x),
    ("test-mode", 1, X, NORM, "y = BatchNormalization <is_test = 1, consumed_inputs = [0,0,0,1,1]> (x, s, s, m, v)", None),
    ("test-mode", 6, X, NORM, "y = BatchNormalization(x, s, s, m, v)", None),
    ("open-clip", 1, "double[9] x", "double k = {1e100}", "z = Mul <broadcast = 1> (x, k)  y = Clip <min = 0.0> (z)", lambda x: x.clip(0) * 1e100),
    ("dtype-by-name", 1, X, "", 'y = Cast <to = "INT32"> (x)', lambda x: x.astype("int32")),
    ("state-concat-axis", 1, X, "", "y = Concat(x, x)", lambda x: np.concatenate([x, x], 1)),
    ("whole-exponent", 1, X, "", "y = LpPool <p = 3.0, kernel_shape = [2,2], pads = [0,1,1,0]> (x)", None),
    ("whole-exponent", 1, X, "", "y = LpPool <p = 1.5, kernel_shape = [3,3]> (x)", lambda x: (abs(x) ** 1.5).sum((2, 3), keepdims=True) ** (1 / 1.5)),
    ("whole-exponent", 1, X, "", "y = GlobalLpPool <p = 2.5> (x)", None),
    ("split-by-input", 1, X, "float[2] s = {1,2}", "z, y = Split <axis = 1> (x, s)", lambda x: x[:, 1:]),
    ("attribute-to-input", 1, X, "", "z, y = Split <axis = 1, split = [2,1]> (x)", lambda x: x[:, 2:]),
    ("tile-one-axis", 1, X, "float t = {2}, float a = {2}", "y = Tile(x, t, a)", lambda x: np.tile(x, (2, 1))),
    ("attribute-renamed", 1, "float[3,2] x", "", "y = Pad <paddings = [0,2,1,0], value = 7.0> (x)", lambda x: np.pad(x, [(0, 1), (2, 0)], constant_values=7)),
    ("scale-of-each-axis", 1, X, "", "y = Upsample <height_scale = 2.0, width_scale = 3.0> (x)", lambda x: x.repeat(2, 2).repeat(3, 3)),
    ("scale-of-each-axis", 6, X, "", 'y = Upsample <height_scale = 1.5, width_scale = 2.0, mode = "bilinear"> (x)', None),
    ("softmax-axis", 6, X, "", "y = Softmax(x)", lambda x: np.exp(x) / np.exp(x).sum((1, 2, 3), keepdims=True)),
]  # fmt: skip
DOWNWARD = [
    ("implied-broadcast", f"{X}, float[3] b", "", "y = Mul(x, b)"),
    ("implied-broadcast", "float[3,3] x, float[3] c", "", "y = Gemm(x, x, c)"),
    ("test-mode", X, NORM, "y = BatchNormalization(x, s, s, m, v)"),
]


def old_model(opset, inputs, constants, nodes):
    """Its output `y` has the dtype and the rank that a run gives it."""
    header = f'<ir_version: 4, opset_import: ["" : {opset}]>'
    stored = f"<{constants}>" if constants else ""
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => (y) {stored} {{ {nodes} }}")
    (y,) = reference.load(model)(running.random_feeds(model))
    code = onnx.helper.np_dtype_to_tensor_dtype(y.dtype)
    model.graph.output[0].type.CopyFrom(onnx.helper.make_tensor_type_proto(code, [None] * y.ndim))
    return model


def moved(source, opset, catalog):
    """The result, and the rules that made it."""
    result = onnx.ModelProto.FromString(source.SerializeToString())
    done = migrate_model(result, {"ai.onnx": opset}, catalog)
    assert running.rejection(result) is None
    return result, {rule for each in done for rule in each.rules}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_it_moves_up(case, catalog):
    rule, *text, formula = case
    source = old_model(*text)
    feeds = running.random_feeds(source)
    wanted = reference.load(source)(feeds)
    assert formula is None or running.same(wanted, [formula(**feeds)], 1e-5)
    result, rules = moved(source, 21, catalog)
    assert rule in rules
    assert running.same(running.on_runtime(result, feeds), wanted)


@pytest.mark.parametrize("case", DOWNWARD, ids=lambda case: case[0])
def test_it_moves_down(case, catalog):
    source = old_model(15, *case[1:])
    (result, rules), feeds = moved(source, 6, catalog), running.random_feeds(source)
    assert case[0] in rules
    assert running.same(reference.load(result)(feeds), running.on_runtime(source, feeds))


def test_every_step_has_a_case():
    assert {step.name for step in legacy.patterns} <= {case[0] for case in CASES + DOWNWARD}


def test_dropout_goes_on_training(catalog):
    source = old_model(6, "float[99] x", "", "y = Dropout <ratio = 0.75> (x)")
    (y,) = running.on_runtime(moved(source, 13, catalog)[0], {"x": np.ones(99, "float32")})
    assert set(y) == {0, 4}
    with pytest.raises(CannotMigrate, match="cannot be told to train"):
        moved(source, 11, catalog)


def test_what_only_numpy_broadcasts_does_not_move_down(catalog):
    with pytest.raises(CannotMigrate, match="the second shape must be the end of the first"):
        moved(old_model(7, "float[3,1] x, float[3] b", "", "y = Add(x, b)"), 6, catalog)


def tensors(folder, side):
    files = sorted(folder.glob(f"test_data_set_0/{side}_*.pb"))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


@pytest.mark.slow
def test_onnxs_own_old_models_move_and_give_their_stored_outputs(
    catalog, old_onnx_python, one_child
):
    """onnx 1.16 ships them, and 1.24 no longer does. docs/migrate.md gives these figures."""
    (data,) = Path(old_onnx_python).parents[1].glob("lib/*/site-packages/onnx/backend/test/data")
    groups = ("pytorch-converted", "pytorch-operator", "simple")
    folders = sorted(folder for group in groups for folder in (data / group).iterdir())
    unrun, unverified, old = [], [], 0
    for folder in folders:
        source, result = (onnx.load(folder / "model.onnx") for _ in range(2))
        done = migrate_model(result, {"ai.onnx": 21}, catalog)
        assert running.rejection(result) is None
        stored = {tensor.name for tensor in result.graph.initializer}
        names = (entry.name for entry in result.graph.input if entry.name not in stored)
        found = running.run(result, dict(zip(names, tensors(folder, "input"), strict=True)))
        unrun += [folder.name] * (found is None)
        assert found is None or running.same(tensors(folder, "output"), found, 1e-3), folder.name
        if source.opset_import[0].version < 7:
            old += 1
            verifier = Verifier(source, Weights("model", None), catalog, Settings())
            verdict = verifier.verify(result, done, lambda stage: None)
            unverified += [(folder.name, verdict.reason)] * (verdict.status != "equal")
    assert (len(folders), old, unverified) == (140, 112, [])
    assert unrun == ["test_gradient_of_add", "test_gradient_of_add_and_mul"]
