"""Every form of `onnx.save`, by one rule for all commands."""

from pathlib import Path

import onnx
import onnxruntime
import pytest

from opforge._onnx.io.forms import FORM_BY_SUFFIX
from opforge.runtime import CallError, Graph
from opforge.runtime import dtypes as dt
from tests.model_files.samples import dense, result, save_apart

pytestmark = pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
SUFFIXES = sorted(FORM_BY_SUFFIX.keys() - {".txt"})
READERS = ["check {}", "impact {} --to 21", "migrate {} o.onnx --to 21", "convert {} o.onnx"]
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9000\n"


def test_every_extension_of_onnx_is_known():
    assert sorted(onnx.serialization.registry._extension_to_format) == SUFFIXES


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_onnx_saves_is_read_and_what_is_written_it_loads(command, suffix):
    onnx.save(dense(), f"m{suffix}")
    onnx.save(dense(), "binary.onnx")
    assert command(f"check m{suffix}").exit_code == 0
    assert command(f"impact m{suffix} --to 21").exit_code == 0
    assert command(f"migrate m{suffix} moved{suffix} --to 21 --no-verify").exit_code == 0
    assert command(f"convert binary.onnx converted{suffix} --external-data").exit_code == 0
    with Graph("g") as g:
        g.save(f"saved{suffix}", g.inline(f"m{suffix}")(g.input("x", dt.float32, [1, 30])))
    for name in ("moved", "converted", "saved"):
        assert result(onnx.load(name + suffix)) == result(dense())


@pytest.mark.parametrize("form", ["json", "textproto"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_content_tells_the_form(command, form, encoding):
    onnx.save(dense(), "m.onnx")
    onnx.save(dense(), "theirs", format=form)
    written = command(f"convert m.onnx - --to {form}").stdout
    assert written == Path("theirs").read_text()
    comment = "# Mine.\n" if form == "textproto" else ""
    Path("edited.onnx").write_text(f"\n{comment}{written}", encoding, newline="\r\n")
    assert command("convert edited.onnx back").exit_code == 0
    assert onnx.load("back") == dense()
    assert "this is not ONNX text" in command("fmt edited.onnx").stderr


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("m.json", '{\n  "graph": {,}\n}', "m.json:2:13: error: this is not an ONNX model in JSON"),
        ("m.json", '{"vocab": {}}', 'no field named "vocab"'),
        ("m.json", "[1]", "not an ONNX model"),
        ("m.json", "{}", "it has no graph"),
        ("m.json", '{"graph": ' + "[" * 100_000, "not an ONNX model"),
        ("m.pbtxt", "ir_version: 9\ngraph {\n  nod {}\n}", "m.pbtxt:3:3: error:"),
        ("m.pbtxt", 'node { op: "Const" }', 'no field named "node"'),
        ("m.pbtxt", "graph {" + "node { attribute { g {" * 40 + "}}}" * 40 + "}", "too deeply"),
        ("m.pbtxt", "graph {" + "node { attribute { g {" * 9000, "too deeply"),
    ],
    ids=range(9),
)
def test_mistakes_are_located(command, name, content, said):
    Path(name).write_text(content)
    done = command(f"convert {name} out.onnx")
    assert done.exit_code == 2 and said in done.stderr


@pytest.mark.parametrize("name", ["m.onnx", "m.ort", "m.onnxtxt"])
@pytest.mark.parametrize("said", ["ONNX Runtime's own .ort format", "a Git LFS pointer"])
def test_other_files_are_named_for_what_they_are(command, name, said):
    if "LFS" in said:
        Path(name).write_text(POINTER)
    else:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = "made.ort"
        onnxruntime.InferenceSession(dense().SerializeToString(), options)
        Path("made.ort").rename(name)
    for reader in [*READERS, "convert {} o.py", "fmt {}"]:
        done = command(reader.format(name))
        assert done.exit_code == 2 and said in done.stderr
    with Graph("g") as g, pytest.raises(CallError, match=said):
        g.inline(name)


def test_a_data_file_that_is_a_pointer_is_named(command):
    save_apart("m.onnx", "w.bin")
    Path("w.bin").write_text(POINTER)
    for line in ("check m.onnx", "convert m.onnx o.onnx --embed"):
        assert "`w.bin`, which is a Git LFS pointer" in command(line).output


def test_no_other_form_is_written_under_the_name_of_ort(command):
    onnx.save(dense(), "m.onnx")
    assert command("convert m.onnx m.ort").exit_code == 2 and not Path("m.ort").exists()
