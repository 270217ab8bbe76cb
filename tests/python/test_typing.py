"""mypy, pyright and the runtime agree on what is right and what is a mistake."""

import pytest

import opforge
from tests.python import packages
from tests.python.snippets import CORRECT, MISTAKES, PRELUDE
from tests.support import ROOT

FIRST_LINE = PRELUDE.count("\n") + 1


@pytest.fixture(scope="module")
def project(family_catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typing")
    packages.generate(opforge.load(ROOT / "examples/acme/operators.yaml"), folder, "acme_ops")
    packages.generate(family_catalog, folder, "family_ops", min_opset_version=21)
    assert packages.ruff_findings(folder / "python") == ""
    for path in (ROOT / "examples").glob("*.py"):
        example = path.read_text("utf-8").replace("from ops ", "from family_ops ")
        (folder / "python" / path.name).write_text(example, "utf-8")
    for name, lines in (("correct", CORRECT), ("mistakes", MISTAKES)):
        (folder / f"python/{name}.py").write_text(PRELUDE + "\n".join(lines) + "\n")
    return folder / "python"


@pytest.fixture(scope="module", params=["mypy", "pyright"])
def findings(request, project):
    return getattr(packages, f"{request.param}_findings")(project)


@pytest.mark.slow
def test_generated_packages_and_correct_code_pass(findings):
    false_alarms = [finding for finding in findings if finding[0] != "mistakes.py"]
    assert not false_alarms, "\n".join(map(str, false_alarms[:40]))


@pytest.mark.slow
def test_every_mistake_is_caught(findings):
    flagged = {line for file, line, _ in findings if file == "mistakes.py"}
    assert min(flagged) >= FIRST_LINE
    assert [code for line, code in enumerate(MISTAKES, FIRST_LINE) if line not in flagged] == []


def run_in_graph(code):
    names = {}
    exec(PRELUDE, names)
    with names["g"]:
        exec(code, names)


@pytest.mark.usefixtures("family", "acme")
@pytest.mark.parametrize("code", CORRECT)
def test_correct_code_runs_and_has_the_dtype_that_its_type_claims(code):
    check = """
def assert_type(value, claimed):
    from typing import get_args, get_origin
    assert isinstance(value, get_origin(claimed))
    if get_origin(claimed) is Tensor:
        assert (value.element_type,) == get_args(claimed)
"""
    run_in_graph(check + code)


@pytest.mark.usefixtures("family", "acme")
@pytest.mark.parametrize(("code", "words"), MISTAKES.items(), ids=list(MISTAKES))
def test_every_mistake_raises_at_the_call(code, words):
    with pytest.raises((TypeError, ValueError, AttributeError)) as raised:
        run_in_graph(code)
    assert [word for word in words if word not in str(raised.value)] == [], raised.value
