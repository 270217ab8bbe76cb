"""Each binding runs the body that a node's attributes choose, also where a model has several."""

import msgspec
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

import opforge
from opforge import text
from opforge.runtime import CallError, Graph, function
from opforge.runtime import dtypes as dt
from tests.onnxscript_target.conftest import generate  # noqa: F401
from tests.own.test_real_domains import REAL, source
from tests.python import packages
from tests.typescript.conftest import node  # noqa: F401
from tests.typescript.packages import build_package, evaluate

X = np.float32([0.5, -1.5])
DOWN, UP = [0, -2], [1, -1]
# An operator, its attributes, and its result for X.
CALLS = [
    ("Snap", {}, DOWN),
    ("Snap", {"mode": "uP"}, UP),
    ("Snap", {"mode": "Ceil", "gain": 0.1}, UP),
    ("Flip", {"on": 1}, [-0.5, 1.5]),
    ("Flip", {"on": 0}, [0.5, -1.5]),
    ("Both", {}, [-1, 1]),
    ("Both", {"way": "Down"}, [0, 2]),
]
EXPECTED = [result for *_, result in CALLS]
WRONG = [{"mode": "odd"}, {"gain": 2.5}, {"gain": 0.05}, {"taps": [1, 2, 3]}, {"taps": [10]}]


@pytest.fixture(scope="module")
def catalog():
    return opforge.load(REAL)


@pytest.fixture(scope="module")
def real(catalog, tmp_path_factory):
    return packages.load(catalog, tmp_path_factory.mktemp("real"), "real_ops").opset_com_real1


def results(model):
    onnx.checker.check_model(model, full_check=True)
    found = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": X})
    np.testing.assert_array_equal(ReferenceEvaluator(model).run(None, {"x": X}), found)
    return [array.tolist() for array in found]


def test_python_at_once(real):
    assert [getattr(real, op)(X, **given).numpy().tolist() for op, given, _ in CALLS] == EXPECTED
    assert real.Snap(X, X, mode="ADD BIAS").numpy().tolist() == [1, -3]


@pytest.mark.parametrize("given", WRONG, ids=str)
def test_python_refuses(real, given):
    with pytest.raises(CallError, match=f"`{next(iter(given))}`"):
        real.Snap(X, **given)


def test_python_in_a_graph(real):
    with Graph() as g:
        x = g.input("x", dt.float32, [2])
        ys = {f"y{i}": getattr(real, op)(x, **given) for i, (op, given, _) in enumerate(CALLS)}
    model = g.to_model(**ys)
    assert results(model) == EXPECTED
    assert opforge.check(model, sources=REAL).problems == ()
    alone = g.to_model(y=ys["y1"])
    assert [alone.graph.node[0].op_type, *(f.name for f in alone.functions)] == ["Snap", "Snap"]
    assert results(alone) == [UP]


def test_python_in_functions_and_inlined_models(real):
    @function("com.me")
    def up(x):
        return real.Snap(x, mode="Up")

    bare = text.parse_model(source('y = $.Snap <mode = "CEIL"> (x)'))
    with Graph() as first:
        carrying = first.to_model(y=real.Snap(first.input("x", dt.float32, [2]), mode="Up"))
    with Graph() as g:
        x = g.input("x", dt.float32, [2])
        ys = [real.Snap(x), up(x), g.inline(bare)(x)["y"], g.inline(carrying)(x)["y"]]
    assert results(g.to_model(**dict(zip("abcd", ys, strict=True)))) == [DOWN, UP, UP, UP]


def test_onnxscript(catalog, generate):  # noqa: F811
    package = generate(catalog)[0]
    real = package.opset_com_real1
    assert list(real) == ["Both", "Flip", "Snap"]
    assert [getattr(real, op)(X, **given).value.tolist() for op, given, _ in CALLS] == EXPECTED
    nodes = 'a = $.Snap <mode = "UP"> (x) b = $.Both <way = "Down"> (x) y = Add(a, b)'
    model = package.with_bodies(text.parse_model(source(nodes)))
    assert [each.op_type for each in model.graph.node] == ["Snap", "Both", "Add"]
    assert results(model) == [[1, 1]]
    with pytest.raises(ValueError, match="Snap: mode must be"):
        real.Snap(X, mode="odd")


@pytest.mark.slow
@pytest.mark.usefixtures("node")
def test_typescript(catalog, tmp_path):
    code = """
        import { writeFileSync } from "node:fs";
        import { opset_com_real1 as real, setBackend, tensor, toArray, trace } from "ops";
        import { onnxruntimeBackend } from "ops/backends/onnxruntime";
        setBackend(await onnxruntimeBackend());
        const x = tensor("float32", [2], [0.5, -1.5]);
        const all = (x) => CALLS.map(([op, given]) => real[op](x, given));
        const traced = await trace(
          { x: { dtype: "float32", shape: [2] } }, ({ x }) => ({ ...all(x) }),
        );
        writeFileSync("traced.onnx", traced.model);
        console.log(JSON.stringify([
          (await Promise.all(all(x))).map(toArray),
          Object.values(await traced.run({ x })).map(toArray),
          await Promise.all(WRONG.map((given) => real.Snap(x, given).catch((e) => e.message))),
        ]));
    """
    for name, value in {"CALLS": CALLS, "WRONG": WRONG}.items():
        code = code.replace(name, msgspec.json.encode(value).decode())
    package = build_package(catalog, tmp_path)
    single, traced, refusals = evaluate(package, code)
    assert single == traced == EXPECTED
    assert refusals == [
        'Snap: mode must be one of "Down", "Up", "Ceil", "add bias", not "odd"',
        "Snap: gain must be from 0.1 to 2, not 2.5",
        "Snap: gain must be from 0.1 to 2, not 0.05",
        "Snap: the length of taps must be from 1 to 2, not 3",
        "Snap: each element of taps must be from 0 to 9, not 10",
    ]
    assert opforge.check(package / "traced.onnx", sources=REAL).problems == ()
