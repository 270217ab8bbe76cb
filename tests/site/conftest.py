import pytest


@pytest.fixture(scope="session")
def site(tmp_path_factory, opforge_cli):
    out = tmp_path_factory.mktemp("a folder")
    assert opforge_cli("build", "onnx", "onnxruntime", "-t", "site", "-o", out).returncode == 0
    return out / "site"


@pytest.fixture
def visit(browser, site):
    def visit(address, base=None, **options):
        page = browser.new_page(**options)
        page.goto(f"{base or site.as_uri()}/{address}")
        return page

    return visit
