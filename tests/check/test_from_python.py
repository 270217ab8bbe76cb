"""`opforge.check`, and the catalog that a model is held against."""

import json

import msgspec
import onnx
import pytest

import opforge
from opforge import reports, text
from opforge._lsp.analysis.snapshot import Snapshot
from opforge._readers import standard as reader
from opforge._readers.standard import catalog_for, load_standard

OWN = "domain: {}\noperators:\n  - name: {}\n    inputs: [{{name: X, type: float}}]\n"
OWN += "    outputs: [{{name: Y, type: float}}]\n"


def source(nodes, opset=14, more="", functions=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}{more}]>\n'
    inputs = "float[2,4] x, float[4] s, bool c"
    return f"{header}g ({inputs}) => (float[2,4] y) {{\n  {nodes}\n}}\n{functions}"


def rules(model, **options):
    return [p.rule for p in opforge.check(text.parse_model(model), **options).problems]


MICROSOFT = ', "com.microsoft" : 1'
ACME = source("y = com.acme.Twice(x)", more=', "com.acme" : 1')
BRANCH = "b () => (float[2,4] z) { z = SimplifiedLayerNormalization(x, s) }"
USERS = {
    "own domain": source("y = com.microsoft.FastGelu(x)", more=MICROSOFT),
    "standard name": source("y = com.microsoft.Gelu(x)", more=MICROSOFT),
    "default domain": source("y = SimplifiedLayerNormalization(x, s)"),
    "branch": source(f"y = If <then_branch = {BRANCH}, else_branch = {BRANCH}> (c)"),
    "function": source(
        "y = f.F(x)",
        more=', "f" : 1',
        functions='<domain: "f", opset_import: ["com.microsoft" : 1]>\n'
        "F (a) => (b) { b = com.microsoft.Gelu(a) }",
    ),
    "optimised": source("n = LayerNormalization(x, s) y = com.microsoft.Gelu(n)", more=MICROSOFT),
}


def test_the_report_is_that_of_the_command(run, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(source("y = LeakyRelu <alpha = 2> (x)"))
    report = opforge.check("m.onnxtxt")
    assert isinstance(report, reports.CheckReport)
    assert isinstance(report.problems[0], reports.Problem)
    assert (report.errors, report.warnings, report.problems[0].line) == (1, 0, 3)
    assert str(report.problems[0]).startswith("m.onnxtxt:3:18: error: `alpha`")
    printed = json.loads(run("check", "m.onnxtxt", "--format", "json").stdout)
    assert json.loads(msgspec.json.encode(report)) == printed


def test_a_proto_has_paths_for_lines():
    (problem,) = opforge.check(text.parse_model(source("y = Rellu(x)"))).problems
    assert (problem.line, problem.hint) == (None, "did you mean `Relu`?")
    assert "graph.node[0]" in problem.where


@pytest.mark.parametrize("model", ["no-such.onnx", b"bytes", None])
def test_what_is_no_model_raises(model):
    with pytest.raises(opforge.OpforgeError):
        opforge.check(model)


@pytest.mark.parametrize("model", USERS.values(), ids=USERS)
def test_the_runtime_is_known_where_a_model_uses_it(model, standard):
    assert rules(model) == []
    assert Snapshot(model, standard).walked.problems == []
    assert catalog_for(text.parse_model(model)).domain("com.microsoft")


def test_other_models_do_not_read_the_runtime(monkeypatch):
    standard = load_standard()
    monkeypatch.setattr(reader, "read_framework", None)
    local = '<domain: "com.microsoft", opset_import: ["" : 14]>\nGelu (a) => (b) { b = Relu(a) }'
    for model in (
        source("y = Relu(x)", more=MICROSOFT),
        source("y = LayerNormalization(x, s)", 17),
        source("y = com.microsoft.Gelu(x)", more=MICROSOFT, functions=local),
        ACME,
    ):
        assert catalog_for(text.parse_model(model)) is standard


def test_only_check_holds_an_early_operator_against_a_model():
    model = source("y = LayerNormalization(x, s)")
    assert rules(model) == ["unknown-operator"]
    assert rules(model, sources="onnxruntime") == []
    assert catalog_for(text.parse_model(model)).operator("LayerNormalization").at(14)


def test_without_the_runtime_its_domain_is_unknown(monkeypatch):
    monkeypatch.setattr(reader.importlib.util, "find_spec", lambda name: None)
    assert rules(USERS["own domain"]) == ["unknown-domain"]


def test_an_own_description_beats_the_runtimes(tmp_path):
    (tmp_path / "o.yaml").write_text(OWN.format("com.microsoft", "FastGelu"))
    model = source("g = com.microsoft.Gelu(x) y = com.microsoft.FastGelu(g, s)", more=MICROSOFT)
    assert rules(model) == []
    assert rules(model, sources=tmp_path / "o.yaml") == ["arity"]


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_source_is_read_again_only_when_it_changes(tmp_path, monkeypatch, as_folder):
    file = tmp_path / "o.yaml"
    file.write_text(OWN.format("com.acme", "Twice"))
    named = tmp_path if as_folder else file
    assert rules(ACME, sources=named) == []
    with monkeypatch.context() as patch:
        patch.setattr(reader, "read_sources", None)
        patch.setattr(reader, "read_framework", None)
        assert rules(ACME, sources=[named]) == []
    file.write_text(OWN.format("com.acme", "Twine"))
    assert rules(ACME, sources=named) == ["unknown-operator"]


def test_a_schema_that_is_registered_or_replaced_is_seen():
    schema = onnx.defs.OpSchema
    one = [schema.FormalParameter("X", "tensor(float)")]
    assert rules(ACME) == ["unknown-domain"]
    for inputs, expected in ((one, []), ([], ["arity"])):
        onnx.defs.register_schema(schema("Twice", "com.acme", 1, inputs=inputs, outputs=one))
        try:
            assert rules(ACME) == expected
        finally:
            onnx.defs.deregister_schema("Twice", 1, "com.acme")
