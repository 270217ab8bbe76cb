# A case reads best on one line.
# ruff: noqa: E501

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import opforge
from opforge.reports import Change
from tests import exports
from tests.migrate.moving import model

pytestmark = pytest.mark.usefixtures("one_child")


def of(nodes, inputs="float[N,4] x", output="float[?,?] y", constants="", opset=18):
    return model(opset, f"({inputs}) => ({output}) {constants and f'<{constants}>'} {{ {nodes} }}")


HALF = "float h = {0.5}, float z = {0}, float one = {1}"
ARGMAX = "i = ArgMax <axis = 1, select_last_index = {}> (x)  y = Cast <to = 1> (i)".format


@pytest.mark.parametrize(
    ("first", "second", "shown_by"),
    [
        (ARGMAX(0), ARGMAX(1), "ties"),
        ("y = Round(x)", "t = Add(x, h)  y = Floor(t)", "ties"),
        ("y = Softplus(x)", "e = Exp(x)  t = Add(e, one)  y = Log(t)", "large"),
        ("y = Sign(x)", "a = Abs(x)  y = Div(x, a)", "zeros"),
        ("y = Relu(x)", "y = Abs(x)", "ordinary"),
        ("y = Relu(x)", "g = Greater(x, z)  y = Where(g, x, z)", "a NaN"),
        ("y = Relu(x)", "a = Abs(x)  s = Add(a, x)  y = Mul(s, h)", "an infinity"),
        # No result is the right one for the greatest of a NaN and a number.
        ("y = ReduceMax(x)", "t = Transpose(x)  y = ReduceMax(t)", None),
        ("y = Identity(x)", "s = Squeeze(x)  y = Flatten <axis = -1> (s)  ", None),
        ("y = Flatten <axis = 1> (x)", "s = Constant <value_ints = [0, -1]> ()  y = Reshape(x, s)", "N = 0"),
        ("y = Transpose(x)", "s = Squeeze(x)  t = Transpose(s)  y = Flatten <axis = -1> (t)", "N = 1"),
    ],
)  # fmt: skip
def test_each_kind_of_input_shows_what_the_others_hide(first, second, shown_by):
    report = opforge.compare(of(first, constants=HALF), of(second, constants=HALF))
    assert report.verdict == ("different" if shown_by else "equal")
    assert (shown_by or "") in (report.reason or "")


def test_the_first_value_that_differs_is_named_with_its_node():
    nodes = "a = Neg(x)  unused = {0}(x)  [mid] b = {0}(a)  y = Exp(b)".format
    report = opforge.compare(of(nodes("Sin")), of(nodes("Cos")))
    node = report.first_node
    assert report.first_difference == "b"
    assert (node.operator, node.label, node.path) == ("Sin", "mid", "graph.node[2]")


def test_what_differs_is_listed():
    nodes = "t = Mul(x, {})  u = Add(t, b)  y = {}(u)".format
    first = of(
        nodes("w", "Relu"), constants="float[2] w = {1,2}, float b = {1}", inputs="float[N,2] x"
    )
    second = of(
        nodes("v", "Tanh"), "float[1,2] x", constants="float[2] v = {1,2}, float b = {3}", opset=13
    )
    found = opforge.compare(first, second).differences
    assert found.inputs == (Change(name="x", a="float32[N, 2]", b="float32[1, 2]"),)
    assert found.opsets == (Change(name="ai.onnx", a=18, b=13),)
    assert found.operators == (Change(name="Relu", a=1, b=None), Change(name="Tanh", a=None, b=1))
    assert [(w.name, w.note) for w in found.weights] == [
        ("w", "renamed `v`"),
        ("b", "other values, by up to 2"),
    ]


def test_a_size_that_one_model_fixes_is_used_for_both():
    report = opforge.compare(of("y = Relu(x)"), of("y = Relu(x)", "float[7,4] x"))
    assert (report.verdict, report.default_session) == ("equal", True)


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (of("y = Relu(z)", "float[N,4] z"), "only A takes the input `x`"),
        (of("y = Relu(x)", "float[N,5] x"), "no value of the input `x` suits both"),
        (of("z = Relu(x)", output="float[?,?] z"), "only A gives `y`"),
        (of("y = Relu(x)  z = Neg(x)", output="float[?,?] y, float[?,?] z"), "only B gives `z`"),
    ],
)
def test_models_with_other_inputs_or_outputs_are_different(second, reason):
    report = opforge.compare(of("y = Relu(x)"), second)
    assert (report.verdict, reason in report.reason) == ("different", True), report.reason


