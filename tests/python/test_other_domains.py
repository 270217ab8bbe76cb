"""ONNX Runtime's operators, and a team's own."""

import inspect
import math

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from onnx.reference import ReferenceEvaluator

import opforge
from opforge.runtime import CallError, Graph, tensor
from opforge.runtime import dtypes as dt
from tests.python import packages
from tests.python.running import X, imports_of, run, shape_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ONES = np.ones(3, np.float32)
RELU = np.maximum(X, 0)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2


def normalised(x):
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)


MICROSOFT = {
    "Gelu": (lambda ms, x: ms.Gelu(x), gelu(X)),
    "BiasGelu": (lambda ms, x: ms.BiasGelu(x, ONES), gelu(X + 1)),
    "FastGelu": (lambda ms, x: ms.FastGelu(x), gelu(X)),
    "QuickGelu": (lambda ms, x: ms.QuickGelu(x, alpha=1), X / (1 + np.exp(-X))),
    "FusedMatMul": (lambda ms, x: ms.FusedMatMul(x, x, transB=1, alpha=0.5), X @ X.T / 2),
    "FusedGemm": (lambda ms, x: ms.FusedGemm(x, -X.T, activation="Relu"), np.maximum(-X @ X.T, 0)),
    "Inverse": (lambda ms, x: ms.Inverse(x @ X.T), np.linalg.inv(X @ X.T)),
    "GatherND": (lambda ms, x: ms.GatherND(x, [[1]]), X[1:]),
    "ExpandDims": (lambda ms, x: ms.ExpandDims(x, 0), X[None]),
    "Trilu": (lambda ms, x: ms.Trilu(x, upper=0), np.tril(X)),
    "QuantizeLinear": (lambda ms, x: ms.QuantizeLinear(x, 0.5, 10), X * 2 + 10),
    "QLinearLeakyRelu": (
        lambda ms, x: ms.QLinearLeakyRelu(ms.QuantizeLinear(x, 1, 10), 1.0, 10, 1.0),
        RELU,
    ),
    "SkipLayerNormalization": (
        lambda ms, x: ms.SkipLayerNormalization(x, x, ONES),
        normalised(X * 2),
    ),
}


def test_every_operator_of_onnx_runtime_is_a_documented_function(family, family_catalog):
    names = [operator.name for operator in family_catalog.domain("com.microsoft").operators]
    assert len(names) > 100
    for name in names:
        function = getattr(family.opset_com_microsoft1, name)
        assert "_outputs" in inspect.signature(function).parameters
        assert f"site/com.microsoft/{name}.html" in function.__doc__


@pytest.mark.parametrize(("call", "expected"), MICROSOFT.values(), ids=list(MICROSOFT))
def test_operators_of_onnx_runtime_run_in_a_graph_and_at_once(family, call, expected):
    with Graph() as g:
        y = call(family.opset_com_microsoft1, g.input("x", dt.float32, [2, 3]))
    model = g.to_model(y=y)
    assert len(shape_of(model)) == expected.ndim
    for found in (run(model)[0], call(family.opset_com_microsoft1, tensor(X)).numpy()):
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("opset", [15, 18, 21, 23])
def test_own_operators_mix_with_another_package_and_run_anywhere(family, acme, opset):
    op = getattr(family, f"opset{opset}")
    with Graph() as g:
        x = op.Identity(g.input("x", dt.float32, ["N", 3]))
        own = acme.opset_com_acme1
        y = op.Neg(own.ScaledRelu(own.ScaledRelu(x), alpha=2))
    model = g.to_model(y=y)
    assert imports_of(model) == {"": opset, "com.acme": 1}
    assert ([f.name for f in model.functions], shape_of(model)) == (["ScaledRelu"], ["N", 3])
    for found in (run(model)[0], ReferenceEvaluator(model).run(None, {"x": X})[0]):
        assert found.tolist() == (RELU * -2).tolist()


def test_own_operators_run_at_once_and_inside_subgraphs(op, acme):
    own = acme.opset_com_acme3
    mask = own.Threshold(X, level=1).numpy()
    assert (mask.dtype, mask.tolist()) == (np.uint8, (X > 1).tolist())
    (y,) = op.If(True, then_branch=lambda: [own.ScaledRelu(X) + 1], else_branch=lambda: [X])
    assert y.numpy().tolist() == (RELU + 1).tolist()


