"""The verdicts of `migrate`: what ran, what did not, and when the result is written."""

import json
from pathlib import Path

import onnx
import pytest

from opforge._onnx.rewrite.pattern_set import PatternSet, Step
from tests.migrate.moving import model
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("one_child")

MINE = ', "my" : 1'
SOFTMAX = "Softmax <axis = 1> (x)"
BRANCH = """(float[2,3,4] x) => (float[2,3,4] y) <float far = {1e20}> {
    top = ReduceMax <keepdims = 0> (x)  c = Greater(top, far)
    y = If(c) <then_branch = t () => (float[2,3,4] p) { p = Softmax <axis = 1> (x) },
               else_branch = e () => (float[2,3,4] q) { q = Identity(x) }> }"""
LOOP = """(float[2,3,4] x) => (float[2,3,4] y) <int64 never = {0}> {
    y = Loop(never, "", x) <body = b (int64 i, bool c, float[2,3,4] a) => (bool d, float[2,3,4] o)
        { d = Identity(c)  o = Softmax <axis = 1> (a) }> }"""
CALLERS = "(float[2,3,4] x) => (float[2,3,4] y) { y = my.F <a = 2> (x)  unread = my.F <a = 1> (x) }"
FUNCTION = """<domain: "my", opset_import: ["" : 11]>
    F <a> (x) => (y) { y = Softmax <axis: int = @a> (x) }"""
BESIDE_UNKNOWN = "(float[2,3,4] z) => (float[?,?,?] y) <float[?,?,?] x> { x = my.Op(z)  y = %s }"
HIDDEN = {
    "an untaken branch": model(11, BRANCH),
    "a loop of no rounds": model(11, LOOP),
    "one caller of a function": model(11, CALLERS, FUNCTION, MINE),
    "a model that cannot run": model(11, BESIDE_UNKNOWN % SOFTMAX, imports=MINE),
}


@pytest.fixture
def migrate(run):
    def reported(source, *words):
        Path("out.onnx").unlink(missing_ok=True)
        if isinstance(source, onnx.ModelProto):
            onnx.save(source, source := "in.onnx")
        done = run("migrate", source, "out.onnx", *words, "--format", "json")
        report = json.loads(done.stdout)
        assert report["written"] == Path("out.onnx").exists() == (done.exit_code == 0)
        return report

    return reported


@pytest.mark.parametrize("place", HIDDEN)
def test_a_rewrite_is_run_wherever_it_lies(migrate, monkeypatch, place):
    report = migrate(HIDDEN[place], "--to", 13)
    assert (report["verdict"], report["written"]) == ("equal", True)
    assert {rewrite["verdict"] for rewrite in report["rewrites"]} == {"equal"}
    nothing = Step("nothing", "upgrade", lambda node, rewriter: None)
    monkeypatch.setattr(PatternSet, "step_for", lambda *_: nothing)
    report = migrate(HIDDEN[place], "--to", 13, "--allow-unverified")
    assert (report["verdict"], report["written"]) == ("different", False)
    assert "different" in {rewrite["verdict"] for rewrite in report["rewrites"]}


def test_a_rewrite_is_run_though_nothing_is_known_of_its_input(migrate, run):
    graph = """(float[2,8] z, float[8] s) => (float[?,?] y)
        { x = my.Op(z)  y = LayerNormalization(x, s) }"""
    assert migrate(model(17, graph, imports=MINE), "--to", 13)["verdict"] == "equal"
    said = " ".join(run("migrate", "in.onnx", "out.onnx", "--to", 13).stdout.split())
    assert "Verified: each rewrite holds on onnxruntime" in said
    assert "The whole models were not compared: the source does not run" in said


def test_a_rewrite_that_cannot_be_run_is_written_only_on_request(migrate, run):
    operator = """{{name: Op, since: {}, inputs: [{{name: x, type: float}}],
        outputs: [{{name: y, type: float}}], attributes: [{{name: k, type: int, default: {}}}]}}"""
    versions = ", ".join(operator.format(n, n) for n in (1, 2))
    Path("my.yaml").write_text(f"domain: my\noperators: [{versions}]")
    source = model(13, "(float[2] x) => (float[2] y) { y = my.Op(x) }", imports=MINE)
    words = "--to", "my/2", "--source", "my.yaml"
    report = migrate(source, *words)
    assert (report["verdict"], report["written"]) == ("unverified", False)
    assert "the node does not run" in report["rewrites"][0]["reason"]
    assert "--allow-unverified" in run("migrate", "in.onnx", "out.onnx", *words).stdout
    report = migrate(source, *words, "--allow-unverified")
    assert (report["verdict"], report["written"]) == ("unverified", True)


def test_a_model_without_rewrites_is_written_though_it_cannot_run(migrate):
    report = migrate(model(13, BESIDE_UNKNOWN % "Neg(x)", imports=MINE), "--to", 21)
    assert (report["verdict"], report["written"]) == ("unverified", True)
    assert "the source does not run" in report["reason"]


def test_missing_weights_are_unusable_input(run):
    source = model(11, "(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Mul(x, w) }")
    source.graph.initializer[0].ClearField("float_data")
    source.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    source.graph.initializer[0].external_data.add(key="location", value="gone")
    Path("in.onnx").write_bytes(source.SerializeToString())
    done = run("migrate", "in.onnx", "out.onnx", "--to", 13, "--allow-unverified")
    assert (done.exit_code, "`gone`, which does not exist" in done.stderr) == (2, True)
    assert not Path("out.onnx").exists()


def test_a_result_that_the_runtime_cannot_load_says_so_first(run):
    case = ROOT / "tests/rewrite/cases/roialign_without_kernel.onnxtxt"
    done = run("migrate", case, "out.onnx", "--to", 22)
    verdict = done.stdout.split("\n\n")[2]
    assert (done.exit_code, verdict.startswith("onnxruntime")) == (0, True), done.stdout
    assert verdict.index("cannot load the result") < verdict.index("Verified")


CASES = sorted((ROOT / "tests/rewrite/cases").glob("*.onnxtxt"))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_move_that_was_once_wrong_or_wrongly_judged_is_verified(migrate, case):
    command, _, wanted = case.read_text("utf-8").partition("\n")[0].partition(":")
    report = migrate(case, *command.split()[2:])
    if report["refusals"]:
        assert "refused" in wanted
    else:
        assert report["verdict"] == "equal", report["reason"]
