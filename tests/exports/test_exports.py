"""The exports hold what the other tests rely on."""

import numpy as np
import onnx
import onnxruntime
import pytest

from tests import exports

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch_python")]


@pytest.mark.parametrize("name", exports.NAMES)
def test_an_export_runs_on_its_feeds(name):
    session = onnxruntime.InferenceSession(exports.path(name))
    for feed in exports.feeds(name):
        first, *_ = session.run(None, feed)
        assert np.isfinite(first).all()
        assert first.std() > 0


@pytest.mark.parametrize(
    ("name", "operators"),
    [
        ("llama_23", "Attention RMSNormalization RotaryEmbedding"),
        ("warp", "GroupNormalization GridSample Resize Einsum"),
        ("bert_fused", "Attention EmbedLayerNormalization SkipLayerNormalization BiasGelu"),
        ("gated_session", "FusedConv FusedGemm"),
        ("bert_dynamic_session", "DynamicQuantizeMatMul MatMulIntegerToFloat FusedMatMul"),
        ("bert_fused_dynamic", "QAttention QEmbedLayerNormalization"),
        ("gated_qoperator", "QLinearAdd QLinearMul QLinearConcat QLinearSigmoid QGemm"),
        ("genai_int4", "GroupQueryAttention MatMulNBits GatherBlockQuantized"),
    ],
)
def test_the_tools_still_write_their_operators(name, operators):
    written = {node.op_type for node in onnx.load(exports.path(name)).graph.node}
    assert written >= set(operators.split())
