"""ONNX's own test models and function bodies, and a real model, in all three directions."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from opforge import text
from opforge._text.document import parse_document
from tests.text.helpers import assert_same

pytestmark = pytest.mark.slow


def function_bodies():
    for schema in onnx.defs.get_all_schemas_with_history():
        for version in schema.function_opset_versions:
            yield onnx.FunctionProto.FromString(schema.get_function_with_opset_version(version))


def context_dependent_bodies(node_cases):
    for case in node_cases:
        node, types = case.model.graph.node[0], {i.name: i.type for i in case.model.graph.input}
        if len(case.model.graph.node) > 1 or not onnx.defs.has(node.op_type, node.domain):
            continue
        opsets = {entry.domain: entry.version for entry in case.model.opset_import}
        schema = onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain)
        inputs = [types.get(name, onnx.TypeProto()).SerializeToString() for name in node.input]
        for version in schema.context_dependent_function_opset_versions:
            if wire := schema.get_context_dependent_function_with_opset_version(
                version, node.SerializeToString(), inputs
            ):
                yield onnx.FunctionProto.FromString(wire)


def three_ways(proto, ours, theirs):
    """Whether onnx could read its own text, and so serve as the oracle for it."""
    printed = text.to_text(proto)
    assert_same(ours(printed), proto)
    if "#@proto" in printed:
        assert len(theirs(printed).ListFields()) > 0
    else:
        assert theirs(printed) == ours(printed)
    their_text = onnx.printer.to_text(proto)
    try:
        expected = theirs(their_text)
    except onnx.parser.ParseError:
        return False
    assert ours(their_text) == expected
    return True


def test_node_test_models(node_cases):
    assert len(node_cases) > 1000
    unread = [
        case.name
        for case in node_cases
        if not three_ways(case.model, text.parse_model, onnx.parser.parse_model)
    ]
    assert unread == []


def test_node_test_models_print_without_warnings(node_cases):
    warned = [c.name for c in node_cases if parse_document(text.to_text(c.model), "").warnings]
    assert warned == []


def test_function_bodies(node_cases):
    bodies = [*function_bodies(), *context_dependent_bodies(node_cases)]
    assert len(bodies) > 300
    for body in bodies:
        assert three_ways(body, text.parse_function, onnx.parser.parse_function), body.name


def test_node_test_models_with_their_inputs_embedded(node_cases):
    dtypes = set()
    for case in node_cases:
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        for info, value in zip(model.graph.input, case.data_sets[0][0], strict=False):
            if isinstance(value, np.ndarray | np.generic):
                value = numpy_helper.from_array(np.asarray(value))
            if isinstance(value, onnx.TensorProto):
                model.graph.initializer.append(value)
                model.graph.initializer[-1].name = info.name
                dtypes.add(value.data_type)
        printed = text.to_text(model)
        assert_same(text.parse_model(printed), model)
        assert "undefined" not in printed or "undefined" in onnx.printer.to_text(case.model)
    assert len(dtypes) > 20


def outputs_of(model):
    import onnxruntime

    ids = np.array([[101, 7592, 2088, 1010, 2023, 2003, 3793, 102]])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    return onnxruntime.InferenceSession(model).run(None, feed)[0]


def test_real_model(minilm):
    model = onnx.load(minilm)
    printed = text.to_text(model)
    again = text.parse_model(printed)
    assert_same(again, model)
    np.testing.assert_array_equal(outputs_of(again.SerializeToString()), outputs_of(minilm))
    assert onnx.parser.parse_model(printed) == again
    del printed
    assert_same(text.parse_model(onnx.printer.to_text(model)), model)


def test_real_model_with_its_weights_outside(minilm, opforge_cli, tmp_path):
    readable, binary = tmp_path / "model.onnxtxt", tmp_path / "edited.onnx"
    assert opforge_cli("convert", minilm, readable, "--external-data").returncode == 0
    assert readable.stat().st_size < 1_000_000
    assert opforge_cli("fmt", "--check", readable).returncode == 0
    assert opforge_cli("convert", readable, binary).returncode == 0
    np.testing.assert_array_equal(outputs_of(binary), outputs_of(minilm))
