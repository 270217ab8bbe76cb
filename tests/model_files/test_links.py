"""Every command follows the references that ONNX Runtime follows, and no others."""

import os
from pathlib import Path

import onnx
import pytest

from opforge.runtime import CallError, Graph
from opforge.runtime import dtypes as dt
from tests.model_files.samples import dense, names_in, result, save_apart

MODEL = "snapshot/onnx/m.onnx"


def lay_out(model_at, data_at, location="m.data", **entries):
    """The model and its data really lie at these paths, and are linked into the snapshot."""
    save_apart("m.onnx", "m.data")
    model = onnx.load("m.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        stated = {e.key: e.value for e in tensor.external_data} | {"location": location} | entries
        tensor.ClearField("external_data")
        for key, value in stated.items():
            if value is not None:
                tensor.external_data.add(key=key, value=value)
    Path("m.onnx").write_bytes(model.SerializeToString())
    for name, real, seen in (
        ("m.onnx", model_at, MODEL),
        ("m.data", data_at, "snapshot/onnx/m.data"),
    ):
        for path in (real or seen, seen):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(name).rename(real or seen)
        if real:
            Path(seen).symlink_to(os.path.relpath(real, "snapshot/onnx"))


def inlined():
    with Graph("g") as g:
        return g.to_model(**g.inline(MODEL)(g.input("x", dt.float32, [1, 30])))


@pytest.mark.parametrize(
    ("model_at", "data_at", "entries", "works"),
    [
        ("blobs/1", "blobs/2", {}, True),
        ("blobs/1", "blobs/deeper/2", {}, True),
        ("blobs/1", None, {}, True),
        (None, "snapshot/onnx/real/2", {}, True),
        (None, "blobs/2", {}, False),
        ("blobs/1", "secrets/2", {}, False),
        ("blobs/1", "blobs2/2", {}, False),
        ("blobs/1", "blobs/2", {"location": "2"}, False),
        ("blobs/1", "secrets/2", {"location": "../../secrets/2"}, False),
        (None, None, {"length": "0"}, True),
        (None, None, {"length": None}, True),
        (None, None, {"length": "3604"}, False),
        (None, None, {"length": ""}, False),
        (None, None, {"offset": "+0"}, False),
        (None, None, {"offset": "7000"}, False),
    ],
)
def test_all_agree_with_onnx_runtime(command, model_at, data_at, entries, works):
    lay_out(model_at, data_at, **entries)
    try:
        runs = result(MODEL) == result(dense())
    except Exception:
        runs = False
    assert runs == works
    assert command(f"check {MODEL}").exit_code == (0 if works else 1)
    for target in ("a.onnx --embed", "b.onnx --external-data", "c.py"):
        assert command(f"convert {MODEL} {target}").exit_code == (0 if works else 2)
    copied = command(f"convert {MODEL} d.onnx")
    assert (copied.stderr == "") == works
    if works:
        assert all(result(m) == result(dense()) for m in ("a.onnx", "b.onnx", "d.onnx", inlined()))
    else:
        with pytest.raises(CallError, match="the data of `a`"):
            inlined()


@pytest.mark.parametrize("options", ["", "--external-data"])
@pytest.mark.parametrize("name", ["beside.onnx", "m"])
def test_a_result_in_the_snapshot_runs_and_leaves_the_blobs(command, folder, name, options):
    lay_out("blobs/1", "blobs/2")
    blobs = {path: path.read_bytes() for path in Path("blobs").iterdir()}
    assert command(f"convert {MODEL} snapshot/onnx/{name} --to binary {options}").exit_code == 0
    assert result(f"snapshot/onnx/{name}") == result(MODEL)
    assert {path: path.read_bytes() for path in Path("blobs").iterdir()} == blobs


def test_no_data_is_written_through_a_linked_folder(command, folder):
    onnx.save(dense(), "m.onnx")
    Path("../elsewhere").mkdir()
    Path("weights").symlink_to("../elsewhere")
    assert command("convert m.onnx out.onnx --external-data weights/w").exit_code == 2
    assert names_in(folder.parent / "elsewhere") == []


@pytest.mark.slow
def test_a_model_in_the_cache_is_verified(command):
    lay_out("blobs/1", "blobs/2")
    done = command(f"migrate {MODEL} out.onnx --to 13")
    assert done.exit_code == 0 and "Verified" in done.output
    assert result("out.onnx") == result(dense())
