"""A team's own operators: in ONNX text that calls them, and in the YAML that declares them."""

import sys

import pytest

from tests.lsp.editor import Editor, model

OPERATORS = """\
domain: com.acme
operators:
  - name: Twice
    doc: Doubles its input.
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Twice (X) => (Y) {
        Y = Add(X, X)
      }
"""
CALLER = model("y = com.acme.Tw¦ice(x)").replace("21]", '21, "com.acme" : 1]')
REGISTERS = """\
from pathlib import Path
from onnx import defs

Path(__file__).with_name("ran").touch()
slot = defs.OpSchema.FormalParameter("X", "tensor(float)")
defs.register_schema(defs.OpSchema("Twice", "com.acme", 1, inputs=[slot], outputs=[slot]))
"""


def project(folder, settings='sources = ["onnx", "ops"]'):
    (folder / "ops").mkdir()
    (folder / "ops/acme.yaml").write_text(OPERATORS)
    (folder / "pyproject.toml").write_text(f"[tool.opforge]\n{settings}\n")
    return folder / "models/caller.onnxtxt"


def message(editor, part):
    return editor.until(lambda: [x.message for x in editor.client.messages if part in x.message])


def test_the_projects_operators_are_known(editor, tmp_path):
    file = editor.open(CALLER, project(tmp_path))
    assert file.diagnostics() == []
    assert "Doubles its input." in file.hover()
    assert "com.acme.Twice" in file.offers()
    found = file.ask("definition")
    assert (found.uri, found.range.start.line) == ((tmp_path / "ops/acme.yaml").as_uri(), 2)
    assert editor.open(CALLER).marked() == [("unknown-domain", "com.acme.Twice")]


@pytest.mark.slow
def test_sources_and_settings_are_read_again_when_they_change(editor, tmp_path):
    file = editor.open(CALLER, tmp_path / "caller.onnxtxt")
    assert file.marked() == [("unknown-domain", "com.acme.Twice")]
    project(tmp_path)
    file.diagnostics(lambda found: not found)
    (tmp_path / "ops/acme.yaml").write_text(OPERATORS.replace("Twice", "Thrice"))
    assert "did you mean `Thrice`" in file.diagnostics(bool)[0].message
    (tmp_path / "ops/more.yaml").write_text(OPERATORS)
    file.diagnostics(lambda found: not found)


def test_a_broken_source_is_reported_and_the_last_sound_one_stays(editor, tmp_path):
    file = editor.open(CALLER, project(tmp_path))
    assert file.diagnostics() == []
    (tmp_path / "ops/acme.yaml").write_text(OPERATORS.replace("doc:", "dok:"))
    assert "Doubles its input." in file.hover()
    assert len(message(editor, f"{tmp_path}/ops/acme.yaml:4:5: error")) == 1


@pytest.mark.parametrize("settings", ["sources = [", "sauces = []"])
def test_broken_settings_are_reported(editor, tmp_path, settings):
    file = editor.open(model("y = Rellu(x)"), project(tmp_path, settings))
    assert file.marked() == [("unknown-operator", "Rellu")]
    assert message(editor, f"{tmp_path}/pyproject.toml:")


@pytest.mark.slow
def test_a_projects_code_runs_only_if_the_editor_allows_it(editor, tmp_path):
    path = project(tmp_path, 'import-module = ["register.py"]')
    (tmp_path / "register.py").write_text(REGISTERS)
    file = editor.open(CALLER, path)
    assert file.marked() == [("unknown-domain", "com.acme.Twice")]
    assert "allowProjectCode" in message(editor, f"{tmp_path}/pyproject.toml")[0]
    assert not (tmp_path / "ran").exists()
    file.close()
    with Editor(tmp_path, options={"allowProjectCode": True}) as trusting:
        assert trusting.open(CALLER, path).marked() == []
    assert (tmp_path / "ran").exists()


@pytest.mark.slow
def test_reading_a_framework_runs_nothing_of_the_open_folder(tmp_path):
    settings = 'sources = ["onnxruntime"]\npython = "./python"\nload-library = ["ops.so"]'
    path = project(tmp_path, settings)
    (tmp_path / "python").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexec {sys.executable} $*")
    (tmp_path / "python").chmod(0o755)
    for module in ("onnxruntime", "types", "warnings", "importlib", "pkgutil"):
        (tmp_path / f"{module}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    text = model("y = com.microsoft.FastGelu(x)").replace("21]", '21, "com.microsoft" : 1]')
    with Editor(tmp_path, command=("-P", "-m", "opforge", "lsp")) as editor:
        assert editor.open(text, path).marked() == []
        assert message(editor, "ignores `python` and `load-library`")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "marked"),
    [
        ("doc:", "docs:", "docs"),
        ("X, type: float", "X, type: flaot", "flaot"),
        ("Add(X, X)", "Add(X, XX)", "XX"),
        ("Add(X, X)", "Addd(X, X)", "Addd"),
    ],
)
@pytest.mark.parametrize("start", ["", "\ufeff# 😀\n"])
def test_mistakes_in_operator_yaml_are_marked_and_fixed(
    editor, tmp_path, start, right, wrong, marked
):
    text = (start + OPERATORS).replace("\n", "\r\n" if start else "\n")
    file = editor.open(text.replace(right, wrong), tmp_path / "ops.yaml")
    assert [where for _, where in file.marked()] == [marked]
    (fix,) = file.fixes()
    assert file.apply(fix.edit.changes[file.uri]) == text
    assert file.diagnostics() == []


def test_the_checkers_warnings_inside_a_body(editor, tmp_path):
    text = OPERATORS.replace("Add(X, X)", "Not(X)")
    found = editor.open(text, tmp_path / "ops.yaml").diagnostics()
    assert {(d.severity.name, d.range.start.line) for d in found} == {("Warning", 9)}


def test_a_file_is_read_with_the_others_of_its_folder(editor, tmp_path):
    project(tmp_path)
    (path := tmp_path / "ops/later.yaml").touch()
    removal = "domain: com.acme\noperators:\n  - {name: Twice, since: 2, removed: true}\n"
    assert editor.open(removal, path).marked() == []
    assert editor.open(removal, tmp_path / "alone.yaml").marked() == [(None, "Twice")]


def test_other_yaml_is_left_alone(editor, tmp_path):
    file = editor.open("jobs:\n  test: [¦\n", tmp_path / "ci.yaml")
    assert file.diagnostics() == []
    assert file.hover() is None
