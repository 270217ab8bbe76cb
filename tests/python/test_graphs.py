"""Building graphs, and the models that they give."""

import threading

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnx_ir.passes import common as passes

from opforge.runtime import CallError, Graph, Tensor, TensorSequence, tensor
from opforge.runtime import dtypes as dt
from tests.python.running import X, imports_of, run, shape_of


@pytest.fixture
def g():
    with Graph("test") as graph:
        yield graph


@pytest.fixture
def x(g):
    return g.input("x", dt.float32, ["N", 3])


def test_a_small_network_matches_numpy(op, g, x):
    weights = np.linspace(-1, 1, 12).reshape(3, 4)
    y = op.Softmax(op.Relu(op.Add(op.MatMul(x, weights), [1, 2, 3, 4])), axis=-1)
    model = g.to_model(y=y, n=op.Cast(y, to=dt.int64))
    exponents = np.exp(np.maximum(X @ weights + [1, 2, 3, 4], 0))
    np.testing.assert_allclose(run(model)[0], exponents / exponents.sum(-1, keepdims=True), 1e-5)
    assert (imports_of(model), model.ir_version) == ({"": 21}, 10)
    assert [(o.name, o.type.tensor_type.elem_type) for o in model.graph.output] == [
        ("y", 1),
        ("n", 7),
    ]
    assert shape_of(model) == ["N", 4]


def test_a_node_has_the_attributes_that_were_given_in_the_schemas_kinds(op, g, x):
    model = g.to_model(y=op.Softmax(op.Elu(op.LeakyRelu(x, alpha=1)), axis=-1))
    kinds = [[(a.name, a.type) for a in node.attribute] for node in model.graph.node]
    assert kinds == [
        [("alpha", onnx.AttributeProto.FLOAT)],
        [],
        [("axis", onnx.AttributeProto.INT)],
    ]


def test_values_are_onnx_ir_values_that_passes_can_change(op):
    with Graph() as g:
        x = g.input("x", dt.float32, [2, 3])
        y = op.Relu(x) + op.Identity(op.Relu(x))
    assert isinstance(y, ir.Value)
    assert (y.producer().op_type, y.dtype, y.shape) == ("Add", ir.DataType.FLOAT, ir.Shape([2, 3]))
    g.ir_graph.outputs.append(y)
    model = ir.Model(g.ir_graph, ir_version=10)
    passes.IdentityEliminationPass()(model)
    passes.CommonSubexpressionEliminationPass()(model)
    passes.RemoveUnusedNodesPass()(model)
    for proto in (ir.to_proto(model), g.to_model(y=y)):
        assert [node.op_type for node in proto.graph.node] == ["Relu", "Add"]
        assert (run(proto)[0] == 2 * np.maximum(X, 0)).all()


def test_one_graph_gives_several_models_each_with_only_what_it_needs(op, g, x):
    a, b = op.Neg(x), x * [1, 2, 3]
    assert [len(g.to_model(y=v).graph.initializer) for v in (a, b, a)] == [0, 1, 0]
    assert g.to_model(y=a) == g.to_model(y=a)


def test_outputs_may_repeat_or_be_inputs_constants_or_named_like_other_values(op, g, x):
    a = op.Neg(x)
    b = op.Neg(a)
    model = g.to_model(x=x, copy=x, one=b, two=b, c=tensor([1, 2]), **{a.name: op.Abs(b)})
    expected = [X, X, X, X, [1, 2], abs(X)]
    assert all((found == want).all() for found, want in zip(run(model), expected, strict=True))
    with pytest.raises(CallError, match="names an input"):
        g.to_model(x=a)


def test_data_is_copied_at_the_call_and_stored_once(op, g, x):
    weights = np.ones(3, np.float32)
    y = x * weights + weights
    weights[:] = 0
    model = g.to_model(y=y)
    assert len(model.graph.initializer) == 1
    assert (run(model)[0] == X + 1).all()


def test_named_initializers_and_eager_results_join_a_graph(op):
    computed = op.Sqrt([1.0, 4.0, 9.0])
    with Graph() as g:
        y = g.input("x", dt.float32, [2, 3]) * computed + g.initializer("bias", 1, dt.float32)
    model = g.to_model(y=y)
    assert "bias" in [initializer.name for initializer in model.graph.initializer]
    assert (run(model)[0] == X * [1, 2, 3] + 1).all()


