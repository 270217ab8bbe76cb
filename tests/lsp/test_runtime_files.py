"""Runtime files get their diagnostics, and other programs' files get none."""

import pytest

from tests.lsp.editor import Editor


@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        (
            "a.yaml",
            "runtime: npu\noperators:\n  Conv: {dtypes: [flaot]}\n  Rellu:\n",
            ["flaot", "Rellu"],
        ),
        ("b.yaml", "\ufeffopsets: 13\r\nmax_rnak: 4\r\n", ["max_rnak"]),
        ("c.yaml", "{operators: [Add, Conv, Rellu]}", ["Rellu"]),
        ("d.yaml", "extends: onnx@13\nwithout: [Rellu]\n", ["Rellu"]),
        ("e.yaml", "extends: nowhere.yaml\nmax_rank: 4\n", ["nowhere"]),
        ("f.yaml", "opsets: 13\nruntime: a: b\n", [":"]),
        ("g.runtime.yaml", "runtiem: npu\n", ["runtiem"]),
        ("h.txt", "# The device\nAdd, Conv\nRellu\n", ["Rellu"]),
        ("sound.yaml", "runtime: npu\nopsets: 13\noperators: [Add, Conv]\n", []),
        ("empty.runtime.yaml", "", []),
        ("app.yaml", "runtime: python311\nstatic: www\n", []),
        ("lint.yaml", "extends: default\nrules: {}\n", []),
        ("selected.yaml", "operators:\n  aten::add: {is_used: true}\n", []),
        ("notes.txt", "Add milk to the list\n", []),
    ],
)
def test_mistakes_are_marked(editor, name, text, marked):
    assert [word for _, word in editor.open(text, name).marked()] == marked


def test_a_misspelt_operator_has_a_fix(editor):
    file = editor.open("runtime: npu\noperators: [Add, Rellu]\n", "fixed.yaml")
    (fix,) = file.fixes()
    assert "Relu]" in file.apply(fix.edit.changes[file.uri]) and file.diagnostics() == []


def test_a_mistake_in_a_base_is_marked_until_that_is_saved_again(editor):
    base = editor.folder / "base.yaml"
    base.write_text("operators: [Add, Rellu]\n")
    file = editor.open("max_rank: 4\nextends: base.yaml\n", "derived.yaml")
    assert file.marked()[0][1] == "extends" and "base.yaml:1:18" in file.diagnostics()[0].message
    base.write_text("operators: [Add, Relu]\n")
    assert file.diagnostics(lambda found: not found) == []


@pytest.mark.slow
def test_a_source_of_the_project_is_one_whatever_it_holds(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.opforge]\nsources = ["onnx", "npu.yaml"]\n')
    (tmp_path / "npu.yaml").write_text("runtime: npu\n")
    with Editor(tmp_path) as editor:
        assert editor.open("runtime: npu\nstatc: true\n", "npu.yaml").marked()[0][1] == "statc"
