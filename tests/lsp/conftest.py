import pytest

from tests.lsp.editor import Editor


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    """One server for all tests, which counts in UTF-16 as VS Code does."""
    with Editor(tmp_path_factory.mktemp("editor")) as running:
        yield running
