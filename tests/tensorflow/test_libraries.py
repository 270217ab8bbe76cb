"""Custom-op libraries, compiled here against the installed wheel."""

import pytest

import opforge
from opforge import model as m

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def library(compile_against_tensorflow, tmp_path_factory):
    path = tmp_path_factory.mktemp("my ops") / "scaled_sum.so"
    return compile_against_tensorflow("scaled_sum.cc", path, "-shared", "-fPIC")


def test_a_custom_op_gets_its_page(library, tensorflow_python, opforge_cli, tmp_path):
    options = "--load-library", library.name, "--python", tensorflow_python
    done = opforge_cli("build", *options, "-t", "site,json", "-o", tmp_path, cwd=library.parent)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "site" / "tensorflow" / "ScaledSum.html").read_text("utf-8")
    for text in ("Adds tensors and scales the result.", "The tensors to add.", "0.25"):
        assert text in page
    catalog = opforge.load(tmp_path / "catalog.json")
    assert catalog.sources == (m.Source(name="scaled_sum.so"),)
    ((_, operator),) = catalog.operators()
    assert operator.latest.operands[0].many == m.Many(minimum=2, count_from=("N",))


def test_a_library_merges_with_the_wheel_and_takes_api_defs(library, tensorflow_python, tmp_path):
    api = tmp_path / "api.pbtxt"
    api.write_text(
        'op { graph_op_name: "ScaledSum" endpoint { name: "math.ScaledSum" } }\n'
        'op { graph_op_name: "Abs" summary: "Mine." }'
    )
    catalog = opforge.load(
        "tensorflow", python=tensorflow_python, load_library=[library, library], api_def=[api]
    )
    assert catalog.operator("ScaledSum").latest.surface.endpoints == ("math.ScaledSum",)
    assert catalog.operator("Abs").latest.doc.startswith("Mine.\n\nGiven a tensor")


def test_a_file_that_is_no_library(tensorflow_python, tmp_path):
    (tmp_path / "notes.so").write_text("not native code\n" * 10)
    with pytest.raises(opforge.OpforgeError, match=r"cannot load .*notes\.so: invalid ELF header"):
        opforge.load(python=tensorflow_python, load_library=[tmp_path / "notes.so"])


def test_a_missing_library_is_reported_before_tensorflow_starts(tmp_path):
    with pytest.raises(opforge.OpforgeError, match=r"absent\.so: error: no such library file"):
        opforge.load(python="no-such-python", load_library=[tmp_path / "absent.so"])