def test_a_value_from_another_graph_is_refused(op, g, x):
    with Graph("other") as other:
        with pytest.raises(
            CallError, match=r"Relu: the input `X` is a value from another graph.*`test`"
        ):
            op.Relu(x)
        with pytest.raises(CallError, match=r"output `y`.*another graph"):
            other.to_model(y=x)
    assert op.Relu(x).graph is g.ir_graph


def test_a_graph_value_is_refused_outside_its_graph_until_that_is_opened_again(op):
    with Graph("closed") as g:
        x = g.input("x", dt.float32, [1])
    with pytest.raises(CallError, match="Relu: the input `X` belongs to graph `closed`"):
        op.Relu(x)
    with g:
        assert op.Relu(x).producer().op_type == "Relu"


def test_another_thread_is_outside_the_graph(op, g):
    results = []
    thread = threading.Thread(target=lambda: results.append(op.Neg(1.0).numpy()))
    thread.start()
    thread.join()
    assert results == [-1]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda op, g, x: op.MatMul(x, np.ones((4, 4))), r"MatMul: .*incompatible.*\[N, 3\]"),
        (lambda op, g, x: op.Split(x), "give `num_outputs` or `split` or `_outputs`"),
        (lambda op, g, x: op.Split(x, [1, 2], _outputs=3), "`_outputs` is 3, but `split` gives 2"),
        (lambda op, g, x: op.Constant(), "Constant: it needs one of"),
        (lambda op, g, x: op.Cast(x, to=0), "`to` is 0, which is the code of no dtype"),
        (lambda op, g, x: op.Cast(x, to=999), "`to` must be a dtype"),
        (lambda op, g, x: op.Add(x, [[1], [1, 2]]), "rows of different lengths"),
        (lambda op, g, x: op.Add(x, object()), "`B` must be a tensor"),
        (lambda op, g, x: op.Add(x, [1, "a"]), "`B` must be a tensor"),
        (lambda op, g, x: op.Shape(x) * 2.5, "is a float, but the result would be int64"),
        (lambda op, g, x: op.Cast(x, to=dt.uint8) + 256, "holds 256, which uint8 cannot"),
        (lambda op, g, x: op.Cast(x, to=dt.float16) + 1e9, "which float16 cannot"),
        (lambda op, g, x: bool(x > 0), "use If or Where"),
        (lambda op, g, x: x.numpy(), "has no data"),
        (lambda op, g, x: g.input("x", dt.bool, []), "already has a value named `x`"),
        (lambda op, g, x: g.input("y", "float"), "needs a dtype"),
        (lambda op, g, x: g.input("y", dt.bool, [-1]), "None for an unknown size"),
        (lambda op, g, x: g.to_model(), "needs an output"),
    ],
)
def test_mistakes_that_types_cannot_show_raise_and_spoil_nothing(op, g, x, mistake, message):
    with pytest.raises(CallError, match=message):
        mistake(op, g, x)
    assert (run(g.to_model(y=op.Neg(x)))[0] == -X).all()


def test_every_opset_gives_a_valid_model_with_its_own_import(family):
    for opset in range(7, onnx.defs.onnx_opset_version() + 1):
        with Graph() as g:
            y = getattr(family, f"opset{opset}").Sin(g.input("x", dt.float32, [1]) * 2)
        model = g.to_model(y=y)
        onnx.checker.check_model(model, full_check=True)
        assert imports_of(model) == {"": opset}


def test_opsets_mix_where_one_opset_has_every_revision(family, g, x):
    y = family.opset18.Abs(family.opset14.Relu(x))
    assert imports_of(g.to_model(y=y)) == {"": 18}
    with pytest.raises(CallError, match=r"no opset of ai\.onnx has both that and Relu of opset 13"):
        family.opset13.Relu(x)


def test_python_operators_are_checked_against_the_opset_that_comes_later(family, g, x):
    y = family.opset11.Not(x <= 0)
    with pytest.raises(CallError, match=r"LessOrEqual.*opset 11"):
        g.to_model(y=y)


