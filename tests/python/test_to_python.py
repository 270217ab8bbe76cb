"""Models written as Python by `convert`, and built again by running that."""

import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from onnx.reference import ReferenceEvaluator

from opforge import OpforgeError, text
from opforge._catalog.dtypes import DTYPES
from opforge._cli.convert import bindings
from opforge._models.to_python import convert_to_python
from tests import exports
from tests.guards import some
from tests.python import packages
from tests.python.running import run
from tests.python.test_node_cases import check_on_reference, failures
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("family")

AWKWARD = Path(__file__).with_name("awkward")
SAMPLE = """
<ir_version: 10, opset_import: ["" : 21, "my" : 2, "ai.onnx.ml" : 3], metadata_props: ["k" : "v"]>
sample (float[N, 3] x, int64 "trip count") => (float[N, ?] "y:0", float[N, 3] z, int64[N, 1] class)
<float[3] "layer.0.bias" = {1, 2, inf}, int64[2] sizes = {1, 2}>
{
  ["/layer/Add"] np = Add(x, "layer.0.bias")
  ["/layer/inner/mine"] op, "1" = Split <axis = 1> (np, sizes)
  a = my.Leak <slope = 0.25> (x)
  b = my.Leak(a)
  "y:0" = Concat <axis = 1> ("1", op)
  go = Constant <value = bool {1}> ()
  z = Loop <body = step (int64 i, bool c, float[N, 3] v) => (bool d, float[N, 3] w) {
    d = Identity(c)
    half = Constant <value_float = 0.5> ()
    w = If <
      then_branch = t () => (float[N, 3] r) { r = Mul(v, half) },
      else_branch = e () => (float[N, 3] r) <float k = {2}> { r = Add(k, b) }
    > (c)
  }> ("trip count", go, b)
  scaled = ai.onnx.ml.Scaler <offset = [1.0], scale = [0.1]> (z)
  class = ArgMax <axis = 1> (scaled)
}
<domain: "my", opset_import: ["" : 21]>
Leak <slope> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }
"""


@pytest.fixture(scope="module")
def there_and_back(family_catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    def convert(model, *bindings):
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, folder / "model.onnx")
            model = folder / "model.onnx"
        convert_to_python(
            str(model), str(folder / "model.py"), family_catalog, "family_ops", *bindings
        )
        return runpy.run_path(str(folder / "model.py"))["build"]()

    convert.code = folder / "model.py"
    return convert


