import os
import resource
import subprocess
import sys

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from onnx import helper, numpy_helper

from opforge import text
from opforge._cli.main import cli
from opforge._text.storage import raw_size
from tests.text import strategies
from tests.text.helpers import HEADER, assert_same, format_text, in_graph


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with room beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def model(folder):
    """Saved as model.onnx, with large tensors in each place and form."""
    big = np.arange(600, dtype=np.float32)
    constant = helper.make_node("Constant", [], ["c"], value=numpy_helper.from_array(big + 1))
    branch = helper.make_graph([], "b", [], [], [numpy_helper.from_array(big + 2, "inner")])
    model = text.parse_model(in_graph("y = Relu(x)"))
    model.graph.node.extend([constant, helper.make_node("If", ["x"], ["z"], then_branch=branch)])
    model.graph.initializer.extend(
        [
            numpy_helper.from_array(big, "raw"),
            helper.make_tensor("typed", onnx.TensorProto.INT16, [600], range(-300, 300)),
            helper.make_tensor("small", onnx.TensorProto.INT64, [2], [1, 2]),
            helper.make_tensor("words", onnx.TensorProto.STRING, [600], [b"word"] * 600),
        ]
    )
    onnx.save(model, "model.onnx")
    return model


def convert(*arguments):
    result = CliRunner().invoke(cli, ["convert", *arguments], catch_exceptions=False)
    return result.exit_code, result.stderr


def with_external(folder, entries):
    source = f"{HEADER} g () => () <float[2] w = [{entries}]> {{}}"
    (folder / "m.onnxtxt").write_text(source)


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_there_and_back(model, folder):
    assert convert("model.onnx", "my 模型.onnxtxt") == (0, "")
    assert (folder / "my 模型.onnxtxt").read_text(encoding="utf-8") == text.to_text(model)
    assert convert("my 模型.onnxtxt", "back.onnx") == (0, "")
    assert_same(onnx.load("back.onnx"), model)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
def test_a_large_file_is_read_like_a_small_one(folder, encoding):
    source = in_graph("# padding\n" * 500_000 + '"é" = Relu(x)')
    (folder / "m.onnxtxt").write_bytes(source.replace("\n", "\r\n").encode(encoding))
    status, message = convert("m.onnxtxt", "m.onnx")
    if encoding == "latin-1":
        assert status == 2 and message.startswith("m.onnxtxt:500003:2: error: byte 0xe9")
    else:
        assert onnx.load("m.onnx").graph.node[0].output == ["é"]


def test_pipes(model, opforge_cli):
    printed = opforge_cli(
        "convert", "-", "-", input=model.SerializeToString(), encoding=None
    ).stdout
    assert printed.decode() == text.to_text(model)
    binary = opforge_cli("convert", "-", "-", input=printed, encoding=None).stdout
    assert_same(onnx.ModelProto.FromString(binary), model)
    assert (
        opforge_cli("convert", "-", "-", "--to=text", input=printed, encoding=None).stdout
        == printed
    )


@pytest.mark.parametrize("name", [None, "weights/all.bin"])
def test_weights_leave_and_return(model, folder, name):
    assert convert("model.onnx", "m.onnxtxt", "--external-data", *filter(None, [name])) == (0, "")
    printed = (folder / "m.onnxtxt").read_text()
    assert printed.count(f'"location": "{name or "m.onnxtxt.data"}"') == 4
    assert "int64[2] small = {1, 2}" in printed

    (folder / "elsewhere").mkdir()
    assert convert("m.onnxtxt", "beside.onnx") == (0, "")
    assert convert("m.onnxtxt", "elsewhere/copied.onnx") == (0, "")
    assert convert("m.onnxtxt", "elsewhere/copied.onnx") == (0, "")
    assert convert("m.onnxtxt", "elsewhere/moved.onnx", "--external-data") == (0, "")
    assert convert("m.onnxtxt", "whole.onnx", "--embed") == (0, "")
    for path in ("beside.onnx", "elsewhere/copied.onnx", "elsewhere/moved.onnx"):
        assert_same(onnx.load(path), model)
    assert_same(onnx.load("whole.onnx", load_external_data=False), model)


def test_reads_the_external_data_that_onnx_writes(model, folder):
    onnx.save(onnx.load("model.onnx"), "split.onnx", save_as_external_data=True, size_threshold=0)
    assert convert("split.onnx", "whole.onnxtxt", "--embed") == (0, "")
    assert_same(text.parse_model((folder / "whole.onnxtxt").read_bytes()), model)


@pytest.mark.parametrize("option", [[], ["--embed"], ["--external-data"]])
@pytest.mark.parametrize(
    "location", ["../outside.bin", "a/../../outside.bin", "..\\\\outside.bin", "C:/w", "link", None]
)
def test_a_reference_never_leaves_the_folder(folder, location, option):
    outside = folder.parent / "outside.bin"
    outside.write_bytes(b"12345678")
    (folder / "link").symlink_to(outside)
    with_external(folder, f'"location": "{location or outside}"')
    status, message = convert("m.onnxtxt", "m.onnx", *option)
    assert status == 2 and "outside the model's folder" in message
    assert files_in(folder) == ["link", "m.onnxtxt"]


