import pytest
from lsprotocol import types

from opforge._base.limits import EDITOR_CHARACTERS
from opforge._models.check import check_file
from opforge._readers.standard import load_standard
from tests.lsp.editor import SCALE, model


@pytest.mark.parametrize(
    ("nodes", "marked"),
    [
        ("y = Relu(x)", []),
        ("y = Rellu(x)", [("unknown-operator", "Rellu")]),
        ("y = Add(x, xx)", [("undefined-name", "xx")]),
        ("y = Elu <alfa = 1.0> (x)", [("unknown-attribute", "alfa")]),
        ("y = Elu <alpha = 1> (x)", [("attribute-type", "alpha = 1")]),
        ("z = Relu(x)", [("undefined-name", "y")]),
        ("y = Add(x, flag)", [("type-constraint", "flag")]),
        ('"a\\n" = Relu(x)\ny = Relu(x)', [("dropped-backslash", "\\")]),
        ("a = Relu(x\ny = Rellu(a)", [("syntax", "a = Relu(x"), ("unknown-operator", "Rellu")]),
    ],
)
def test_mistakes_have_ranges(editor, nodes, marked):
    assert editor.open(model(nodes)).marked() == marked


def test_diagnostics_follow_the_typing(editor):
    file = editor.open(model("y = Rel¦(x)"))
    (found,) = file.diagnostics()
    assert found.message == "unknown operator `Rel` in `ai.onnx`\nhint: did you mean `Relu`?"
    assert found.severity == types.DiagnosticSeverity.Error
    file.type("u")
    assert file.diagnostics() == []


def test_closing_a_file_clears_its_diagnostics(editor):
    file = editor.open(model("y = Rellu(x)"))
    assert file.diagnostics()
    file.close()
    editor.until(lambda: [p for p in editor.published if p.uri == file.uri and not p.diagnostics])


def test_an_empty_file_is_no_mistake(editor):
    assert editor.open("\n").diagnostics() == []


@pytest.mark.slow
def test_it_finds_what_check_finds(editor, shared):
    catalog = load_standard()
    paths = sorted((shared / "cases").glob("*/*.onnxtxt"))
    assert len(paths) > 50
    for path in paths:
        expected = check_file(str(path), catalog)
        if path.parent.name != "text" and all(found.rule != "syntax" for found in expected):
            found = editor.open(path.read_text("utf-8"), path).diagnostics()
            ours = [(d.range.start.line + 1, d.code, d.message.split("\nhint")[0]) for d in found]
            assert sorted(ours) == sorted((d.location.line, d.rule, d.message) for d in expected)


SOUND = """\
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
g (float[2, 3, 4] x, bool flag) => (float[] y) <float[3] w = {1, 2, 3}> {
  t = Transpose <
    perm = [0, 2, 1]
  > (x)
  "a b" = Mul(t, w)
  c = local.Scale <by = 3.0> ("a b")
  y = If(flag) <
    then_branch = yes () => (float[] p) {
      n = Neg(c)
      p = Relu(n)
    },
    else_branch = no () => (float[] q) {
      q = Add(c, w)
    }
  >
}
"""


