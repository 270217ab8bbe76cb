import json
import subprocess
import sys

import jsonschema
import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge import text
from opforge._base.diagnostics import OpforgeError
from opforge._catalog import json_form
from opforge._readers import own, yaml_file
from opforge._readers.own import layout
from tests.guards import must_see, saw, some
from tests.own.support import ACME, read, revision

FLOAT, DOUBLE = m.TensorType("float32"), m.TensorType("float64")
INT = m.ScalarType("int64")


def attribute(keys):
    return revision(f"attributes: [{{name: a, {keys}}}]").attributes[0]


def test_the_example_field_by_field():
    catalog = opforge.load(ACME)
    (domain,) = catalog.domains
    assert (domain.name, domain.backend, domain.opsets) == ("com.acme", "onnx", (1, 2, 3))
    assert [op.name for op, _ in domain.valid_in(3)] == ["RmsNorm", "ScaledRelu", "Threshold"]
    assert domain.operator("RmsNorm").at(2).since == 1
    relu = domain.operator("ScaledRelu").latest
    assert relu.type_variables == (m.TypeVariable(name="T", allowed=(FLOAT, DOUBLE)),)
    assert [(p.name, p.role, p.presence, p.default, p.choices) for p in relu.parameters] == [
        ("X", "operand", "required", None, ()),
        ("alpha", "attribute", "optional", 1.0, ()),
        ("mode", "attribute", "optional", "fast", ("fast", "exact")),
    ]
    assert relu.examples[0].title == "Doubling the positive values"
    assert domain.operator("RmsNorm").latest.bodies[0].opset == 3
    assert json_form.decode(json_form.encode(catalog).decode(), "saved") == catalog
    assert str(ACME.parent) not in json_form.encode(catalog).decode()


def test_the_code_in_the_example_runs(opforge_cli, tmp_path):
    assert opforge_cli("build", ACME, "-t", "python", "-o", tmp_path).returncode == 0
    (example,) = opforge.load(ACME).operator("ScaledRelu").latest.examples
    subprocess.run([sys.executable, "-c", example.code], cwd=tmp_path / "python", check=True)


X = np.array([[-1, 2], [3, 0.5]], np.float32)
RMS = X / np.sqrt((X * X).mean(-1, keepdims=True) + 0.25)


