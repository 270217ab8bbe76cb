"""What `impact --runtime` says, against what ONNX Runtime and `migrate` really do."""

import json
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import onnx
import onnxruntime
import pytest

import opforge
from opforge import model as m
from opforge import reports
from opforge._readers.runtimes import installed as reader
from tests import support
from tests.changes.building import model, model_text

CASES = Path(__file__).parent / "cases"
SMALL = CASES / "small.yaml"


def verdict(proto, runtime="onnxruntime", **options):
    return opforge.impact(proto, runtime=runtime, **options).runtime


def loads(proto):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception:
        return False
    return True


@pytest.mark.slow
def test_it_agrees_with_creating_a_session(node_cases):
    cases = [case for case in node_cases if len(case.model.graph.node) == 1]
    found = {case.name: (verdict(case.model).supported, loads(case.model)) for case in cases}
    disagreements = [name for name, (ours, real) in found.items() if ours != real]
    print(len(found), disagreements)
    # The measurement knows of kernels that refuse a node only when they run.
    for case in (case for case in cases if found[case.name] == (False, True)):
        session = onnxruntime.InferenceSession(case.model.SerializeToString())
        names = [entry.name for entry in session.get_inputs()]
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            session.run(None, dict(zip(names, map(np.asarray, case.data_sets[0][0]), strict=True)))
        disagreements.remove(case.name)
    # These load only where the machine has the locale en_US.UTF-8.
    assert [name for name in disagreements if "strnormalizer" not in name] == []
    assert (False, False) in found.values()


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
def test_kernels_bodies_and_functions(dtype, nodes, gap):
    proto = model(21, nodes, f"{dtype}[2] x", FUNCTION, ', "my" : 1, "com.microsoft" : 1')
    proto.graph.output.add(name="y")
    assert [g.message for g in verdict(proto).missing_kernels] == [gap] * bool(gap)
    assert loads(proto) == (gap is None)


def test_an_opset_or_ir_version_from_the_future_is_refused():
    proto = model(999, "y = Relu(x)")
    report = opforge.impact(proto, runtime="onnxruntime")
    assert (report.runtime.opset_supported, report.migrate.can_mend) == (False, False)
    proto.opset_import[0].version, proto.ir_version = 21, 999
    assert (verdict(proto).opset_supported, verdict(proto).supported) == (True, False)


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


def test_each_provider_has_its_verdict_with_what_falls_back(run, monkeypatch):
    def operator(name, *providers):
        supports = tuple(m.Support(provider=provider) for provider in providers)
        return m.RuntimeOperator(domain="ai.onnx", name=name, supports=supports)

    cpu, gpu = "CPUExecutionProvider", "CUDAExecutionProvider"
    operators = operator("Relu", cpu, gpu), operator("Abs", cpu), operator("Neg", gpu)
    with_gpu = m.Runtime(name="onnxruntime", operators=operators, providers=("Tensorrt", gpu, cpu))
    monkeypatch.setattr(reader, "own", lambda: with_gpu)
    Path("m.onnxtxt").write_text(model_text(13, "a = Relu(x)\nb = Abs(a)\ny = Neg(b)"))
    words = "impact", "m.onnxtxt", "--runtime", "onnxruntime"
    providers = json.loads(run(*words, "--format", "json").stdout)["runtime"]["providers"]
    assert [
        (p["name"], p["supported"], [g["name"] for g in p["fallback"] + p["missing_kernels"]])
        for p in providers
    ] == [("Tensorrt", None, []), (gpu, True, ["Abs"]), (cpu, False, ["Neg"])]
    assert f"{gpu} leaves 1 node to the CPU\n    `Abs`: There is no kernel" in run(*words).stdout


MIXED = model_text(17, "a = HardSwish(x)\nb = Relu(a)\ny = RandomNormalLike(b)", "float[2,2] x")


