import pytest

import opforge
from tests.python import packages
from tests.support import ROOT


@pytest.fixture(scope="session")
def family_catalog():
    return opforge.load("onnx", "onnxruntime")


@pytest.fixture(scope="session")
def family(family_catalog, tmp_path_factory):
    """The package for onnx and ONNX Runtime."""
    # Each folder that imports this fixture sets it up again, which must not unload the first.
    return packages.load_once(family_catalog, tmp_path_factory.mktemp("family"), "family_ops")


@pytest.fixture(scope="session")
def op(family):
    return family.opset21


@pytest.fixture(scope="session")
def acme(tmp_path_factory):
    """The example's own operators, generated apart from the standard ones."""
    catalog = opforge.load(ROOT / "examples/acme/operators.yaml")
    return packages.load(catalog, tmp_path_factory.mktemp("acme"), "acme_ops")