def test_a_row_of_a_table_that_no_input_reaches_is_not_called_equal():
    models = [of("y = Gather(table, ids)", "int64[1] ids") for _ in range(2)]
    for index, one in enumerate(models):
        table = np.ones((5000, 2), "f4")
        table[4321] += index
        one.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    assert opforge.compare(*models).verdict == "unverified"
    assert opforge.compare(*models, inputs=[{"ids": [0]}, {"ids": [4321]}]).verdict == "different"


@pytest.mark.parametrize(("other", "verdict"), [("Neg(x)", "unverified"), ("Abs(x)", "equal")])
def test_a_branch_that_no_input_takes_is_run_too(other, verdict):
    nodes = """top = ReduceMax <keepdims = 0> (x)  c = Greater(top, far)
        y = If(c) <then_branch = t () => (float[?,?] p) {{ {} }},
                   else_branch = e () => (float[?,?] q) {{ q = Identity(x) }}>""".format
    first, second = (
        of(nodes(branch), constants="float far = {1e20}")
        for branch in ("n = Neg(x)  p = Max(x, n)", f"p = {other}")
    )
    assert opforge.compare(first, second).verdict == verdict


def test_a_loop_without_a_condition_runs_on_the_reference_evaluator():
    nodes = """y = Loop(n, "", x) <body = b (int64 i, bool c, float[N,4] a) =>
        (bool d, float[N,4] o) {{ d = Identity(c)  o = {}(a, a) }}>""".format
    first, second = (of(nodes(op), constants="int64 n = {2}", opset=29) for op in ("Add", "Mul"))
    report = opforge.compare(first, second)
    assert (report.verdict, set(report.engines)) == ("different", {"onnx's reference evaluator"})


def test_a_loop_of_no_rounds_gathers_the_same_on_both_engines():
    nodes = """s = Loop(n, "") <body = b (int64 i, bool c) => (bool d, int64[2] o)
        { d = Identity(c)  o = Add(pair, i) }>  y = Mul(s, x)"""
    constants = "int64 n = {0}, int64[2] pair = {1, 2}"
    models = [of(nodes, "int64[2] x", "int64[?,2] y", constants, opset) for opset in (21, 29)]
    report = opforge.compare(*models)
    assert (report.verdict, len(set(report.engines)), report.notes) == ("equal", 2, ())


def test_sizes_are_found_that_fit_a_mask_to_a_cache_and_new_tokens():
    inputs = "float[B,S,4] x, float[B,P,4] past, float[B,T,1] mask"
    nodes = "all = Concat <axis = 1> (past, x)  y = Concat <axis = 2> (all, mask)"
    report = opforge.compare(*[of(nodes, inputs, "float[?,?,?] y")] * 2)
    assert (report.verdict, report.runs > 10) == ("equal", True)


def test_values_on_a_quantisation_step_may_go_either_way():
    nodes = "{}  q, s, p = DynamicQuantizeLinear(n)  y = DequantizeLinear(q, s, p)".format
    ways = "n = Tanh(x)", "d = Add(x, x)  g = Sigmoid(d)  t = Add(g, g)  n = Sub(t, one)"
    first, same = (of(nodes(way), "float[500,400] x", constants=HALF) for way in ways)
    other = of(
        nodes("t = Tanh(x)  n = Add(t, c)"), "float[500,400] x", constants="float c = {0.01}"
    )
    inputs = {"x": np.random.default_rng(0).normal(size=(500, 400))}
    report = opforge.compare(first, same, inputs=inputs)
    assert (report.verdict, report.outputs[0].largest_difference > 1e-3) == ("equal", True)
    assert opforge.compare(first, other, inputs=inputs).verdict == "different"


