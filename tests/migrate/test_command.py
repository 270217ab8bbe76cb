import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import opforge
from opforge._onnx.rewrite.pattern_set import PatternSet, Step
from tests.migrate.moving import model, operators

TEXT = """\
# The header.
<ir_version: 6, opset_import: ["" : 11]>
g (float[N, 3, 4] x) => (float[N, 3, 4] y) {
  # Scores.
  s = Softmax(x)
  t = Neg(s)  # Turned over.
  y = Exp(t)
}
"""


@pytest.fixture
def migrate(run):
    Path("in.onnxtxt").write_text(TEXT, "utf-8")

    def reported(*words):
        done = run("migrate", *words, "--format", "json")
        return done.exit_code, json.loads(done.stdout)

    return reported


def test_text_keeps_its_comments_with_their_nodes(migrate, run):
    done = run("migrate", "in.onnxtxt", "-", "--to", 13, "--no-verify")
    assert done.stdout.startswith("# The header.\n<ir_version: 7")
    assert "  # Scores.\n  s_Softmax = Softmax" in done.stdout
    assert "  t = Neg(s)  # Turned over.\n" in done.stdout
    assert "unverified, as --no-verify asks" in done.stderr


def test_the_report_has_the_rewrites_and_the_verdict(migrate):
    status, report = migrate("in.onnxtxt", "out.onnx", "--to", 21, "--dim", "N=2")
    assert (status, report["written"], report["verdict"]) == (0, True, "equal")
    assert [(r["operator"], r["line"], r["rules"]) for r in report["rewrites"]] == [
        ("Softmax", 5, ["softmax-axis"])
    ]
    assert report["outputs"][0]["largest_difference"] < 1e-6
    assert onnx.load("out.onnx").ir_version == 10


@pytest.mark.slow
def test_a_wrong_rewrite_is_caught_at_its_first_value(migrate, monkeypatch):
    nothing = Step("nothing", "upgrade", lambda node, rw: None)
    monkeypatch.setattr(PatternSet, "step_for", lambda *_: nothing)
    Path("out.onnx").write_bytes(b"earlier")
    status, report = migrate("in.onnxtxt", "out.onnx", "--to", 13)
    assert (status, report["verdict"], report["first_difference"]) == (1, "different", "s")
    assert Path("out.onnx").read_bytes() == b"earlier"


def test_a_refusal_lists_every_node_and_writes_nothing(migrate, run):
    nodes = "a = Erf(x)\nb = Erf(a)\ny = Neg(b)"
    Path("in.onnxtxt").write_text(
        f'<ir_version: 4, opset_import: ["" : 9]>\ng (int32[2] x) => (int32[2] y) {{\n{nodes}}}'
    )
    status, report = migrate("in.onnxtxt", "out.onnx", "--to", 21)
    assert (status, [(r["line"], r["nearest"]) for r in report["refusals"]]) == (
        1,
        [(3, 12), (4, 12)],
    )
    said = run("migrate", "in.onnxtxt", "out.onnx", "--to", 21).stdout
    assert "line 3: `a`\n      line 4: `b`\n\nEvery node can move with --to 12." in said
    assert not Path("out.onnx").exists()


@pytest.mark.slow
def test_random_inputs_suit_their_use(migrate):
    graph = """(int64[N] ids, float[N] x) => (float[N] y) <float[2] table = {1, 2}> {
        picked = Gather(table, ids)  root = Sqrt(x)
        total = ReduceSum(root)  y = Mul(picked, total) }"""
    onnx.save(model(11, graph), "in.onnx")
    assert migrate("in.onnx", "out.onnx", "--to", 21, "--dim", "N=50")[1]["verdict"] == "equal"


@pytest.mark.parametrize(
    ("arrays", "words", "said"),
    [
        ({"z": np.ones(2)}, (), "the model has no input `z`"),
        ({"x": np.ones((2, 2))}, (), "`x` is float64[2, 2], but the model takes float32[N, 3, 4]"),
        ({}, ("--dim", "M=2"), "no input has a size named `M`"),
        ({}, ("--dim", "N"), "is not NAME=SIZE"),
        ({}, ("--inputs", "in.onnxtxt"), "this is not an .npz file"),
        ({}, ("--to", "99"), "no opset 99"),
        ({}, ("-i", "11", "-i", "21"), "the sources leave out opsets"),
    ],
)
def test_unusable_arguments(migrate, run, arrays, words, said):
    np.savez("inputs.npz", **arrays)
    done = run("migrate", "in.onnxtxt", "out.onnx", "--to", 21, "--inputs", "inputs.npz", *words)
    assert (done.exit_code, said in done.stderr, Path("out.onnx").exists()) == (2, True, False)


def test_a_python_file_is_left_to_convert(migrate, run):
    done = run("migrate", "in.onnxtxt", "out.py", "--to", 21)
    assert (done.exit_code, Path("out.py").exists()) == (2, False)
    assert "`opforge convert`" in done.stderr


def save_with_external_data(path):
    source = model(18, "(float[2,3] x) => (float[?,?] y) { t = Mul(x, w)  y = ReduceMean(t, a) }")
    for name, array in (("w", np.arange(3, dtype="f4")), ("a", np.array([1]))):
        source.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(source, path, save_as_external_data=True, location="weights", size_threshold=0)


@pytest.mark.slow
def test_values_come_from_external_data_which_stays_external(migrate):
    for folder in ("old", "new"):
        Path(folder).mkdir()
    save_with_external_data("old/m.onnx")
    assert migrate("old/m.onnx", "new/m.onnx", "--to", 13)[1]["verdict"] == "equal"
    result = onnx.load("new/m.onnx", load_external_data=False)
    (weight,) = result.graph.initializer
    assert (weight.raw_data, result.graph.node[1].attribute[0].ints) == (b"", [1])
    onnx.checker.check_model("new/m.onnx", full_check=True)


def test_in_python_external_data_takes_its_folder(tmp_path):
    save_with_external_data(tmp_path / "m.onnx")
    source = onnx.load(tmp_path / "m.onnx", load_external_data=False)
    with pytest.raises(opforge.OpforgeError, match="value of `axes`"):
        opforge.migrate(source, 13)
    assert operators(opforge.migrate(source, 13, base_dir=tmp_path).graph) == ["Mul", "ReduceMean"]


def test_a_model_over_2_gib_moves_without_its_weights(migrate):
    source = model(
        11, "(float[1] x) => (float[?] y) { t = Add(x, w)  y = ReduceSum <axes = [0]> (t) }"
    )
    weight = source.graph.initializer.add(
        name="w", data_type=1, dims=[600_000_000], data_location=1
    )
    weight.external_data.add(key="location", value="weights")
    onnx.save(source, "in.onnx")
    with Path("weights").open("wb") as stream:
        stream.truncate(2_400_000_000)
    assert migrate("in.onnx", "out.onnx", "--to", 13, "--no-verify")[0] == 0
    assert onnx.load("out.onnx", load_external_data=False).graph.initializer[0] == weight


def test_impact_says_what_it_can_mend(run):
    graph = "(int32[2] x) => (int32[?] y) { t = Erf(x)  y = Unsqueeze <axes = [0]> (t) }"
    onnx.save(model(11, graph), "m.onnx")
    report = json.loads(run("impact", "m.onnx", "--to", 13, "--format", "json").stdout)
    assert [op["changes"][0]["migrate_can_mend"] for op in report["operators"]] == [False, True]
    said = run("impact", "m.onnx", "--to", 13).stdout
    assert "`opforge migrate` cannot mend this. In opset 13" in said
