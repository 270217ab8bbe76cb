import pytest

from tests.lsp.editor import SCALE, model

BRANCHES = """\
a = Neg(x)
y = If(flag) <
  then_branch = yes () => (float[] p) {
    p = Relu(a)
  },
  else_branch = no () => (float[] q) {
    b = Neg(a)
    q = Add(b, ¦
    later = Neg(a)
  }
>
last = Neg(y)"""
UNCLOSED_LOOP = """\
a = Neg(x)
y = Loop("", flag, a) <body = body (int64 i, bool go, float[] v) => (bool on, float[] w) {
  on = Identity(go)
  w = Add(¦"""


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        (model("y = ¦"), ["Relu", "Gelu"], ["Upsample", "x", "ai.onnx.ml.Binarizer"]),
        (model("y = Ge¦", opset=9), ["Gemm", "Upsample"], ["Gelu"]),
        (model("a = ¦\ny = Relu(a)"), ["Relu"], []),
        (model("a = \ny = ¦"), ["Relu"], []),
        (model("y = Re¦lu(x)"), ["Relu"], []),
        (model("y = local.¦", SCALE), ["local.Scale"], []),
        (model("y = Relu(x)", SCALE.replace("Mul(X, k)", "¦")), ["Mul"], ["local.Scale"]),
        ("g (float x) => (float y) {\n  y = ¦", ["Relu", "ai.onnx.ml.Binarizer"], []),
        ("<¦", ["ir_version", "domain"], []),
        ('<ir_version: 10, opset_import: ["" : 21]>\ng (fl¦', ["float"], []),
        (model("y = Relu(x)") + '<domain: "local", ¦', ["opset_import"], ["ir_version"]),
        (model("y = Conv <group = 1, ¦"), ["strides", "pads"], ["group", "X"]),
        (model("y = Conv(x, x) <¦>"), ["group"], []),
        (model("y = Conv <\n  pads = [0, 0],\n  gr¦\n> (x, x)"), ["group"], ["pads"]),
        (model("y = ReduceSum <¦", opset=11), ["axes"], []),
        (model("y = ReduceSum <¦"), ["keepdims"], ["axes"]),
        (model("y = Cast <to = ¦"), ["float", "int64"], ["complex64"]),
        (model("y = Constant <value = ¦"), ["float", "int64"], []),
        (model('y = LSTM <activations = ["Relu", ¦'), ['"Tanh"'], []),
        (model("y = Relu(x)").replace("bool flag", "¦"), ["float16", "seq"], ["x"]),
        (model("y = Relu(x)").replace("float[] y", "seq(fl¦"), ["float"], []),
        (model("y = Relu(x)").replace("ir_version: 10", "¦"), ["ir_version"], []),
        (model("y = Relu(x)").replace("21]", "21, ¦]"), ['"ai.onnx.ml"'], []),
        (model("y = Relu(x)").replace("21]", "¦]"), ["1", "21"], []),
    ],
)
def test_offers(editor, text, offered, withheld):
    offers = editor.open(text).offers()
    assert set(offered) <= set(offers)
    assert not set(withheld) & set(offers)


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        (model("a = Neg(x)\ny = Add(a, ¦)\nz = Neg(y)"), ["a", "flag", "x"]),
        (model(BRANCHES), ["b", "a", "flag", "x"]),
        (model(UNCLOSED_LOOP)[:-3], ["on", "v", "go", "i", "a", "flag", "x"]),
        (model("y = Relu(x)", SCALE.replace("X, k)", "¦")), ["k", "X"]),
        (model("y = Relu(x)", SCALE.replace("@by> ()", "@¦")), ["by"]),
        (model("y = local.Scale <¦", SCALE), ["by"]),
        (model("y = DepthToSpace <mode = ¦"), ['"DCR"', '"CRD"']),
        (model("y = Softmax <axis = ¦"), ["-1"]),
        (model("y = Softmax <axis: ¦"), ["int"]),
        (model("a = Neg(x)\n¦"), ["y"]),
        (model("y = Relu(x) # y = ¦"), []),
        (model("y = Nothing <¦"), []),
        (model("y = Constant <value = float[¦"), []),
    ],
)
def test_exactly_these_offers(editor, text, offered):
    assert list(editor.open(text).offers()) == offered


@pytest.mark.parametrize(
    ("typed", "label", "written"),
    [
        ("y = Rel¦(x)", "Relu", "y = Relu(x)"),
        ("y = local.Sc¦", "local.Scale", "y = local.Scale"),
        ("y = Elu <al¦>", "alpha", "y = Elu <alpha = >"),
        ("y = Elu <al¦ = 1.0>", "alpha", "y = Elu <alpha = 1.0>"),
        ('y = Pad <mode = "re¦"> (x)', '"reflect"', 'y = Pad <mode = "reflect"> (x)'),
        ('y = Pad <mode = "¦', '"edge"', 'y = Pad <mode = "edge"'),
        ("y = Cast <to = in¦>", "int64", "y = Cast <to = 7>"),
        ('"/a" = Neg(x)\ny = Neg("/¦")', '"/a"', '"/a" = Neg(x)\ny = Neg("/a")'),
    ],
)
def test_taking_an_offer(editor, typed, label, written):
    file = editor.open(model(typed, SCALE))
    assert file.apply([file.offers()[label].text_edit]) == model(written, SCALE)


def test_offers_explain_themselves(editor):
    relu = editor.open(model("y = ¦")).offers()["Relu"]
    assert relu.detail == "Relu(X: T) → Y: T" and "Relu takes" in relu.documentation.value
    assert editor.open(model("t = Transpose(x)\ny = Neg(¦")).offers()["t"].detail == "float[3, N]"
