"""Mistakes in the parts of a model that hold no node of its main graph."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opforge
from tests.migrate.moving import model


@pytest.fixture
def plain():
    return model(18, "(float[2] x) => (float[2] y) { y = Relu(x) }")


def rules(source):
    return [problem.rule for problem in opforge.check(source).problems]


@pytest.mark.parametrize(("count", "found"), [(5000, []), (4999, ["tensor-data"])])
def test_packed_integers_are_counted(plain, tmp_path, count, found):
    values = range(-2000, count - 2000)
    plain.graph.initializer.add(name="w", data_type=7, dims=[5000], int64_data=values)
    onnx.save(plain, tmp_path / "m.onnx")
    assert rules(tmp_path / "m.onnx") == found


@pytest.mark.parametrize(
    ("places", "size", "is_wrong"),
    [([0, 5], 8, False), ([[0, 0], [1, 2]], 8, False), ([0], 8, True), ([0, 5], 4, True)],
)
def test_a_sparse_tensor(plain, places, size, is_wrong):
    values = onnx.TensorProto(name="w", data_type=1, dims=[2], raw_data=bytes(size))
    indices = numpy_helper.from_array(np.int64(places))
    plain.graph.sparse_initializer.add(values=values, indices=indices, dims=[2, 3])
    assert rules(plain) == ["tensor-data"] * is_wrong


@pytest.mark.parametrize(("operator", "found"), [("Neg", []), ("Negate", ["unknown-operator"])])
def test_a_training_graph(plain, operator, found):
    graph = onnx.parser.parse_graph(f"step () => (float[2] z) {{ z = {operator}(y) }}")
    plain.training_info.add(algorithm=graph)
    assert rules(plain) == found
