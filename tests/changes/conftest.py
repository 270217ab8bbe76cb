import pytest
from click.testing import CliRunner

from opforge._cli.main import cli
from opforge._readers.standard import load_standard


@pytest.fixture(scope="session")
def standard():
    return load_standard()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
