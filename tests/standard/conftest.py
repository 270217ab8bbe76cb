import pytest

import opforge


@pytest.fixture(scope="package")
def catalog():
    return opforge.load("onnx", "onnxruntime")
