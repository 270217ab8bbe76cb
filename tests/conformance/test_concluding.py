"""What is said once of a whole runtime, and how a failure is isolated."""

import pytest
import yaml

from opforge._models.conformance.shrinking import Shrinker
from opforge._onnx.cases import generate
from opforge._readers.standard import load_standard

# It has float16 only for Relu, and takes a shape only where that follows from sizes.
PLANNER = """
import onnx, onnx.reference

def run_model(model, inputs, device):
    node, feeds = model.graph.node[0], dict(zip((x.name for x in model.graph.input), inputs))
    dtypes = {x.type.tensor_type.elem_type for x in model.graph.output}
    assert onnx.TensorProto.FLOAT16 not in dtypes or node.op_type == "Relu"
    assert "shape" not in feeds
    return onnx.reference.ReferenceEvaluator(model).run(None, feeds)
"""
UNARY = "Relu,Ceil,Floor,Sin,Cos,Sinh,Cosh,Atan,Tanh,Asinh,Softsign"


@pytest.mark.slow
def test_a_dtype_that_most_operators_lack_is_left_out_once(opforge_cli, tmp_path):
    (tmp_path / "planner.py").write_text(PLANNER)
    words = "conformance", "planner.py", "--opset", 12, "--operator", UNARY
    document = yaml.safe_load(opforge_cli(*words, cwd=tmp_path).stdout)
    assert (document["dtypes"], document["folds_sizes"]) == (["float", "double"], True)
    stated = {
        name: x["dtypes"] for name, x in document["operators"].items() if "dtypes" in (x or {})
    }
    assert stated == {"Relu": ["float", "float16", "double"]}


def test_a_failing_combination_is_shrunk_to_its_cause():
    catalog, unit = load_standard(), generate.Unit("ai.onnx", "Conv", 11)
    tried = []

    def outcome_of(case):
        tried.append(case)
        return "wrong" if case.call.inputs[0].dtype == "float16" else "passed"

    cases = generate.random_cases(catalog, unit)
    large = next(x for x in cases if len(x.varied) > 3 and outcome_of(x) == "wrong")
    shrinker = Shrinker(lambda *x: generate.without_change(catalog, unit, 0, *x), outcome_of)
    shrinker.shrink(large, "wrong")
    smallest = [x for x in tried if x.call.inputs[0].dtype == "float16"][-1]
    assert list(smallest.varied.values()) == ["float16"]
    tried.clear()
    shrinker.shrink(large, "wrong")
    assert tried == []
