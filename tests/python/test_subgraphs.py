"""If, Loop, Scan and SequenceMap, each in a graph and at once."""

import sys
from collections import OrderedDict

import numpy as np
import pytest

from opforge import text
from opforge.runtime import CallError, Graph, tensor
from opforge.runtime import dtypes as dt
from opforge.runtime._onnx import eager
from tests.python.running import X, run, shape_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
# The reference evaluator scans only axis 0, and maps only one sequence.
NOT_ON_REFERENCE = pytest.mark.parametrize("compute", ["graph", "eager"], indirect=True)


@pytest.fixture(params=["graph", "eager", "reference"])
def compute(request, monkeypatch):
    """The results of a function of X, as lists."""
    if request.param == "reference":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
        monkeypatch.setattr(eager, "_loaded", OrderedDict())

    def results(function):
        if request.param != "graph":
            return [value.numpy() for value in function(tensor(X))]
        with Graph() as g:
            values = function(g.input("x", dt.float32, [2, 3]))
        return run(g.to_model(**{f"y{i}": value for i, value in enumerate(values)}))

    return lambda function: [np.asarray(result).tolist() for result in results(function)]


def test_if_captures_outer_values_and_may_return_them(op, compute):
    def choose(x):
        doubled = x * 2
        return op.If(
            op.ReduceSum(x, keepdims=0) > 0,
            then_branch=lambda: [doubled + 1, x, x, 7],
            else_branch=lambda: (x, doubled, -x, 8),
        )

    assert compute(choose) == [(X * 2 + 1).tolist(), X.tolist(), X.tolist(), 7]


def test_loop_carries_values_and_gathers_others(op, compute):
    def count(x):
        def body(i, go, total):
            return i < 1, total + x, i * 10

        return op.Loop(5, True, np.zeros((2, 3), np.float32), body=body)

    assert compute(count) == [(X * 2).tolist(), [0, 10]]


def test_a_carried_value_may_grow(op, compute):
    def grow(x):
        def body(i, go, rows):
            return go, op.Concat(rows, x, axis=0), op.Size(rows)

        return op.Loop(2, None, x, body=body)

    assert compute(grow) == [np.tile(X, (3, 1)).tolist(), [6, 12]]


def test_a_carried_value_keeps_a_shape_that_does_not_change(op):
    with Graph() as g:
        (y,) = op.Loop(2, None, g.input("x", dt.float32, ["N", 3]), body=lambda i, go, v: [go, -v])
    assert shape_of(g.to_model(y=y)) == ["N", 3]


def test_a_loop_fills_a_sequence_with_an_if_inside(op, compute):
    def fill(x):
        def body(i, go, rows):
            (row,) = op.If(
                i == 0, then_branch=lambda: [x], else_branch=lambda: [x * op.CastLike(i, x)]
            )
            return go, op.SequenceInsert(rows, row)

        return op.Loop(3, True, op.SequenceEmpty(), body=body)

    assert compute(fill) == [[X.tolist(), X.tolist(), (X * 2).tolist()]]


@NOT_ON_REFERENCE
def test_scan_slices_along_the_given_axis(op, compute):
    def sums(x):
        def body(total, column):
            assert list(column.shape) == [2]
            return total + column, total + column

        return op.Scan([0.0, 0.0], x, body=body, num_scan_inputs=1, scan_input_axes=[-1])

    assert compute(sums) == [X.sum(1).tolist(), X.cumsum(1).T.tolist()]


@NOT_ON_REFERENCE
def test_sequence_map_takes_sequences_and_tensors(op, compute):
    def scale(x):
        rows = op.SplitToSequence(x, keepdims=0)
        return op.SequenceMap(rows, 2.0, rows, body=lambda a, k, b: [a * k + b, op.Shape(a)])

    assert compute(scale) == [(X * 3).tolist(), [[3], [3]]]


def test_a_graph_proto_may_use_the_names_of_outer_values(op):
    branch = "branch () => (float[2,3] y) {{ y = {}({}) }}"
    then, otherwise = (text.parse_graph(branch.format(name, "x")) for name in ("Neg", "Abs"))
    with Graph() as g:
        g.input("x", dt.float32, [2, 3])
        (y,) = op.If(True, then_branch=then, else_branch=otherwise)
        with pytest.raises(CallError, match="`else_branch` uses `z`, which names no value"):
            op.If(True, then_branch=then, else_branch=text.parse_graph(branch.format("Abs", "z")))
    assert (run(g.to_model(y=y))[0] == -X).all()


