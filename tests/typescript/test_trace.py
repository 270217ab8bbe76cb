"""`trace` and its example, under Node and in Chromium."""

import json
import os
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

from opforge import text
from tests.guards import some
from tests.support import ROOT
from tests.typescript import wire
from tests.typescript.packages import (
    FIXTURES,
    LOOP_BODY,
    add_pipeline,
    evaluate,
    in_chromium,
    one_operator_bundle,
    run,
    type_check,
)

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
CORNERS = RANDOM.uniform(0, 30, (300, 2))
INPUTS = {
    "picture": RANDOM.integers(0, 256, (48, 64, 3)).astype("uint8"),
    "boxes": np.hstack([CORNERS, CORNERS + 50]).astype("float32"),
    "scores": RANDOM.uniform(size=300).astype("float32"),
}
ARRAYS = {name: [a.dtype.name, a.shape, a.ravel().tolist()] for name, a in INPUTS.items()}


def assert_valid(*paths):
    for path in paths:
        onnx.checker.check_model(path, full_check=True)
    run(ROOT, sys.executable, "-m", "opforge", "check", *paths)


@pytest.mark.parametrize("runtime", ["onnxruntime-node", "onnxruntime-web"])
def test_traces_give_what_single_calls_give(onnx_package, onnx_catalog, tmp_path, runtime):
    graphs = {"model": text.parse_model(LOOP_BODY).SerializeToString()}
    request = {"graphs": graphs, "newest": f"opset{onnx_catalog.domains[0].opsets[-1]}"}
    options = {"env": os.environ | {"RUNTIME": runtime, "MODELS": str(tmp_path)}}
    options["input"] = json.dumps(wire.encode(request))
    run(onnx_package, "node", "scripts/trace.test.js", **options)
    assert_valid(*some(tmp_path.glob("*.onnx")))


def test_each_body_of_an_operator_also_runs_on_the_reference_evaluator(onnx_package):
    code = """
        import { opset_test_bodies1 as own, trace } from "ops";
        const f = await trace({ x: { dtype: "float32", shape: [1] } }, ({ x }) => ({
          up: own.Snap(x), down: own.Snap(x, { way: "down" }), sum: own.SnapTwice(x),
        }));
        console.log(JSON.stringify([...f.model]));
    """
    data, feeds = bytes(evaluate(onnx_package, code)), {"x": np.float32([1.5])}
    model = onnx.load_from_string(data)
    onnx.checker.check_model(model, full_check=True)
    assert [node.op_type for node in model.graph.node] == ["Snap", "Snap__down", "SnapTwice"]
    for session in ReferenceEvaluator(model), onnxruntime.InferenceSession(data):
        assert np.concatenate(session.run(None, feeds)).tolist() == [2, 1, 3]


def test_a_traced_value_has_a_dtype_and_no_data(onnx_package):
    for source in (
        FIXTURES / "trace_types.ts",
        FIXTURES / "exact.ts",
        ROOT / "examples/pipeline.ts",
    ):
        shutil.copy(source, onnx_package)
    type_check(onnx_package, "trace_types.ts")


def assert_pipeline(results, folder):
    traced, single, model = results
    path = folder / "pipeline.onnx"
    path.write_bytes(bytes(model))
    assert_valid(path)
    names = ["pixels", "detections", "confidences"]
    direct = onnxruntime.InferenceSession(path).run(names, INPUTS)
    for name, expected in zip(names, direct, strict=True):
        assert traced[name] == single[name]
        shape, values = traced[name]
        np.testing.assert_allclose(np.reshape(values, shape), expected, atol=1e-5)
    pixels, detections, confidences = direct
    assert pixels.shape == (1, 3, 224, 224)
    assert pixels[0, 0, 0, 0] == pytest.approx((INPUTS["picture"][0, 0, 0] / 255 - 0.485) / 0.229)
    assert 1 < len(confidences) < 10
    assert detections[0].tolist() == INPUTS["boxes"][INPUTS["scores"].argmax()].tolist()


def test_the_example_under_node(onnx_package, tmp_path):
    add_pipeline(onnx_package)
    code = f"""
        import {{ bothWays }} from "./scripts/pipeline_run.js";
        console.log(JSON.stringify(await bothWays({json.dumps(ARRAYS)})));
    """
    assert_pipeline(evaluate(onnx_package, code), tmp_path)


def test_the_example_in_chromium(onnx_package, browser, tmp_path):
    add_pipeline(onnx_package)
    with in_chromium(onnx_package, "scripts/pipeline_run.js", browser, tmp_path) as page:
        compute = "async (x) => JSON.stringify(await (await import('./page.js')).bothWays(x))"
        results = page.evaluate(compute, ARRAYS)
    assert_pipeline(json.loads(results), tmp_path)


@pytest.mark.parametrize("bundler", ["rollup", "esbuild"])
def test_a_bundle_that_does_not_trace_holds_nothing_of_it(onnx_package, bundler):
    bundle = one_operator_bundle(onnx_package, bundler)
    for sign in ("trace:", "ai.onnx Softmax", "no data", "then_branch"):
        assert sign not in bundle
