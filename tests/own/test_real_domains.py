"""Bounds, aliases, choices in any case and bodies by value: in the reader and in the commands."""

import json

import jsonschema
import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opforge
from opforge import text
from opforge._catalog import json_form
from opforge._diff.catalogs import compare_catalogs
from opforge._lsp.analysis.operator_files import operator_file_marks
from opforge._lsp.analysis.projects import Projects
from opforge._readers import yaml_file
from opforge._readers.own import layout
from tests.changes.conftest import run  # noqa: F401
from tests.own.support import assert_errors, operator_file, read
from tests.support import ROOT

REAL = ROOT / "tests/own/cases/real_domain.yaml"
BODY = '<domain: "d", opset_import: ["" : 13]>\nOp (X) => (Y) {\n  Y = Neg(X)\n}\n'
SLOTS = "inputs: [{name: X, type: float}]\noutputs: [{name: Y, type: float}]\n"
MODE = "attributes: [{name: m, type: string, choices: [a, b], any_case: true}]\n"


def source(nodes, domain="com.real"):
    header = f'<ir_version: 10, opset_import: ["" : 21, "{domain}" : 1]>'
    return f"{header}\ng (float[2] x) => (float[2] y) {{ {nodes.replace('$', domain)} }}"


def messages(nodes, domain="com.real"):
    report = opforge.check(text.parse_model(source(nodes, domain)), sources=REAL)
    return [problem.message for problem in report.problems]


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("type: int, maximum: §1.5", "expected an int"),
        ("type: int, maximum: §many", "must be a number"),
        ("type: float, maximum: §.inf", "must be finite"),
        ("type: float, minimum: 2, maximum: §1", "below the `minimum` of 2.0"),
        ("type: float, maximum: 1, default: §1.5", "above the maximum of 1.0"),
        ("type: floats, maximum: §0.5", "`item_maximum` bounds its items"),
        ("type: ints, maximum: 1, default: §[1, 2]", "more than the maximum of 1 items"),
        ("type: ints, item_minimum: 2, default: §[1]", "an item of the default"),
        ("type: int, item_minimum: §2", "only a list of ints or floats"),
        ("type: int, choices: [1], any_case: §true", "strings that have `choices`"),
        ("type: string, choices: [a, §A], any_case: true", "the choice `a` again"),
        ("type: string, choices: [a], default: §A", "not one of the choices"),
        ("type: int, §max: 3", "did you mean `maximum`?"),
    ],
)
def test_a_mistake_in_an_attribute(keys, phrase):
    assert_errors(operator_file(f"attributes: [{{name: a, {keys}}}]"), phrase)


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("body: §nowhere.onnxtxt", "there is no file `nowhere.onnxtxt`"),
        ("body: §body.txt", "a file that ends in `.onnxtxt`"),
        ("body: {§mode: {a: B}}", "no attribute `mode`"),
        (MODE + "body: {m: §B}", "from each value to its body"),
        (MODE + "body: {§m: {a: B}}", "no body for when `m` is `b`"),
        (MODE + "body: {m: {a: B, b: B, §c: B}}", "`c` is not one of the choices"),
        (MODE + "body: {m: {a: B, b: B, §A: B}}", "`a` already has a body"),
        (MODE + "body: {m: {a: B, b: B}, §n: {}}", "has one key"),
        ("attributes: [{name: m, type: int}]\nbody: {§m: {1: B}}", "needs `choices`"),
        ("attributes: [{name: m, type: floats}]\nbody: {§m: {1: B}}", "cannot choose a body"),
        ("attributes: [{name: m, type: bool, optional: true}]\nbody: {§m: {1: B}}", "a default"),
    ],
)
def test_a_mistake_in_a_choice_of_bodies(keys, phrase):
    assert_errors(operator_file(SLOTS + keys.replace("B", json.dumps(BODY))), phrase)


@pytest.mark.parametrize(
    ("aliases", "phrase"),
    [("[§d]", "own name"), ("§ai.onnx.ml", "the standard's"), ("[§e]", "names the domain `e`")],
)
def test_a_mistake_in_an_alias(aliases, phrase):
    operators = "operators: [{name: Op}]\n"
    assert_errors(f"domain: d\naliases: {aliases}\n{operators}---\ndomain: e\n{operators}", phrase)


def test_an_alias_cannot_be_another_sources_domain(tmp_path):
    (tmp_path / "o.yaml").write_text("domain: com.former\noperators: [{name: Op}]")
    with pytest.raises(opforge.OpforgeError, match=r"`com\.former` is an alias of `com\.real`"):
        opforge.load(REAL, tmp_path / "o.yaml")


def test_the_schemas_take_it_and_a_saved_catalog_keeps_it():
    written = yaml_file.to_python(yaml_file.load(REAL, REAL.read_bytes()))
    jsonschema.validate(written, layout.FILE.schema())
    catalog = opforge.load(REAL)
    bodies = catalog.operator("Snap", "com.former").latest.bodies
    assert [body.values for body in bodies] == [("Down",), ("Up", "Ceil"), ("add bias",)]
    saved = json_form.encode(catalog)
    jsonschema.validate(json.loads(saved), json.loads(json_form.schema()))
    assert repr(json_form.decode(saved.decode(), "c.json")) == repr(catalog)


