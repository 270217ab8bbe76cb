"""Real models, moved by the real command and verified by it."""

import json
from pathlib import Path

import onnx
import pytest

import opforge
from tests import exports, support
from tests.changes import running

pytestmark = pytest.mark.slow

NETWORKS = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))


@pytest.fixture
def verified(run):
    def migrate(source, target, opset, *more):
        done = run("migrate", source, target, "--to", opset, "--format", "json", *more)
        report = json.loads(done.stdout)
        assert (done.exit_code, report["verdict"]) == (0, "equal"), done.stdout[-2000:]
        assert report["default_session"], done.stdout[-2000:]
        return report

    return migrate


def test_minilm_up_and_back(verified, minilm):
    verified(minilm, "up.onnx", 21)
    verified("up.onnx", "back.onnx", 11)
    source, up, back = (onnx.load(path) for path in (minilm, "up.onnx", "back.onnx"))
    assert len(up.graph.node) == len(source.graph.node)
    assert back.graph.initializer == source.graph.initializer
    assert [node.input for node in back.graph.node] == [node.input for node in source.graph.node]


def test_kokoro_down_to_17(verified):
    verified(support.kokoro(), "out.onnx", 17)


def test_a_piper_voice_with_its_noise_down_to_13(verified):
    verified(support.piper(), "out.onnx", 13)


@pytest.mark.usefixtures("torch_python")
@pytest.mark.parametrize(
    ("name", "opset"),
    [
        ("llama_14", 21),
        ("llama_23", 17),
        ("llama_float16", 13),
        ("llama_dynamic", 13),
        ("llama_nbits", 23),
        ("genai_int4", 18),
    ],
)
def test_a_llama_with_a_cache(verified, name, opset):
    assert verified(exports.path(name), "out.onnx", opset)["runs"] > 1


@pytest.mark.parametrize("path", NETWORKS, ids=lambda path: path.stem)
def test_a_network_of_the_onnx_wheel_up_to_21(path):
    source = onnx.load(path)
    result, feeds = opforge.migrate(source, to=21), running.random_feeds(source)
    assert running.rejection(result) is None
    assert running.same(running.on_runtime(source, feeds), running.on_runtime(result, feeds))


def test_a_transformer_from_torch_down_to_17_and_13(verified, torch_export):
    for opset in (17, 13):
        report = verified(torch_export, f"{opset}.onnx", opset)
        assert "Attention" in {rewrite["operator"] for rewrite in report["rewrites"]}
