"""Each decomposition against ONNX Runtime's kernel, over attributes, optional inputs and dtypes.

`CONTRIB_SEEDS=15 pytest tests/contrib` runs a long sweep.
"""

import itertools
import os
import re

import numpy as np
import onnx
import pytest

import opforge
from opforge._onnx.rewrite.migration import CannotMigrate
from opforge._onnx.rewrite.patterns import onnxruntime
from tests.contrib.lowering import assert_lowers, lowered, small, standard_only
from tests.contrib.sample import MAKERS, Sample
from tests.contrib.unlowered_samples import UNLOWERED
from tests.support import ROOT

SEEDS = int(os.environ.get("CONTRIB_SEEDS", "1"))
OPERATORS = [name for name in MAKERS if name not in UNLOWERED]


def test_every_decomposition_has_samples():
    assert {name for pattern in onnxruntime.patterns for name in pattern.operators} <= {*OPERATORS}


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_decomposition_computes_what_the_kernel_does(operator, catalog):
    taken_away = [operator.removeprefix("onnx:")] * operator.startswith("onnx:")
    targets = [standard_only(catalog, opset, *taken_away) for opset in (23, 21, 17)]
    targets.append(small(catalog))
    has_many_options = "Attention" in operator or operator in (
        "MatMulNBits",
        "GatherBlockQuantized",
    )
    for seed in range(SEEDS * len(targets) * (5 if has_many_options else 1)):
        sample = Sample(operator, seed)
        try:
            assert_lowers(sample, targets[seed % len(targets)], catalog)
        except Exception as error:
            error.add_note(f"seed {seed}: {sample}")
            raise


def test_grouped_attention_normalises_queries_and_keys_as_its_doc_says(catalog):
    """The CPU kernel takes no `q_norm_weight`, so it is given what the doc makes of the inputs."""
    sample = first_sample("GroupQueryAttention", lambda s: s.inputs[1] and s.dtype == np.float32)
    size, given = sample.inputs[1].dims[2] // sample.attributes["kv_num_heads"], [*sample.inputs]
    weights = [sample.weights(size), sample.weights(size)]
    for position, epsilon in enumerate((0.5, 0.25)):
        x = given[position].array
        heads = x.reshape(*x.shape[:2], x.shape[2] // size, size)
        heads = heads / np.sqrt(np.mean(heads**2, -1, keepdims=True) + epsilon)
        normalised = (heads * weights[position].array).reshape(x.shape)
        sample.inputs[position] = given[position]._replace(array=normalised)
    sample.expected = sample.results()
    sample.inputs = [*given, None, None, *weights]
    sample.set(qk_norm_epsilon=0.5, k_norm_epsilon=0.25)
    assert_lowers(sample, standard_only(catalog, 21), catalog)


def first_sample(operator, is_wanted):
    return next(filter(is_wanted, (Sample(operator, seed) for seed in itertools.count())))


def is_plain_int4(sample):
    has_zeros_or_order = sample.inputs[3] or sample.inputs[4]
    return sample.attributes["bits"] == 4 and sample.has_stored_weights and not has_zeros_or_order


@pytest.mark.parametrize(
    ("opset", "without", "stored"),
    [
        (21, [], "INT4"),
        (17, [], "UINT8"),
        (21, ["DequantizeLinear"], "UINT8"),
        (17, ["Gather"], ""),
    ],
)
def test_weights_stay_packed_where_the_target_can_unpack_them(opset, without, stored, catalog):
    sample = first_sample("MatMulNBits", is_plain_int4)
    result = assert_lowers(sample, standard_only(catalog, opset, *without), catalog)
    dtypes = {onnx.TensorProto.DataType.Name(t.data_type) for t in result.graph.initializer}
    assert dtypes & {"INT4", "UINT8"} == set(stored.split())


@pytest.mark.parametrize(
    ("operator", "attributes", "reason"),
    [
        ("GroupQueryAttention", {"k_quant_type": "PER_TENSOR"}, "cache is quantised"),
        ("Attention", {"do_rotary": 1}, "by which angles"),
        ("MatMulNBits", {"weight_prepacked": 1}, "private layout"),
        ("FusedGemm", {"activation": "Unheard"}, "`Unheard` is not known"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_reason(operator, attributes, reason, catalog):
    sample = Sample(operator, 0)
    sample.set(**attributes)
    with pytest.raises(CannotMigrate, match=reason):
        lowered(sample.model(), standard_only(catalog, 21), catalog)


def test_the_catalog_has_the_bodies_for_the_pages_to_draw(catalog):
    [body] = catalog.operator("QLinearAdd", "com.microsoft").latest.bodies
    steps = [node.op_type for node in opforge.text.parse_function(body.text).node]
    assert steps == ["DequantizeLinear", "DequantizeLinear", "Add", "QuantizeLinear"]


def test_the_manual_names_every_operator_that_is_lowered():
    words = set(re.findall(r"\w+", (ROOT / "docs/onnxruntime-operators.md").read_text()))
    names = {name for pattern in onnxruntime.patterns for name in pattern.operators}
    assert {name for name in names - words if not name.startswith("QLinear")} == set()
