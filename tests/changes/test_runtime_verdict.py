"""What `impact --runtime` says, against what ONNX Runtime really does."""

import json
from pathlib import Path

import onnxruntime
import pytest
from msgspec.structs import replace

from opforge import model as m
from opforge._models.impact.assessment import Runtime
from opforge._onnx.structure import imports_of
from opforge._readers.onnx.runtime import RuntimeLimits
from tests.changes.building import model, model_text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def runtime():
    return Runtime.installed()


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
    verdicts = [(runtime.judge(one, imports_of(one)).supported, loads(one)) for one in models]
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


def test_without_a_target_the_model_is_judged_as_it_is(run):
    Path("m.onnxtxt").write_text(model_text(13, "y = Relu(x)"))
    done = run("impact", "m.onnxtxt", "--runtime", "onnxruntime")
    assert (done.exit_code, "CPUExecutionProvider runs every node" in done.stdout) == (0, True)


def test_each_provider_has_its_verdict_with_what_falls_back(run, standard, monkeypatch):
    def kernel(provider, operator):
        return m.Kernel(domain="ai.onnx", operator=operator, provider=provider, first=1, last=99)

    cpu, gpu = "CPUExecutionProvider", "CUDAExecutionProvider"
    kernels = kernel(cpu, "Relu"), kernel(cpu, "Abs"), kernel(gpu, "Relu"), kernel(gpu, "Neg")
    operators = frozenset(("ai.onnx", name) for name in ("Relu", "Abs", "Neg"))
    limits = RuntimeLimits(10, {"ai.onnx": 21}, operators, ("Tensorrt", gpu, cpu))
    with_gpu = Runtime(m.Source(name="onnxruntime"), limits, replace(standard, kernels=kernels))
    monkeypatch.setattr(Runtime, "installed", lambda python: with_gpu)
    Path("m.onnxtxt").write_text(model_text(13, "a = Relu(x)\nb = Abs(a)\ny = Neg(b)"))
    words = "impact", "m.onnxtxt", "--runtime", "onnxruntime"
    providers = json.loads(run(*words, "--format", "json").stdout)["runtime"]["providers"]
    assert [
        (p["name"], p["supported"], [g["name"] for g in p["fallback"] + p["missing_kernels"]])
        for p in providers
    ] == [("Tensorrt", None, []), (gpu, True, ["Abs"]), (cpu, False, ["Neg"])]
    assert f"{gpu} leaves 1 node to the CPU\n    `Abs`: There is no kernel" in run(*words).stdout
