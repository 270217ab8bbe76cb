"""A binary model's weights stay in its file, and are streamed into the output."""

import os
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from opforge import OpforgeError, text
from opforge._onnx.io.reading import read_whole
from opforge._onnx.io.writing import write_whole
from tests.model_files.samples import dense, names_in, result, save_apart

NESTED = """<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
g (bool c) => (float[600] y) {
  k = Constant <value = float {0}> ()
  t = If(c) <then_branch = a () => (float[600] p) { p = Add(k, inner) },
             else_branch = b () => (float[600] q) { q = Neg(k) }>
  u = my.F(t)
  y = Add(u, outer)
}
<domain: "my", opset_import: ["" : 21]>
F (a) => (b) { k = Constant <value = float {0}> ()  b = Add(a, k) }
"""


def places(model):
    return [
        model.graph.node[0].attribute[0].t,
        model.graph.node[1].attribute[0].g.initializer.add(name="inner"),
        model.functions[0].node[0].attribute[0].t,
        model.graph.initializer.add(name="outer"),
    ]


@st.composite
def large_tensors(draw):
    dtype = draw(st.sampled_from(["f4", "f8", "c8", "f2", "i8", "u1"]))
    count = draw(st.sampled_from([3, 512, 513, 2049, 4095, 4096]))
    # Any bits, so that NaNs with payloads are among them.
    data = np.random.default_rng(draw(st.integers(0, 9))).bytes(count * np.dtype(dtype).itemsize)
    tensor = numpy_helper.from_array(np.frombuffer(data, dtype))
    if draw(st.booleans()):
        tensor = helper.make_tensor("", tensor.data_type, [count], np.arange(count).astype(dtype))
    match draw(st.sampled_from(["plain", "plain", "default", "documented", "misfit", "twice"])):
        case "default":
            tensor.data_location = tensor.DEFAULT
        case "documented":
            tensor.doc_string = "long " * 500
        case "misfit":
            tensor.dims.append(2)
        case "twice":
            tensor.uint64_data.append(1)
    return tensor


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(large_tensors(), min_size=7, max_size=7))
def test_a_model_comes_back_byte_for_byte(tensors):
    model = text.parse_model(NESTED)
    others = [
        model.graph.sparse_initializer.add().values,
        model.functions[0].attribute_proto.add(name="by").t,
        model.training_info.add().algorithm.initializer.add(),
    ]
    for place, tensor in zip([*places(model), *others], tensors, strict=True):
        place.MergeFrom(tensor)
    Path("m.onnx").write_bytes(data := model.SerializeToString())
    for target in ("copy.onnx", "m.onnx"):
        assert write_whole(read_whole("m.onnx"), target, "binary") == []
        assert Path(target).read_bytes() == data
    whole = read_whole("m.onnx")
    whole.weights.embed(whole.model)
    assert whole.model.SerializeToString() == data


def test_a_tensor_in_an_attribute_of_another_kind_comes_back_too():
    model = dense()
    model.graph.node[0].attribute.add(type=onnx.AttributeProto.INT, t=model.graph.initializer[0])
    onnx.save(model, "m.onnx")
    write_whole(read_whole("m.onnx"), "copy.onnx", "binary")
    assert Path("copy.onnx").read_bytes() == Path("m.onnx").read_bytes()


@pytest.mark.parametrize("is_linked", [False, True])
def test_onnx_runtime_runs_the_weightless_model(folder, is_linked):
    model = text.parse_model(NESTED)
    for power, place in enumerate(places(model)):
        place.CopyFrom(helper.make_tensor("", 1, [600], [10**power] * 600))
        place.name = {1: "inner", 3: "outer"}.get(power, "")
    for name in ("blobs", "snapshot"):
        Path(name).mkdir()
    onnx.save(model, "blobs/abc")
    Path("snapshot/m.onnx").symlink_to("../blobs/abc")
    whole = read_whole("snapshot/m.onnx" if is_linked else "blobs/abc")
    assert whole.model.ByteSize() < 1500
    runnable, base = pickle.loads(pickle.dumps(whole.weights)).for_runtime(whole.model)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(base)
    )
    session = onnxruntime.InferenceSession(runnable.SerializeToString(), options)
    assert session.run(None, {"c": np.array(True)})[0].tolist() == [1111] * 600


def test_data_is_read_on_demand():
    onnx.save(model := dense(), "m.onnx")
    whole = read_whole("m.onnx")
    tensor, original = whole.model.graph.initializer[1], model.graph.initializer[1]
    path, offset, length = whole.weights.extent(tensor)
    assert path.read_bytes()[offset : offset + length] == original.raw_data
    assert whole.weights.loaded(tensor) == original and not tensor.raw_data
    assert whole.weights.extent(original) is None
    assert whole.weights.data(original) == whole.weights.data(tensor) == original.raw_data


@pytest.mark.parametrize("options", ["", "--external-data"])
def test_weights_are_streamed(command, options):
    model = dense()
    model.graph.initializer.append(numpy_helper.from_array(np.ones(4_000_000, "f4"), "large"))
    onnx.save(model, "m.onnx")
    command("convert m.onnx warm.onnx")
    tracemalloc.start()
    assert command(f"convert m.onnx m.onnx {options}").exit_code == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000 and result("m.onnx") == result(dense())


@pytest.mark.parametrize("how", ["rewritten", "replaced", "removed"])
def test_a_file_that_changes_meanwhile_is_an_error(folder, how):
    onnx.save(dense(), "m.onnx")
    os.utime("m.onnx", (0, 0))
    whole = read_whole("m.onnx")
    if how != "rewritten":
        Path("m.onnx").rename("../old.onnx")
    if how != "removed":
        onnx.save(dense(seed=1), "m.onnx")
    with pytest.raises(OpforgeError, match=r"^m\.onnx: error: (the file has changed|cannot read)"):
        write_whole(whole, "out.onnx", "binary")
    assert set(names_in(folder)) <= {"m.onnx"}


def test_only_weights_that_are_used_are_required():
    save_apart("m.onnx", "w.bin")
    os.truncate("w.bin", 5000)
    whole = read_whole("m.onnx")
    with pytest.raises(OpforgeError, match=r"^m\.onnx: error: the data of `b` ends at byte"):
        whole.weights.require(whole.model)
    whole.model.graph.node[1].input[1] = "a"
    whole.weights.require(whole.model)
