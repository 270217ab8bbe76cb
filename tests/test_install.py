"""Installs opforge as a stranger would, in new environments outside the checkout."""

import tarfile
import tomllib
import zipfile

import pytest

from tests.installed import MODEL, TOOLS, install_and_use, run
from tests.support import ROOT

pytestmark = pytest.mark.slow


def tracked(*paths):
    return set(run("git", "ls-files", "-z", *paths, cwd=ROOT).strip("\0").split("\0"))


def test_the_sdist_has_all_that_a_build_reads(tmp_path):
    run(TOOLS / "uv", "build", "--sdist", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    with tarfile.open(*tmp_path.glob("*.tar.gz")) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names >= tracked("src", "hatch_build.py", "scripts/compile_text.py", "README.md")
    assert [name for name in names if "_native" in name] == []


def test_a_wheel_works_with_the_oldest_of_everything_that_we_declare(tmp_path):
    run(TOOLS / "uv", "build", "--wheel", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "none-any" not in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        assert {f"src/{name}" for name in archive.namelist()} >= tracked("src")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = [requirement.replace(">=", "==") for requirement in declared]
    assert install_and_use(tmp_path, wheel, *oldest, form="compiled").startswith("1.18.")


def test_a_git_url_works_with_the_newest_of_everything_and_no_c_compiler(tmp_path):
    source = ("--refresh-package", "opforge", f"opforge @ git+{ROOT.as_uri()}")
    version = install_and_use(tmp_path, *source, form="uncompiled", CC="no-such-compiler")
    assert tuple(map(int, version.split(".")[:2])) >= (1, 24)


def test_the_pre_commit_hooks_format_and_check(tmp_path):
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    project = tmp_path / "project"
    project.mkdir()
    hooks = "[{id: opforge-fmt}, {id: opforge-check}]"
    config = f"repos: [{{repo: '{ROOT}', rev: '{commit}', hooks: {hooks}}}]\n"
    (project / ".pre-commit-config.yaml").write_text(config)
    (project / "m.onnxtxt").write_text(MODEL.replace("Softmax", "Sofmax"))
    run("git", "init", "-q", cwd=project)
    run("git", "add", ".", cwd=project)
    command = [TOOLS / "pre-commit", "run", "--all-files"]
    variables = {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "OPFORGE_UNCOMPILED": "1"}
    report = run(*command, cwd=project, status=1, **variables)
    assert "did you mean `Softmax`" in report
    formatted = (project / "m.onnxtxt").read_text()
    assert "  y = Sofmax(x)\n" in formatted
    (project / "m.onnxtxt").write_text(formatted.replace("Sofmax", "Softmax"))
    run(*command, cwd=project, **variables)
