"""Schemas that a Python module registers with onnx."""

import onnx
import pytest

import opforge
from opforge import model as m
from opforge._base.diagnostics import OpforgeError

MODULE = """
from onnx import defs, helper
from onnx.defs import OpSchema

for since in (2, 4):
    defs.register_schema(OpSchema(
        "Shift", "com.acme", since, "Adds `by`.",
        inputs=[OpSchema.FormalParameter("X", "T", "The input.")],
        outputs=[OpSchema.FormalParameter("Y", "T")],
        type_constraints=[("T", ["tensor(float)"], "Floats.")],
        attributes=[OpSchema.Attribute("by", helper.make_attribute("by", 0.01), "How far.")],
    ))
"""


@pytest.mark.parametrize("spelling", ["acme_schemas", "acme_schemas.py"])
def test_registered_schemas_are_read_in_another_process(tmp_path, monkeypatch, spelling):
    (tmp_path / "acme_schemas.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    domain = opforge.load(import_module=[spelling]).domain("com.acme")
    assert domain.opsets == (2, 3, 4)
    shift = domain.operator("Shift")
    assert [revision.since for revision in shift.revisions] == [2, 4]
    assert (shift.latest.doc, shift.latest.attributes[0].default) == ("Adds `by`.", 0.01)
    assert shift.latest.type_variable("T").allowed == (m.TensorType("float32"),)
    assert not onnx.defs.has("Shift", "com.acme")


def test_a_module_that_fails_is_named(tmp_path):
    (tmp_path / "broken.py").write_text("raise ValueError('no licence')")
    with pytest.raises(OpforgeError, match=r"broken\.py.*no licence"):
        opforge.load(import_module=[str(tmp_path / "broken.py")])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("pass", "registered no ONNX schema"),
        ("raise SystemExit(3)", "failed: SystemExit: 3"),
        (
            "from onnx.defs import *\nfor n in 1, 20240101: register_schema(OpSchema('A', 'd', n))",
            "more than the limit of 1000",
        ),
    ],
)
def test_a_module_that_gives_nothing_usable_is_explained(tmp_path, opforge_cli, code, cause):
    (tmp_path / "mine.py").write_text(code)
    done = opforge_cli("list", "--import-module", "mine", cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr
