"""Runs opforge on the oldest release of each dependency that pyproject.toml allows, extras too."""

import json
import os
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.guards import some
from tests.installed import MODEL, TOOLS, run
from tests.support import ROOT

pytestmark = pytest.mark.slow
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
ACME = ROOT / "examples/acme/operators.yaml"
# These use every dependency, and expect nothing that only a newer onnx has.
TESTS = [
    "tests/runtimes/test_impact.py",
    "tests/lsp/test_hover.py",
    "tests/own/test_register.py::test_an_onnx_that_takes_no_inference_from_python_is_refused",
    "tests/own/test_yaml_file.py",
    "tests/python/test_graphs.py",
    "tests/site/test_prose.py",
    "tests/sphinx_extension/test_sphinx.py::"
    "test_own_operators_with_the_role_the_directive_and_the_lexer[basic]",
    "tests/sphinx_extension/test_sphinx.py::test_other_builders_get_plain_text",
    "tests/text/test_fmt.py",
]
# Each with its exit status.
COMMANDS = {
    "build onnx@13 onnxruntime ACME -t site,json,python,onnxscript,typescript,paddle-json": 0,
    "list ACME": 0,
    "list ops.pb": 0,
    "show Conv --source onnxruntime": 0,
    "diff onnx@12 onnx@13 --format markdown": 1,
    "fmt m.onnxtxt": 0,
    "convert m.onnxtxt m.onnx": 0,
    "convert m.onnx m.py": 0,
    "convert m.onnx m.textproto --shapes": 0,
    "convert m.textproto m.json": 0,
    "inspect m.json": 0,
    "check m.onnx": 0,
    "impact m.onnx --to 13 --runtime onnxruntime": 1,
    "migrate m.onnx new.onnx --to 21": 0,
    "schema": 0,
}


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    """The folder of the environment's programs."""
    folder = tmp_path_factory.mktemp("oldest")
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder)
    install = TOOLS / "uv", "pip", "install", "--python", folder
    extras = [f"--extra={name}" for name in EXTRAS]
    run(*install, "--resolution=lowest-direct", "-r", "pyproject.toml", *extras, cwd=ROOT)
    run(*install, "--no-deps", ROOT, cwd=folder, OPFORGE_UNCOMPILED="1")
    tools = "pytest", "pytest-lsp", "hypothesis", "jsonschema"
    pins = (ROOT / "requirements/dev.txt").read_text("utf-8").split()
    run(*install, *(pin for pin in pins if pin.partition("==")[0] in tools), cwd=folder)
    return folder / "bin"


def test_each_dependency_has_a_bound_and_is_installed_at_it(oldest):
    listing = run(TOOLS / "uv", "pip", "list", "--format=json", "-p", oldest.parent, cwd=oldest)
    installed = {canonicalize_name(p["name"]): Version(p["version"]) for p in json.loads(listing)}
    for text in some([*PROJECT["dependencies"], *(r for extra in EXTRAS.values() for r in extra)]):
        requirement = Requirement(text)
        bounds = [Version(s.version) for s in requirement.specifier if s.operator == ">="]
        assert bounds == [installed[canonicalize_name(requirement.name)]], text


def test_the_commands_run(oldest, tmp_path):
    (tmp_path / "m.onnxtxt").write_text(MODEL)
    (tmp_path / "ops.pb").write_bytes(b"\n\x0c\n\x01A\x12\x07\n\x03x_y\x18\x01")
    for command, status in COMMANDS.items():
        words = [str(ACME) if word == "ACME" else word for word in command.split()]
        printed = run(oldest / "opforge", *words, cwd=tmp_path, status=status)
        # A traceback also exits with 1, but prints no report.
        assert printed or not status, command


def test_a_sample_of_the_tests_passes(oldest, tmp_path):
    options = "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"
    # The test cases of onnx 1.18 cannot be collected on numpy 1.26.
    options += "-k", "not test_it_agrees_with_creating_a_session"
    path = f"{oldest}{os.pathsep}{os.environ['PATH']}"
    assert " passed" in run(oldest / "pytest", *options, *TESTS, cwd=ROOT, PATH=path)