def test_a_body_is_rewritten_for_the_opset_of_the_graph(family, acme):
    with Graph() as g:
        y = family.opset13.Relu(acme.opset_com_acme1.RmsNorm(g.input("x", dt.float32, [2, 3])))
    model = g.to_model(y=y)
    onnx.checker.check_model(model, full_check=True)
    assert "CastLike" not in [node.op_type for node in model.functions[0].node]


def test_two_revisions_of_one_operator_do_not_mix(acme):
    with Graph() as g:
        y = acme.opset_com_acme1.RmsNorm(g.input("x", dt.float32, [2, 3]))
        with pytest.raises(CallError, match=r"no opset of com\.acme has both"):
            acme.opset_com_acme3.RmsNorm(y, ONES)


NESTED = """
domain: org.test
operators:
  - name: Outer
    since: 1
    types: {T: [float]}
    inputs: [{name: X, type: T}, {name: low, type: T, optional: true}]
    outputs: [{name: Y, type: T}, {name: Z, type: T, optional: true}]
    body: |
      <domain: "org.test", opset_import: ["" : 18, "org.test" : 1]>
      Outer (X, low) => (Y, Z) {
        Z = org.test.Inner(X)
        Y = Clip(Z, low)
      }
  - name: Inner
    since: 1
    types: {T: [float]}
    inputs: [{name: X, type: T}]
    attributes: [{name: factor, type: float, default: 3.0}]
    outputs: [{name: Y, type: T}]
    body: |
      <domain: "org.test", opset_import: ["" : 21]>
      Inner <factor> (X) => (Y) {
        k = Constant <value_float: float = @factor> ()
        Y = Mul(X, k)
      }
  - name: Kernel
    since: 1
    types: {T: [float]}
    inputs: [{name: X, type: T}]
    outputs: [{name: Y, type: T}]
  - name: Project
    since: 1
    inputs: [{name: X, type: float, shape: [..., K]}, {name: W, type: float, shape: [K, N]}]
    attributes: [{name: copies, type: int, default: 2}]
    outputs: [{name: Y, type: float, shape: [..., copies, N]}]
"""


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    (folder / "operators.yaml").write_text(NESTED)
    return packages.load(opforge.load(folder / "operators.yaml"), folder, "nested").opset_org_test1


def test_a_body_brings_the_bodies_that_it_calls_with_their_defaults(nested):
    with Graph() as g:
        x = g.input("x", dt.float32, [2, 3])
        model = g.to_model(y=nested.Outer(x), z=nested.Outer(x, 0, _outputs=2)[0])
    assert [function.name for function in model.functions] == ["Inner", "Outer"]
    assert [found.tolist() for found in run(model)] == [(X * 3).tolist(), (RELU * 3).tolist()]
    assert nested.Outer(X, 0).numpy().tolist() == (RELU * 3).tolist()


def test_an_operator_without_a_body_builds_but_does_not_run(nested):
    with Graph() as g:
        y = nested.Kernel(g.input("x", dt.float32, [2, 3]))
    y.shape = ir.Shape([2, 3])
    assert (y.element_type, shape_of(g.to_model(y=y))) == (dt.float32, [2, 3])
    with pytest.raises(CallError, match=r"(?s)Kernel: it failed to run.*ONNX Runtime:.*reference"):
        nested.Kernel(X)


def test_stated_shapes_give_those_of_the_results_and_catch_mistakes(nested):
    with Graph() as g:
        x = g.input("x", dt.float32, ["B", 3])
        assert shape_of(g.to_model(y=nested.Project(x, np.ones((3, 5))))) == ["B", 2, 5]
        assert nested.Project(x, np.ones((3, 5)), copies=4).shape == ["B", 4, 5]
        with pytest.raises(CallError, match=r"`W` must have the shape .*`K` is 3"):
            nested.Project(x, np.ones((4, 5)))


@pytest.mark.parametrize("also_called", [False, True])
@pytest.mark.parametrize("is_carried", [False, True])
def test_an_inlined_models_own_operator_has_its_body(acme, is_carried, also_called):
    own = acme.opset_com_acme1
    with Graph() as g:
        inner = g.to_model(y=own.ScaledRelu(g.input("x", dt.float32, [2, 3]), alpha=2.0))
    if not is_carried:
        del inner.functions[:]
    with Graph() as g:
        y = g.inline(inner)(g.input("x", dt.float32, [2, 3]))["y"]
        model = g.to_model(y=own.ScaledRelu(y) if also_called else y)
    assert [function.name for function in model.functions] == ["ScaledRelu"]
    assert {node.op_type for node in model.graph.node} == {"ScaledRelu"}
    np.testing.assert_allclose(run(model, x=X)[0], 2 * np.maximum(X, 0))
