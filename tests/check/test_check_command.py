import json
from pathlib import Path

import onnx
import pytest

from tests.changes.building import model, model_text
from tests.support import ROOT

GOOD, BAD = model_text(21, "y = Relu(x)"), model_text(21, "y = Relu(xx)")
ACME = ROOT / "examples/acme/operators.yaml"


@pytest.fixture
def check(run):
    def on(text, *options, encoding="utf-8"):
        Path("m.onnxtxt").write_bytes(text.encode(encoding))
        return run("check", "m.onnxtxt", *options)

    return on


def problems(done):
    return json.loads(done.stdout)["problems"]


def test_a_sound_file_prints_no_result(check):
    done = check(GOOD)
    assert (done.exit_code, done.stdout, done.stderr) == (0, "", "No problems in 1 file.\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_problem_points_at_its_line(check, encoding):
    done = check(BAD.replace("\n", "\r\n"), encoding=encoding)
    assert done.exit_code == 1
    assert done.stdout.splitlines() == [
        "m.onnxtxt:3:10: error: `xx` is undefined",
        "    y = Relu(xx)",
        "             ^",
        "  hint: did you mean `x`?",
    ]


@pytest.mark.parametrize(
    ("form", "said"),
    [
        (
            "github",
            "::error file=m.onnxtxt,line=3,col=10,title=undefined-name::`xx` is undefined%0A",
        ),
        ("markdown", "- `m.onnxtxt:3:10` **error**: `xx` is undefined; did you mean `x`?"),
        ("json", '"line": 3,\n      "column": 10,'),
    ],
)
def test_formats(check, form, said):
    assert said in check(BAD, "--format", form).stdout


def test_a_warning_fails_only_under_strict(check):
    source = model_text(21, "y = Constant <value = float16[2] {1, 2}> ()")
    assert (check(source).exit_code, check(source, "--strict").exit_code) == (0, 1)


def test_every_file_is_checked_whatever_came_before(run):
    Path("syntax.onnxtxt").write_text("g (float x")
    Path("cut.onnx").write_bytes(model(21, "y = Relu(x)").SerializeToString()[:20])
    onnx.save(model(21, "y = Relu(xx)"), "a model.onnx")
    assert run("check", "syntax.onnxtxt").exit_code == 1
    files = ("absent.onnx", "cut.onnx", "syntax.onnxtxt", "a model.onnx")
    done = run("check", *files, "--format", "json")
    assert done.exit_code == 2
    assert {p["file"]: p["rule"] for p in problems(done)} == dict(
        zip(files, ("unreadable", "unreadable", "syntax", "undefined-name"), strict=True)
    )
    assert problems(done)[-1]["where"] == "at graph.node[0].input[0], the node `y`"


def acme(node, opset=1):
    return model_text(21, f"y = com.acme.{node}", imports=f', "com.acme" : {opset}')


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        (acme("ScaledRelu <alpha = 2.0> (x)"), []),
        (acme('ScaledRelu <mode = "slow"> (x)'), ["attribute-value"]),
        (acme("ScaleRelu(x)"), ["unknown-operator"]),
        (acme("Square(x)", opset=3), ["removed-operator"]),
        (acme("Threshold <level = 0.5> (x)  z = Sqrt(y)"), ["type-constraint"]),
    ],
)
def test_a_source_adds_to_the_standard(check, source, rules):
    done = check(source, "--source", ACME, "--format", "json")
    assert [problem["rule"] for problem in problems(done)] == rules


def test_a_deprecated_operator_is_a_warning(check):
    slots = "inputs: [{name: X, type: float}], outputs: [{name: Y, type: float}]"
    entry = f"{{name: Old, since: 1, deprecated: Use New., {slots}}}"
    Path("ops.yaml").write_text(f"domain: com.acme\noperators: [{entry}]")
    done = check(acme("Old(x)"), "--source", "ops.yaml")
    assert (done.exit_code, "hint: Use New." in done.stdout) == (0, True)


def test_the_standard_as_a_source_takes_the_place_of_the_installed_one(check):
    done = check(model_text(21, "y = Gelu(x)"), "--source", "onnx@17", "--format", "json")
    assert {problem["rule"] for problem in problems(done)} == {"unknown-opset", "unknown-operator"}


@pytest.mark.slow
def test_the_operators_of_onnxruntime(check):
    source = model_text(21, "y = com.microsoft.FastGelu(x, x, x)", imports=', "com.microsoft" : 1')
    assert "takes 1 to 2 inputs" in check(source).stdout
    assert "takes 1 to 2 inputs" in check(source, "--source", "onnxruntime").stdout


def test_the_text_cases(run, shared):
    folder = shared / "cases/text"
    cases = json.loads((folder / "cases.json").read_text("utf-8"))
    found = problems(run("check", *(folder / case["file"] for case in cases), "--format", "json"))
    for case in cases:
        own = [problem for problem in found if Path(problem["file"]).name == case["file"]]
        errors = [problem for problem in own if problem["severity"] == "error"]
        verdict = "accept" if not errors else "reject" if errors[0]["rule"] == "syntax" else "check"
        assert verdict == case["expect"], case["file"]
        assert all(problem["line"] for problem in own)
        if "warn" in case["right_result"]:
            assert {p["rule"] for p in own} & {"float-bits", "dropped-backslash"}, case["file"]


@pytest.mark.slow
def test_a_real_model_from_standard_input(opforge_cli, minilm):
    with minilm.open("rb") as stream:
        done = opforge_cli("check", "-", stdin=stream)
    assert (done.returncode, done.stdout) == (0, "")
