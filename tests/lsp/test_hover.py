import pytest

from opforge._lsp.analysis.descriptions import prose
from tests.lsp.editor import SCALE, model


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (model("y = Re¦lu(x)"), ["Relu(X: T) → Y: T", "Version 14, as in opset 21", "rectified"]),
        (model("y = Clip¦(x)", opset=6), ["Clip(input: T)", "Version 6", "`min: float = "]),
        (model("y = ¦Clip(x)"), ["Clip(input: T, min?: T, max?: T)"]),
        (model("y = Sof¦tmax <axis = "), ["Softmax(input: T)"]),
        (model("y = ai.o¦nnx.ml.Binarizer(x)"), ["ai.onnx.ml.Binarizer(X: T)"]),
        (model("y = Ups¦ample(x)"), ["It is removed"]),
        (model("y = Add(x, x)").replace("Add", "A¦dd"), ["(https://github.com/onnx/onnx/blob/"]),
        (
            model('y = Pad <mo¦de = "edge"> (x, x)'),
            ['mode: string = "constant"', 'One of `"constant"`, `"reflect"`', "optional attribute"],
        ),
        (model("y = Cast <to = ¦7> (x)"), ["7 is `int64`", "A required attribute"]),
        (model("t¦ = Transpose(x)\ny = Relu(t)"), ["float[3, N] t"]),
        (model("t = Transpose(x)\ny = Add(¦t, "), ["float[3, N] t"]),
        (model("s = Shape(x)\ny = Reshape(x, ¦s)"), ["int64[2] s = {N, 3}"]),
        (model("y = Relu(x)").replace("flag", "fl¦ag"), ["bool flag"]),
        (model("y = local.Sc¦ale(x)", SCALE), ["local.Scale(X) → Y", "Multiplies by", "by: float"]),
        (model("y = local.Scale <b¦y = 1.0> (x)", SCALE), ["by: float = 2.0"]),
        (model("y = local.Scale(x)", SCALE.replace("Mul(X", "Mul(¦X")), ["float[N, 3] X"]),
        (SCALE.replace("Mul(X", "Mul(¦X"), ["not known"]),
    ],
)
def test_hover(editor, text, parts):
    shown = editor.open(text).hover()
    assert [part for part in parts if part not in shown] == [], shown


@pytest.mark.parametrize("nodes", ["y = Relu(x) # Re¦lu", "y = No¦thing(x)", "¦ y = Relu(x)"])
def test_nothing_to_say(editor, nodes):
    assert editor.open(model(nodes)).hover() is None


def test_a_doc_stays_text():
    doc = "<img src=x> ![a](https://a.example/b.png) [run](command:x) `a<b` [b](B.md)"
    assert prose(doc, "https://docs.example/") == (
        "\\<img src=x> ! [a](https://a.example/b.png) [run] `a<b` [b](https://docs.example/B.md)"
    )


def test_inlay_hints_show_the_shapes_of_results(editor):
    nodes = "t = Transpose(x)\nu = Nothing(x)\na, b = Split <num_outputs = 2> (t)\ny = MatMul(x, t)"
    file = editor.open(model(nodes))
    hints = file.ask("inlayHint", range=file.everything())
    assert [file.text[file.offset(hint.position) - 1] + hint.label for hint in hints] == [
        "t: float[3, N]",
        "a: float[2, N]",
        "b: float[1, N]",
        "y: float[N, N]",
    ]


@pytest.mark.parametrize(
    ("nodes", "active"),
    [
        ("y = Conv(¦", "X"),
        ("y = Conv(x, ¦)", "W"),
        ("y = Conv <group = 1> (x, x, b¦", "B"),
        ("y = Concat(x, x, ¦", "inputs"),
        ("y = Relu(x, ¦", None),
        ("y = Conv <strides = [1, ¦", "strides: list<int>"),
        ("y = Conv(x, x) <gr¦", "group: int = 1"),
        ("y = local.Scale(¦", "X"),
    ],
)
def test_signature_help(editor, nodes, active):
    found = editor.open(model(nodes, SCALE)).ask("signatureHelp")
    (signature,) = found.signatures
    names = [signature.label[slice(*parameter.label)] for parameter in signature.parameters]
    assert [*names, None][found.active_parameter] == active


def test_no_signature_help_after_the_node(editor):
    assert editor.open(model("y = Relu(x)¦")).ask("signatureHelp") is None
