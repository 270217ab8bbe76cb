"""Names, local functions and inlined models."""

import asyncio
import threading
from typing import NamedTuple

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from opforge import text
from opforge._onnx.check.model import model_problems
from opforge._onnx.structure import all_nodes
from opforge.runtime import CallError, Graph, function, tensor
from opforge.runtime import dtypes as dt
from tests.python.running import X, imports_of, run, shape_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def g():
    with Graph() as graph:
        yield graph


@pytest.fixture
def x(g):
    return g.input("x", dt.float32, ["N", 3])


@pytest.fixture
def results(g, onnx_catalog):
    """Runs a model of these outputs, which `opforge check` finds nothing in."""

    def compute(*outputs, **feeds):
        model = g.to_model(**{f"y{index}": value for index, value in enumerate(outputs)})
        assert list(model_problems(model, onnx_catalog)) == []
        return [found.tolist() for found in run(model, **feeds)]

    return compute


def test_scopes_and_names_reach_nodes_values_and_weights(op, g, x):
    for layer in range(2):
        with g.scope(f"h.{layer}"), g.scope("attn"):
            x = op.Relu(x * g.initializer("gain", 2.0), _name="out")
    model = g.to_model(y=op.Neg(x))
    assert [node.name for node in model.graph.node] == [
        *("h.0/attn/Mul_0", "h.0/attn/out", "h.1/attn/Mul_0", "h.1/attn/out", "Neg_0")
    ]
    assert model.graph.node[1].output == ["h.0/attn/out"]
    assert [weight.name for weight in model.graph.initializer] == ["h.0/attn/gain", "h.1/attn/gain"]


def test_names_stay_unique_whatever_is_asked_for(op, g, x, results):
    a, b = op.Split(op.Neg(x, _name="x"), [1, 2], axis=1, _name="y0")
    c = op.Abs(op.Abs(op.Abs(b, _name="y0_1"), _name="Abs_0"))
    with g.scope("if"):
        (d,) = op.If(True, then_branch=lambda: [op.Neg(c, _name="x")], else_branch=lambda: [c])
    g.initializer("Abs_1", 0)
    assert results(d, a) == [(-abs(X[:, 1:])).tolist(), (-X[:, :1]).tolist()]
    names = [node.name for node in all_nodes(g.to_model(y=d).graph.node)]
    assert len(set(names)) == len(names) and "if/x" in names
    with pytest.raises(CallError, match="a name must be a string"):
        op.Neg(x, _name="")


def test_threads_and_tasks_can_share_a_graph(op):
    g, meeting, found = Graph(), threading.Barrier(2), {}
    x = g.input("x", dt.float32, [2, 3])

    def in_thread(name):
        with g, g.scope(name):
            meeting.wait()
            found[name] = sum((x for _ in range(200)), x)
            meeting.wait()
        found[f"after {name}"] = op.Neg(1.0).numpy()

    async def in_task(name):
        with g, g.scope(name):
            await asyncio.sleep(0)
            found[name] = x * 201
        found[f"after {name}"] = op.Neg(1.0).numpy()

    async def tasks():
        await asyncio.gather(in_task("c"), in_task("d"))

    threads = [threading.Thread(target=in_thread, args=name) for name in "ab"]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    asyncio.run(tasks())
    assert [(found[n].name[:2], found[f"after {n}"]) for n in "abcd"] == [
        (f"{n}/", -1) for n in "abcd"
    ]
    assert all((y == X * 201).all() for y in run(g.to_model(**{n: found[n] for n in "abcd"})))


def test_a_helper_becomes_one_function_for_all_shapes_and_weights(op, g, x, results):
    @function("com.me")
    def layer(x, weights):
        """One dense layer."""
        return op.Relu(x @ weights * 2)[:, ::-1]

    first, second = np.ones((3, 4)), np.ones((4, 2))
    y = layer(layer(x, first), second)
    model = g.to_model(y=y)
    assert [(f.domain, f.name, f.doc_string) for f in model.functions] == [
        ("com.me", "layer", "One dense layer.")
    ]
    assert [node.op_type for node in model.graph.node] == ["layer", "layer"]
    assert (imports_of(model), shape_of(model)) == ({"": 21, "com.me": 1}, ["N", 2])
    assert results(y) == [[[16, 16], [64, 64]]]


