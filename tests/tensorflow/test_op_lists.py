"""OpLists and ApiDefs, on files of our own and with no TensorFlow."""

import json
from pathlib import Path

import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.compat.proto import op_def_pb2

import opforge
from opforge import model as m
from opforge._readers.options import ReadOptions
from opforge._readers.tensorflow import read_op_list
from opforge._readers.tensorflow.docs import markdown
from tests.guards import must_see, saw

DATA = Path(__file__).parent / "data"
OPS, API = DATA / "ops.pbtxt", DATA / "api_def"


def revisions(*api_defs, source=OPS):
    catalog = opforge.load(source, api_def=api_defs, hidden=True)
    return {operator.name: operator.latest for _, operator in catalog.operators()}


def by_name(revision):
    return {p.name: p for p in revision.parameters + revision.results}


def read(text):
    catalog = read_op_list(Path("ops.pbtxt"), text.encode(), ReadOptions(), binary=False)
    return catalog.domains[0].operators[0].latest


def binary_ops():
    return text_format.Parse(OPS.read_text(), op_def_pb2.OpList()).SerializeToString()


def test_type_and_count_attributes_are_tied_to_their_inputs():
    blend = revisions()["Blend"]
    found = by_name(blend)
    assert found["layers"].type == m.VariableType("T")
    assert found["layers"].many == m.Many(minimum=2, count_from=("N",))
    assert found["weights"].type == m.TensorType("float16")
    assert {a.name: a.presence for a in blend.attributes} == {
        **dict.fromkeys(("N", "T"), "derived"),
        **dict.fromkeys(("out_type", "mode", "gain"), "optional"),
        "passes": "required",
    }
    assert (found["T"].binds, found["T"].default) == ("T", "float32")
    assert blend.type_variables == (
        m.TypeVariable(name="T", allowed=(m.TensorType("float32"), m.TensorType("qint8"))),
        m.TypeVariable(name="out_type"),
    )
    assert (found["mode"].choices, found["gain"].default) == (("add", "screen"), 0.01)
    assert (found["passes"].minimum, found["gain"].minimum) == (0, None)
    assert blend.traits == ("commutative", "aggregate")
    assert blend.doc == "Blends layers.\n\nIn the order given."


def test_type_lists_refs_and_handles():
    relay = revisions()["Relay"]
    found = by_name(relay)
    assert found["in"].many == m.Many(minimum=1, homogeneous=False, count_from=("Tin",))
    assert [a.presence for a in relay.attributes] == ["derived", "required", "optional"]
    assert (found["Tout"].type, found["Tout"].choices) == (m.ListType(m.DTypeType()), ("bool",))
    assert found["var"].traits == ("ref",)
    assert found["handle"].extras == {
        "full_type": "dataset[var(Tout)]",
        "handle_data": ["float32 [2]"],
    }
    assert relay.extras == {"control_outputs": ["done"]}


def test_defaults_of_every_kind():
    assert {a.name: a.default for a in revisions()["Defaults"].attributes} == {
        "ceiling": m.NonFinite("inf"),
        "magic": m.Binary(b"\xff\0"),
        "flag": False,
        "anything": m.ShapeValue(None),
        "rows": m.ShapeValue((-1, 3)),
        "colour": m.TensorValue("uint8", (3,), (9, 0, 0)),
        "on_error": m.Expression("Ignore"),
        "strides": (1, -2),
        "scales": (0.5,),
        "labels": (),
        "switches": (True,),
        "shapes": (m.ShapeValue(()),),
        "tensors": None,
        "branches": None,
    }


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("dtype: DT_HALF half_val: 15360", m.TensorValue("float16", (), (1.0,))),
        ("dtype: DT_BFLOAT16 half_val: 16320", m.TensorValue("bfloat16", (), (1.5,))),
        (r'dtype: DT_INT16 tensor_content: "\377\377"', m.TensorValue("int16", (), (-1,))),
        ('dtype: DT_STRING string_val: "a"', m.TensorValue("string", (), ("a",))),
        ("dtype: DT_BOOL", m.TensorValue("bool", (), (False,))),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2]", m.Expression("complex64[] {1.0, 2.0}")),
        (
            "dtype: DT_INT32 tensor_shape { dim { size: 1000000000000 } } int_val: 7",
            m.Expression("int32[1000000000000] {7}"),
        ),
    ],
)
def test_tensor_defaults(fields, expected):
    attr = f'name: "t" type: "tensor" default_value {{ tensor {{ {fields} }} }}'
    assert read(f'op {{ name: "A" attr {{ {attr} }} }}').attributes[0].default == expected