@pytest.mark.parametrize("name", ["../w.bin", "model.onnx", "m.onnxtxt"])
def test_weights_never_leave_the_folder_or_replace_a_model(model, folder, name):
    assert convert("model.onnx", "m.onnxtxt", "--external-data", name)[0] == 2
    assert files_in(folder.parent) == ["work", "work/model.onnx"]
    assert onnx.load("model.onnx") == model


def test_existing_data_files_are_not_overwritten(folder):
    with_external(folder, '"location": "w.bin"')
    (folder / "out").mkdir()
    (folder / "w.bin").write_bytes(b"12345678")
    (folder / "out/w.bin").write_bytes(b"another model's")
    status, message = convert("m.onnxtxt", "out/m.onnx")
    assert status == 0 and "so the weights are in `w.1.bin`" in message
    assert onnx.load("out/m.onnx").graph.initializer[0].raw_data == b"12345678"
    assert convert("m.onnxtxt", "m.onnx", "--external-data", "w.bin")[0] == 2
    assert convert("m.onnxtxt", "w.bin")[0] == 2
    assert (folder / "w.bin").read_bytes() == b"12345678"
    assert (folder / "out/w.bin").read_bytes() == b"another model's"


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ('"location": "absent.bin"', "does not exist"),
        ('"location": "w.bin", "offset": "4", "length": "8"', "which has only 8 bytes"),
        ('"location": "w.bin", "offset": "-1"', "no count of bytes"),
        ('"location": "w.bin", "offset": "4"', "which has only 8 bytes"),
        ('"location": "w.bin", "length": "4"', "length 4, but its dtype and shape take 8"),
        ('"location": "w.bin", "length": "many"', "no count of bytes"),
        ('"offset": "0"', "has no `location`"),
    ],
)
def test_unusable_external_data(folder, entries, cause):
    with_external(folder, entries)
    (folder / "w.bin").write_bytes(b"12345678")
    status, message = convert("m.onnxtxt", "m.onnx", "--embed")
    assert status == 2 and cause in message


def test_a_loop_of_links_is_a_missing_file(folder):
    with_external(folder, '"location": "loop"')
    (folder / "loop").symlink_to("loop")
    status, message = convert("m.onnxtxt", "m.onnx", "--embed")
    assert status == 2 and "`loop`, which cannot be read" in message


def test_a_missing_data_file_is_a_warning_where_it_is_not_needed(folder):
    with_external(folder, '"location": "w.bin"')
    status, message = convert("m.onnxtxt", "m.onnx")
    assert status == 0 and "warning: the data of `w` is in `w.bin`, which does not" in message
    assert onnx.load("m.onnx", load_external_data=False).graph.initializer[0].data_location == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.onnxtxt", lambda wire: in_graph("y = (x)").encode(), "in.onnxtxt:3:5: error:"),
        ("in.onnxtxt", lambda wire: b"F <a> (x) => (y) {}", "a function, not a model"),
        ("in.onnx", lambda wire: wire[:-900], "cut short"),
        ("in.onnx", lambda wire: wire[:2], "no graph"),
        ("in.onnx", lambda wire: b"", "not an ONNX model"),
        ("in.onnx", lambda wire: b"\x89PNG\r\n\x1a\n", "not an ONNX model"),
        ("in.onnx", lambda wire: wire + b"\xf8\x07\x01", "upgrade onnx"),
    ],
)
def test_bad_input_leaves_earlier_output_alone(model, folder, name, content, cause):
    (folder / name).write_bytes(content(model.SerializeToString()))
    (folder / "out").write_text("earlier")
    status, message = convert(name, "out")
    assert status == 2 and message.startswith(name) and cause in message
    assert (folder / "out").read_text() == "earlier"
    assert files_in(folder) == [name, "model.onnx", "out"]


def test_a_full_disk_leaves_earlier_output_alone(model, folder, opforge_cli):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    for name in ("m.onnxtxt", "m.onnxtxt.data"):
        (folder / name).write_text("earlier")
    for option in ([], ["--external-data"]):
        done = opforge_cli("convert", "model.onnx", "m.onnxtxt", *option, preexec_fn=fill_the_disk)
        assert done.returncode == 2 and "cannot write it" in done.stderr
        assert [path.read_text() for path in folder.glob("m.*")] == ["earlier"] * 2
        assert len(files_in(folder)) == 3


