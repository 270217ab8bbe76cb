import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import opforge
from tests.build.test_writer import snapshot
from tests.support import ROOT

ACME = ROOT / "examples/acme/operators.yaml"
EVERY_TARGET = "site,json,paddle-json,python,onnxscript,typescript"
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.mark.slow
def test_a_saved_catalog_rebuilds_identical_output(tmp_path, opforge_cli):
    def build(out, seed, *sources):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        done = opforge_cli("build", *sources, "-t", EVERY_TARGET, "-o", out, env=environment)
        assert done.returncode == 0, done.stderr
        return snapshot(out)

    first = build(tmp_path / "a", "1", "onnx", "onnxruntime", ACME)
    second = build(tmp_path / "b", "2", tmp_path / "a/catalog.json")
    assert [name for name in first | second if first.get(name) != second.get(name)] == []
    assert {"site/ai.onnx/Conv.html", "python/pyproject.toml", "operators.json"} <= first.keys()


def test_check_reports_stale_output_and_writes_nothing(tmp_path, opforge_cli):
    build = ["build", ACME, "-t", "site", "-o", tmp_path]
    assert "4 operators, 6 revisions" in opforge_cli(*build).stdout
    assert opforge_cli(*build, "--check").returncode == 0
    (tmp_path / "site/index.html").write_text("edited")
    (tmp_path / "site/com.acme/Square.html").unlink()
    before = snapshot(tmp_path)
    done = opforge_cli(*build, "--check")
    assert done.returncode == 1
    assert "index.html: out of date" in done.stdout
    assert "Square.html: missing" in done.stdout
    assert snapshot(tmp_path) == before
    report = json.loads(opforge_cli(*build, "--format", "json").stdout)
    assert report["targets"][0]["new"] == ["site/com.acme/Square.html"]


def test_the_summary_says_what_was_left_out(tmp_path, opforge_cli):
    done = opforge_cli("build", "onnxruntime", "-t", "json", "-o", tmp_path)
    assert "2 written" in done.stdout
    assert "internal operators (--hidden keeps them): com.microsoft.nchwc." in done.stdout
    assert done.stderr == ""


def test_progress_shows_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "opforge", "build", ACME, "-t", "json", "-o", tmp_path]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True, env=environment)
    assert b"reading" in os.read(reader, 100_000)


def test_settings_apply_from_a_subfolder_and_yield_to_options(tmp_path, opforge_cli):
    (tmp_path / "sub").mkdir()
    (tmp_path / "my ops.yaml").write_bytes(ACME.read_bytes())
    settings = 'sources = ["my ops.yaml@2"]\ntargets = ["json"]\noutput = "made"\ninclude = [2]'
    (tmp_path / "pyproject.toml").write_text(f"[tool.opforge]\n{settings}\n", "utf-8-sig")
    assert opforge_cli("build", cwd=tmp_path / "sub").returncode == 0
    assert opforge.load(tmp_path / "made/catalog.json").domains[0].opsets == (2,)
    assert opforge_cli("build", ACME, "-i", "3", "-o", "other", cwd=tmp_path).returncode == 0
    assert opforge.load(tmp_path / "other/catalog.json").domains[0].opsets == (3,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('pakage = "x"', "pyproject.toml:3:1: error: [tool.opforge] has no setting `pakage`"),
        ('hidden = "yes"', "pyproject.toml:3:1: error: `hidden` must be true or false"),
        ("output = ", "pyproject.toml:3:10: error: not valid TOML"),
    ],
)
def test_a_wrong_setting_is_located(tmp_path, opforge_cli, line, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.opforge]\n\n{line}\n")
    done = opforge_cli("build", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "-t", "sight"], "no target `sight`"),
        (["build", "--package", "a-b"], "cannot name a Python package"),
        (["build", "onxx"], "did you mean `onnx`?"),
        (["build", ROOT / "LICENSE"], "not a registry that opforge reads"),
        (["build", os.devnull], "the file is empty"),
        (["build", "/dev/zero"], "larger than the limit"),
        (["list", f"{ACME}@7"], "com.acme has no opset 7; it has 1 to 3"),
        (["list", "--python", "/no/such/python"], "cannot run /no/such/python"),
        (["show", "ScaledRleu", "--source", ACME], "did you mean `ScaledRelu`?"),
    ],
)
def test_unusable_input_exits_2_with_the_cause(tmp_path, opforge_cli, arguments, message):
    done = opforge_cli(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, snapshot(tmp_path)) == (2, "", {})
    assert message in done.stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [("kill -SEGV $$", "crashed"), ("exec sleep 60", "hung"), ("echo why >&2; exit 3", "why")],
)
def test_a_probe_that_fails_is_reported_as_such(tmp_path, opforge_cli, script, message):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    done = opforge_cli("list", "--python", python, env=os.environ | {"OPFORGE_PROBE_SECONDS": "2"})
    assert done.returncode == 2
    assert message in done.stderr


