"""The expressions that rules give, what the walk learns from a graph, and the registry."""

import onnx
import pytest

from opforge import OpforgeError, text
from opforge._onnx.inference import shapes
from opforge._onnx.rules import RULES
from opforge._onnx.rules.helpers import like_input
from opforge._onnx.rules.registry import RuleSet, merged
from opforge._onnx.value_info import shape_text
from opforge._onnx.walk import Walker
from tests.shapes import claims
from tests.shapes.random_nodes import ints

INPUTS = (
    "float[B,3,H,W] x, float[4,3,3,3] w, float[B,P,8] past, float[B,S,8] new, float[B,1,T] mask, "
    'float[B,"S+P",8] all, bool c, int64[1] free'
)
ATTENTION = """
    keys = Concat <axis = 1> (past, new)
    turned = Transpose <perm = [0, 2, 1]> (keys)
    scores = MatMul(new, turned)
    y = Add(scores, mask)
"""
POOL = "MaxPool <kernel_shape = [2, 2], strides = [2, 2]{}>".format
# As exporters write a linear layer: to `[B*S, 8]` and back. With B and S both 0, the 8 is copied.
THERE_AND_BACK = ints("k", [-1, 8]) + "s = Shape(new) f = Reshape(new, k) r = Reshape(f, s) "


def model_of(nodes, opset=21, declared=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    return text.parse_model(f"{header} g ({INPUTS}) => () {declared} {{ {nodes} }}")


def shape_of_y(catalog, nodes, opset=21):
    infos, errors = claims.inferred(model_of(nodes, opset), catalog)
    assert errors == []
    return shape_text(infos["y"].shape)


def sliced(start, end, step=1):
    bounds = ints("a", [start]) + ints("b", [end]) + ints("k", [1]) + ints("d", [step])
    return f"{bounds} y = Slice(new, a, b, k, d)"


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ("y = Conv <strides = [2, 1], pads = [1, 0, 1, 0]> (x, w)", "[B, 4, (H + 1)//2, W - 2]"),
        (
            f"p = {POOL('')} (x) y = {POOL('')} (p)",
            "[B, 3, max(H//4, min(1, H)), max(W//4, min(1, W))]",
        ),
        (
            f"p = Conv <pads = [1, 1, 1, 1]> (x, w) y = {POOL('')} (p)",
            "[B, 4, max(1, H//2), max(1, W//2)]",
        ),
        (THERE_AND_BACK + "y = Neg(r)", "[B, S - 8*min(1, B + S) + 8, 8]"),
        (THERE_AND_BACK + "y = Neg(r) z = Add(y, new)", "[B, S, 8]"),
        (THERE_AND_BACK + ints("j", [0, -1]) + "y = Neg(r) z = Reshape(past, j)", "[B, S, 8]"),
        ("y = Flatten <axis = 2> (x)", "[3*B, H*W]"),
        ("t = Concat <axis = 1> (past, new) y = Add(t, all)", "[B, P + S, 8]"),
        (sliced(1, 2**63 - 1), "[B, max(0, S - 1), 8]"),
        (sliced(-1, 2**63 - 1), "[B, min(1, S), 8]"),
        (sliced(0, 512), "[B, min(512, S), 8]"),
        (sliced(-1, -(2**63), -1), "[B, S, 8]"),
        (ints("k", [0, -1, 2]) + "y = Reshape(new, k)", "[B, 4*S, 2]"),
        ("y = Unsqueeze(past, free)", "[?, ?, ?, ?]"),
        (
            'k = Constant <value_floats = [1.0, 1.0, 0.5, 0.7]> () y = Resize(x, "", k)',
            "[B, 3, H//2, ?]",
        ),
        (ATTENTION, "[B, S, min((P + S)*T, max(P + S, T))]"),
        (ATTENTION + "z = MatMul(y, keys)", "[B, S, P + S]"),
        # A branch need not run, so what it needs of the sizes holds only there.
        (
            ATTENTION + "z = If <then_branch = t () => (r) { r = MatMul(y, keys) }, "
            "else_branch = e () => (r) { r = Neg(new) }> (c)",
            "[B, S, min((P + S)*T, max(P + S, T))]",
        ),
    ],
)
def test_sizes_are_expressions_of_the_inputs(standard, nodes, shape):
    assert shape_of_y(standard, nodes) == shape


def test_a_last_window_in_the_padding_is_disputed_until_opset_22(standard):
    nodes = f"y = {POOL(', pads = [0, 1, 0, 1], ceil_mode = 1')} (x)"
    assert shape_of_y(standard, nodes, 21) == "[B, 3, (H + 1)//2, ?]"
    assert shape_of_y(standard, nodes, 22) == "[B, 3, (H + 1)//2, W//2 + 1]"


def test_sizes_that_cannot_be_equal_are_an_error(standard):
    nodes = ints("k", [0, 0, 0, 0, 2, 0]) + "p = Pad(new, k) q = Pad(p, k) y = Add(p, q)"
    (error,) = claims.inferred(model_of(nodes), standard)[1]
    assert "[B, S + 2, 8] and [B, S + 4, 8] do not broadcast" in error


def test_the_walk_tells_sizes_that_fit_together(standard):
    walker = Walker(standard, model_of(ATTENTION + "z = MatMul(y, keys)"))
    walker.walk()
    assert walker.facts.fitting() == {"T": "P + S"}


def test_a_declared_size_counts_only_where_none_is_inferred(standard):
    model = model_of("h = Neg(new) n = NonZero(h)", declared="<float[B,5,8] h, int64[3,7] n>")
    for trust_declared, count in ((True, 7), (False, None)):
        calls = Walker(standard, model, trust_declared=trust_declared).walk()
        assert [call.outputs[0].shape for call in calls] == [("B", "S", 8), (3, count)]


def test_only_initializers_and_constants_are_stored(standard):
    model = model_of(ints("k", [1]) + "a = Identity(k) b = Neg(v)", declared="<float[1] v = {1}>")
    constant, identity, negation = Walker(standard, model).walk()
    assert constant.outputs[0].stored and negation.inputs[0].stored
    assert not identity.outputs[0].stored and not negation.outputs[0].stored


def test_a_change_in_the_private_inference_of_onnx_is_an_error(standard, monkeypatch):
    monkeypatch.setattr(onnx.defs.OpSchema, "_infer_node_outputs", lambda schema, node: {})
    shapes._require_working_inference.cache_clear()
    with pytest.raises(OpforgeError, match="_infer_node_outputs"):
        Walker(standard, model_of("y = SequenceConstruct(new)")).walk()


def test_a_second_rule_for_an_operator_is_an_error():
    first, second = RuleSet(), RuleSet()
    first.shapes("Neg")(like_input)
    second.shapes("Abs", "Neg")(like_input)
    with pytest.raises(ValueError, match="Neg"):
        merged([first, second])


def test_every_rule_is_for_an_operator(family_catalog):
    operators = {(domain.name, operator.name) for domain, operator in family_catalog.operators()}
    assert RULES.keys() - operators == set()


def test_a_cache_is_not_written_along_its_batch(onnx_catalog):
    model = model_of("y = TensorScatter <axis = -3> (past, past)", 24)
    (error,) = claims.inferred(model, onnx_catalog)[1]
    assert "the axis of the batch" in str(error)