def test_deprecation_counts_against_the_graph_version():
    found = revisions(API)
    assert [(found[n].lifecycle, found[n].lifecycle_note) for n in ("Gone", "Going", "Relay")] == [
        ("removed", "Use Blend."),
        ("deprecated", "Use Relay."),
        ("deprecated", "Too slow."),
    ]


def test_what_is_left_out_is_recorded():
    catalog = opforge.load(OPS, api_def=[API])
    assert [op.name for _, op in catalog.operators()] == ["Blend", "Defaults", "Going", "Relay"]
    assert {omission.operator: omission.reason for omission in catalog.omitted} == {
        "Gone": "deprecated",
        "Plumbing": "hidden",
        "Scaffold": "skipped",
        "_Send": "internal",
    }


def test_api_defs_give_docs_and_a_surface():
    blend = revisions(API)["Blend"]
    found = by_name(blend)
    assert blend.surface == m.Surface(
        endpoints=("image.Blend", "Mix"), argument_order=("weights", "layers")
    )
    assert blend.extras == {"deprecated_endpoints": ["Mix"]}
    assert (found["layers"].api_name, found["layers"].doc) == (
        "images",
        'The "layers", as in C:\\new',
    )
    assert found["weights"].doc == "One for each layer."
    gain = found["gain"]
    assert (gain.api_name, gain.api_default, gain.default) == ("strength", 0.5, 0.01)
    assert blend.doc == (
        "Mixes images.\n\nLayers: \\\\(y = \\sum_i w_i x_i\\\\) # not a comment\n\n"
        "```pycon\n>>> blend([a, b], w)\n[1, 2]\n```\n\nThat is all."
    )


def test_later_api_defs_override_only_what_they_state(tmp_path):
    later = tmp_path / "later.pbtxt"
    later.write_text(
        'op { graph_op_name: "Plumbing" visibility: VISIBLE }'
        'op { graph_op_name: "Blend" endpoint { name: "Merge" } description: "Middle."'
        ' in_arg { name: "layers" description: "New." } }'
        'op { graph_op_name: "Blend" description_prefix: "Before." description_suffix: "After." }'
    )
    found = revisions(API, later)
    layers = found["Blend"].operands[0]
    assert found["Plumbing"].surface.visibility == "visible"
    assert found["Blend"].surface.endpoints == ("Merge",)
    assert found["Blend"].doc == "Mixes images.\n\nBefore.\nMiddle.\nAfter."
    assert (layers.api_name, layers.doc) == ("images", "New.")
    assert revisions(later, API)["Plumbing"].surface.visibility == "hidden"


def test_show_finds_an_op_by_its_endpoint(opforge_cli):
    done = opforge_cli("show", "image.Blend", "--source", OPS, "--api-def", API)
    assert done.returncode == 0, done.stderr
    assert "Mixes images." in done.stdout


def test_list_takes_hidden(opforge_cli):
    done = opforge_cli("list", OPS, "--hidden", "--format", "json")
    assert [row["name"] for row in json.loads(done.stdout)] == list(revisions())


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["crlf", "bom", "utf-16", "no last newline"],
)
def test_files_as_people_save_them(save, tmp_path):
    folder = tmp_path / "my api défs"
    folder.mkdir()
    for file in API.iterdir():
        (folder / file.name).write_bytes(save(file.read_text()))
    (folder / "._others.pbtxt").write_bytes(b"\0\5\x16\7")
    (folder / "README.md").write_text("Not an ApiDef.")
    (tmp_path / OPS.name).write_bytes(save(OPS.read_text()))
    assert revisions(folder, source=tmp_path / OPS.name) == revisions(API)


def test_binary_reads_as_text_does(tmp_path):
    (tmp_path / OPS.name).write_bytes(binary_ops())
    assert revisions(API, source=tmp_path / OPS.name) == revisions(API)