def test_it_says_which_nodes_migrate_can_mend(run):
    Path("m.onnxtxt").write_text(MIXED)
    report = opforge.impact("m.onnxtxt", runtime=SMALL)
    assert isinstance(report, reports.ImpactReport)
    assert report.runtime.refusals == (
        "It takes ai.onnx from opset 11 to 13, not 17",
        "It takes IR versions up to 7, not 10",
    )
    assert [
        (gap.name, gap.kind, gap.migrate_can_mend, gap.nodes[0].line)
        for gap in report.runtime.missing_kernels
    ] == [("HardSwish", "operator", True, 3), ("RandomNormalLike", "operator", False, 5)]
    assert [stuck.name for stuck in report.migrate.refusals] == ["RandomNormalLike"]
    done = run("impact", "m.onnxtxt", "--runtime", SMALL, "--format", "json")
    assert json.loads(done.stdout) == json.loads(msgspec.json.encode(report))


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("text", "(1 node: line 3)\n      `opforge migrate` can mend this\n"),
        ("markdown", "(1 node: line 5)\n  - `opforge migrate` cannot mend this\n"),
        (
            "github",
            "::error file=m.onnxtxt,line=5,col=1,title=small::RandomNormalLike: The runtime",
        ),
    ],
)
def test_each_format(run, form, said):
    Path("m.onnxtxt").write_text(MIXED)
    done = run("impact", "m.onnxtxt", "--runtime", SMALL, "--format", form)
    assert (done.exit_code, said in done.stdout) == (1, True), done.stdout


def test_with_a_move_it_judges_what_the_nodes_become(read):
    proto = model(20, "y = Gelu(x)")
    assert verdict(proto, "onnx@17", to=17).supported
    (gap,) = verdict(proto, "onnx@17", to=17, without="Erf").missing_kernels
    assert (gap.name, gap.message) == (
        "Gelu",
        "After the move it takes `Erf`. The operator is taken away",
    )
    assert not verdict(proto, "onnx@17", to=18).opset_supported


def test_it_leaves_the_model_as_it_is():
    proto = onnx.parser.parse_model(MIXED)
    before = proto.SerializeToString()
    assert opforge.impact(proto, 11, runtime=SMALL).action_needed
    assert proto.SerializeToString() == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--runtime", "onnxrunime"], "did you mean `onnxruntime`?"),
        (["--runtime", "."], "cannot read it"),
        (["--without", "Reul"], "unknown operator `Reul`"),
        (["--without", "com.microsft"], "did you mean `com.microsoft`?"),
    ],
)
def test_unusable_names(run, words, said):
    Path("m.onnxtxt").write_text(MIXED)
    done = run("impact", "m.onnxtxt", *words)
    assert (done.exit_code, said in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("case", "status", "said"),
    [
        ("lstm_layout", 1, "`layout` is 1, and the runtime takes 0"),
        ("random_half", 1, "There is no kernel for `T` = float16"),
        ("status_without_finding", 0, "can run every node"),
    ],
)
def test_cases_on_the_installed_release(run, case, status, said):
    file = CASES / f"{case}.onnxtxt"
    done = run("impact", file, "--runtime", "onnxruntime")
    assert (done.exit_code, said in done.stdout) == (status, True)
    assert loads(opforge.text.parse_model(file.read_text())) == (status == 0)


def old_release(version):
    python = support.environment_python(f"onnxruntime-{version}")
    if not python.exists():
        pytest.skip(f"ONNX Runtime {version} is absent; `make test-full` installs it")
    return python


def loads_in(python, file):
    program = "import onnxruntime, sys; onnxruntime.InferenceSession(sys.argv[1])"
    return subprocess.run([python, "-c", program, file], capture_output=True).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.20", "1.15"])
def test_an_old_release_is_judged_on_the_model_after_the_move(run, version):
    python, case = old_release(version), CASES / "after_the_move.onnxtxt"

    def report(*words):
        done = run("impact", case, "--runtime-python", python, "--format", "json", *words)
        return json.loads(done.stdout)

    before, after = report()["runtime"], report("--to", 17)
    assert before["version"].startswith(version)
    assert (before["opset_supported"], before["nodes_judged"]) == (False, version == "1.20")
    assert (after["runtime"]["supported"], after["migrate"]["ir_version"]) == (True, 8)
    assert run("migrate", case, "out.onnx", "--runtime-python", python).exit_code == 0
    assert loads_in(python, "out.onnx")


@pytest.mark.slow
def test_an_old_release_is_held_to_its_own_schemas(run):
    python, case = old_release("1.20"), CASES / "attention_too_many_inputs.onnxtxt"
    done = run("impact", case, "--runtime-python", python)
    assert (done.exit_code, "takes at most 9 inputs, not 11" in done.stdout) == (1, True)
    assert run("impact", case, "--runtime", "onnxruntime").exit_code == 0
    run("convert", case, "m.onnx")
    assert not loads_in(python, "m.onnx")
