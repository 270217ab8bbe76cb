import pytest
from click.testing import CliRunner

from opforge._cli.main import cli


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with room beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def command():
    """Runs a command line in this process."""
    return lambda line: CliRunner().invoke(cli, line, catch_exceptions=False)
