"""Calls outside a graph, Python's values as operands, and Python's operators."""

import sys
from collections import OrderedDict

import ml_dtypes
import numpy as np
import onnx
import pytest

from opforge._catalog.dtypes import DTYPE_CODES
from opforge._onnx.run import sessions
from opforge.runtime import CallError, Graph, tensor
from opforge.runtime import dtypes as dt
from opforge.runtime._onnx import eager
from tests.python.running import X


@pytest.fixture
def loads(monkeypatch):
    """The models that are loaded on ONNX Runtime, starting with none cached."""
    models, load = [], sessions.load
    monkeypatch.setattr(eager, "_loaded", OrderedDict())
    monkeypatch.setattr(sessions, "load", lambda model: models.append(model) or load(model))
    return models


def test_a_session_serves_every_shape_but_only_its_own_attributes(op, loads):
    for size in (1, 2, 3):
        assert op.LeakyRelu([-1.0] * size, alpha=2).numpy().tolist() == [-2] * size
    assert len(loads) == 1
    assert op.LeakyRelu(-1.0, alpha=3).numpy() == -3


def test_without_onnx_runtime_the_reference_evaluator_runs(op, acme, loads, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert op.Add(X, 1).numpy().tolist() == (X + 1).tolist()
    assert acme.opset_com_acme1.ScaledRelu([-1.0, 2.0], alpha=2).numpy().tolist() == [0, 4]


def test_what_onnx_runtime_lacks_still_runs(family, op):
    newest = getattr(family, f"opset{onnx.defs.onnx_opset_version()}")
    assert newest.Identity(newest.Relu(X)).numpy().tolist() == np.maximum(X, 0).tolist()
    assert family.opset1.Neg(X).numpy().tolist() == (-X).tolist()
    half = op.Cast(X, to=dt.bfloat16) * 2
    assert (half.numpy().dtype, half.numpy().tolist()) == (ml_dtypes.bfloat16, (X * 2).tolist())


def test_failures_name_the_operator(op):
    with pytest.raises(CallError, match=r"MatMul: .*incompatible.*float32\[2, 3\]"):
        op.MatMul(X, X)
    with pytest.raises(CallError, match=r"Gather: .*out of data bounds"):
        op.Gather(X, 5)


def test_a_seed_gives_the_same_numbers_and_no_seed_new_ones(op):
    def draw(**seed):
        return op.RandomUniform(shape=[4], **seed).numpy().tolist()

    assert draw(seed=1) == draw(seed=1)
    assert draw() != draw()


@pytest.mark.parametrize(
    ("call", "dtype", "expected"),
    [
        (lambda op: op.Add(1, 2), "int64", 3),
        (lambda op: op.Add(1, 2.5), "float32", 3.5),
        (lambda op: op.Sqrt(4), "float32", 2),
        (lambda op: op.Add(np.array([1], np.int8), 2), "int8", [3]),
        (lambda op: op.Mul(np.ones(1, np.float32), np.sqrt(4.0)), "float32", [2]),
        (lambda op: op.Add(tensor([1.0]), np.array([2])), "float32", [3]),
        (lambda op: op.Pow(np.array(2.0), 0.1), "float64", pytest.approx(2**0.1, rel=1e-14)),
        (lambda op: op.Reshape([1, 2], np.array([2, 1], np.int32)), "int64", [[1], [2]]),
        (lambda op: op.Reshape([1.0], []), "float32", 1),
        (lambda op: op.Where([True, False], 1.0, 0), "float32", [1, 0]),
        (lambda op: op.QuantizeLinear([1.0], 0.5, 3), "uint8", [5]),
        (lambda op: op.StringConcat(["é", b"b"], "!"), "object", ["é!", "b!"]),
        (lambda op: op.Cast(X[0], to=onnx.TensorProto.INT32), "int32", [-1, 0, 2]),
        (lambda op: op.Cast(0.1, to=dt.float64), "float64", 0.1),
        (lambda op: op.Cast([16777217.0, 0.99999999], to=dt.int64), "int64", [16777217, 0]),
        (lambda op: op.Clip(np.uint8([3, 9]), 4.0, 8.0), "uint8", [4, 8]),
        (lambda op: op.Constant(value_strings=["a"]), "object", ["a"]),
        (lambda op: op.Constant(value=onnx.numpy_helper.from_array(X[0])), "float32", [-1, 0, 2]),
        (lambda op: op.Neg(X.T[::-1][0]), "float32", [-2, -5]),
        (lambda op: op.Neg(np.array([1], ">f4")), "float32", [-1]),
        (lambda op: op.SequenceAt([X[0], X[1]], 1), "float32", [3, -4, 5]),
        (lambda op: op.SequenceLength([]), "int64", 0),
    ],
)
def test_data_takes_the_dtype_that_the_schema_implies(op, call, dtype, expected):
    array = call(op).numpy()
    assert (array.dtype.name, array.tolist()) == (dtype, expected)


def test_arrays_that_no_tensor_decides_between_must_suit_the_schema(op):
    with pytest.raises(CallError, match="`B` is int64, but must have the type of `A`, float32"):
        op.Add(X, np.ones(3, np.int64))
    with pytest.raises(CallError, match="`X` cannot be int64"):
        op.Sqrt(np.ones(3, np.int64))
    with pytest.raises(CallError, match="`B` cannot be float32; allowed: int64"):
        op.Add(tensor([1]), X)


def test_sequences_optionals_and_maps_come_back_as_python_values(family, op):
    assert [row.tolist() for row in op.SplitToSequence(X, keepdims=0).numpy()] == X.tolist()
    assert op.OptionalGetElement(op.Optional(X)).numpy().tolist() == X.tolist()
    ml = family.opset_ai_onnx_ml3
    assert ml.ZipMap([[1, 2]], classlabels_strings=["a", "b"]).numpy() == [{"a": 1, "b": 2}]
    assert ml.DictVectorizer({"b": 2.0}, string_vocabulary=["a", "b"]).numpy().tolist() == [[0, 2]]


def test_a_result_does_not_change_with_the_array_that_it_came_from(op):
    source = np.ones(2, np.float32)
    results = (
        op.Identity(source),
        op.Reshape(source.astype(ml_dtypes.bfloat16), [2]),
        tensor(source),
    )
    view = source.view(ml_dtypes.bfloat16)
    results += (op.Slice(view, [1], [4], [0], [2]),)
    source[:] = 0
    assert [np.asarray(result).tolist() for result in results] == [[1, 1]] * 4


def test_a_graph_value_is_found_in_a_list_only_by_identity():
    with Graph() as g:
        a, b = g.input("a", dt.float32, [1]), g.input("b", dt.float32, [1])
        assert (a in {a}, a in {b}, any(a is each for each in [b, a])) == (True, False, True)
        for search in (lambda: a in [b, None], lambda: [a, b].index(b)):
            with pytest.raises(CallError, match="no truth until the model runs"):
                search()
    assert (a == a, a == b, a != b, [a, b].index(b)) == (True, False, True, 1)


def test_there_is_a_class_for_each_dtype_of_onnx():
    assert {d.__name__ for d in dt.DType.__subclasses__()} == DTYPE_CODES.keys() - {"undefined"}
