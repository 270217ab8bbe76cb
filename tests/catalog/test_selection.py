import pytest
from msgspec.structs import replace
from onnx import defs

import opforge
from opforge._catalog import selection
from tests.guards import some


def in_force(catalog, opset=None):
    return {op.name: revision.since for op, revision in catalog.domain("").valid_in(opset)}


def in_onnx(opset):
    names = {s.name for s in defs.get_all_schemas_with_history() if not s.domain}
    schemas = (defs.get_schema(name, opset) for name in names if defs.has(name, opset))
    return {schema.name: schema.since_version for schema in schemas if not schema.deprecated}


def test_each_opset_is_what_onnx_says(onnx_catalog):
    for opset in some(onnx_catalog.domain("").opsets):
        assert in_force(selection.as_of(onnx_catalog, opset, "onnx")) == in_onnx(opset)


def test_as_of_keeps_history_and_other_domains(onnx_catalog):
    old = opforge.load("onnx@13")
    assert [revision.since for revision in old.operator("Add").revisions] == [1, 6, 7, 13]
    assert [body.opset for body in old.operator("Softmax").latest.bodies] == [13]
    assert old.domain("ai.onnx.ml") == onnx_catalog.domain("ai.onnx.ml")


def test_include_keeps_only_those_opsets(onnx_catalog):
    chosen = selection.select_opsets(onnx_catalog, ["19", "ai.onnx.ml/3"], [])
    assert [(d.name, d.opsets) for d in chosen.domains] == [
        ("ai.onnx", (19,)),
        ("ai.onnx.ml", (3,)),
    ]
    assert in_force(chosen) == in_onnx(19)
    assert chosen.operator("Upsample") is None


def test_exclude_keeps_revisions_that_other_opsets_need(onnx_catalog):
    rest = selection.select_opsets(onnx_catalog, [], ["13", "14"])
    assert [revision.since for revision in rest.operator("Add").revisions] == [1, 6, 7, 14]
    assert in_force(rest, 15) == in_onnx(15)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("x", "not an opset"), ("999", "no opset 999"), ("ai.onnx.m/1", "did you mean `ai.onnx.ml`")],
)
def test_a_wrong_opset_is_explained(onnx_catalog, spelling, cause):
    with pytest.raises(opforge.OpforgeError, match=cause):
        selection.select_opsets(onnx_catalog, [spelling], [])


def test_sources_merge_revision_by_revision(onnx_catalog):
    both = opforge.load("onnx", "onnxruntime")
    origins = [(r.since, r.origin) for r in both.operator("LayerNormalization").revisions]
    assert origins[:2] == [(1, "onnxruntime"), (17, "onnx")]
    assert selection.merge([onnx_catalog, onnx_catalog]) == onnx_catalog


def test_the_runtime_does_not_extend_the_standards_opsets():
    assert opforge.load("onnx@13", "onnxruntime").domain("").opsets[-1] == 13


def test_files_that_share_a_domain_leave_no_gap_in_its_opsets(tmp_path):
    for name, since in (("A", 1), ("B", 4)):
        operator = f"{{name: {name}, since: {since}, outputs: [{{name: y, type: float}}]}}"
        (tmp_path / name).write_text(f"domain: d\noperators: [{operator}]")
    assert opforge.load(tmp_path / "B", tmp_path / "A").domains[0].opsets == (1, 2, 3, 4)


@pytest.mark.parametrize(
    ("content", "domain"),
    [
        ("- args: (Tensor x)\n  op: a\n  output: Tensor\n", "paddle"),
        ('---\n- "op": a\n  args: (Tensor x)\n  output: Tensor\n', "paddle"),
        (
            "x-my.types: 1\ndomain: d\noperators: [{name: a, outputs: [{name: y, type: float}]}]",
            "d",
        ),
        ('\n# A comment\nop <\n name: "a" >', "tensorflow"),
    ],
)
def test_a_file_is_told_by_its_content(tmp_path, content, domain):
    (tmp_path / "file").write_text(content)
    assert opforge.load(tmp_path / "file").operator("a", domain)


def test_two_definitions_of_one_revision_are_refused(onnx_catalog):
    domain = onnx_catalog.domains[0]
    first = domain.operators[0]
    edited = replace(first, revisions=(replace(first.latest, doc="Other.", origin="mine.yaml"),))
    mine = replace(onnx_catalog, domains=(replace(domain, operators=(edited,)),))
    with pytest.raises(opforge.OpforgeError, match=r"differently by onnx and by mine\.yaml"):
        selection.merge([onnx_catalog, mine])
