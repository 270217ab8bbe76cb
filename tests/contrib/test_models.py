"""Real language models, lowered, write the same text."""

import json
from pathlib import Path

import onnx
import pytest
from huggingface_hub import hf_hub_download

from tests import exports
from tests.contrib.generating import greedy_tokens
from tests.contrib.lowering import lowered, operators, small, standard_only
from tests.contrib.sample import session

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch_python")]


def tokens_of(model, head_size, prompt, *, optimized=True):
    return greedy_tokens(session(model, optimized=optimized), head_size, prompt, 24)


def test_smollm_in_int4_gives_the_same_greedy_tokens(catalog):
    file = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "vocab.json")
    words = json.loads(Path(file).read_bytes())
    prompt = [words[word] for word in ["The", "Ġcapital", "Ġof", "ĠFrance", "Ġis"]]
    source = onnx.load(exports.smollm("int4"))
    targets = standard_only(catalog, 22), small(catalog)
    standard, plain = (lowered(source, target, catalog) for target in targets)
    assert "DequantizeLinear" in operators(standard)
    assert plain.ByteSize() < 1.05 * source.ByteSize()

    # Where activations are rounded to 8 bits, a difference in the last place can change a token.
    for attribute in (attribute for node in source.graph.node for attribute in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 0
    wanted = tokens_of(source, 64, prompt)
    assert len(set(wanted)) > 8
    assert tokens_of(standard, 64, prompt, optimized=False) == wanted
    assert tokens_of(plain, 64, prompt) == wanted


def test_a_standard_attention_is_used_where_the_target_has_it(catalog):
    source = onnx.load(exports.path("genai_int4"))
    result = lowered(source, standard_only(catalog, 23), catalog)
    assert operators(result) >= {"Attention", "RMSNormalization", "RotaryEmbedding"}
    assert tokens_of(result, 16, [5, 6, 7]) == tokens_of(source, 16, [5, 6, 7])