def test_a_closed_pipe_is_quiet(model):
    read, write = os.pipe()
    os.close(read)
    command = [sys.executable, "-m", "opforge", "convert", "model.onnx", "-"]
    done = subprocess.run(command, stdout=write, stderr=subprocess.PIPE, timeout=300)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("header", ["", f"{HEADER}\n"], ids=["bare graph", "model"])
def test_text_to_text_keeps_comments(folder, header):
    source = f"""\
# About it.
{header}g () => () <
  float[300] w = {{{", ".join(["1.0"] * 300)}}}  # the weights
> {{
  y = Relu(w)  # the node
}}
# The end.
"""
    path = folder / "m.onnxtxt"
    path.write_text(source)
    assert convert("m.onnxtxt", "m.onnxtxt", "--external-data") == (0, "")
    assert '"length": "1200"]  # the weights' in path.read_text()
    assert convert("m.onnxtxt", "m.onnxtxt", "--embed") == (0, "")
    assert path.read_text() == format_text(source)


def test_without_a_length_the_shape_says_how_much_is_read(folder):
    with_external(folder, '"location": "w.bin", "offset": "4"')
    (folder / "w.bin").write_bytes(np.arange(5, dtype="<f4").tobytes())
    assert convert("m.onnxtxt", "m.onnx", "--embed") == (0, "")
    assert numpy_helper.to_array(onnx.load("m.onnx").graph.initializer[0]).tolist() == [1, 2]


@given(strategies.tensors())
def test_the_dtype_and_shape_give_the_size_of_raw_data(tensor):
    assume(tensor.raw_data)
    assert raw_size(tensor) == len(tensor.raw_data)


SPLITS = f"""<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
g (float[300] x) => (float[300] y) <
  int64[300] sizes = {{{"1," * 300}}}, int64[300] order = {{{"0," * 300}}}
> {{
  {", ".join(f"p{i}" for i in range(300))} = Split(x, sizes)
  joined = Concat <axis = 0> ({", ".join(f"p{i}" for i in range(300))})
  first = Gather(joined, order)
  y = my.Shift(first)
}}
<domain: "my", opset_import: ["" : 21]>
Shift <by = float[300] {{{"2," * 300}}}> (a) => (b) {{
  k = Constant <value: tensor = @by> ()
  c = Constant <value = float[300] {{{"3," * 300}}}> ()
  s = Add(a, k)
  b = Add(s, c)
}}
"""


def test_what_must_be_in_the_model_stays_there(folder):
    import onnxruntime

    (folder / "m.onnxtxt").write_text(SPLITS)
    assert convert("m.onnxtxt", "m.onnx", "--external-data") == (0, "")
    bare = onnx.load("m.onnx", load_external_data=False)
    assert [tensor.data_location for tensor in bare.graph.initializer] == [0, 1]
    assert_same(onnx.load("m.onnx"), text.parse_model(SPLITS))
    (y,) = onnxruntime.InferenceSession("m.onnx").run(None, {"x": np.ones(300, "f4")})
    assert y.tolist() == [6] * 300


def sparse_file(path, size, start=b""):
    with path.open("wb") as stream:
        stream.write(start)
        stream.truncate(size)


def test_too_much_to_embed_is_refused_before_any_is_read(folder, monkeypatch):
    source = f'{HEADER} g () => () <float[{1 << 29}] w = ["location": "w.bin"]> {{}}'
    (folder / "m.onnxtxt").write_text(source)
    sparse_file(folder / "w.bin", 1 << 31)
    monkeypatch.delattr("opforge._onnx.io.weights.Weights._chunks")
    status, message = convert("m.onnxtxt", "m.onnx", "--embed")
    assert status == 2 and "cannot be larger than 2048 MiB" in message


def test_an_oversized_binary_is_called_that(folder):
    sparse_file(folder / "big.onnx", 1 << 31, b"\x08\x0a")
    status, message = convert("big.onnx", "out.onnxtxt")
    assert status == 2 and "larger than the limit of 2048 MiB" in message


def test_no_metadata_keeps_only_what_a_header_shows(folder):
    note = '#@proto doc_string: "d"\n#@proto metadata_props { key: "k" value: "v" }\n'
    source = f"""<ir_version: 10, doc_string: "model", metadata_props: ["labels": "a b"]>
        {note} g (\n{note} float x) => (y) <\n{note} float w = {{1}}> {{
        {note} y = If(x) <b = t () => (z) {{\n{note} z = F() }}> }}
        <doc_string: "function"> F () => (r) {{\n{note} r = G() }}"""
    onnx.save(text.parse_model(source), "m.onnx")
    assert convert("m.onnx", "m.onnxtxt", "--no-metadata") == (0, "")
    assert (folder / "m.onnxtxt").read_text() == format_text(source.replace(note, ""))


def test_a_binary_model_is_known_by_its_content(model, folder):
    (folder / "model.onnx").rename("misnamed.txt")
    assert convert("misnamed.txt", "m.onnx") == (0, "")
    assert onnx.load("m.onnx") == model
