"""A body that goes into a model of another opset computes the same or is refused."""

import contextlib
import json

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxscript import FLOAT, script
from onnxscript import opset21 as op

import opforge
from opforge._targets.output import Skip, TargetOptions
from opforge._targets.typescript import render
from opforge.runtime import CallError, Graph
from opforge.runtime import dtypes as dt
from tests.onnxscript_target.conftest import generate  # noqa: F401
from tests.python import packages
from tests.support import ROOT
from tests.typescript.conftest import node  # noqa: F401
from tests.typescript.packages import build_package, evaluate

CALLERS = """
  - name: Outer
    since: 1
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["" : 21, "com.acme" : 1]>
      Outer (X) => (Y) {
        s = com.acme.Soft1 (X)
        shape = Shape (X)
        Y = Reshape <allowzero = 1> (s, shape)
      }
  - {name: Kernel, since: 1, inputs: [{name: X, type: float}], outputs: [{name: Y, type: float}]}
  - {name: Kernel, since: 2, inputs: [{name: X, type: double}], outputs: [{name: Y, type: double}]}
  - name: OnKernel
    since: 1
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["com.acme" : 1]>
      OnKernel (X) => (Y) { Y = com.acme.Kernel (X) }
  - name: Norm
    since: 1
    inputs: [{name: X, type: float}, {name: S, type: float}, {name: B, type: float, optional: true}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["" : 17]>
      Norm (X, S, B) => (Y) { Y = LayerNormalization (X, S, B) }
  - name: AddN
    since: 1
    inputs: [{name: X, type: float, variadic: true}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      AddN (X) => (Y) { Y = Sum (X) }
"""
X = np.ones((1, 1, 2, 3), np.float32)
GRID = np.zeros((1, 1, 1, 2), np.float32)
# By operator: its inputs, and each element of its result.
CASES = {"Soft": ([X], 1 / 3), "Soft1": ([X], 1 / 6), "Warp": ([X, GRID], 1), "Outer": ([X], 1 / 6)}
# GridSample came with opset 16. Its decomposition needs ranks, which only Python's graph knows.
REFUSED = {("Warp", 11), ("Warp", 12)}
MOVES = [(name, opset) for name in CASES for opset in (11, 12, 16, 19, 21)]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    path = tmp_path_factory.mktemp("bodies") / "operators.yaml"
    old = (ROOT / "tests/own/cases/old_opset_bodies.yaml").read_text("utf-8")
    path.write_text(old.rstrip() + CALLERS, "utf-8")
    return opforge.load(path)


@pytest.fixture(scope="module")
def own(catalog, tmp_path_factory):
    return packages.load(catalog, tmp_path_factory.mktemp("own"), "moved_ops")


@pytest.fixture(scope="module")
def standard(onnx_catalog, tmp_path_factory):
    return packages.load(onnx_catalog, tmp_path_factory.mktemp("standard"), "moved_standard")


@pytest.fixture(scope="module")
def scripted(catalog, generate):  # noqa: F811
    return generate(catalog)[0]


def assert_right(name, opset, refusal, build):
    inputs, expected = CASES[name]
    is_refused = refusal and (name, opset) in REFUSED
    with pytest.raises(refusal) if is_refused else contextlib.nullcontext():
        model = build()
        assert {entry.domain: entry.version for entry in model.opset_import}[""] == opset
        onnx.checker.check_model(model)
        feeds = {f"x{index}": array for index, array in enumerate(inputs)}
        found = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]
        np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(("name", "opset"), MOVES)
def test_in_python(own, standard, name, opset):
    def build():
        with Graph() as g:
            inputs = [g.input(f"x{i}", dt.float32, x.shape) for i, x in enumerate(CASES[name][0])]
            y = getattr(own.opset_com_acme1, name)(*inputs)
            return g.to_model(y=getattr(standard, f"opset{opset}").Identity(y))

    assert_right(name, opset, None, build)


def test_a_body_moves_for_the_inputs_that_its_callers_give(own, standard):
    with Graph() as g:
        x = standard.opset13.Identity(g.input("x", dt.float32, [2]))
        y = own.opset_com_acme1.Norm(x, x)
        session = onnxruntime.InferenceSession(g.to_model(y=y).SerializeToString())
        np.testing.assert_allclose(session.run(None, {"x": np.float32([1, 3])})[0], [-1, 3], 1e-4)
        with pytest.raises(CallError, match="different ways"):
            g.to_model(y=own.opset_com_acme1.Norm(y, x, x))


def test_python_runs_a_body_at_once_in_its_own_opset(own):
    np.testing.assert_allclose(own.opset_com_acme1.Soft1(X).numpy(), 1 / 6)