@pytest.mark.parametrize(
    ("sound", "broken"),
    [
        ('"a b" = Mul(t, w)', '"a b" = '),
        ('"a b" = Mul(t, w)', '"a b" = Mul(t, '),
        ('"a b" = Mul(t, w)', '"a b"'),
        ("perm = [0, 2, 1]", "perm = [0, 2"),
        ("perm = [0, 2, 1]", "perm ="),
        ("n = Neg(c)", "n = Neg("),
        ("{1, 2, 3}", "{1, 2,, 3}"),
        ("float[2, 3, 4] x", "float[2, 3 4] x"),
        ("yes () =>", "yes ( =>"),
        ('"" : 21, "local"', '"" : , "local"'),
        ("ir_version: 10", "ir_version: "),
        ("(X) => (Y)", "(float[ X) => (Y)"),
        ("<by = 2.0>", "<by = >"),
        ('domain: "local"', "domain: "),
        ("  >\n}", "  >"),
    ],
)
def test_a_broken_line_brings_no_false_errors(editor, sound, broken):
    assert editor.open(SOUND + SCALE).marked() == []
    marked = editor.open((SOUND + SCALE).replace(sound, broken, 1)).marked()
    assert marked and {rule for rule, _ in marked} == {"syntax"}, marked


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (model("y = Rellu(x)"), model("y = Relu(x)")),
        (model('"a b" = Neg(x)\ny = Relu("a  b")'), model('"a b" = Neg(x)\ny = Relu("a b")')),
        (model("y = Relu(xx)"), model("y = Relu(x)")),
        (model("y = Elu <alpa = 1.0> (x)"), model("y = Elu <alpha = 1.0> (x)")),
        (model('y = Gelu <approximate = "tan"> (x)'), model('y = Gelu <approximate = "tanh"> (x)')),
        (model("y = Elu <alpha = 2> (x)"), model("y = Elu <alpha = 2.0> (x)")),
        (model("y = Elu <alpha: int = 2> (x)"), model("y = Elu <alpha: float = 2.0> (x)")),
        (
            model("y = Constant <value_floats = [1, -2]> ()"),
            model("y = Constant <value_floats = [1.0, -2.0]> ()"),
        ),
        (
            model("y = Constant <value_floats = 1.5> ()"),
            model("y = Constant <value_floats = [1.5]> ()"),
        ),
        (model("y = local.Scal(x)", SCALE), model("y = local.Scale(x)", SCALE)),
        (model("y = locall.Scale(x)", SCALE), model("y = local.Scale(x)", SCALE)),
        (model("y = Relu(x)", SCALE.replace("@by", "@byy")), model("y = Relu(x)", SCALE)),
        (
            model("y = Binarizer(x)"),
            model("y = ai.onnx.ml.Binarizer(x)").replace("21]", '21, "ai.onnx.ml" : 5]'),
        ),
        (model("y = Relu(x)").replace('"" : 21', ""), model("y = Relu(x)")),
        (
            model("y = Relu(x)", SCALE.replace('opset_import: ["" : 21], ', "")),
            model(
                "y = Relu(x)",
                SCALE.replace(
                    'domain: "local", opset_import: ["" : 21]',
                    'opset_import: ["" : 21], domain: "local"',
                ),
            ),
        ),
        (model("y = Relu(x)").replace("ir_version: 10, ", ""), model("y = Relu(x)")),
        (model("y = Relu(x)").replace("ir_version", "ir_verson"), model("y = Relu(x)")),
        (model("y = Relu(x)").replace("float[N", "float32[N"), model("y = Relu(x)")),
        (model("y = Relu(x)").replace("float[N", "flaot[N"), model("y = Relu(x)")),
    ],
)
def test_quick_fixes_make_the_text_sound(editor, wrong, right):
    file = editor.open(wrong)
    for _ in range(2):
        for fix in file.fixes()[:1]:
            assert fix.kind == types.CodeActionKind.QuickFix
            file.apply(fix.edit.changes[file.uri])
    assert file.text == right
    assert file.diagnostics() == []


def test_only_the_fixes_of_the_cursors_line_are_offered(editor):
    file = editor.open(model("¦a = Rellu(x)\ny = Sigmod(a)"))
    here = types.Range(*[file.position(file.cursor)] * 2)
    fixes = file.ask("codeAction", range=here, context=types.CodeActionContext([]))
    assert [fix.title for fix in fixes] == ["Change to `Relu`"]


def test_a_file_that_is_too_large_gets_one_message(editor):
    file = editor.open(model("y = Rel¦lu(x)") + "#" * EDITOR_CHARACTERS)
    (found,) = file.diagnostics()
    assert "too large" in found.message and "--external-data" in found.message
    assert file.hover() is None
    file.replace(len(file.text) - 1000, len(file.text), "")
    assert file.marked() == [("unknown-operator", "Rellu")]
    file.close()