@pytest.mark.parametrize(
    ("constant", "tolerance", "verdict"),
    [
        ("1.001", {}, "different"),
        ("1.001", {"rtol": 0.01}, "equal"),
        ("1.000001", {}, "equal"),
        ("1.000001", {"atol": 0, "rtol": 0}, "different"),
        ("1.000001", {"rtol": 1e-8}, "different"),
    ],
)
def test_a_tolerance_takes_the_place_of_the_usual_rule(constant, tolerance, verdict):
    first, second = (of("y = Mul(x, c)", constants=f"float c = {{{c}}}") for c in ("1", constant))
    assert opforge.compare(first, second, **tolerance).verdict == verdict


def test_random_nodes_draw_the_same_numbers_in_both_models():
    nodes = "r = RandomNormalLike <scale = {}> (x)  y = Add(r, x)".format
    assert opforge.compare(of(nodes("1.0")), of(nodes("1.0"))).verdict == "equal"
    assert opforge.compare(of(nodes("1.0")), of(nodes("2.0"))).verdict == "different"


def test_dtypes_that_numpy_lacks_pass_through_the_runtime():
    first, second = (
        of(f"t = Cast <to = 1> (x)  u = {op}(t)  y = Cast <to = 16> (u)", "bfloat16[N,4] x", "bfloat16[?,?] y")
        for op in ("Relu", "Abs")
    )  # fmt: skip
    report = opforge.compare(first, second)
    assert (report.verdict, report.engines[0].split()[0]) == ("different", "onnxruntime")


def test_the_command_exits_with_0_only_for_equal(run):
    unknown = model(18, "(float[N,4] x) => (float[?,?] y) { y = my.Op(x) }", imports=', "my" : 1')
    for name, one in {"a": of("y = Relu(x)"), "b": of("y = Abs(x)"), "c": unknown}.items():
        onnx.save(one, f"{name}.onnx")
    np.savez("positive.npz", x=np.ones((2, 4)))
    np.savez("negative.npz", x=-np.ones((1, 4)))

    def verdict(*words):
        done = run("compare", *words, "--format", "json")
        return done.exit_code, json.loads(done.stdout)["verdict"]

    assert verdict("a.onnx", "a.onnx") == (0, "equal")
    assert verdict("c.onnx", "c.onnx") == (1, "unverified")
    both = "a.onnx", "b.onnx", "--inputs", "positive.npz"
    assert verdict(*both) == (0, "equal")
    assert verdict(*both, "--inputs", "negative.npz") == (1, "different")
    assert verdict(*both, "--inputs", "negative.npz", "--atol", 1) == (0, "equal")
    assert (
        "the values of `negative.npz`" in run("compare", *both, "--inputs", "negative.npz").stdout
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("a.onnx", "missing.onnx"), "missing.onnx"),
        (("a.onnx", "light.onnx"), "`w` is in `weights`, which does not exist"),
        (("a.onnx", "a.onnx", "--atol", "-1"), "atol must be a number that is not negative"),
        (("a.onnx", "a.onnx", "--rtol", "nan"), "rtol must be"),
        (("a.onnx", "a.onnx", "--inputs", "half.npz"), "but the model takes int64[N]"),
        (("-", "-"), "Only one"),
    ],
)
def test_unusable_input(run, words, said):
    source = of("y = Gather(w, x)", "int64[N] x")
    source.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((2, 2), "f4"), "w"))
    onnx.save(source, "a.onnx")
    onnx.save(
        source, "light.onnx", save_as_external_data=True, location="weights", size_threshold=0
    )
    Path("weights").unlink()
    np.savez("half.npz", x=[0.5])
    done = run("compare", *words)
    assert (done.exit_code, said in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
@pytest.mark.usefixtures("torch_python")
@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("llama_14", "llama_23", "equal"),
        ("llama_17", "llama_17_session", "equal"),
        ("bert", "bert_fused", "equal"),
        ("whisper_encoder", "whisper_fused", "equal"),
        ("resnet", "resnet_session", "equal"),
        ("genai_int4", "genai_int4", "equal"),
        ("llama_17", "llama_dynamic", "different"),
        ("resnet", "resnet_qdq", "different"),
        ("genai_fp32", "genai_int4", "different"),
    ],
)
def test_real_exports_against_what_was_made_of_them(first, second, verdict):
    report = opforge.compare(exports.path(first), exports.path(second))
    assert (report.verdict, report.runs > 5) == (verdict, True), report.reason