def test_subgraphs_functions_and_awkward_names_come_back(there_and_back):
    model = text.parse_model(SAMPLE)
    rebuilt = there_and_back(model)
    feeds = {"trip count": np.array(2)}
    for found, expected in zip(run(rebuilt, **feeds), run(model, **feeds), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert [output.name for output in rebuilt.graph.output] == ["y:0", "z", "class"]
    assert "/layer/inner/mine" in [node.name for node in rebuilt.graph.node]
    assert {"layer.0.bias", "sizes"} <= {tensor.name for tensor in rebuilt.graph.initializer}
    assert {(f.domain, f.name[:4]) for f in rebuilt.functions} == {("my", "Leak")}
    assert rebuilt.metadata_props == model.metadata_props
    assert "op.Mul(v, 0.5)" in there_and_back.code.read_text("utf-8")


def sample_feeds(session):
    random = np.random.default_rng(0)
    feeds = {}
    for value in session.get_inputs():
        shape = [size if isinstance(size, int) else 3 for size in value.shape]
        dtype = {"float": "float32", "double": "float64"}.get(value.type[7:-1], value.type[7:-1])
        feeds[value.name] = np.asarray(random.uniform(-2 * ("float" in dtype), 4, shape), dtype)
    return feeds


@pytest.mark.parametrize("file", some(AWKWARD.glob("*.onnxtxt")), ids=lambda file: file.stem)
def test_an_awkward_model_comes_back(there_and_back, file):
    rebuilt = there_and_back(file, bindings)
    model = text.parse_model(file.read_text("utf-8"))
    del model.graph.value_info[:]
    source, copy = (onnxruntime.InferenceSession(m.SerializeToString()) for m in (model, rebuilt))
    assert [v.name for v in copy.get_outputs()] == [v.name for v in source.get_outputs()]
    feeds = sample_feeds(source)
    np.testing.assert_equal(copy.run(None, feeds), source.run(None, feeds))


def test_a_wrong_declaration_is_left_out_with_a_warning(opforge_cli, tmp_path):
    done = opforge_cli("convert", AWKWARD / "wrong_value_info.onnxtxt", tmp_path / "net.py")
    assert (done.returncode, (tmp_path / "net.py").exists()) == (0, True)
    assert "wrong_value_info.onnxtxt:4:3: warning: `Constant` gives int64[1]" in done.stderr


def test_an_input_with_a_default_can_still_be_given(there_and_back):
    rebuilt = there_and_back(AWKWARD / "default_inputs.onnxtxt")
    assert (rebuilt.domain, rebuilt.model_version) == ("com.me", 3)
    ones = np.ones((1, 2), "f")
    assert run(rebuilt, model=ones)[0].tolist() == [1.5, 2.5]
    assert run(rebuilt, model=ones, bias=np.float32([1, 2]))[0].tolist() == [2, 3]


def holding(*tensors):
    """A model that gives each tensor twice: as a weight, and as a Constant."""
    helper, graph = onnx.helper, onnx.GraphProto(name="g", initializer=tensors)
    for tensor in tensors:
        graph.node.append(helper.make_node("Constant", [], [f"{tensor.name}_2"], value=tensor))
        for name in (tensor.name, f"{tensor.name}_2"):
            graph.node.append(helper.make_node("Identity", [name], [f"{name}_out"]))
            described = helper.make_tensor_value_info(f"{name}_out", tensor.data_type, tensor.dims)
            graph.output.append(described)
    return helper.make_model(graph)


def assert_same_bits(model, rebuilt):
    results = (ReferenceEvaluator(each).run(None, {}) for each in (rebuilt, model))
    for found, expected in zip(*results, strict=True):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        is_text = expected.dtype.kind in "OU"
        assert (
            found.tolist() == expected.tolist()
            if is_text
            else found.tobytes() == expected.tobytes()
        )


@pytest.mark.parametrize("shape", [(), (2, 0), (2,), (3, 5), (2, 50)])
def test_every_dtype_keeps_its_values(there_and_back, shape):
    numbers = np.resize([1, 0.5, 1, 1], shape)
    identity = onnx.defs.get_schema("Identity").type_constraints[0].allowed_type_strs
    tensors = []
    for dtype in (dtype for dtype in DTYPES if f"tensor({dtype.onnx_name})" in identity):
        array = numbers.astype(onnx.helper.tensor_dtype_to_np_dtype(dtype.code))
        array = np.full(shape, 'a"\n\\é', object) if dtype.name == "string" else array
        tensors.append(onnx.numpy_helper.from_array(array, dtype.name))
    assert_same_bits(holding(*tensors), there_and_back(holding(*tensors)))


@given(
    st.sampled_from(["float16", "float32", "float64", "int64", "uint64"]).flatmap(
        lambda dtype: arrays(
            dtype, array_shapes(min_dims=0, max_dims=2, max_side=3), elements={"allow_nan": False}
        )
    )
)
def test_numbers_keep_their_bits(there_and_back, array):
    model = holding(onnx.numpy_helper.from_array(array, "w"))
    assert_same_bits(model, there_and_back(model))


def test_the_command_keeps_large_weights_beside_the_code(opforge_cli, tmp_path):
    weights = np.arange(200, dtype=np.float32)
    model = holding(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(
        model, tmp_path / "in.onnx", save_as_external_data=True, size_threshold=0, location="w"
    )
    done = opforge_cli(
        "convert", tmp_path / "in.onnx", tmp_path / "net.py", "--package", "family_ops"
    )
    assert (done.returncode, (tmp_path / "net.npz").exists()) == (0, True)
    rebuilt = runpy.run_path(str(tmp_path / "net.py"))["build"]()
    assert ReferenceEvaluator(rebuilt).run(None, {})[0].tolist() == weights.tolist()
    piped = opforge_cli("convert", tmp_path / "in.onnx", "-", "--to", "python").stdout
    assert "199.0" in piped and "from ops import" in piped


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("y = other.Op(x)", r"m.onnxtxt:2:\d+: error: operators of `other` are not known"),
        ("y = Relu(z)", "`z` is undefined"),
    ],
)
def test_what_cannot_be_written_leaves_no_file(family_catalog, tmp_path, nodes, said):
    header = '<ir_version: 10, opset_import: ["" : 21, "other" : 1]>'
    (tmp_path / "m.onnxtxt").write_text(f"{header}\ng (float x) => (float y) {{ {nodes} }}")
    with pytest.raises(OpforgeError, match=said):
        convert_to_python(
            str(tmp_path / "m.onnxtxt"), str(tmp_path / "m.py"), family_catalog, "ops", bindings
        )
    assert [file.name for file in tmp_path.iterdir()] == ["m.onnxtxt"]