def test_a_kernel_that_a_body_calls_keeps_its_revision(own):
    with Graph() as g:
        y = own.opset_com_acme2.OnKernel(g.input("x", dt.float32, []))
        with pytest.raises(CallError, match="Kernel of opset 1, which OnKernel calls"):
            own.opset_com_acme2.Kernel(np.zeros(1))
    y.shape = g.ir_graph.inputs[0].shape
    assert [(e.domain, e.version) for e in g.to_model(y=y).opset_import] == [("com.acme", 1)]


def test_a_mistake_in_a_body_is_the_first_one(own):
    with pytest.raises(CallError, match=r"Bad: in its body, `mode` of `Pad`"):
        own.opset_com_acme1.Bad([1.0])
    with pytest.raises(
        CallError, match="AddN: got 2 inputs, but its body is a function that takes"
    ):
        own.opset_com_acme1.AddN(X, X)


def one_call(name, opset, own_opset=1):
    shapes = [array.shape for array in CASES.get(name, [[X]])[0]]
    inputs = ", ".join(f"float{list(shape)} x{index}" for index, shape in enumerate(shapes))
    names = ", ".join(f"x{index}" for index in range(len(shapes)))
    return onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}, "com.acme" : {own_opset}]>'
        f"g ({inputs}) => (float[?,?,?,?] y) {{ y = com.acme.{name} ({names}) }}"
    )


@pytest.mark.parametrize(("name", "opset"), MOVES)
def test_in_onnxscript(scripted, name, opset):
    assert_right(name, opset, ValueError, lambda: scripted.with_bodies(one_call(name, opset)))


def test_onnxscript_refuses_what_it_cannot_know(scripted):
    with pytest.raises(ValueError, match="does not know opset 999"):
        scripted.with_bodies(one_call("Soft", 999))
    with pytest.raises(ValueError, match="OnKernel: its body uses `Kernel`"):
        scripted.with_bodies(one_call("OnKernel", 21, own_opset=2))
    unimported = one_call("Soft", 21)
    unimported.opset_import.pop()
    with pytest.raises(ValueError, match=r"imports no opset of com\.acme"):
        scripted.with_bodies(unimported)


def test_a_script_that_another_calls_brings_its_bodies(scripted):
    acme = scripted.opset_com_acme1

    @script()
    def inner(x):
        return op.Neg(acme.Soft(x))

    @script()
    def outer(x0: FLOAT[1, 1, 2, 3]) -> FLOAT[1, 1, 2, 3]:
        return op.Neg(inner(x0))

    assert_right("Soft", 21, (), lambda: scripted.with_bodies(outer.to_model_proto()))


@pytest.mark.slow
@pytest.mark.usefixtures("node")
def test_in_typescript(catalog, tmp_path):
    skipped = [item.subject for item in render(catalog, TargetOptions()) if isinstance(item, Skip)]
    names = [name for name in CASES if f"the body of {name} 1" not in skipped]
    assert names[:3] == ["Soft", "Soft1", "Warp"]
    code = f"""
        import {{ opset_com_acme1 as acme, setBackend, tensor }} from "ops";
        import {{ onnxruntimeBackend }} from "ops/backends/onnxruntime";
        setBackend(await onnxruntimeBackend());
        const x = tensor("float32", [1, 1, 2, 3], [1, 1, 1, 1, 1, 1]);
        const grid = tensor("float32", [1, 1, 1, 2], [0, 0]);
        const call = (name) => (name === "Warp" ? acme.Warp(x, grid) : acme[name](x));
        const results = await Promise.all({json.dumps(names)}.map(call));
        console.log(JSON.stringify(results.map((result) => result.data[0])));
    """
    found = evaluate(build_package(catalog, tmp_path), code)
    np.testing.assert_allclose(found, [CASES[name][1] for name in names], rtol=1e-6)


@pytest.mark.parametrize("goal", [{"without": "com.e"}, {"bodies": True}])
@pytest.mark.parametrize("given", ["x", "x, x, x"])
def test_a_body_serves_no_other_number_of_variadic_inputs(tmp_path, goal, given):
    (tmp_path / "v.yaml").write_text("""
        domain: com.e
        operators:
          - name: Total
            inputs: [{name: X, type: float, variadic: true}]
            outputs: [{name: Y, type: float}]
            body: |
              <domain: "com.e", opset_import: ["" : 18]>
              Total (A) => (Y) { Y = Sum(A) }""")
    source = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 18, "com.e" : 1]>
        g (float[2] x) => (float[2] y) {{ y = com.e.Total({given}) }}""")
    with contextlib.nullcontext() if given == "x" else pytest.raises(opforge.OpforgeError) as found:
        result = opforge.migrate(source, sources=tmp_path / "v.yaml", **goal)
    assert "body" in str(found.value) if found else "Sum" in str(result)