@pytest.mark.parametrize("domain", ["com.real", "com.former"])
@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('mode = "uP", gain = 0.1, taps = [0, 9]', None),
        ("gain = 2.0", None),
        ('mode = "sideways"', '`mode` of `Snap` cannot be `"sideways"`'),
        ("gain = 0.09", "`gain` of `Snap` is at least 0.1"),
        ("gain = inf", "`gain` of `Snap` is at most 2.0"),
        ("gain = nan", "`gain` of `Snap` is at least 0.1"),
        ("taps = [1, 2, 3]", "`taps` of `Snap` is at most 2 values"),
        ("taps = [10]", "each value in `taps` of `Snap` is at most 9"),
    ],
)
def test_check(attributes, message, domain):
    assert messages(f"y = $.Snap <{attributes}> (x)", domain) == [message] * bool(message)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(width=32, allow_subnormal=False) | st.floats(0, 3, width=32))
def test_a_float_is_judged_as_a_node_stores_it(gain):
    model = text.parse_model(source("y = $.Snap <gain = 1.0> (x)"))
    model.graph.node[0].attribute[0].f = gain
    assert opforge.check(model, sources=REAL).errors == (not np.float32(0.1) <= gain <= 2)


def test_migrate_moves_an_alias_and_verifies_each_body(run, tmp_path):  # noqa: F811
    nodes = 'a = $.Snap <mode = "UP"> (x) b = $.Snap(x) s = Sub(a, b) y = Mish(s)'
    (tmp_path / "m.onnxtxt").write_text(source(nodes, "com.former"))
    done = run("migrate", "m.onnxtxt", "n.onnxtxt", "--to", "17", "--source", REAL)
    assert (done.exit_code, "Verified" in done.output) == (0, True), done.output
    moved = opforge.migrate(
        text.parse_model(source(nodes, "com.former")), "com.real/2", sources=REAL
    )
    assert [(entry.domain, entry.version) for entry in moved.opset_import][1:] == [
        ("com.former", 2)
    ]


def test_migrate_refuses_a_value_past_a_new_maximum():
    model = text.parse_model(source("y = $.Snap <gain = 1.5> (x)"))
    with pytest.raises(opforge.OpforgeError, match="`gain` of `Snap` is at most 1"):
        opforge.migrate(model, "com.real/2", sources=REAL)


def test_migrate_replaces_a_carried_body_by_the_one_for_its_value():
    carried = '<domain: "com.real", opset_import: ["" : 21]>\n'
    carried += "Snap <mode> (X, B) => (Y) { Y = Ceil(X) }"
    model = text.parse_model(source('y = $.Snap <mode = "up"> (x)') + carried)
    moved = opforge.migrate(model, "com.real/2", sources=REAL)
    session = onnxruntime.InferenceSession(moved.SerializeToString())
    assert session.run(None, {"x": np.float32([0.5, -1.5])})[0].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("old", "new", "rule", "opposite"),
    [
        ("maximum: 2}", "maximum: 1.5}", "range-narrowed", "range-widened"),
        (", item_maximum: 9", "", "range-widened", "range-narrowed"),
        ("[Down, Up], d", "[Down, Up], any_case: true, d", "choices-widened", "choices-narrowed"),
        ("[com.former]", "[]", "alias-removed", "alias-added"),
        ("Floor(X)", "Round(X)", "body-changed", "body-changed"),
    ],
)
def test_diff(old, new, rule, opposite):
    written = REAL.read_text("utf-8")
    before, after = read(written), read(written.replace(old, new))
    assert {f.change.rule for f in compare_catalogs(before, after)} == {rule}
    assert {f.change.rule for f in compare_catalogs(after, before)} == {opposite}


def test_a_domain_that_keeps_its_old_name_as_an_alias_breaks_no_model():
    before = read("domain: old\noperators: [{name: Op}]")
    after = read("domain: new\naliases: old\noperators: [{name: Op}]")
    assert [f.change.rule for f in compare_catalogs(before, after)] == ["alias-added"]


def test_the_pages(run, tmp_path):  # noqa: F811
    assert run("build", REAL, "-t", "site", "-o", "out").exit_code == 0
    page = next((tmp_path / "out").rglob("Snap.html")).read_text("utf-8")
    shown = run("show", "Snap", "--source", REAL).stdout
    for phrase in ("com.former", "letter case", "maximum", "here mode is", "Ceil"):
        assert phrase in page
        assert phrase in shown


def test_a_body_in_a_file_of_its_own(tmp_path):
    file, body = tmp_path / "ops.yaml", tmp_path / "bodies" / "op.onnxtxt"
    file.write_text(operator_file(SLOTS + "body: bodies/op.onnxtxt"))
    body.parent.mkdir()
    body.write_text(BODY.replace("\n", "\r\n"), "utf-16", newline="")
    assert opforge.load(file).operator("Op").latest.bodies[0].text == BODY
    model = text.parse_model(source("y = $.Op(x)", "d"))
    assert opforge.check(model, sources=file).problems == ()

    (tmp_path / "pyproject.toml").write_text('[tool.opforge]\nsources = ["ops.yaml"]')
    projects = Projects()
    assert projects.of(tmp_path).problems == []
    body.write_text(BODY.replace("Neg(X)", "Neg(Z)"))
    with pytest.raises(opforge.OpforgeError, match=r"op\.onnxtxt:3:11: error: .*`Z`"):
        opforge.check(model, sources=file)
    assert projects.of(tmp_path).problems
    (mark,) = operator_file_marks(file.read_text(), file, projects.of(tmp_path))
    assert "op.onnxtxt:3:11" in mark.message
    assert file.read_text()[mark.span[0] :].startswith("bodies/op.onnxtxt")
