"""Real exports come out standard, and fit a small device."""

import json
from pathlib import Path

import onnx
import pytest
import yaml

import opforge
from opforge._onnx.structure import all_nodes, imports_of
from tests import exports

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch_python")]
SMALL = Path(__file__).parent / "cases/small.yaml"


def migrated(run, name, *words):
    """The result, once it is verified and `impact` passes it."""
    done = run("migrate", exports.path(name), "out.onnx", *words, "--format", "json")
    report = json.loads(done.stdout)
    refusals = {(each["operator"], each["reason"]) for each in report["refusals"]}
    assert (refusals, report["verdict"], done.exit_code) == (set(), "equal", 0), report["reason"]
    assert run("impact", "out.onnx", *words).exit_code == 0
    result = onnx.load("out.onnx")
    onnx.checker.check_model(result, full_check=True)
    return result


@pytest.mark.parametrize("name", exports.NAMES)
def test_it_comes_out_standard(run, name):
    if not opforge.impact(exports.path(name), without="onnxruntime").action_needed:
        source = onnx.load(exports.path(name))
        assert opforge.migrate(source, without="onnxruntime").graph.node == source.graph.node
        assert {node.domain for node in all_nodes(source.graph.node)} == {""}
        return
    result = migrated(run, name, "--without", "onnxruntime")
    opset = imports_of(onnx.load(exports.path(name)))["ai.onnx"]
    assert imports_of(result) == {"ai.onnx": opset}


@pytest.mark.parametrize("name", exports.NAMES)
def test_it_fits_a_small_device(run, name):
    result = migrated(run, name, "--runtime", SMALL)
    used = {node.op_type for node in all_nodes(result.graph.node)}
    assert used <= yaml.safe_load(SMALL.read_text())["operators"].keys()
    assert (list(imports_of(result)), result.ir_version <= 7) == (["ai.onnx"], True)
    assert 11 <= imports_of(result)["ai.onnx"] <= 13