@must_see("refused", "read")
@given(st.data())
def test_a_damaged_binary_file_is_read_or_refused_by_name(data):
    damaged = bytearray(binary_ops())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        catalog = read_op_list(Path("ops.pb"), bytes(damaged), ReadOptions(), binary=True)
    except opforge.OpforgeError as error:
        assert str(error).startswith("ops.pb: error: ")
        saw("refused")
    else:
        saw("read")
        assert catalog.sources == (m.Source(name="ops.pb"),)


def test_a_truncated_binary_file(tmp_path):
    (tmp_path / "ops.pb").write_bytes(binary_ops()[:100])
    with pytest.raises(opforge.OpforgeError, match=r"ops\.pb: error: .* cut short"):
        opforge.load(tmp_path / "ops.pb")


def test_what_a_later_tensorflow_adds_stops_nothing():
    revision = read(
        'op { name: "A" input_arg { name: "x" type: DT_FLOAT6_E2M3FN }'
        ' input_arg { name: "y" type: 77 } attr { name: "a" type: "map(int)" } }'
    )
    assert [p.type for p in revision.parameters] == [
        m.TensorType("float6_e2m3fn"),
        m.TensorType("dtype_77"),
        m.UnknownType("map(int)"),
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('} op { name: "A"', "2:3: error: there is already an op named `A`"),
        ("} op {", "2:3: error: an op has no name"),
        ('attr { name: "a" }', "2:1: error: `a` of `A` has no type"),
        ('input_arg { name: "x" }', "2:1: error: `x` of `A` needs exactly one of"),
        ('input_arg { name: "x" type_attr: "T" }', "2:1: error: .* needs an attribute `T` of type"),
        ('attr { name: "a" type: "int" default_value { s: "1" } }', "2:1: .* string, not int"),
        ('attr { name: "a" type: "int" default_value { i: 1 b: true } }', "2:1: .* several types"),
        ('graph_op_name: "A"', "2:1: error: OpDef has no field .*\n.* --api-def"),
    ],
)
def test_an_inconsistent_op(body, message):
    with pytest.raises(opforge.OpforgeError, match=rf"^ops\.pbtxt:{message}"):
        read(f'op {{ name: "A"\n{body} }}')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('in_arg { name: "layer" }', "5:1: error: `Blend` has no input `layer`\n.*`layers`"),
        ('attr { name: "gain" default_value { i: 1 } }', "5:21: .* of type int, not float"),
        ('arg_order: "layers"', "1:1: error: `arg_order` must name each input"),
        ("visibility: HIDEN", "5:13: error: expected a visibility, found `HIDEN`\n.*`HIDDEN`"),
        ("endpoint {}", "5:1: error: this endpoint has no name"),
        ("summary: <<END\n  END", "5:10: error: this heredoc has no closing `END`"),
    ],
)
def test_a_faulty_api_def_is_located_past_its_heredocs(body, message, tmp_path):
    file = tmp_path / "api.pbtxt"
    file.write_text(f'op {{ graph_op_name: "Blend" description: <<END\none\ntwo\nEND\n{body} }}')
    with pytest.raises(opforge.OpforgeError, match=rf"api\.pbtxt:{message}"):
        revisions(file)


def test_an_api_def_path_with_nothing_to_read(tmp_path):
    with pytest.raises(opforge.OpforgeError, match="this folder has no ApiDef files"):
        revisions(tmp_path)
    with pytest.raises(opforge.OpforgeError, match=r"absent: error: cannot read it"):
        revisions(tmp_path / "absent")


def test_a_missing_tensorflow_is_one_line(opforge_cli):
    done = opforge_cli("list", "tensorflow")
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert "pip install tensorflow" in line
    assert "--python" in line


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("  One.\n\n    two\n", "One.\n\n  two"),
        ("```\n>>> 1\n```", "```\n>>> 1\n```"),
        ("So:\n  >>> f('```')\n  1", "So:\n````pycon\n>>> f('```')\n1\n````"),
        ("a >>> b", "a >>> b"),
    ],
)
def test_docs_become_markdown(doc, expected):
    assert markdown(doc) == expected