@pytest.mark.parametrize(
    ("name", "opset", "call", "expected"),
    [
        ("ScaledRelu", 1, "<alpha = 2.0> (x)", 2 * np.maximum(X, 0)),
        ("RmsNorm", 1, "<epsilon = 0.25> (x)", RMS),
        ("RmsNorm", 3, "<epsilon = 0.25> (x, x)", RMS * X),
        ("Threshold", 1, "<level = 1.0, to = 1> (x)", X > 1),
        ("Square", 1, "(x)", X * X),
    ],
)
def test_the_example_bodies_run(name, opset, call, expected):
    model = text.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21, "com.acme" : {opset}]>
        g (float[2, 2] x) => (float[2, 2] y) {{ y = com.acme.{name} {call} }}
        {opforge.load(ACME).operator(name).at(opset).bodies[0].text}""")
    onnx.checker.check_model(model, full_check=True)
    (result,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": X})
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("written", "type_"),
    [
        ("float", FLOAT),
        ("float32", FLOAT),
        ("FLOAT", FLOAT),
        ("tensor(double)", DOUBLE),
        ("tensor(float64)", DOUBLE),
        ("float8e4m3fn", m.TensorType("float8_e4m3fn")),
        ("seq(tensor(float))", m.SequenceType(FLOAT)),
        ("sequence<float32>", m.SequenceType(FLOAT)),
        ("optional(seq(float))", m.OptionalType(m.SequenceType(FLOAT))),
        ("sparse_tensor(float)", m.SparseType("float32")),
        ("'map(string, float)'", m.MapType("string", m.ScalarType("float32"))),
        ("'map(int64, tensor(float))'", m.MapType("int64", FLOAT)),
        ("[float]", FLOAT),
        ("tensor(T)", m.VariableType("T")),
    ],
)
def test_spellings_of_value_types(written, type_):
    found = revision(f"types: {{T: float}}\ninputs: [{{name: x, type: {written}}}]")
    assert found.operands[0].type == type_


def test_several_types_on_one_input_make_a_variable():
    found = revision("inputs: [{name: x, type: [float, double]}, {name: y, type: any}]")
    assert [found.allowed_types(x) for x in found.operands] == [(FLOAT, DOUBLE), ()]
    assert [variable.name for variable in found.type_variables] == ["T_x", "T_y"]


@pytest.mark.parametrize("written", ["ints", "INTS", "list(int)", "list<int64>", "'int[]'"])
def test_spellings_of_a_list_attribute(written):
    assert attribute(f"type: {written}").type == m.ListType(INT)


@pytest.mark.parametrize(
    ("keys", "default"),
    [
        ("type: string, default: no", "no"),
        ("type: string, default: true", "true"),
        ("type: string, default: 1.10", "1.10"),
        ("type: string, default: ''", ""),
        ("type: string, default: off, choices: [on, off]", "off"),
        ("type: strings, default: [no, 007]", ("no", "007")),
        ("type: float, default: 1e-6", 1e-6),
        ("type: float, default: '1e-6'", 1e-6),
        ("type: float, default: 1", 1.0),
        ("type: float, default: -.inf", m.NonFinite("-inf")),
        ("type: float, default: nan", m.NonFinite("nan")),
        ("type: int, default: 0", 0),
        ("type: int, default: -9223372036854775808", -(2**63)),
        ("type: ints, default: []", ()),
        ("type: bool, default: yes", 1),
        ("type: dtype, default: double", "float64"),
        ("type: dtype, default: 7", "int64"),
        ("type: int, default: null", None),
        (
            "type: tensor, default: {dtype: int8, shape: [1, 2], values: [1, -2]}",
            m.TensorValue("int8", (1, 2), (1, -2)),
        ),
    ],
)
def test_the_type_decides_what_a_default_means(keys, default):
    found = attribute(keys)
    assert (found.default, type(found.default)) == (default, type(default))
    assert found.presence == "optional"


def test_an_attribute_is_required_unless_it_says_otherwise():
    assert attribute("type: int").presence == "required"
    assert attribute("type: int, optional: true").presence == "optional"
    assert (attribute("type: bool").type, attribute("type: bool").choices) == (INT, (0, 1))


def test_variadics_and_bindings():
    found = revision("""
        types:
          T: [float]
          U: {allowed: [float, double], like: T, default: double, doc: Out.}
        inputs:
          - {name: a, type: T, optional: true, differentiable: false}
          - {name: rest, type: T, variadic: true, optional: true, homogeneous: false}
        attributes: [{name: to, type: dtype, binds: U, optional: true}, {name: n, type: int}]
        outputs: [{name: ys, type: U, variadic: true, min_count: 2, count_from: n}]
        examples: print(1)
        experimental: true
        meaning_change: It rounds up.
    """)
    first, rest = found.operands
    assert (first.presence, first.traits) == ("optional", ("nondifferentiable",))
    assert rest.many == m.Many(minimum=0, homogeneous=False)
    assert found.results[0].many == m.Many(minimum=2, count_from=("n",))
    assert found.attributes[0].binds == "U"
    assert found.type_variable("U") == m.TypeVariable(
        name="U", allowed=(FLOAT, DOUBLE), like="T", default_dtype="float64", doc="Out."
    )
    assert found.examples == (m.Example(code="print(1)"),)
    assert found.traits == ("experimental",)
    assert found.meaning_changes == (m.MeaningChange(text="It rounds up."),)


def test_a_history_in_any_order():
    (domain,) = read("""
        domain: d
        operators:
          - {name: A, since: 7, removed: Use B.}
          - &first {name: A, since: 2, doc: One., inputs: [{name: x, type: float}]}
          - {name: A, since: 4, deprecated: true}
          - {<<: *first, since: 9}
    """).domains
    assert domain.opsets == tuple(range(2, 10))
    revisions = domain.operator("A").revisions
    assert [(r.since, r.lifecycle, r.lifecycle_note) for r in revisions] == [
        (2, "active", ""),
        (4, "deprecated", ""),
        (7, "removed", "Use B."),
        (9, "active", ""),
    ]
    assert {(r.doc, r.operands[0].name) for r in revisions} == {("One.", "x")}


def test_a_folder_joins_files_and_documents(tmp_path):
    folder = tmp_path / "my ops"
    (folder / "later").mkdir(parents=True)
    (folder / "a.yaml").write_text(
        "domain: z\noperators: [{name: A}]\n---\ndomain: ''\noperators:\n- name: B"
    )
    (folder / "later" / "b.YML").write_text("domain: z\noperators:\n  - {name: A, since: 3}")
    (folder / ".pre-commit-config.yaml").write_text("repos: []")
    (folder / "notes.md").write_text("# Notes")
    catalog = opforge.load(folder)
    assert catalog.sources == (m.Source(name="my ops"),)
    assert [(d.name, d.opsets) for d in catalog.domains] == [("ai.onnx", (1,)), ("z", (1, 2, 3))]
    assert [r.origin for r in catalog.operator("A").revisions] == ["a.yaml", "later/b.YML"]
    assert own.locate(folder) == {
        ("z", "A", 1): (str(folder / "a.yaml"), 2, 20),
        ("ai.onnx", "B", 1): (str(folder / "a.yaml"), 6, 9),
        ("z", "A", 3): (str(folder / "later" / "b.YML"), 3, 12),
    }


def test_a_folder_reports_the_mistakes_of_every_file(tmp_path):
    with pytest.raises(OpforgeError, match=r"no \.yaml or \.yml file"):
        opforge.load(tmp_path)
    (tmp_path / "a.yaml").write_text("domain: [")
    for name in ("b.yaml", "c.yaml"):
        (tmp_path / name).write_text("domain: d\noperators: [{name: A}]")
    with pytest.raises(
        OpforgeError, match=r"(?s)a\.yaml:.*c\.yaml:2:20: .*duplicate.*b\.yaml:2:20"
    ):
        opforge.load(tmp_path)


@given(st.text(st.characters(codec="utf-8")))
def test_text_stays_text(words):
    entry = {"name": "Op", "doc": words}
    entry["attributes"] = [{"name": "a", "type": "string", "default": words}]
    found = read(yaml.dump({"domain": "d", "operators": [entry]})).operator("Op").latest
    assert (found.doc, found.attributes[0].default) == (words.strip(), words)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@must_see("refused", "read")
@given(st.data())
def test_whatever_the_schema_rejects_for_its_structure_the_reader_reports(data):
    document = yaml_file.to_python(yaml_file.load(ACME, ACME.read_bytes()))
    holder, key = data.draw(st.sampled_from(list(_places(document))))
    holder[key] = data.draw(st.sampled_from([[], {}, [[]], [{}], {"a": {}}, "a", ["a"]]))
    try:
        read(json.dumps(document))
    except OpforgeError as error:
        assert all(problem.location.line for problem in some(error.diagnostics))
        saw("refused")
    else:
        saw("read")
        jsonschema.validate(document, json.loads(layout.json_schema()))


def test_the_schema_command(opforge_cli):
    schema = json.loads(opforge_cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(yaml_file.to_python(yaml_file.load(ACME, ACME.read_bytes())))
    for wrong in ({"name": "A", "inptus": []}, {"name": "../A"}, {"name": "A", "since": 0}, {}):
        assert not validator.is_valid({"domain": "d", "operators": [wrong]})
    saved = json.loads(json_form.encode(opforge.load(ACME)))
    jsonschema.validate(saved, json.loads(opforge_cli("schema", "catalog").stdout))
