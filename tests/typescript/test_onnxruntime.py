"""The runtime and the ONNX Runtime backend, under Node and in Chromium."""

import json
import os
import shutil

import ml_dtypes
import numpy as np
import pytest

from opforge import text
from tests.typescript import wire
from tests.typescript.packages import (
    LOOP_BODY,
    NODE_MODULES,
    evaluate,
    in_chromium,
    run,
    run_script,
)

pytestmark = pytest.mark.slow

ARRAYS = [np.random.default_rng(0).normal(size=shape) for shape in [(3, 4), (4, 5), (5,)]]
NETWORK_INPUTS = [[array.shape, array.ravel().tolist()] for array in ARRAYS]


def assert_network(result, dtype, tolerance):
    x, weights, bias = ARRAYS
    exponentials = np.exp(np.maximum(x @ weights + bias, 0))
    expected = exponentials / exponentials.sum(-1, keepdims=True)
    assert isinstance(result, dict), result
    assert (result["dtype"], result["shape"]) == (dtype, [3, 5])
    np.testing.assert_allclose(result["values"], expected.ravel(), rtol=tolerance)


def test_tensors_and_the_rules_of_a_call(onnx_package):
    run(onnx_package, "node", "scripts/runtime.test.js")


@pytest.mark.parametrize("runtime", ["onnxruntime-node", "onnxruntime-web"])
def test_the_backend(onnx_package, onnx_catalog, runtime):
    model = text.parse_model(LOOP_BODY)
    graphs = {"model": model.SerializeToString(), "graph": model.graph.SerializeToString()}
    request = {"graphs": graphs, "newest": f"opset{onnx_catalog.domains[0].opsets[-1]}"}
    environment = os.environ | {"RUNTIME": runtime}
    script = "scripts/onnxruntime.test.js"
    run(onnx_package, "node", script, input=json.dumps(wire.encode(request)), env=environment)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_floats_are_those_of_numpy(onnx_package, dtype):
    with np.errstate(all="ignore"):
        every = np.arange(2**16, dtype="uint16").view(dtype).astype("float64")
        finite = np.unique(every[np.isfinite(every)])
        ties = ((finite[1:] + finite[:-1]) / 2).astype("float32")
        near = [np.nextafter(ties, np.float32(towards)) for towards in (-np.inf, np.inf)]
        numbers = np.concatenate([every, ties, *near, [65520, 3.4e38, 1e300, 1e-300]])
        rounded = numbers.astype(dtype)
    request = wire.encode({"dtype": np.dtype(dtype).name, "numbers": numbers})
    decoded, encoded = wire.decode(run_script(onnx_package, "halves.js", request))

    np.testing.assert_array_equal(decoded, every)
    is_nan = np.isnan(numbers)
    np.testing.assert_array_equal(encoded[~is_nan].view("uint16"), rounded[~is_nan].view("uint16"))
    assert np.isnan(encoded[is_nan].astype("float32")).all()


def network_under_node(package):
    code = f"""
        import {{ network }} from "./scripts/network.js";
        const result = await network("float32", {json.dumps(NETWORK_INPUTS)}).catch(String);
        console.log(JSON.stringify(result));
    """
    return evaluate(package, code)


def test_a_network_computes_what_numpy_does(onnx_package):
    assert_network(network_under_node(onnx_package), "float32", 1e-5)


def test_node_falls_back_to_the_web_runtime_and_says_when_there_is_none(onnx_package, tmp_path):
    package = shutil.copytree(
        onnx_package, tmp_path / "p", ignore=lambda *_: ["node_modules", "src"]
    )
    assert "install onnxruntime-node or onnxruntime-web" in network_under_node(package)

    (package / "node_modules").mkdir()
    (package / "node_modules" / "onnxruntime-web").symlink_to(NODE_MODULES / "onnxruntime-web")
    assert_network(network_under_node(package), "float32", 1e-5)


def test_a_bundled_page_computes_in_chromium(onnx_package, browser, tmp_path):
    compute = "async (args) => (await import('./page.js')).network(...args)"
    with in_chromium(onnx_package, "scripts/network.js", browser, tmp_path) as page:
        single = page.evaluate(compute, ["float32", NETWORK_INPUTS])
        half = page.evaluate(compute, ["float16", NETWORK_INPUTS])

    assert_network(single, "float32", 1e-5)
    assert_network(half, "float16", 1e-2)
    assert half["array"] == "Uint16Array"
