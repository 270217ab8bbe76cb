"""Models are read without their weights, and nothing in a file can crash what follows."""

import io

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from opforge import OpforgeError
from opforge._models.check import check_model
from opforge._models.impact.operators import assess
from opforge._onnx.io.reading import ModelFile, read_model
from opforge._onnx.io.weightless import decode_model, skipped_data
from opforge._onnx.value_types import OMITTED, declared_type
from opforge._onnx.walk import find_calls
from tests.changes.building import model
from tests.guards import must_see, saw

SAMPLE = model(
    11,
    """
    k = Constant <value = float[1] {1.0}> ()
    s = Softmax <axis = 1> (x)
    y = Loop <body = b (int64 n, bool go, float[] v) => (bool go, float[] w) {
      w = my.F <t = 1> (v)
    }> ("", c, s)
    """,
    "float[2] x, bool c",
    '<domain: "my", opset_import: ["" : 11]> F <t> (a) => (b) { b = Cast <to: int = @t> (a) }',
    ', "my" : 1',
)


def test_weights_are_dropped_wherever_they_are_and_all_else_is_kept():
    full = onnx.ModelProto()
    full.CopyFrom(SAMPLE)
    full.doc_string = "long " * 2000
    loop = full.graph.node[2].attribute[0].g
    tensors = [
        full.graph.initializer.add(),
        loop.initializer.add(),
        full.graph.node[0].attribute[0].t,
    ]
    for tensor in tensors:
        tensor.CopyFrom(onnx.numpy_helper.from_array(np.ones(5000, np.float32), "w"))
    tensors[0].ClearField("raw_data")
    tensors[0].float_data.extend([1.0] * 5000)
    light = decode_model(full.SerializeToString())
    skipped = [light.graph.initializer[0], light.graph.node[2].attribute[0].g.initializer[0]]
    skipped.append(light.graph.node[0].attribute[0].t)
    assert [skipped_data(tensor) for tensor in skipped] == [
        [(field, 20000)] for field in ("float_data", "raw_data", "raw_data")
    ]
    for tensor in (*tensors, *skipped):
        for field in ("raw_data", "float_data", "external_data"):
            tensor.ClearField(field)
    assert light == full


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "the file is empty"),
        (b"\x08\x08", "no graph"),
        (b"PK\x03\x04\x00\x00", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<html>Not found</html>", "not an ONNX model"),
    ],
)
def test_what_is_no_model(tmp_path, content, said):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(OpforgeError, match=said):
        read_model(str(tmp_path / "m.onnx"))


DATA = SAMPLE.SerializeToString()


@must_see("refused", "judged")
@settings(max_examples=600)
@given(st.dictionaries(st.integers(0, len(DATA) - 1), st.integers(0, 255), max_size=3))
def test_a_damaged_model_is_refused_or_judged(standard, damage):
    data = bytes(damage.get(index, byte) for index, byte in enumerate(DATA))
    try:
        whole = onnx.ModelProto.FromString(data)
    except DecodeError:
        with pytest.raises(DecodeError):
            decode_model(data)
        saw("refused")
        return
    # protobuf also steps over groups, an old wire type that no ONNX file has.
    known = onnx.ModelProto.FromString(data)
    known.DiscardUnknownFields()
    assume(known == whole)
    proto = decode_model(data)
    assert proto == whole
    saw("judged")
    assert all(str(problem) for problem in check_model(ModelFile("m", proto), standard))
    assert all(op.nodes for op in assess(find_calls(proto, standard), {"ai.onnx": 21}))


@pytest.mark.slow
def test_types_are_those_that_onnx_infers(standard, node_cases):
    known = total = 0
    for case in node_cases:
        graph = onnx.shape_inference.infer_shapes(case.model).graph
        theirs = {v.name: declared_type(v.type) for v in (*graph.value_info, *graph.output)}
        for call in find_calls(case.model, standard):
            for path in (path for path in call.nodes if len(path) == 3):
                outputs = case.model.graph.node[path[2]].output
                for name, ours, stated in zip(outputs, call.inferred, call.declared, strict=True):
                    if stated.type is not OMITTED and theirs.get(name):
                        assert ours.type in (None, theirs[name]), (case.name, name)
                        known += ours.type is not None
                        total += 1
    assert known > 0.99 * total


def test_standard_input_has_a_size_limit(monkeypatch):
    monkeypatch.setattr("opforge._base.limits.TEXT_BYTES", 1 << 20)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b" " * (2 << 20))))
    with pytest.raises(OpforgeError, match=r"<stdin>.*limit of 1 MiB"):
        read_model("-")
