import pytest

import opforge
from opforge._onnx.run.child import Child
from opforge._onnx.run.engines import Engines


@pytest.fixture(scope="session")
def catalog():
    return opforge.load("onnx", "onnxruntime")


@pytest.fixture(scope="module")
def engines():
    with Child() as child:
        yield Engines(child)
