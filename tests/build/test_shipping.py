"""Generated packages as pip and npm see them."""

import json
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from opforge._cli.main import cli
from tests.support import ROOT

REQUIREMENT = 'opforge @ git+https://git.example.com/opforge@4f2a9c1 ; os_name != "java"'


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["build", f"{ROOT}/examples/acme/operators.yaml", "-t", "python,onnxscript,typescript"]
    return lambda *options: CliRunner().invoke(cli, [*words, *options], catch_exceptions=False)


def project(target):
    return tomllib.loads(Path("out", target, "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("given", "python", "npm"),
    [
        (None, "0.1.0", "0.0.0"),
        ("v2.1", "2.1", "2.1.0"),
        ("2.1.0-beta.2", "2.1.0b2", "2.1.0-beta.2"),
        ("2.1rc1.dev3+g4f2a", "2.1rc1.dev3+g4f2a", "2.1.0-rc.1.dev.3+g4f2a"),
    ],
)
def test_one_version_serves_pip_and_npm(build, given, python, npm):
    assert build(*(["--package-version", given] if given else [])).exit_code == 0
    assert project("python")["version"] == project("onnxscript")["version"] == python
    assert json.loads(Path("out/typescript/package.json").read_text())["version"] == npm


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--package-version", v) for v in ("", "latest", '1"', "1.0.post1", "1.2.3.4")),
        ("--opforge-requirement", "git+https://git.example.com/opforge"),
    ],
)
def test_what_an_installer_would_refuse_writes_nothing(build, option, value):
    done = build(option, value)
    assert (done.exit_code, option in done.stderr, Path("out").exists()) == (2, True, False)


def test_opforge_is_required_only_from_where_the_settings_say(build):
    build()
    assert not [name for name in project("python")["dependencies"] if "opforge" in name]
    Path("pyproject.toml").write_text(f"[tool.opforge]\nopforge-requirement = '{REQUIREMENT}'")
    build()
    assert REQUIREMENT in project("python")["dependencies"]
    assert project("onnxscript")["dependencies"] == ["onnxscript>=0.7.2,<0.8"]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["python", "onnxscript"])
def test_a_wheel_holds_every_generated_file(build, target):
    build("--package", "acme_ops", "--package-version", "2.1", "--opforge-requirement", REQUIREMENT)
    folder = Path("out", target)
    files = {p.relative_to(folder).as_posix() for p in folder.glob("acme_ops/**/*") if p.is_file()}
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", "dist", folder], check=True)
    packed = zipfile.ZipFile("dist/acme_ops-2.1-py3-none-any.whl").namelist()
    assert {name for name in packed if name.startswith("acme_ops/")} == files
    assert "acme_ops/py.typed" in files
