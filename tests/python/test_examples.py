"""The examples build real models, which match their references."""

import importlib.util
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from opforge._onnx.check.model import model_problems
from opforge._onnx.io.weights import Weights
from tests.python.running import imports_of, shape_of
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# What transformers 5.27 gives for "The capital of France is", with distilbert/distilgpt2.
PROMPT = [464, 3139, 286, 4881, 318]
EVERY_10000TH_LOGIT = [-67.03239, -67.59602, -70.89572, -72.22511, -70.86265, -71.80043]
CONTINUATION = [262, 3139, 286, 262, 4141, 2066, 13, 383, 3139, 286, 4881, 318]


@pytest.fixture
def example(family, monkeypatch):
    """Imports an example, with the tests' package as its `ops`."""
    monkeypatch.setitem(sys.modules, "ops", family)

    def load(name):
        spec = importlib.util.spec_from_file_location(name, ROOT / f"examples/{name}.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module

    return load


def checked(path, catalog):
    onnx.checker.check_model(path, full_check=True)
    model = onnx.load(path, load_external_data=False)
    assert list(model_problems(model, catalog, Weights.of_file(path))) == []
    return model


def test_the_transformer_block_matches_numpy(example, capsys):
    example("transformer_block").main()
    assert "match numpy" in capsys.readouterr().out


@pytest.mark.slow
def test_distilgpt2_matches_transformers(example, onnx_catalog, tmp_path, capsys):
    gpt2, path = example("distilgpt2"), tmp_path / "model.onnx"
    gpt2.main(str(path))
    assert capsys.readouterr().out.startswith("The capital of France is the capital of the French")
    model = checked(path, onnx_catalog)
    assert ([f.name for f in model.functions], shape_of(model)) == (["attend"], ["batch", 50257])
    assert gpt2.continuation(str(path), PROMPT, 12) == CONTINUATION
    feeds = {f"past.{layer}": np.zeros((2, 2, 12, 0, 64), np.float32) for layer in range(6)}
    feeds["ids"] = np.array([PROMPT[::-1], PROMPT])
    (logits,) = onnxruntime.InferenceSession(path).run(["logits"], feeds)
    np.testing.assert_allclose(logits[1, ::10000], EVERY_10000TH_LOGIT, atol=1e-3)
    path.with_suffix(".onnx.data").unlink()


@pytest.mark.slow
def test_minilm_inlined_and_pooled_matches_the_original(example, onnx_catalog, tmp_path, capsys):
    path = tmp_path / "model.onnx"
    example("minilm").main(str(path))
    assert "match numpy's" in capsys.readouterr().out
    model = checked(path, onnx_catalog)
    assert (imports_of(model), shape_of(model)) == ({"": 21}, ["batch", 384])
