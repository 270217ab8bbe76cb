"""The shapes and dtypes that opforge gives ONNX Runtime's operators, against real runs."""

import numpy as np
import onnx
import pytest

from opforge._onnx import dims
from opforge._onnx.value_types import dtype_code
from opforge._onnx.walk import Walker
from tests.contrib.sample import MAKERS, Sample

SEEDS = 6
OPERATORS = [name for name in MAKERS if ":" not in name]


def call_of(sample, catalog):
    [call] = Walker(catalog, sample.model()).walk()
    return call


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_size_and_dtype_is_known_and_true(operator, catalog):
    for sample in (Sample(operator, seed) for seed in range(SEEDS)):
        if operator == "GroupQueryAttention":
            sample.inputs[6] = sample.inputs[6]._replace(is_weight=True)
            sample.has_stored_weights = True
        call = call_of(sample, catalog)
        assert call.is_sound, (sample, call.problems)
        given = [info for info, has in zip(call.inferred, sample.outputs, strict=False) if has]
        for info, result in zip(given, sample.results(), strict=True):
            assert dtype_code(info.dtype) == onnx.helper.np_dtype_to_tensor_dtype(result.dtype), (
                sample
            )
            sizes = tuple(dims.evaluate(size, sample.sizes) for size in info.shape)
            assert sizes == result.shape, sample
        for first, second in call.equalities:
            assert dims.evaluate(first, sample.sizes) == dims.evaluate(second, sample.sizes), sample


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_node_with_one_wrong_size_is_refused_only_if_the_runtime_refuses_it(operator, catalog):
    for sample in (Sample(operator, seed) for seed in range(SEEDS)):
        position = sample.random.choice([n for n, value in enumerate(sample.inputs) if value])
        value = sample.inputs[position]
        shape = [*value.array.shape]
        if shape and sample.chance(0.7):
            shape[sample.random.randrange(len(shape))] += 1
        else:
            shape = sample.pick(shape[1:], [1, *shape])
        sample.inputs[position] = value._replace(array=np.resize(value.array, shape), dims=shape)
        if not call_of(sample, catalog).is_sound and sample.has_kernel and not sample.expected:
            with pytest.raises(Exception, match="ONNXRuntimeError"):
                sample.results()
                pytest.fail(f"a false alarm for {sample}")


def test_a_cache_has_no_size_while_it_may_share_its_buffer(catalog):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (float[B,S,128] qkv, float[B,2,P,16] k, float[B,2,P,16] v, int32[B] last, int32 total) => (y) {
          y, k2, v2 = com.microsoft.GroupQueryAttention <num_heads = 4, kv_num_heads = 2> (qkv, "", "", k, v, last, total)
        }""")  # noqa: E501
    [call] = Walker(catalog, model).walk()
    assert [info.shape for info in call.inferred] == [("B", "S", 64), *[("B", 2, None, 16)] * 2]
