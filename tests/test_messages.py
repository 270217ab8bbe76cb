"""What reaches a terminal or GitHub's runner."""

import json

import pytest
from click.testing import CliRunner

from opforge._base.diagnostics import Location
from opforge._cli.github import Annotation, workflow_commands
from opforge._cli.main import cli

CLEAR = "\x1b[2J\x9b\x07"
ESCAPED = json.dumps(CLEAR)[1:-1]


def run(*words):
    """With colour on, as in a terminal: otherwise click would strip some escapes itself."""
    return CliRunner().invoke(cli, list(map(str, words)), color=True, catch_exceptions=False)


@pytest.mark.parametrize(
    "registry",
    [
        f'- op : "a{ESCAPED}"\n  args : ()\n  output : Tensor\n',
        f'- op : a\n  args : "(Tensor{ESCAPED} x)"\n  output : Tensor\n',
        f'domain: d\noperators:\n  A: {{"{ESCAPED}": 1}}\n',
        f'{{"format_version": 2, "domains": [], "{ESCAPED}": 1}}',
        f'op {{ name: "A" {CLEAR} }}',
    ],
)
def test_an_error_holds_nothing_that_a_terminal_obeys(tmp_path, registry):
    file = tmp_path / f"ops{CLEAR}"
    file.write_text(registry, "utf-8")
    done = run("list", file)
    assert done.exit_code == 2
    assert not set(done.output) & set("\x1b\x9b\x07")


def test_nor_does_json(tmp_path):
    (tmp_path / "ops").write_text(f'op {{ name: "A" summary: "{CLEAR}" }}', "utf-8")
    done = run("show", "A", "--source", tmp_path / "ops", "--format", "json")
    assert json.loads(done.stdout)["doc"] == CLEAR
    assert not set(done.stdout) & set("\x1b\x9b\x07")


@pytest.mark.parametrize("count", [10, 11, 100])
def test_github_gets_ten_of_a_level_and_the_log_gets_all(count):
    errors = [
        Annotation("error", "rule", f"n{n}.\n::stop ##[x]", Location("::f", n))
        for n in range(count)
    ]
    lines = list(workflow_commands([*errors, Annotation("warning", "rule", "w")]))
    commands = [line for line in lines if line.startswith("::")]
    assert [line.split()[0] for line in commands] == ["::error"] * 10 + ["::warning"]
    assert (f"{count - 9} more errors" in commands[9]) == (count > 10)
    assert all(f"n{n}." in "".join(lines) for n in range(count))
    assert not [line for line in lines if line not in commands and ("##[" in line or "\n" in line)]


def test_each_command_keeps_to_githubs_limit(tmp_path):
    for name, node in (("wrong", "Nope(x)"), ("old", "ReduceMean <axes = [0]> (x)")):
        nodes = "\n".join(f"y{n} = {node}" for n in range(12))
        header = '<ir_version: 8, opset_import: ["" : 13]> g (float[2] x) => (float[1] y0)'
        (tmp_path / f"{name}.onnxtxt").write_text(f"{header} {{\n{nodes}\n}}")
    for words in (
        ("check", tmp_path / "wrong.onnxtxt"),
        ("impact", tmp_path / "old.onnxtxt", "--to", 18),
        ("diff", "onnx@12", "onnx@21"),
    ):
        lines = run(*words, "--format", "github").stdout.splitlines()
        errors = [line for line in lines if line.startswith("::error")]
        assert (len(errors), "more errors" in errors[-1]) == (10, True), words


@pytest.mark.parametrize(
    ("name", "domain"),
    [
        ("Conv", "ai.onnx"),
        ("Relu@13", "ai.onnx"),
        ("Attention", "com.microsoft"),
        ("com.microsoft.nchwc.Conv", "com.microsoft.nchwc"),
    ],
)
def test_show_means_the_standard_operator_with_the_runtimes_kernels(name, domain):
    text = run("show", name, "--source", "onnxruntime").stdout
    assert f"  {domain}," in text.splitlines()[0]
    assert "Kernels of CPUExecutionProvider" in text
