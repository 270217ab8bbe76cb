import numpy as np
import onnx
import pytest

from opforge import OpforgeError, text
from opforge._onnx.io.side_files import objection
from tests.migrate.moving import model


def test_data_that_a_model_in_a_folder_above_reads_is_not_replaced(tmp_path):
    def save(path, location):
        source = model(18, "(float[2] x) => (float[2] y) { y = Add(x, w) }")
        source.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, "f"), "w"))
        onnx.external_data_helper.set_external_data(source.graph.initializer[0], location)
        source.graph.initializer[0].ClearField("raw_data")
        path.write_bytes(source.SerializeToString())

    side, output = tmp_path / "a/b/w.data", tmp_path / "a/b/m.onnx"
    side.parent.mkdir(parents=True)
    side.write_bytes(bytes(8))
    save(output, "w.data")
    assert objection(side, output) == ""
    save(tmp_path / "other.onnx", "a/b/w.data")
    assert "other.onnx" in objection(side, output)


def test_a_field_of_a_newer_onnx_is_not_dropped_from_text():
    newer = model(18, "(float[2] x) => (float[2] y) { y = Relu(x) }")
    newer.ir_version = onnx.IR_VERSION + 1
    newer.graph.node[0].MergeFromString(b"\xf8\x07\x01")
    data = newer.SerializeToString()
    with pytest.raises(OpforgeError, match="text would lose"):
        text.to_text(newer)
    assert newer.SerializeToString() == data
