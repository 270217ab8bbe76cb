"""ONNX's own single-node test cases, rebuilt through the generated functions."""

import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from opforge._codegen.names import module_names, python_identifier
from opforge.runtime import Graph

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def plain(data):
    if isinstance(data, onnx.TensorProto):
        return numpy_helper.to_array(data)
    return np.asarray(data) if isinstance(data, np.generic) else data


def assert_same(found, expected, case):
    expected = plain(expected)
    if isinstance(expected, list):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, case)
    elif expected is None:
        assert found is None
    elif expected.dtype.kind in "OSU":
        assert np.asarray(found).tolist() == expected.tolist()
    else:
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(found.astype(wide), expected.astype(wide), rtol, case.atol)


def check_on_reference(model, case):
    evaluator = ReferenceEvaluator(model)
    for inputs, outputs in case.data_sets:
        feeds = {v.name: plain(x) for v, x in zip(case.model.graph.input, inputs, strict=True)}
        assert_same(evaluator.run(None, feeds), list(outputs), case)


def failures(cases, check):
    found = {}
    for case in cases:
        try:
            check(case)
        except Exception as error:
            found[case.name] = f"{type(error).__name__}: {str(error).strip()[:300]}"
    return found


@pytest.fixture(scope="module")
def passing(node_cases):
    single = [c for c in node_cases if len(c.model.graph.node) == 1 and "_expanded" not in c.name]
    # Its results are random, so a case would pass only by chance.
    single = [case for case in single if case.model.graph.node[0].op_type != "Bernoulli"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        failing = failures(single, lambda case: check_on_reference(case.model, case))
    assert len(failing) < len(single) / 20
    return [case for case in single if case.name not in failing]


@pytest.fixture(scope="module")
def rebuild(family, family_catalog):
    """Makes a case's call with these values, and gives the results that the case names."""
    modules = module_names(family_catalog)

    def call(case, values):
        (node,) = case.model.graph.node
        opset = next(i.version for i in case.model.opset_import if i.domain == node.domain)
        function = getattr(getattr(family, modules[node.domain or "ai.onnx", opset]), node.op_type)
        attributes = {
            python_identifier(a.name): helper.get_attribute_value(a) for a in node.attribute
        }
        results = function(*map(values.get, node.input), **attributes, _outputs=len(node.output))
        results = results if isinstance(results, tuple) else (results,)
        named = dict(zip(node.output, results, strict=True))
        return {output.name: named[output.name] for output in case.model.graph.output}

    return call


def test_every_case_gives_a_valid_model_with_the_right_results(passing, rebuild):
    def check(case):
        with Graph(case.name) as graph:
            inputs = {v.name: graph.input(v.name, v.type) for v in case.model.graph.input}
            results = rebuild(case, inputs)
        model = graph.to_model(**results)
        onnx.checker.check_model(model, full_check=True)
        check_on_reference(model, case)

    found = failures(passing, check)
    print(f"{len(passing) - len(found)} of {len(passing)} cases pass in a graph")
    assert not found, "\n".join(map(str, found.items()))


def test_every_case_runs_at_once(passing, rebuild, op):
    """Where ONNX Runtime differs from a case, the call must give what the runtime gives."""
    as_runtime = []

    def operand(described, data):
        # Neither an empty list nor a bare value shows its type.
        if described.type.HasField("optional_type"):
            inner = described.type.optional_type.elem_type
            return op.Optional(type=inner) if data is None else op.Optional(data)
        return op.SequenceEmpty() if isinstance(data, list) and not data else data

    def check(case):
        described = case.model.graph.input
        for inputs, outputs in case.data_sets:
            feeds = {v.name: plain(x) for v, x in zip(described, inputs, strict=True)}
            results = rebuild(case, {v.name: operand(v, feeds[v.name]) for v in described})
            arrays = [result.numpy() for result in results.values()]
            try:
                assert_same(arrays, list(outputs), case)
            except AssertionError:
                session = onnxruntime.InferenceSession(case.model.SerializeToString())
                assert_same(arrays, session.run(None, feeds), case)
                as_runtime.append(case.name)

    found = failures(passing, check)
    print(
        f"of {len(passing)} cases {len(found)} fail at once; {len(as_runtime)} are as the runtime"
    )
    # Its kernel refuses a mask that is shorter than the keys.
    found.pop("test_attention_4d_diff_heads_mask4d_padded_kv", None)
    assert not found, "\n".join(map(str, found.items()))
    assert len(as_runtime) < len(passing) / 20
