"""Runtime files as they are written, compared and shipped."""

import pytest

from opforge._catalog.runtime_names import SHIPPED
from opforge._models.conformance.changes import changes_between
from opforge._models.conformance.writing import runtime_text
from opforge._readers.runtimes import read_runtime
from opforge._readers.runtimes.installed import shipped
from opforge._readers.standard import load_standard

OLD = """
opsets: [9, 17]
operators:
  Abs: {dtypes: [float, int8]}
  Conv: {bounds: {group: [1, 4]}}
  Det:
  Pad: {except: {choices: {mode: [reflect, edge]}, outcome: wrong, note: off by 2}}
  Relu:
"""
NEW = """
opsets: [9, 19]
operators:
  Abs: {dtypes: [float, int64]}
  Conv: {bounds: {group: [1, 8]}}
  Elu:
  Pad: {except: {choices: {mode: [edge]}, outcome: wrong, note: off by 3}}
  Relu: [{opsets: [null, 13]}, {opsets: [14, null], ranks: [4]}]
"""


def read(folder, text):
    (folder / "r.yaml").write_text(text)
    return read_runtime(folder / "r.yaml", load_standard())


def test_what_was_gained_and_lost(tmp_path):
    changes = changes_between(read(tmp_path, OLD), read(tmp_path, NEW))
    assert [tuple(change) for change in changes] == [
        ("", "gained", "opsets: {ai.onnx: [9, 17]} → {ai.onnx: [9, 19]}"),
        ("Abs", "lost", "dtypes: int8"),
        ("Abs", "gained", "dtypes: int64"),
        ("Conv", "gained", "no longer limited to {bounds: {group: {min: 1, max: 4}}}"),
        ("Det", "lost", "the operator"),
        ("Elu", "gained", "the operator"),
        (
            "Pad",
            "gained",
            "no longer: a wrong result with {choices: {mode: [reflect, edge]}}, off by 2",
        ),
        ("Relu", "lost", "limited to {ranks: [4]} (opset 14 to 17)"),
    ]


def test_diff_exits_1_for_a_loss(opforge_cli, tmp_path):
    (tmp_path / "old.yaml").write_text(OLD)
    (tmp_path / "new.yaml").write_text(NEW)
    done = opforge_cli("diff", "old.yaml", "new.yaml", cwd=tmp_path)
    assert done.returncode == 1 and "  - Det: the operator\n" in done.stdout


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_file_has_no_mistake_and_is_written_back_the_same(tmp_path, name):
    runtime = read_runtime(name, load_standard())
    assert runtime.version and len(runtime.operators) > 100
    assert runtime.evidence == ("stated" if name == "tensorrt" else "measured")
    # Read by its path, no mistake in it is forgiven.
    assert read_runtime(shipped(name), load_standard()) == runtime
    assert changes_between(runtime, read(tmp_path, runtime_text(runtime))) == []