def test_a_helper_just_runs_outside_a_graph():
    double = function("com.me")(lambda x: x * 2)
    assert double(tensor([1])).numpy() == 2


def test_other_arguments_are_part_of_the_body(g, x, results):
    @function("com.me", name="Scale", version=3)
    def scale(x, by):
        return x * by

    y = scale(scale(scale(x, 2), by=3), 2)
    model = g.to_model(y=y)
    assert [node.op_type for node in model.graph.node] == ["Scale", "Scale_1", "Scale"]
    assert (imports_of(model)["com.me"], results(y)) == (3, [(X * 12).tolist()])


def test_functions_nest_capture_and_pass_containers(op, g, x, results):
    bias = g.initializer("bias", [1.0, 2.0, 3.0])

    class Pair(NamedTuple):
        same: object
        more: object

    @function("com.me")
    def inner(parts):
        (chosen,) = op.If(True, then_branch=lambda: [parts["a"] + bias], else_branch=lambda: [x])
        return Pair(parts["b"][0], chosen)

    @function("com.me")
    def outer(*values):
        pair = inner({"a": values[0], "b": [values[1]]})
        return {"sum": pair.same + pair.more, "twice": [pair.more, pair.more]}

    found = outer(-x, tensor(X))
    shifted = ([1, 2, 3] - X).tolist()
    assert results(found["sum"], *found["twice"]) == [[[1, 2, 3]] * 2, shifted, shifted]
    assert [f.name for f in g.to_model(y=found["sum"]).functions] == ["inner", "outer"]


def test_mistakes_with_functions(x):
    with pytest.raises(CallError, match="needs a domain of your own"):
        function(lambda x: x)
    with pytest.raises(CallError, match="must return a value"):
        function("com.me", name="nothing")(lambda x: None)(x)
    with Graph("other"), pytest.raises(CallError, match="another graph"):
        function("com.me")(lambda x: -x)(x)


def dense(opset=21, activation="Relu"):
    model = text.parse_model(f"""
        <ir_version: 8, opset_import: ["" : {opset}, "local" : 1]>
        dense (float[batch, 3] x, float gain) => (float[batch, 30] y, float[batch, 3] same)
        <float gain = {{1}}> {{
          product = MatMul(x, w)
          scaled = Mul(product, gain)
          y = local.Act(scaled)
          same = Identity(x)
        }}
        <domain: "local", opset_import: ["" : {opset}]>
        Act (a) => (b) {{ b = {activation}(a) }}
    """)
    model.graph.initializer.append(numpy_helper.from_array(np.ones((3, 30), np.float32), "w"))
    return model


def test_a_model_is_called_twice_in_the_graphs_opset_and_shares_its_weights(op, g, x, results):
    source = dense(14)
    inlined = g.inline(source)
    source.graph.initializer[1].raw_data = bytes(360)
    first, second = inlined(x=x), inlined([[1, 2, 3]], gain=2)
    total = op.ReduceMean(first["y"] + second["y"], 1)
    assert (list(first), first["y"].shape, second["y"].shape) == (["y", "same"], ["N", 30], [1, 30])
    assert results(total, first["same"]) == [[[13], [16]], X.tolist()]
    model = g.to_model(y=total + g.inline(dense(14))(x=x)["y"])
    assert imports_of(model) == {"": 21, "local": 1}
    assert [list(w.dims) for w in model.graph.initializer].count([3, 30]) == 1
    assert "dense_0/product" in [entry.name for entry in model.graph.value_info]
    assert not g.to_model(y=first["same"]).graph.initializer


