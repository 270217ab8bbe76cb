"""No command replaces a file that something else needs."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from opforge._base import atomic
from opforge._onnx.io.packing import Packing
from opforge._onnx.io.reading import read_whole
from opforge._onnx.io.writing import write_whole
from opforge.runtime import Graph
from opforge.runtime import dtypes as dt
from tests.model_files.samples import X, dense, names_in, result, save_apart

WRITERS = ["convert {} {}", "migrate {} {} --to 13 --no-verify"]


@pytest.fixture(autouse=True)
def models(folder):
    save_apart("model.onnx", "model.onnx.data")
    onnx.save(dense(seed=1), "new.onnx")


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "other",
    ["old.onnx", "old.onnxtxt", "old.json", "old.textproto", "old --to binary", "o.txt.bak"],
)
def test_data_that_another_model_reads_is_kept(command, writer, other):
    command(f"convert model.onnx {other}")
    for _ in range(2):
        done = command(writer.format("new.onnx", "model.onnx") + " --external-data")
        assert done.exit_code == 0 and "so the weights are in `model.onnx.1.data`" in done.stderr
    command(f"convert {other.split()[0]} ../kept.onnx --embed")
    assert (result("../kept.onnx"), result("model.onnx")) == (result(dense()), result("new.onnx"))


def test_text_with_a_mistake_keeps_its_data(command):
    command("convert model.onnx edit.onnxtxt")
    Path("edit.onnxtxt").write_text(Path("edit.onnxtxt").read_text() + " oops (", "utf-16")
    assert (
        "also read by `edit.onnxtxt`"
        in command("convert new.onnx model.onnx --external-data").stderr
    )


def test_data_that_is_read_through_a_link_is_kept(command):
    save_apart("old.onnx", "alias")
    Path("alias").unlink()
    Path("alias").symlink_to("model.onnx.data")
    command("convert new.onnx model.onnx --external-data")
    assert result("old.onnx") == result(dense())


@pytest.mark.parametrize("source", ["new.onnx", "model.onnx"])
@pytest.mark.parametrize("name", ["", "model.onnx.data"])
def test_the_outputs_own_data_is_replaced(command, folder, source, name):
    Path("latest.onnx").symlink_to("model.onnx")
    Path("tokenizer.json").write_text('{"location": 1}')
    expected, before = result(source), names_in(folder)
    done = command(f"convert {source} model.onnx --external-data {name}")
    assert (done.exit_code, done.stderr) == (0, "")
    assert (result("model.onnx"), names_in(folder)) == (expected, before)


def test_a_file_that_is_no_models_is_kept(command):
    Path("out.onnx.data").write_text("notes")
    refused = command("convert new.onnx out.onnx --external-data out.onnx.data")
    assert refused.exit_code == 2 and "does not belong to `out.onnx`" in refused.stderr
    assert not Path("out.onnx").exists()
    assert command("convert new.onnx out.onnx --external-data").exit_code == 0
    assert (Path("out.onnx.data").read_text(), result("out.onnx")) == ("notes", result("new.onnx"))


def test_a_copy_replaces_only_the_copy_that_the_output_alone_reads(command, folder):
    Path("out").mkdir()
    for seed, target in enumerate(["a", "a", "b"]):
        Path("model.onnx.data").unlink()
        save_apart("model.onnx", "model.onnx.data", seed)
        assert command(f"convert model.onnx out/{target}.onnx").exit_code == 0
    assert names_in(folder / "out") == ["a.onnx", "b.onnx", "model.onnx.1.data", "model.onnx.data"]
    assert [result(f"out/{name}.onnx") for name in "ab"] == [result(dense(n)) for n in (1, 2)]


def test_data_is_put_back_if_the_model_cannot_follow(command, folder, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    Path("../second name").hardlink_to("model.onnx")
    monkeypatch.setattr(atomic, "_overwrite", fill_the_disk)
    before = names_in(folder)
    assert command("convert new.onnx model.onnx --external-data").exit_code == 2
    assert (result("model.onnx"), names_in(folder)) == (result(dense()), before)


def test_a_graph_saves_by_the_same_rule(folder):
    def save(scale):
        with Graph("g") as g:
            y = g.input("x", dt.float32, [1, 30]) @ np.full((30, 30), scale, "f4")
            g.save("model.onnx", {"y": y}, external_data=True)
        assert result("model.onnx") == (X * 30 * scale).tolist()

    save(1)
    assert names_in(folder) == ["model.onnx", "model.onnx.data", "new.onnx"]
    shutil.copy("model.onnx", "old.onnx")
    with pytest.warns(UserWarning, match=r"also read by `old\.onnx`"):
        save(2)
    assert result("old.onnx") == (X * 30).tolist()


def test_an_inlined_model_can_be_saved_over_its_file():
    with Graph("g") as g:
        y = g.inline("model.onnx")(g.input("x", dt.float32, [1, 30]) @ np.eye(30, dtype="f4"))["y"]
        for _ in range(2):
            g.save("model.onnx", {"y": y}, external_data=True)
            assert result("model.onnx") == result(dense())


def test_python_replaces_only_its_own_archive(command, folder):
    Path("net.npz").write_text("a data set")
    for _ in range(2):
        assert "so the weights are in `net.1.npz`" in command("convert new.onnx net.py").stderr
    shutil.copy("net.py", "copy.py")
    kept = Path("net.1.npz").read_bytes()
    assert command("convert model.onnx net.py").exit_code == 0
    assert 'with_name("net.2.npz")' in Path("net.py").read_text()
    assert (Path("net.npz").read_text(), Path("net.1.npz").read_bytes()) == ("a data set", kept)


@pytest.mark.parametrize("change", ["none", "added", "dropped"])
def test_changed_weights_get_a_fresh_data_file(folder, change):
    large = onnx.numpy_helper.from_array(np.ones(300_000, "f4"), "large")
    model = dense()
    model.graph.initializer.append(large)
    onnx.save(model, "m.onnx", save_as_external_data=True, location="w")
    whole = read_whole("m.onnx")
    packing = Packing(whole)
    if change == "added":
        large.name = "larger"
        whole.model.graph.initializer.append(large)
    elif change == "dropped":
        del whole.model.graph.initializer[-1]
    Path("out").mkdir()
    write_whole(whole, "out/m.onnx", "binary", packing.external_data("out/m.onnx", None, False))
    model_size, data_size = (Path("out", name).stat().st_size for name in names_in(folder / "out"))
    assert names_in(folder / "out")[1] == ("w" if change == "none" else "m.onnx.data")
    assert (
        model_size < 1000
        and data_size // 1_200_000 == {"none": 1, "added": 2, "dropped": 0}[change]
    )
    assert result("out/m.onnx") == result(dense())
