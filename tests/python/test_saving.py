"""Saving models, and what they say about themselves."""

import tracemalloc
import weakref

import ml_dtypes
import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime
import pytest

from opforge import text
from opforge.runtime import CallError, Graph
from opforge.runtime import dtypes as dt
from tests.python.running import X, run

W = np.linspace(-1, 1, 300, dtype=np.float32).reshape(3, 100)


@pytest.fixture
def g():
    with Graph("dense", doc="One layer.", metadata={"author": "me"}) as graph:
        yield graph


@pytest.fixture
def x(g):
    return g.input("x", dt.float32, ["N", 3], doc="The rows.")


@pytest.mark.parametrize("external_data", [False, True])
def test_a_saved_model_is_the_one_that_to_model_gives(op, g, x, tmp_path, external_data):
    halves = g.initializer("halves", np.arange(101).astype(ml_dtypes.int4))
    outputs = {
        "y": x @ g.initializer("w", np.asfortranarray(W)) + W[0],
        "z": op.Cast(halves, to=dt.float32),
        "words": g.initializer("strings", ["é"] * 100),
    }
    path = tmp_path / "model.onnx"
    g.save(path, outputs, external_data=external_data)
    assert len(list(tmp_path.iterdir())) == 1 + external_data
    onnx.checker.check_model(path, full_check=True)
    loaded = onnx.load(path)
    for weight in loaded.graph.initializer:
        weight.ClearField("data_location")
    assert loaded == g.to_model(**outputs)
    found = onnxruntime.InferenceSession(path).run(["y"], {"x": X})[0]
    np.testing.assert_allclose(found, X @ W + W[0], atol=1e-6)


def test_lazy_weights_are_loaded_one_at_a_time_and_only_if_needed(g, x, tmp_path):
    loaded = []

    def load():
        assert all(earlier() is None for earlier in loaded)
        loaded.append(weakref.ref(array := W.copy()))
        return array

    first, _ = (g.initializer(name, load, dt.float32, W.shape) for name in ("used", "unused"))
    lazy = ir.LazyTensor(lambda: ir.Tensor(load()), ir.DataType.FLOAT, ir.Shape(W.shape))
    y = x @ (first + g.initializer("lazy", lazy))
    assert (loaded, y.shape) == ([], ["N", 100])
    g.save(tmp_path / "model.onnx", {"y": y})
    assert len(loaded) == 2
    np.testing.assert_allclose(run(onnx.load(tmp_path / "model.onnx"))[0], X @ W * 2, atol=1e-6)


def test_mapped_weights_are_not_copied(g, x, tmp_path):
    np.save(tmp_path / "w.npy", np.ones((3, 10**6), np.float32))
    mapped = np.load(tmp_path / "w.npy", mmap_mode="r")
    tracemalloc.start()
    y = x @ g.initializer("w", mapped) + x @ mapped
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 2
    g.save(tmp_path / "model.onnx", {"y": y[:, -1]}, external_data=True)
    assert run(onnx.load(tmp_path / "model.onnx"))[0].tolist() == [2, 8]


@pytest.mark.parametrize("external_data", [False, True])
def test_a_failure_leaves_the_earlier_files(g, x, tmp_path, external_data):
    path = tmp_path / "model.onnx"
    g.save(path, {"y": x @ W}, external_data)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    wrong = g.initializer("wrong", lambda: W.T, dt.float32, W.shape)
    with pytest.raises(CallError, match=r"`wrong` has the shape \[100, 3\], not \[3, 100\]"):
        g.save(path, {"y": x @ (W + wrong)}, external_data)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    with pytest.raises(OSError, match="absent"):
        g.save(tmp_path / "absent/model.onnx", {"y": x}, external_data)


def test_too_much_for_one_file_is_refused_before_a_weight_is_loaded(g, x, tmp_path):
    huge = g.initializer("huge", pytest.fail, dt.float32, [3, 2**28])
    with pytest.raises(CallError, match=r"3\.2 GB.*`external_data=True`"):
        g.save(tmp_path / "model.onnx", {"y": x @ huge})
    assert not list(tmp_path.iterdir())


def test_docs_metadata_and_shapes_reach_the_model(op, g, x):
    hidden = op.MatMul(x, W, _name="hidden")
    hidden.doc_string, hidden.producer().doc_string = "Before the activation.", "Projects."
    model = g.to_model(y=op.Relu(hidden))
    graph = model.graph
    assert (model.doc_string, graph.doc_string) == ("One layer.", "One layer.")
    assert [(entry.key, entry.value) for entry in model.metadata_props] == [("author", "me")]
    assert (graph.input[0].doc_string, graph.node[0].doc_string) == ("The rows.", "Projects.")
    assert [(v.name, text.to_text(v.type), v.doc_string) for v in graph.value_info] == [
        ("hidden", text.to_text(text.parse_type("float[N, 100]")), "Before the activation.")
    ]


def test_a_graph_prints_as_onnx_text(op, g, x):
    assert text.parse_model(str(g)).graph.name == "dense"
    y = op.Relu(x @ W, _name="y")
    np.testing.assert_allclose(run(text.parse_model(str(g)))[0], np.maximum(X @ W, 0), atol=1e-6)
    y @ g.initializer("huge", pytest.fail, dt.float32, [100, 10**6])
    assert len(text.parse_model(str(g)).graph.node) == 3


@pytest.mark.parametrize("external_data", [False, True])
def test_a_path_that_is_named_as_text_gets_text(g, x, tmp_path, external_data):
    path = tmp_path / "model.onnxtxt"
    g.save(path, {"y": x @ W}, external_data=external_data)
    model = text.parse_model(path.read_text())
    onnx.load_external_data_for_model(model, str(tmp_path))
    assert len(list(tmp_path.iterdir())) == 1 + external_data
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(model.graph.initializer[0]), W)