@pytest.mark.parametrize("size", ["N", None])
@pytest.mark.parametrize(
    "node",
    [
        "Abs(a)",
        "Compress <axis = 0> (a, all)",
        """If <then_branch = t () => (float[1, 3] c) { c = Abs(a) },
               else_branch = e () => (float[1, 3] d) { d = Neg(a) }> (yes)""",
        """Loop <body = l (int64 i, bool go, float[1, 3] v) => (bool on, float[1, 3] w) {
             on = Identity(go)
             w = Abs(v)
           }> (one, yes, a)""",
    ],
)
def test_the_batch_that_a_model_declares_is_not_believed(op, g, node, size):
    model = text.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 16]>
        g (float[1, 3] a) => (float[1, 3] b)
        <bool yes = {{1}}, int64 one = {{1}}, bool[2] all = {{1, 1}}> {{ b = {node} }}
    """)
    b = g.inline(model)(abs(g.input("other", dt.float32, [size, 3])))["b"]
    mean = op.ReduceSum(b, 0, keepdims=0) / b.sizes[0]
    assert run(g.to_model(y=mean), other=X)[0].tolist() == abs(X).mean(0).tolist()


def test_a_model_keeps_its_opset_where_no_call_names_one(g, x):
    assert imports_of(g.to_model(y=g.inline(dense(11))(x=x)["y"]))[""] == 11


def test_a_model_is_rewritten_for_an_opset_that_is_named_later(op, g, x, results):
    old = text.parse_model("""
        <ir_version: 7, opset_import: ["" : 11]>
        old (float[N, 3] x) => (float[1, N, 3] y) {
          wide = Unsqueeze <axes = [0]> (x)
          y = Softmax <axis = 1> (wide)
        }
    """)
    (found,) = results(op.Identity(g.inline(old)(x=x)["y"]))
    np.testing.assert_allclose(found, np.exp(X[None]) / np.exp(X).sum(), rtol=1e-5)


def test_an_unknown_operator_is_not_relabelled(acme, g, x):
    model = text.parse_model("""
        <ir_version: 8, opset_import: ["com.acme" : 1]>
        own (float[N, 3] x) => (float[N, 3] y) { y = com.acme.Kernel(x) }
    """)
    y = acme.opset_com_acme3.ScaledRelu(g.inline(model)(x=x)["y"])
    with pytest.raises(CallError, match=r"`Kernel` of opset 1 of com\.acme, but this graph has"):
        g.to_model(y=y)


def test_functions_of_one_name_from_two_models_stay_apart(g, x, results):
    positive, negative = (g.inline(dense(21, name))(x=x)["y"][:, 0] for name in ("Abs", "Neg"))
    assert results(positive, negative) == [[1, 4], [-1, -4]]


def test_a_model_can_be_inlined_in_subgraphs_and_functions(op, g, x, results):
    inlined = g.inline(dense())
    wrapped = function("com.me", name="Wrapped")(lambda x: inlined(x=x)["y"][:, 0])
    (y,) = op.If(
        True, then_branch=lambda: [inlined(x)["y"]], else_branch=lambda: [inlined(-x)["y"]]
    )
    assert results(y[:, 0], wrapped(x * 2)) == [[1, 4], [2, 8]]


def test_a_model_with_subgraphs_whose_names_are_taken(op, g, x, results):
    model = text.parse_model("""
        <ir_version: 8, opset_import: ["" : 16]>
        loop (float[?, 3] x) => (float[?, 3] y0, float[?, 3] x) <int64 n = {2}> {
          y0 = Loop <body = b (int64 i, bool go, float[?, 3] v) => (bool on, float[?, 3] sum) {
            on = Identity(go)
            sum = Add(v, x)
          }> (n, "", x)
        }
    """)
    inlined = g.inline(model)
    once = inlined(x=op.Neg(x))
    assert results(inlined(x=once["y0"])["y0"], once["x"]) == [(X * -9).tolist(), (-X).tolist()]


def test_external_weights_stay_in_their_file_until_the_model_is_written(g, x, results, tmp_path):
    path = tmp_path / "dense.onnx"
    onnx.save(dense(), path, save_as_external_data=True, size_threshold=0)
    assert results(g.inline(path)(x=x)["y"][:, 0]) == [[1, 4]]
    with pytest.raises(CallError, match="give the model's path"):
        g.inline(onnx.load(path, load_external_data=False))
    path.write_text("not a model")
    with pytest.raises(CallError, match=r"dense\.onnx: error: this is not an ONNX model"):
        g.inline(path)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model, x: model(), "`x` must be given"),
        (lambda model, x: model(x=x, gian=1), "no input `gian`; did you mean `gain`"),
        (lambda model, x: model(x, x=x), "given twice"),
        (lambda model, x: model(x, x), "got 2 inputs"),
        (lambda model, x: model(x=x > 0), "`x` is bool, but must be float32"),
        (lambda model, x: model(x=x.T[:2, :2][None]), r"but must be float32\[batch, 3\]"),
        (lambda model, x: model(x="a"), "`x` cannot be"),
    ],
)
def test_mistakes_in_calling_a_model(g, x, mistake, message):
    with pytest.raises(CallError, match=f"model `dense`: .*{message}"):
        mistake(g.inline(dense()), x)
