"""`migrate` finds valid inputs for ONNX Runtime's operators, and verifies their rewrites."""

import json

import onnx
import pytest
from click.testing import CliRunner

from opforge._cli.main import cli
from tests import exports
from tests.contrib.sample import Sample


def verdict_on(source, folder):
    arguments = "migrate", source, folder / "out.onnx", "--without", "onnxruntime"
    done = CliRunner().invoke(cli, [*map(str, arguments), "--format", "json"])
    return json.loads(done.stdout)


def verdict_on_sample(sample, folder):
    onnx.save(sample.model(21, sample.results(), has_ranks=True), folder / "in.onnx")
    return verdict_on(folder / "in.onnx", folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "operator",
    ["GroupQueryAttention", "MultiHeadAttention", "QAttention", "QEmbedLayerNormalization"],
)
@pytest.mark.parametrize("seed", range(2))
def test_a_node_is_verified(operator, seed, tmp_path):
    assert verdict_on_sample(Sample(operator, seed), tmp_path)["verdict"] == "equal"


def test_an_operator_without_a_cpu_kernel_is_verified_by_its_doc(tmp_path):
    report = verdict_on_sample(Sample("GroupNorm", 0), tmp_path)
    assert report["verdict"] == "equal"
    assert "reference evaluator" in str(report["engines"])


@pytest.mark.slow
def test_a_pool_keeps_its_result_for_a_picture_smaller_than_its_window(tmp_path):
    (tmp_path / "in.onnxtxt").write_text("""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (uint8[B,2,H,W] x) => (uint8[B,2,?,?] y) <float s = {0.1}, uint8 z = {120}> {
          y = com.microsoft.QLinearAveragePool
            <kernel_shape = [2, 2], strides = [2, 2], count_include_pad = 1> (x, s, z, s, z)
        }""")
    assert verdict_on(tmp_path / "in.onnxtxt", tmp_path)["verdict"] == "equal"


@pytest.mark.slow
@pytest.mark.usefixtures("torch_python")
def test_a_model_whose_cache_holds_a_window_is_verified(tmp_path):
    source = exports.path(exports.WINDOWED)
    assert b"sliding_window_cache" in source.read_bytes()
    assert verdict_on(source, tmp_path)["verdict"] == "equal"
