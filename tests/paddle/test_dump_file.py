import pytest

import opforge
from opforge import model as m
from opforge._readers.paddle import op_protos
from tests.paddle.dumps import DUMP


def load(text, tmp_path, encoding="utf-8"):
    (tmp_path / "operators.json").write_bytes(text.encode(encoding))
    return opforge.load(tmp_path / "operators.json")


def test_a_dump_with_control_characters(tmp_path):
    catalog = load(DUMP, tmp_path)
    assert [operator.name for _, operator in catalog.operators()] == ["idle", "swirl"]
    swirl = catalog.operator("swirl").latest
    assert swirl.doc == 'Swirl operator.\n\n$$\x07lpha \\cdot "X"$$'
    assert (swirl.operands[0].many, swirl.operands[0].doc) == (m.Many(), "(Tensor) Données")
    assert swirl.results[0].traits == ("intermediate",)
    assert [(a.type, a.traits) for a in swirl.attributes] == [
        (m.ListType(m.ScalarType("int32")), ()),
        (m.OpaqueType("Block"), ("generated",)),
        (m.ScalarType("int32"), ("bookkeeping",)),
    ]
    assert catalog.operator("idle").latest.doc == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding, tmp_path):
    assert load(DUMP.replace("\n", "\r\n"), tmp_path, encoding) == load(DUMP, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"type" : "idle",', '"type" : "idle"', "14:2: error: not valid JSON: expecting ','"),
        ("}]\n", "", "16:1: error: not valid JSON: the file ends early"),
        ('"idle",', '"swirl",', "13:11: error: there is already an operator named `swirl`"),
        ('"body"', '"turns"', "10:13: error: there is already an entry in the attrs of `swirl`"),
        ('"body"', '""', "10:13: error: this entry .* has no name"),
        ('"generated" : 1', '"generated" : "yes"', "10:72: error: .*Expected `bool | int`"),
        ('"generated" : 1', '"generated" : ' + "1" * 5000, "10:72: error: .*Invalid enum value"),
        ('"generated" : 1', '"generatde" : 1', "10:2: error: .*unknown field `generatde`"),
        ('"type" : "idle",', "", "12:3: error: .*missing required field `type`"),
        ("How many", "\\ud800", "9:56: error: this holds an escape for half"),
        ('"How many. "', "[" * 9999, "9:117: error: this is nested more than 64 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_are_located(old, new, message, tmp_path):
    with pytest.raises(
        opforge.OpforgeError, match=rf"operators\.json:{message}".replace("|", r"\|")
    ):
        load(DUMP.replace(old, new), tmp_path)


def test_defaults_as_the_probe_gives_them():
    kinds = {"a": "FLOAT", "b": "FLOAT64S", "c": "SCALAR", "d": "HOLOGRAM"}
    attrs = [op_protos.Attr(name=name, type=kind) for name, kind in kinds.items()]
    proto = op_protos.OpProto(type="t", inputs=[], outputs=[], attrs=attrs)
    stored = 0.10000000149011612
    defaults = {"a": stored, "b": [stored, float("inf")], "c": {"expression": "1j"}}
    attributes = op_protos.revision(proto, "paddle", defaults, ()).attributes
    assert [a.default for a in attributes] == [
        0.1,
        (stored, m.NonFinite("inf")),
        m.Expression("1j"),
        None,
    ]
    assert (attributes[3].type, attributes[3].presence) == (m.UnknownType("HOLOGRAM"), "required")


def test_a_missing_paddle_is_one_line(opforge_cli):
    done = opforge_cli("list", "paddle")
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert "pip install paddlepaddle" in line
    assert "--python" in line
