import shutil

import pytest

import opforge
from tests.support import ROOT
from tests.typescript.packages import FIXTURES, NODE_MODULES, build_package, tensorflow_library


@pytest.fixture(scope="session")
def node():
    if not (shutil.which("node") and NODE_MODULES.is_dir()):
        pytest.skip("Node or its packages are absent; `make test-full` installs the packages")


@pytest.fixture(scope="session")
def onnx_package(node, tmp_path_factory):
    """The standard operators, ONNX Runtime's, the example's and those of the fixtures."""
    own = ROOT / "examples" / "acme" / "operators.yaml", FIXTURES / "operators.yaml"
    catalog = opforge.load("onnx", "onnxruntime", *own)
    return build_package(catalog, tmp_path_factory.mktemp("onnx"))


@pytest.fixture(scope="session")
def tensorflow_package(node, tensorflow_python, tmp_path_factory):
    """The wheel's ops with the fixtures' ApiDefs, beside one ONNX opset."""
    catalog = opforge.load(
        "tensorflow",
        ROOT / "examples" / "acme" / "operators.yaml",
        python=tensorflow_python,
        api_def=[FIXTURES / "api_def.pbtxt"],
    )
    return build_package(catalog, tmp_path_factory.mktemp("tensorflow"))


@pytest.fixture(scope="session")
def library(tensorflow_python):
    """The folder that holds TensorFlow's C library."""
    return tensorflow_library(tensorflow_python)
