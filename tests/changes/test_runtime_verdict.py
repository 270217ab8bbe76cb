"""What `impact --runtime` says, against what ONNX Runtime really does."""

import json
from pathlib import Path

import onnxruntime
import pytest

from opforge._models.impact.assessment import Runtime
from opforge._onnx.structure import imports_of
from tests.changes.building import model, model_text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def runtime():
    return Runtime(None)


def loads(proto):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception:
        return False
    return True


def test_it_agrees_with_creating_a_session(runtime, node_cases):
    models = [case.model for case in node_cases if len(case.model.graph.node) == 1]
    verdicts = [(runtime.judge(m, imports_of(m)).supported, loads(m)) for m in models]
    assert sum(ours == real for ours, real in verdicts) >= 0.98 * len(models)
    assert (False, True) not in verdicts
    assert (False, False) in verdicts


FUNCTION = '<domain: "my", opset_import: ["" : 21]> F (x) => (y) { y = Acos(x) }'


@pytest.mark.parametrize(
    ("dtype", "nodes", "gap"),
    [
        ("float", "y = Constant <value_int = 1> ()", None),
        ("float", "y = Mish(x)", None),
        ("float16", "y = Acos(x)", None),
        ("float", "y = my.F(x)", None),
        ("float", "y = com.microsoft.FastGelu(x)", None),
        ("uint16", "y = Max(x, x)", "There is no kernel for `T` = uint16"),
        ("float", "y = my.Other(x)", "The runtime does not know this operator"),
    ],
)
def test_kernels_bodies_and_functions(runtime, dtype, nodes, gap):
    proto = model(21, nodes, f"{dtype}[2] x", FUNCTION, ', "my" : 1, "com.microsoft" : 1')
    proto.graph.output.add(name="y")
    assert [g.message for g in runtime.judge(proto, imports_of(proto)).gaps] == [gap] * bool(gap)
    assert loads(proto) == (gap is None)


def test_an_opset_or_ir_version_from_the_future_is_refused(runtime):
    proto = model(21, "y = Relu(x)")
    assert not runtime.judge(proto, {"ai.onnx": 999}).opset_supported
    proto.ir_version = 999
    verdict = runtime.judge(proto, {"ai.onnx": 21})
    assert (verdict.opset_supported, verdict.supported) == (True, False)


def test_a_missing_kernel_needs_action(run):
    Path("m.onnxtxt").write_text(model_text(13, "y = Max(x, x)", "uint16[2] x"))
    assert run("impact", "m.onnxtxt", "--to", 21).exit_code == 0
    done = run("impact", "m.onnxtxt", "--to", 21, "--runtime", "onnxruntime", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["operators"][0]["action_needed"]) == (1, True)
    assert report["runtime"]["version"] == onnxruntime.__version__
    assert [gap["name"] for gap in report["runtime"]["missing_kernels"]] == ["Max"]
    text = run("impact", "m.onnxtxt", "--to", 21, "--runtime", "onnxruntime").stdout
    assert "`Max`: There is no kernel for `T` = uint16 (1 node: line 3)" in text