def test_outputs_stands_in_for_num_outputs(op, g, x):
    parts = op.Split(x, axis=1, _outputs=3)
    assert run(g.to_model(y=parts[2]))[0].tolist() == X[:, 2:].tolist()


def test_computed_shapes_reach_the_outputs(op, g, x):
    y = op.Reshape(x, op.Concat(op.Shape(x, end=1), [3, 1], axis=0))
    assert shape_of(g.to_model(y=y)) == ["N", 3, 1]


def test_an_unknown_rank_warns_and_misleads_no_other_node(op, g, x):
    y = op.Unsqueeze(x, g.input("axes", dt.int64, [None]))
    with pytest.warns(UserWarning, match="rank of output `y` is unknown"):
        model = g.to_model(y=y, rank=op.Size(op.Shape(y)))
    assert run(model, axes=np.array([0]))[1] == 3
    y.shape = ir.Shape([1, "N", 3])
    assert shape_of(g.to_model(y=y)) == [1, "N", 3]


def test_sequences_and_optionals(op, g, x):
    pieces = op.SequenceInsert([x, x + 1], np.zeros((1, 3)))
    assert isinstance(pieces, TensorSequence)
    held = op.Optional(pieces)
    empty = op.Optional(type=helper.make_tensor_type_proto(TensorProto.FLOAT, [1]))
    joined = op.ConcatFromSequence(op.OptionalGetElement(held), axis=0)
    found = run(g.to_model(pieces=pieces, joined=joined, has=op.OptionalHasElement(empty)))
    assert [len(found[0]), found[1].shape, found[2]] == [3, (5, 3), False]


def test_maps(family, g, x):
    ml = family.opset_ai_onnx_ml3
    floats = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    counts = g.input("counts", helper.make_map_type_proto(TensorProto.STRING, floats))
    vector = ml.DictVectorizer(counts, string_vocabulary=["a", "b"])
    assert isinstance(vector, Tensor)
    vector.shape = ir.Shape([1, 2])
    model = g.to_model(vector=vector, scores=ml.ZipMap(x, classlabels_int64s=[7, 8, 9]))
    assert imports_of(model) == {"ai.onnx.ml": 3}
    found = run(model, counts={"b": 2.0})
    assert (found[0].tolist(), found[1][0]) == ([[0, 2]], dict(zip((7, 8, 9), X[0], strict=True)))


def test_a_sparse_constant(op, g):
    values = helper.make_tensor("v", TensorProto.FLOAT, [1], [5])
    sparse = helper.make_sparse_tensor(values, helper.make_tensor("i", 7, [1], [1]), [3])
    model = g.to_model(y=op.Constant(sparse_value=sparse) + 1)
    assert onnxruntime.InferenceSession(model.SerializeToString()).run(None, {})[0].tolist() == [
        1,
        6,
        1,
    ]


def test_a_value_that_onnx_runtime_tolerates_is_a_warning_at_the_callers_line(family):
    with Graph() as g, pytest.warns(UserWarning, match="Pad: `mode` is .*wrap") as caught:
        y = family.opset13.Pad(g.input("x", dt.float32, [2, 3]), [0, 1, 0, 0], mode="wrap")
    with pytest.warns(UserWarning, match="ONNX Runtime takes"):
        at_once = family.opset13.Pad(X, [0, 1, 0, 0], mode="wrap").numpy()
    assert caught[0].filename == __file__
    assert run(g.to_model(y=y))[0].tolist() == at_once.tolist() == X[:, [2, 0, 1, 2]].tolist()


@pytest.mark.parametrize(
    ("dtype", "version"), [(dt.float32, 7), (dt.float8_e5m2, 9), (dt.int4, 10)]
)
def test_the_ir_version_suits_the_dtypes(family, g, x, dtype, version):
    g.input("other", dtype, [1])
    assert g.to_model(y=family.opset13.Relu(x)).ir_version == version


def test_a_proto_that_is_used_again_leaves_earlier_nodes_alone(op, g):
    proto = helper.make_tensor("", TensorProto.FLOAT, [1], [1])
    first = op.Constant(value=proto)
    proto.float_data[0] = 2
    assert [y.tolist() for y in run(g.to_model(a=first, b=op.Constant(value=proto)))] == [[1], [2]]