def test_own_operators_and_large_weights_pass_the_rehearsal(opforge_cli, tmp_path):
    model = text.parse_model("""
        <ir_version: 10, opset_import: ["" : 21, "com.acme" : 3]>
        g (float[N, 300] x) => (float[N, 300] y) { h = MatMul(x, w) y = com.acme.ScaledRelu(h) }
    """)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(300, dtype="f"), "w"))
    onnx.save(model, tmp_path / "m.onnx")
    arguments = (
        tmp_path / "m.onnx",
        tmp_path / "m.py",
        "--source",
        ROOT / "examples/acme/operators.yaml",
    )
    assert opforge_cli("convert", *arguments).returncode == 0
    assert np.load(tmp_path / "m.npz")["w"].trace() == 300


def test_code_that_would_not_run_is_not_written(family_catalog, tmp_path):
    not_utf8 = onnx.TensorProto(name="w", data_type=onnx.TensorProto.STRING, string_data=[b"\xff"])
    onnx.save(holding(not_utf8), tmp_path / "m.onnx")
    with pytest.raises(OpforgeError, match=r"the bindings cannot build it: .*not UTF-8"):
        convert_to_python(
            str(tmp_path / "m.onnx"), str(tmp_path / "m.py"), family_catalog, "ops", bindings
        )
    assert [file.name for file in tmp_path.iterdir()] == ["m.onnx"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_every_node_case_comes_back_with_equal_outputs(there_and_back, node_cases):
    # Its results are random, so a case would pass only by chance.
    cases = [case for case in node_cases if "bernoulli" not in case.name]
    failing = failures(cases, lambda case: check_on_reference(case.model, case))
    cases = [case for case in cases if case.name not in failing]
    found = failures(cases, lambda case: check_on_reference(there_and_back(case.model), case))
    print(f"{len(cases) - len(found)} of {len(cases)} cases come back from Python")
    assert len(cases) > 0.9 * len(node_cases)
    assert not found, "\n".join(map(str, found.items()))


def assert_equal_on_onnxruntime(file, rebuilt, feeds):
    sessions = (onnxruntime.InferenceSession(each) for each in (rebuilt.SerializeToString(), file))
    for found, expected in zip(*(session.run(None, feeds) for session in sessions), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", exports.NAMES)
def test_real_exports_come_back(there_and_back, name):
    rebuilt = there_and_back(exports.path(name), bindings)
    for feeds in exports.feeds(name):
        assert_equal_on_onnxruntime(exports.path(name), rebuilt, feeds)


@pytest.mark.slow
def test_real_models_come_back_and_their_code_passes_the_type_checkers(
    there_and_back, family_catalog, minilm, torch_export, tmp_path
):
    packages.generate(family_catalog, tmp_path, "family_ops")
    ids = np.array([[101, 7592, 2088, 102]])
    for name, model, feeds in (
        (
            "minilm",
            minilm,
            {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0},
        ),
        ("exported", torch_export, {"ids": ids % 50}),
        ("sample", text.parse_model(SAMPLE), None),
    ):
        rebuilt = there_and_back(model)
        if feeds is not None:
            assert_equal_on_onnxruntime(model, rebuilt, feeds)
        (tmp_path / f"python/{name}.py").write_bytes(there_and_back.code.read_bytes())
    assert packages.mypy_findings(tmp_path / "python") == []
    assert packages.pyright_findings(tmp_path / "python") == []
