import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.editor import SCALE, model

# `t` is four values: one in each branch, a later one of the main graph, and the function's.
SCOPES = model(
    """\
a = local.Scale <by = 3.0> (x)
b = If(flag) <
  then_branch = yes () => (float[] t) {
    t = Relu(a)
  },
  else_branch = no () => (float[] t) {
    t = Neg(a)
  }
>
t = Neg(b)
y = Add(t, a)""",
    SCALE.replace("k", "t"),
)


def opened(editor, place, text=SCOPES):
    assert place.replace("¦", "") in text
    return editor.open(text.replace(place.replace("¦", ""), place, 1))


def line_of(file, range_):
    return file.text.split("\n")[range_.start.line].strip()


@pytest.mark.parametrize(
    ("place", "name", "line"),
    [
        ("Relu(¦a)", "a", "a = local.Scale <by = 3.0> (x)"),
        ("Add(t¦,", "t", "t = Neg(b)"),
        ("no () => (float[] ¦t)", "t", "t = Neg(a)"),
        ("(¦flag)", "flag", "g (float[N, 3] x, bool flag) => (float[] y) {"),
        ("local.Sc¦ale", "Scale", "Scale <by = 2.0> (X) => (Y) {"),
        ("@b¦y", "by", "Scale <by = 2.0> (X) => (Y) {"),
        ("Mul(X, ¦t", "t", "t = Constant <value_float: float = @by> ()"),
    ],
)
def test_definition(editor, place, name, line):
    file = opened(editor, place)
    found = file.ask("definition")
    assert (found.uri, file.at(found.range), line_of(file, found.range)) == (file.uri, name, line)


def test_references_keep_to_their_scope(editor):
    file = opened(editor, "¦t = Relu")
    everywhere, uses = (
        [line_of(file, x.range) for x in file.ask("references", context=types.ReferenceContext(d))]
        for d in (True, False)
    )
    assert everywhere == ["then_branch = yes () => (float[] t) {", "t = Relu(a)"]
    assert uses == everywhere[:1]
    kinds = [highlight.kind.name for highlight in file.ask("documentHighlight")]
    assert kinds == ["Read", "Write"]


@pytest.mark.parametrize(
    ("place", "name", "changes"),
    [
        ("Add(¦t", "u", {"t = Neg(b)": "u = Neg(b)", "Add(t": "Add(u"}),
        ("¦a =", "a:0", {" a =": ' "a:0" =', "(a)": '("a:0")', ", a)": ', "a:0")'}),
        ("Mul(¦X", "float", {"(X": '("float"'}),
        ("¦y = Add", '"z"', {" y)": " z)", " y =": " z ="}),
        ("¦Scale <by = 2", "Times", {"Scale": "Times"}),
        ("@¦by", "factor", {"<by": "<factor", "@by": "@factor"}),
    ],
)
def test_rename(editor, place, name, changes):
    file, expected = opened(editor, place), SCOPES
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert file.ask("prepareRename").placeholder == file.at(file.ask("prepareRename").range)
    assert file.apply(file.ask("rename", new_name=name).changes[file.uri]) == expected
    assert file.diagnostics() == []


def test_rename_reaches_initializers_and_declarations(editor):
    text = (
        '<ir_version: 10, opset_import: ["" : 21]>\n'
        "g (float w = {1}) => (float y) <float w> {\n  y = Neg(¦w)\n}\n"
    )
    file = editor.open(text)
    renamed = file.apply(file.ask("rename", new_name="v").changes[file.uri])
    assert renamed == text.replace("¦", "").replace("w", "v")


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        (SCOPES.replace("Relu(a", "Relu(¦a"), "b", "already in use"),
        (SCOPES.replace("t = Relu", "¦t = Relu"), "a", "already in use"),
        (SCOPES.replace("Relu(a", "Relu(¦a"), "", "cannot be empty"),
        (SCOPES.replace("Relu", "Re¦lu"), "b", "only a value"),
        (model("¦a = Neg(x)\ny = Add(a, "), "b", "syntax error"),
    ],
)
def test_a_rename_that_would_change_the_model_is_refused(editor, text, name, reason):
    with pytest.raises(JsonRpcException, match=reason):
        editor.open(text).ask("rename", new_name=name)


def test_outline(editor):
    def names(symbols):
        return [(x.name, names(x.children)) if x.children else x.name for x in symbols]

    symbols = editor.open(SCOPES).ask("documentSymbol")
    assert names(symbols) == [
        ("g", ["x", "flag", "a", ("b", [("yes", ["t"]), ("no", ["t"])]), "t", "y"]),
        ("Scale", ["X", "t", "Y"]),
    ]
    assert [child.detail for child in symbols[0].children[:3]] == [
        "float[N, 3]",
        "bool",
        "local.Scale",
    ]


def test_folding(editor):
    folds = editor.open(SCOPES + "# one\n# two\n").ask("foldingRange")
    assert [(fold.start_line, fold.end_line, fold.kind) for fold in folds] == [
        (1, 12, None),
        (3, 9, None),
        (4, 5, None),
        (7, 8, None),
        (15, 17, None),
        (19, 20, "comment"),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_formatting_is_that_of_fmt(editor, opforge_cli, line_end):
    text = SCOPES.replace(" = ", "=").replace("Add(t, a)", "Add( t,a ) # the sum")
    expected = opforge_cli("fmt", "-", input=text).stdout.replace("\n", line_end)
    file, options = editor.open(text.replace("\n", line_end)), types.FormattingOptions(4, True)
    assert file.apply(file.ask("formatting", options=options)) == expected != text
    assert not file.ask("formatting", options=options)


def test_a_text_that_does_not_parse_is_not_formatted(editor):
    options = types.FormattingOptions(2, True)
    assert editor.open(model("y = Relu(")).ask("formatting", options=options) is None