def test_list_gives_a_row_an_operator_or_a_revision(opforge_cli):
    def rows(*options):
        listed = json.loads(opforge_cli("list", ACME, "--format", "json", *options).stdout)
        return [(row["domain"], row["since"]) for row in listed if row["name"] == "RmsNorm"]

    assert rows() == [("com.acme", 3)]
    assert rows("--all-versions") == [("com.acme", 1), ("com.acme", 3)]
    assert opforge_cli("list", ACME).stdout.splitlines()[3].split() == [
        "com.acme",
        "Square",
        "3",
        "removed",
    ]


def test_show_gives_the_revision_of_an_opset_in_any_locale(opforge_cli):
    done = opforge_cli(
        "show", "com.acme.RmsNorm@2", "--source", ACME, env=os.environ | ASCII_LOCALE
    )
    assert "RmsNorm(X: T) → Y: T" in done.stdout
    assert "epsilon: float = 1e-6" in done.stdout
    shown = json.loads(opforge_cli("show", "RmsNorm", "--source", ACME, "--format", "json").stdout)
    assert (shown["name"], shown["since"], shown["versions"]) == ("RmsNorm", 3, [1, 3])


def test_output_is_the_same_in_a_locale_without_utf8(tmp_path, opforge_cli):
    source = tmp_path / "ops.yaml"
    foreign = ACME.read_text("utf-8").replace("The input.", "Вход 入力.")
    foreign += "\n  - {name: Größe, outputs: [{name: y, type: float}]}\n"
    source.write_text(foreign, "utf-8")
    for out, environment in (("a", {}), ("b", ASCII_LOCALE)):
        arguments = ["build", source, "-t", EVERY_TARGET, "-o", tmp_path / out]
        assert opforge_cli(*arguments, env=os.environ | environment).returncode == 0
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert (tmp_path / "b/site/com.acme/Größe.html").exists()
    missing = opforge_cli("list", "Größe.yaml", env=os.environ | ASCII_LOCALE)
    assert missing.stderr.startswith("Größe.yaml: error")


def test_a_closed_pipe_and_a_full_device_end_quietly(opforge_cli):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"capture_output": False, "stderr": subprocess.PIPE}
    done = opforge_cli("list", ACME, stdout=writer, **streams)
    assert (done.returncode, done.stderr) == (141, "")
    with Path("/dev/full").open("wb") as full:
        done = opforge_cli("list", ACME, stdout=full, **streams)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")


def test_help_imports_nothing_heavy(opforge_cli):
    done = opforge_cli("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"onnx", "numpy", "msgspec", "jinja2", "rich"}
    assert opforge_cli("--version").stdout.startswith(f"opforge, version {opforge.__version__}\n")


def test_the_shell_completes_commands_and_options(opforge_cli):
    def complete(line):
        asked = {"_OPFORGE_COMPLETE": "bash_complete", "COMP_WORDS": line}
        position = {"COMP_CWORD": str(len(line.split()) - 1)}
        return opforge_cli(env=os.environ | asked | position).stdout.split()

    assert complete("opforge im") == ["plain,impact"]
    assert complete("opforge build --hid") == ["plain,--hidden"]
    assert complete("opforge build -t site,py") == ["plain,site,python"]
    assert "plain,tensorflow" in complete("opforge list tens")
