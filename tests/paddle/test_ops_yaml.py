"""ops.yaml and its companions, on files of our own."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._catalog import json_form
from opforge._readers.paddle import read_yaml, signatures

DATA = Path(__file__).parent / "data"


def revisions(path=DATA / "ops.yaml"):
    return {operator.name: operator.latest for _, operator in opforge.load(path).operators()}


def test_parameters_keep_their_order_types_and_defaults():
    blend = revisions()["blend"]
    assert blend.traits == ("positional",)
    assert [(p.name, p.role, p.type, p.presence, p.default) for p in blend.parameters] == [
        ("layers", "operand", m.TensorType(), "required", None),
        ("gain", "attribute", m.ScalarType("float32"), "optional", 0.1),
        ("mask", "operand", m.TensorType(), "optional", None),
        ("axes", "attribute", m.ListType(m.ScalarType("int64")), "optional", ()),
        ("bias", "attribute", m.ScalarType("float64"), "optional", 1e-8),
        ("mode", "attribute", m.ScalarType("string"), "optional", "a, b"),
        ("dtype", "attribute", m.DTypeType(), "optional", "float16"),
        ("place", "attribute", m.OpaqueType("Place"), "optional", m.Expression("CPUPlace()")),
    ]
    assert blend.parameters[0].many == m.Many()


def test_results():
    found = revisions()
    assert [(r.name, r.presence, r.traits, r.many) for r in found["blend"].results] == [
        ("out", "required", (), None),
        ("scratch", "required", ("intermediate",), None),
        ("parts", "optional", (), m.Many(count_from=("layers",))),
    ]
    (pieces,) = found["chop"].results
    assert (pieces.name, pieces.many, pieces.extras) == ("out", m.Many(), {"count": "num * 2"})


def test_legacy_names_and_other_keys_are_kept():
    blend = revisions()["blend"]
    assert blend.surface.endpoints == ("blend", "elementwise_blend")
    assert blend.extras == {
        "kernel": {"func": "blend", "data_type": "layers"},
        "inplace": "(mask -> out)",
        "traits": "second",
        "legacy_name": "elementwise_blend",
        "legacy_backward": "blend_grad (elementwise_blend_grad)",
        "legacy_extra": {"attrs": ["bool use_fast = false"]},
    }
    assert {p.name: p.extras for p in blend.parameters + blend.results if p.extras} == {
        "layers": {"legacy_name": "X"},
        "mask": {"legacy_name": "Mask"},
        "axes": {"declared_as": "IntArray", "legacy_name": "dim", "legacy_data_type": "int"},
        "bias": {"declared_as": "Scalar(double)", "legacy_tensor_name": "BiasTensor"},
        "out": {"legacy_name": "Out"},
    }
    assert blend.parameters[3].traits == ("support_tensor",)


def test_version_notes_follow_a_legacy_name():
    assert revisions()["blend"].notes == (
        "Version 1: Add a bias. Adds the attribute `bias` (default `0.0`): Added to the result.",
        "Version 2: Tidy up. Removes the input `Old`: Unused. Fixes a bug: Empty layers crashed.",
    )


def test_a_legacy_name_that_another_operator_now_has_stays_with_that_one():
    found = revisions()
    assert (found["chop"].surface.endpoints, found["chop"].notes) == ((), ())
    assert found["chop"].extras == {"legacy_name": "total"}
    assert found["total"].notes == ("Version 1: Add an output. Adds the output `out`.",)


def test_companions_are_optional_and_not_for_sparse_operators(tmp_path):
    assert revisions(Path(shutil.copy(DATA / "ops.yaml", tmp_path)))["blend"].notes == ()
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    sparse = (tmp_path / "ops.yaml").rename(tmp_path / "sparse_ops.yaml")
    assert revisions(sparse)["blend"].notes == ()


def test_backward_operators():
    text = b"- backward_op : g\n  forward : f (Tensor x) -> Tensor\n  args : ()\n  output :\n"
    revision = read_yaml(Path("absent/backward.yaml"), text).operator("g").latest
    assert (revision.parameters, revision.results) == ((), ())
    assert revision.extras == {"forward": "f (Tensor x) -> Tensor"}


def test_as_windows_saves_it(tmp_path):
    for file in DATA.iterdir():
        (tmp_path / file.name).write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert revisions(tmp_path / "ops.yaml") == revisions()


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("float a = 1.0f/8", 0.125),
        ("float a = 1/8", 0.0),
        ("float a = .5f", 0.5),
        ("float a = 2", 2.0),
        ("float a = 1e99", m.NonFinite("inf")),
        ("int a = (2 << 12) - 1", 8191),
        ("int a = -7 / 2", -3),
        ("int a = true", 1),
        ("int64_t a = 10000L", 10000),
        ("int64_t a = INT64_MAX", 2**63 - 1),
        ("Scalar a = false", False),
        ("Scalar a = 0.9f", 0.9),
        ("int[] a = {1,-2}", (1, -2)),
        ('str[] a = {"x,", "}"}', ("x,", "}")),
        (r'str a = "say \"no\" twice"', 'say "no" twice'),
        ("DataType a = phi::DataType::BFLOAT16", "bfloat16"),
        ("DataType a = DataType::UNDEFINED", m.Expression("DataType::UNDEFINED")),
        ("int a = Limit(1, 2)", m.Expression("Limit(1, 2)")),
        ("int a = 1 / 0", m.Expression("1 / 0")),
        ("int a = 9 ** 9 ** 9", m.Expression("9 ** 9 ** 9")),
        ("int a = 1 << 99999999999", m.Expression("1 << 99999999999")),
        ("int a = 1e999", m.Expression("1e999")),
        (r'str a = "\ud800"', m.Expression(r'"\ud800"')),
    ],
)
def test_defaults(declaration, expected):
    (parameter,) = signatures.parse_args(f"({declaration})")
    assert (parameter.default, type(parameter.default)) == (expected, type(expected))


@given(
    st.text(), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False, allow_infinity=False)
)
def test_any_literal(text, whole, real):
    args = f"(str a = {json.dumps(text)}, int64_t b={whole} ,double c = {real!r})"
    assert [p.default for p in signatures.parse_args(args)] == [text, whole, real]


def test_a_type_of_a_later_paddle_stops_nothing():
    assert signatures.parse_args("(Quaternion q)")[0].type == m.UnknownType("Quaternion")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ops", "Tensor mask", "Tensr mask", "4:47: error: unknown type `Tensr`\n.*`Tensor`"),
        ("ops", "str mode", "mode", "5:31: error: expected `type name`"),
        ("ops", "0.1f, Tensor", "0.1f Tensor", "4:41: error: a comma is missing"),
        ("ops", '"a, b"', '"a, b', "5:42: error: this string has no closing quote"),
        ("ops", "axes = {}", "axes = {", "4:76: error: this `{` is never closed"),
        ("ops", "int num", "int x", "17:21: error: the name `x` is used twice"),
        ("ops", "(Tensor x)", "Tensor x", "21:10: error: `args` must be in parentheses"),
        ("ops", "(Tensor x)", "(Tensor x = 1)", "21:11: error: the tensor `x` cannot have"),
        ("ops", "(Tensor x)", "[Tensor x]", "21:10: error: expected text here"),
        ("ops", "Tensor(scratch)", "int(scratch)", r"6:26: error: expected `Tensor\(name\)`"),
        (
            "ops",
            "mask, parts",
            "mask, prats",
            "10:20: error: `optional` names `prats`.*\n.*`parts`",
        ),
        ("ops", "optional :", "optinal :", "10:3: error: unknown key `optinal`\n.*`optional`"),
        ("ops", "op : total", "op : chop", "20:8: error: there is already an operator"),
        ("ops", "op : total", "op : ../total", "20:8: error: `../total` is not an operator's name"),
        ("ops", "- op : total", "  op : total", "20:3: error: duplicate key `op`"),
        ("ops", "  output : Tensor\n", "", "20:3: error: this entry has no `output`"),
        ("op_compat", "chop (total)", "chop (", "19:8: error: expected `name` or"),
        ("op_compat", "axes : dim", "- dim", "8:5: error: expected `key : value` pairs"),
        ("op_version", "add_output : out", "comment : x", "20:11: error: expected one action"),
    ],
)
def test_errors_are_located(file, old, new, message, tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    faulty = tmp_path / f"{file}.yaml"
    faulty.write_text(faulty.read_text().replace(old, new))
    with pytest.raises(opforge.OpforgeError, match=rf"{file}\.yaml:{message}"):
        revisions(tmp_path / "ops.yaml")


@pytest.mark.parametrize("name", ["op_compat.yaml", "op_version.yaml"])
def test_a_companion_is_not_a_source(name):
    with pytest.raises(opforge.OpforgeError, match=r"hint: name ops\.yaml"):
        revisions(DATA / name)


def test_sparse_operators_share_a_catalog_with_the_dense_ones(tmp_path):
    (tmp_path / "ops.yaml").write_text("- op : abs\n  args : (Tensor x)\n  output : Tensor\n")
    renamed = shutil.copy(DATA / "sparse_ops.yaml", tmp_path / "from_a_pipe")
    for sparse in (DATA / "sparse_ops.yaml", renamed):
        catalog = opforge.load(tmp_path / "ops.yaml", sparse)
        assert [d.name for d in catalog.domains if d.operator("abs")] == ["paddle", "paddle.sparse"]


def test_sparse_operators_in_a_catalog_of_format_1_get_their_domain(tmp_path):
    catalog = opforge.load(DATA / "sparse_ops.yaml")
    saved = json.loads(json_form.encode(catalog)) | {"format_version": 1}
    saved["domains"][0]["name"] = "paddle"
    (tmp_path / "catalog.json").write_text(json.dumps(saved))
    assert opforge.load(tmp_path / "catalog.json") == catalog
