"""Mistakes that were missed, false alarms, and sizes that were untrue."""

import json
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from opforge import text
from opforge._models.to_python import convert_to_python
from opforge.runtime import Graph
from opforge.runtime import dtypes as dt

CASES = Path(__file__).parent / "cases"
REPORTS = {
    "after_contrib": ("shape-mismatch", "`A` is float32[1, 4, 8] and `B` is float32[5, 2]"),
    "blocked_dequantize": ("shape-mismatch", "blocks of 4 along axis 0 need a scale of [1, 8]"),
    "ceil_pool": None,
    "constant_of_shape_scalar": ("shape-mismatch", "`value` has the shape []"),
    "einsum_broadcast": None,
    "einsum_comma": ("shape-mismatch", "`a,c` is no term"),
    "input_without_shape": ("missing-shape", "onnx's checker refuses that"),
    "norm_after_contrib": None,
    "scan_directions": ("shape-mismatch", "`scan_input_directions` has 2 values, not 1"),
    "slice_named_size": None,
    "slice_scalar_end": ("shape-mismatch", "`ends` has the rank 0, not 1"),
    "wrong_value_info": ("shape-mismatch", "declared as int64[]"),
}
HEADER = '<ir_version: 10, opset_import: ["" : 21]> g (float[N,4] x) => '
STALE = [
    (CASES / "wrong_value_info.onnxtxt").read_text(),
    HEADER + "(float[N,4] y) <float[N,5] h> { h = Neg(x) y = Add(h, x) }",
    HEADER + "(float[N,4] y) <int64[N,4] h> { h = Neg(x) y = Add(h, x) }",
    HEADER + '(float["N + 1",4] y) { y = Neg(x) }',
    HEADER + "(float[N,4] y) <float[4] w = {1, 2, 3, 4}, float[3] w> { y = Add(x, w) }",
]


def run_model(model, **feeds):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


@pytest.mark.parametrize("file", sorted(CASES.iterdir()), ids=lambda file: file.stem)
def test_check_gives_the_result_in_the_first_line(run, file):
    result = run("check", file, "--format", "json")
    problems = json.loads(result.stdout)["problems"]
    rule, said = REPORTS[file.stem] or (None, "")
    assert [problem["rule"] for problem in problems] == ([rule] if rule else [])
    assert all(said in f"{problem['message']} {problem['hint']}" for problem in problems)
    assert result.exit_code == (rule == "shape-mismatch")


def test_a_node_after_one_of_onnx_runtimes_moves(run):
    result = run("migrate", CASES / "norm_after_contrib.onnxtxt", "moved.onnx", "--to", 13)
    assert result.exit_code == 0, result.output
    assert "LayerNormalization" not in [node.op_type for node in onnx.load("moved.onnx").graph.node]


@pytest.mark.parametrize("source", STALE)
def test_a_wrong_declaration_stops_only_check(run, family, family_catalog, source):
    Path("stale.onnxtxt").write_text(source)
    assert json.loads(run("check", "stale.onnxtxt", "--format", "json").stdout)["errors"] == 1
    for words in (("impact", "--to", 14), ("migrate", "moved.onnx", "--to", 12)):
        result = run(words[0], "stale.onnxtxt", *words[1:])
        assert result.exit_code == 0, result.output
    (warning,) = convert_to_python("stale.onnxtxt", "stale.py", family_catalog, "family_ops")
    assert warning.severity == "warning"
    x, model = np.ones((2, 4), np.float32), text.parse_model(source)
    del model.graph.value_info[:]
    rebuilt = runpy.run_path("stale.py")["build"]()
    assert run_model(rebuilt, x=x).tolist() == run_model(model, x=x).tolist()


def test_a_letterbox_has_the_size_that_it_asks_for(op):
    with Graph() as g:
        x = g.input("x", dt.float32, [1, 1, 720, 1280])
        small = op.Resize(x, None, [1, 1, 0.7, 0.7], mode="linear")
        _, _, height, width = small.sizes
        y = op.Pad(small, [0, 0, 0, 0, 0, 0, 896 - height, 896 - width])
    assert small.sizes[2] is height
    assert run_model(g.to_model(y=y), x=np.ones((1, 1, 720, 1280), "f4")).shape == (1, 1, 896, 896)


def test_the_windows_of_a_pool_are_counted_as_they_run(op):
    with Graph() as g:
        x = g.input("x", dt.float32, [1, 1, 5])
        pooled = op.MaxPool(x, kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1)
        y = op.ReduceSum(pooled) / pooled.sizes[2]
    assert run_model(g.to_model(y=y), x=np.ones((1, 1, 5), "f4")) == 1
