from pathlib import Path

import pytest
from click.testing import CliRunner

from opforge._cli.main import cli
from opforge._readers.runtimes import read_runtime
from opforge._readers.standard import load_standard


@pytest.fixture(scope="session")
def standard():
    return load_standard()


@pytest.fixture(scope="session")
def installed(standard):
    return read_runtime("onnxruntime", standard)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def read(run, standard):
    """Reads text as a runtime file."""

    def read(text, name="npu.yaml"):
        Path(name).write_text(text, "utf-8")
        return read_runtime(name, standard)

    return read
