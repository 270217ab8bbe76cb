"""Faults that show only for some data, and inputs that follow from sizes."""

import json
from pathlib import Path

import pytest

NARROW = """
operators:
  Shape:
  Mul: &narrow {except: {dtypes: int64, values: large, outcome: wrong, note: it has 32 bits}}
  Add: *narrow
  Softplus: {except: {values: large, outcome: wrong}}
"""
SIZES = "operators: {Shape: , Abs: , Reshape: {constant: [shape]}}\n"


def impact(run, runtime, nodes, *options):
    Path("r.yaml").write_text(runtime)
    Path("m.onnxtxt").write_text(f"""<ir_version: 8, opset_import: ["" : 17]>
        g (int64[2] a, int64[2] b, float[N, M] x) => (y)
          <int64 big = {{3000000000}}, int64 two = {{2}}> {{ {nodes} }}""")
    return run("impact", "m.onnxtxt", "--runtime", "r.yaml", *options)


@pytest.mark.parametrize(
    ("nodes", "gaps", "cautions"),
    [
        ("y = Mul(a, b)", ["Mul"], []),
        ("y = Mul(a, big)", ["Mul"], []),
        ("y = Mul(a, two)", [], ["Mul"]),
        ("y = Add(a, b)", [], ["Add"]),
        ("y = Softplus(x)", [], ["Softplus"]),
        ("y = Mul(x, x)", [], []),
        ("s = Shape(x)\n y = Mul(s, s)", [], []),
    ],
)
def test_large_numbers_stop_a_node_that_shows_them_and_are_named_for_others(
    run, nodes, gaps, cautions
):
    done = impact(run, NARROW, nodes, "--format", "json")
    verdict = json.loads(done.stdout)["runtime"]
    assert [each["name"] for each in verdict["missing_kernels"]] == gaps
    assert [each["name"] for each in verdict["cautions"]] == cautions
    assert done.exit_code == bool(gaps)


def test_impact_and_migrate_both_say_what_extreme_numbers_would_spoil(run):
    sentence = "If fed large values, the runtime gets `Add` wrong (1 node)"
    said = impact(run, NARROW, "y = Add(a, b)").stdout
    assert sentence in said and "but gets some wrong for extreme numbers" in said
    assert "::warning" in impact(run, NARROW, "y = Add(a, b)", "--format", "github").stdout
    done = run("migrate", "m.onnxtxt", "n.onnx", "--runtime", "r.yaml", "--no-verify")
    assert sentence in done.stdout


@pytest.mark.parametrize(
    ("setting", "shape", "fits"),
    [
        ("", "Shape(x)", False),
        ("folds_sizes: true", "Shape(x)", True),
        ("folds_sizes: true", "Abs(a)", False),
    ],
)
def test_a_runtime_that_folds_sizes_takes_them_for_constants(run, setting, shape, fits):
    done = impact(run, SIZES + setting, f"s = {shape}\n y = Reshape(x, s)")
    assert done.exit_code == (not fits), done.output
