"""The header that registers a team's operators, compiled and run against onnx's C++ library."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import opforge
from opforge import text
from opforge._build import pipeline
from opforge._targets.output import TargetOptions
from tests.support import ROOT
from tests.templates.programs import LIBONNX, ONNX_OPTIONS, run

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent
WINDOW = 'kernel_size = [3, 3], stride = [2, 1], input_shape = ""'


@pytest.fixture(scope="module")
def infer(tmp_path_factory):
    """Gives the model of one node as the program leaves it, or else onnx's error."""
    folder = tmp_path_factory.mktemp("registry")
    examples = [ROOT / "examples/acme/operators.yaml", ROOT / "examples/qonnx"]
    catalog = opforge.load("onnx", *examples, HERE / "registry.yaml")
    pipeline.build(catalog, folder, ["cpp"], TargetOptions())
    libraries = [f"-L{LIBONNX}/lib", f"-Wl,-rpath,{LIBONNX}/lib", "-lonnx", "-lonnx_proto"]
    # protobuf's headers call into several of Abseil's libraries.
    libraries += ["-lprotobuf", "-Wl,--as-needed", *sorted((LIBONNX / "lib").glob("libabsl_*.so"))]
    run("g++", *ONNX_OPTIONS, HERE / "registry.cc", "-o", "registry", *libraries, cwd=folder)

    def infer(inputs, node, opset=1):
        domain = node.partition(" <")[0].partition("(")[0].rpartition(".")[0]
        imports = f'opset_import: ["" : 21, "com.acme" : {opset}, "{domain}" : {opset}]'
        model = text.parse_model(f"<ir_version: 10, {imports}> g ({inputs}) => () {{ y = {node} }}")
        onnx.save(model, folder / "model.onnx")
        answer = run("./registry", "model.onnx", cwd=folder).strip()
        return onnx.load(folder / "model.onnx") if answer == "ok" else answer

    return infer


@pytest.mark.parametrize(
    ("inputs", "node", "result"),
    [
        ("double[N, 3] x", "com.acme.ScaledRelu(x)", "DOUBLE, Nx3"),
        ("float[N, 3] x", "com.acme.Threshold <level = 0.5> (x)", "UINT8, Nx3"),
        ("float[2] x", "com.acme.Threshold <level = 0.5, to = 9> (x)", "BOOL, 2"),
        ("float[B, 2, 4] x, float[4, 8] w", "com.test.Project(x, w)", "FLOAT, Bx2x8"),
        ("float[2, 4] x, float[4, W] w", "test.old.Project <width = 5> (x, w)", "FLOAT, 2x5"),
        ("float16[N, 3, 10] x", "com.test.Unfold <k = 3> (x)", "FLOAT16, Nx4x6"),
        ("float[N, 3, H] x", "com.test.Unfold <k = 1, to = 11> (x)", "DOUBLE, Nxunk__0x3"),
        ("int8[2] a, int8[3] b", "com.test.Join(a, b)", "INT8"),
        ("float[4] x", 'com.test.Round <mode = "UP"> (x)', "FLOAT, 4"),
        ("float[4, 2] x", "com.test.Find(x)", "INT64, 2xunk__0"),
        (
            "float[N, 3] x, float s, float z, float b",
            "onnx.brevitas.Quant <signed = 1, narrow = 0> (x, s, z, b)",
            "FLOAT, Nx3",
        ),
        ("float[N, 8, 9, 3] x", f"finn.custom_op.general.Im2Col <{WINDOW}> (x)", "FLOAT, Nx3x7x27"),
    ],
)
def test_onnx_infers_the_type_and_the_shape(infer, inputs, node, result):
    model = infer(inputs, node)
    assert not isinstance(model, str), model
    (info,) = model.graph.value_info
    assert onnx.helper.printable_type(info.type) == result


@pytest.mark.parametrize(
    ("inputs", "node", "opset", "error"),
    [
        ("float[2] x", "com.acme.Threshold(x)", 1, "Required attribute 'level' is missing"),
        ("float[2] x", "com.acme.ScaledRelu <beta = 1.0> (x)", 1, "Unrecognized attribute: beta"),
        ("float[2] x", 'com.acme.ScaledRelu <mode = "slow"> (x)', 1, "cannot be `slow`"),
        ("int8[2] x", "com.acme.ScaledRelu(x)", 1, "tensor(int8)"),
        ("float[2] x", "com.acme.RmsNorm(x)", 3, "input size 1 not in range"),
        ("float[2] x", "com.acme.Square(x)", 3, "deprecated"),
        ("float[2, 3] x, float[4, 8] w", "com.test.Project(x, w)", 1, "must have the shape"),
        ("float[2, 4] x, float[4, 65] w", "com.test.Project <width = 65> (x, w)", 1, "at most 64"),
        ("float[2] x", "com.test.Join(x)", 1, "input size 1 not in range"),
    ],
)
def test_onnx_refuses_a_wrong_node(infer, inputs, node, opset, error):
    assert error in infer(inputs, node, opset)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("com.acme.ScaledRelu <alpha = 2.0> (x)", [0, 1, 3.5]),
        ("com.acme.ScaledRelu(x)", [0, 0.5, 1.75]),
        ("com.test.Round(x)", [-2, 0, 2]),
        ('test.old.Round <mode = "Up"> (x)', [-1, 1, 2]),
    ],
)
def test_the_registered_body_computes_the_result(infer, node, expected):
    model = infer("float[3] x", node)
    model.graph.output.append(model.graph.value_info.pop())
    session = onnxruntime.InferenceSession(model.SerializeToString())
    assert session.run(None, {"x": np.float32([-1.5, 0.5, 1.75])})[0].tolist() == expected