def test_mistakes_in_subgraphs(op):
    with Graph() as g:
        x = g.input("x", dt.float32, [2, 3])
        escaped = []

        def leak():
            escaped.append(-x)
            return escaped

        op.If(True, then_branch=leak, else_branch=lambda: [x])
        with pytest.raises(CallError, match="another graph"):
            op.Relu(escaped[0])
        with pytest.raises(CallError, match=r"If: `else_branch` gives 2 outputs"):
            op.If(True, then_branch=lambda: [x], else_branch=lambda: [x, x])
        with pytest.raises(CallError, match=r"If: `else_branch` gives bool here"):
            op.If(True, then_branch=lambda: [x], else_branch=lambda: [x > 0])
        with pytest.raises(CallError, match=r"`body` must take 3 values \(int64, bool, float32\)"):
            op.Loop(1, None, x, body=lambda v: [v])
        with pytest.raises(CallError, match="must return a list"):
            op.Loop(1, None, x, body=lambda i, go, v: None)
        with pytest.raises(ZeroDivisionError):
            op.If(True, then_branch=lambda: [1 / 0], else_branch=lambda: [x])
        assert op.Relu(x).graph is g.ir_graph


def test_sizes_of_a_growing_value_are_those_of_each_round(op, compute):
    def grow(x):
        def body(i, go, rows):
            count, width = rows.sizes
            assert width == 3
            return go, op.Concat(rows, x, axis=0), count, op.Reshape(rows, [count * width])[-1]

        return op.Loop(3, None, x[:1], body=body)[1:]

    assert compute(grow) == [[1, 3, 5], [2, 5, 5]]


def test_code_that_suits_only_later_rounds_is_accepted(op, compute):
    def grow(x):
        def body(i, go, rows):
            (last,) = op.If(i > 0, then_branch=lambda: [rows[1]], else_branch=lambda: [x[0]])
            return go, op.Concat(rows, x, axis=0), last

        return op.Loop(2, None, np.zeros((0, 3), np.float32), body=body)[1:]

    assert compute(grow) == [X.tolist()]


def test_a_body_runs_once_unless_a_shape_changes_and_keeps_its_names(op):
    with Graph() as g:
        x, calls = g.input("x", dt.float32, [2, 3]), []
        op.Loop(2, None, x, body=lambda i, go, v: calls.append(v.sizes) or [go, -v])
        assert calls == [(2, 3)]
        with pytest.raises(CallError, match="incompatible dimensions"):
            op.Loop(2, None, x, body=lambda i, go, v: [go, v, v @ v])

        def body(i, go, rows):
            return go, op.Concat(rows, g.initializer("row", X[:1]), axis=0, _name="longer")

        (y,) = op.Loop(2, None, x, body=body)
    model = g.to_model(y=y)
    assert (shape_of(model), run(model)[0].shape) == ([None, 3], (4, 3))
    assert model.graph.node[0].attribute[0].g.output[1].name == "longer"


def test_no_loaded_session_holds_the_arrays_that_a_branch_uses(op, monkeypatch):
    monkeypatch.setattr(eager, "_loaded", OrderedDict())
    for number in range(3):
        big = np.full(10**4, number, np.float32)
        (y,) = op.If(True, then_branch=lambda b=big: [op.Neg(b)], else_branch=lambda b=big: [b])
        assert (y.numpy() == -number).all()
    (program,) = eager._loaded.values()
    assert program._model.ByteSize() < 1000


def test_sizes_need_not_fit_in_a_branch_that_they_rule_out(op):
    with Graph() as g:
        x = g.input("x", dt.float32, [2, 3])
        branches = {"then_branch": lambda: [op.Squeeze(x, 0) @ x], "else_branch": lambda: [x]}
        (y,) = op.If(op.Shape(x)[0] == 1, **branches)
        with pytest.raises(CallError, match="Squeeze"):
            op.If(op.Shape(x)[0] == 2, **branches)
    assert y.shape == [2, 3]
