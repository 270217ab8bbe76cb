"""`opforge.register`, as onnx and the tools built on it meet it."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.inliner
import onnx.utils
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

import opforge
from opforge import text
from opforge.runtime import CallError
from tests.own.support import ACME, operator_file
from tests.own.test_chosen_bodies import DOWN, UP, X
from tests.own.test_real_domains import REAL, source
from tests.python import packages
from tests.support import ROOT

PATCHES = """
domain: com.shapes
operators:
  - name: Patches
    types: {T: tensor}
    inputs: [{name: X, type: T, shape: [N, H, C]}]
    attributes: [{name: k, type: int, default: 3}]
    outputs: [{name: Y, type: T, shape: [N, H-k+1, C*k]}]
  - {name: Patches, since: 3, removed: true}
"""


@pytest.fixture(autouse=True)
def _clean():
    yield
    opforge.unregister()


@pytest.fixture
def patches(tmp_path):
    (tmp_path / "patches.yaml").write_text(PATCHES)
    return tmp_path / "patches.yaml"


def model(nodes, domain="com.real"):
    return text.parse_model(source(nodes, domain))


def patches_model(opset=1):
    return text.parse_model(
        f'<ir_version: 10, opset_import: ["" : 21, "com.shapes" : {opset}]>'
        "g (float16[B, 8, 2] x) => (float16[?, ?, ?] y) {"
        "  p = com.shapes.Patches(x) r = Relu(p) y = Neg(r) }"
    )


def state():
    schemas = onnx.defs.get_all_schemas_with_history()
    hooked = ReferenceEvaluator._load_impl, vars(onnx.defs.OpSchema)["has_function"]
    return sorted((s.domain, s.name, s.since_version) for s in schemas), hooked


@pytest.mark.parametrize("domain", ["com.real", "com.former"])
@pytest.mark.parametrize(
    ("nodes", "phrase"),
    [
        ("y = $.Snap <colour = 1> (x)", "Unrecognized attribute: colour"),
        ("y = $.Flip(x)", "Required attribute 'on' is missing"),
        ("y = $.Snap(x, x, x)", "has input size 3"),
        ("n = Shape(x) y = $.Snap(n)", "int64"),
        ("y = $.Snap <gain = 3.0> (x)", "is at most 2.0"),
    ],
)
def test_the_checker(nodes, phrase, domain):
    onnx.checker.check_model(model(nodes, domain))
    opforge.register(REAL)
    onnx.checker.check_model(model('y = $.Snap <mode = "UP"> (x)', domain), full_check=True)
    with pytest.raises(Exception, match=phrase):
        onnx.checker.check_model(model(nodes, domain), full_check=True)


def test_a_removed_operator_is_refused(patches):
    opforge.register(patches)
    onnx.checker.check_model(patches_model(2), full_check=True)
    with pytest.raises(onnx.checker.ValidationError, match="Patches was removed in opset 3"):
        onnx.checker.check_model(patches_model(3))


def inferred(proto):
    infos = onnx.shape_inference.infer_shapes(proto, strict_mode=True).graph.value_info
    return [onnx.helper.printable_type(info.type) for info in infos]


def test_inference_by_stated_shapes_and_by_bodies(patches):
    opforge.register(patches, REAL)
    assert inferred(patches_model()) == ["FLOAT16, Bx6x6"] * 2
    assert inferred(model("b = $.Both(x) y = Relu(b)")) == ["FLOAT, 2"]


def test_onnxs_extractor_can_cut_behind_an_own_operator(patches, tmp_path):
    onnx.save(patches_model(), whole := tmp_path / "whole.onnx")
    with pytest.raises(ValueError, match="not found"):
        onnx.utils.extract_model(whole, tmp_path / "part.onnx", ["r"], ["y"])
    opforge.register(patches)
    onnx.utils.extract_model(whole, tmp_path / "part.onnx", ["r"], ["y"])
    (first,) = onnx.load(tmp_path / "part.onnx").graph.input
    assert onnx.helper.printable_type(first.type) == "FLOAT16, Bx6x6"


@pytest.mark.parametrize("domain", ["com.real", "com.former"])
def test_the_reference_evaluator_and_the_inliner(domain):
    opforge.register(REAL)
    nodes = 'a = $.Snap <mode = "up"> (x) b = $.Snap(a) c = $.Both <way = "Down"> (x) y = Add(b, c)'
    assert ReferenceEvaluator(model(nodes, domain)).run(None, {"x": X})[0].tolist() == [1, 1]
    flat = onnx.inliner.inline_selected_functions(model(nodes, domain), [], True, True)
    assert {node.domain for node in flat.graph.node} == {""}
    session = onnxruntime.InferenceSession(flat.SerializeToString())
    assert session.run(None, {"x": X})[0].tolist() == [1, 1]


def test_a_functions_caller_chooses_the_body_and_the_models_own_function_wins():
    opforge.register(REAL)
    header = '<domain: "com.real", opset_import: ["" : 21, "com.real" : 1]>'
    outer = f"{header} Outer <m> (v) => (w) {{ w = com.real.Snap <mode: string = @m> (v) }}"
    for mode, expected in ("Up", UP), ("Down", DOWN):
        calling = text.parse_model(source(f'y = $.Outer <m = "{mode}"> (x)') + outer)
        assert ReferenceEvaluator(calling).run(None, {"x": X})[0].tolist() == expected
    own = text.parse_model(source("y = $.Snap(x)") + f"{header} Snap (v) => (w) {{ w = Abs(v) }}")
    assert ReferenceEvaluator(own).run(None, {"x": X})[0].tolist() == [0.5, 1.5]


def test_an_attribute_that_is_left_out_is_left_out_in_the_body(tmp_path):
    (tmp_path / "leaky.yaml").write_text(
        operator_file("""
        inputs: [{name: X, type: float}]
        attributes: [{name: slope, type: float, optional: true}]
        outputs: [{name: Y, type: float}]
        body: |
          <domain: "d", opset_import: ["" : 21]>
          Op <slope> (X) => (Y) { Y = LeakyRelu <alpha: float = @slope> (X) }
        """)
    )
    opforge.register(tmp_path / "leaky.yaml")
    for given, slope in ("", 0.01), ("<slope = 2.0>", 2):
        (y,) = ReferenceEvaluator(model(f"y = $.Op {given} (x)", "d")).run(None, {"x": X})
        np.testing.assert_allclose(y, [0.5, -1.5 * slope])


def test_a_schema_shows_its_body():
    opforge.register(ACME, REAL)
    schema = onnx.defs.get_schema("ScaledRelu", "com.acme")
    assert (schema.has_function, schema.function_body.name) == (True, "ScaledRelu")
    snap = onnx.defs.get_schema("Snap", 1, "com.real")
    assert (snap.has_function, snap.has_context_dependent_function) == (False, True)
    node = model('y = $.Snap <mode = "up"> (x)').graph.node[0].SerializeToString()
    body = snap.get_context_dependent_function_with_opset_version(1, node, [])
    assert onnx.FunctionProto.FromString(body).node[0].op_type == "Ceil"
    assert onnx.defs.get_schema("Mish").function_body.name == "Mish"


def test_it_is_undone_and_may_be_repeated(patches):
    before = state()
    with opforge.register(REAL):
        once = state()
        with opforge.register(REAL, patches) as second:
            assert onnx.defs.has("Patches", "com.shapes")
        second.undo()
        assert state()[0] == once[0] != before[0]
    assert state() == before
    opforge.register(patches)
    patches.write_text(PATCHES.replace("C*k", "C"))
    opforge.register(patches)
    assert inferred(patches_model())[0] == "FLOAT16, Bx6x2"
    opforge.unregister()
    assert state() == before


def test_a_failure_changes_nothing(patches):
    opforge.register(REAL)
    onnx.defs.register_schema(onnx.defs.OpSchema("Patches", "com.shapes", 3))
    try:
        before = state()[0]
        with pytest.raises(opforge.OpforgeError, match="`Patches` version 3"):
            opforge.register(ACME, patches)
        assert state()[0] == before
    finally:
        onnx.defs.deregister_schema("Patches", 3, "com.shapes")
    assert ReferenceEvaluator(model("y = $.Snap(x)")).run(None, {"x": X})[0].tolist() == DOWN


def test_the_rest_of_opforge_goes_on_working(tmp_path):
    wrong = model("y = $.Snap <gain = 3.0> (x)", "com.former")
    assert [p.rule for p in opforge.check(wrong).problems] == ["unknown-domain"]
    with opforge.register(REAL):
        for sources in (), REAL, ACME, "onnx@21":
            assert [p.rule for p in opforge.check(wrong, sources=sources).problems] == [
                "attribute-value"
            ]
        assert opforge.load("onnx").domain("com.real") is None
        real = packages.load(opforge.load(REAL), tmp_path, "registered_ops").opset_com_real1
        assert real.Snap(X, mode="Up").numpy().tolist() == UP
        with pytest.raises(CallError, match="`mode` cannot be"):
            real.Snap(X, mode="odd")
    assert [p.rule for p in opforge.check(wrong).problems] == ["unknown-domain"]


@pytest.mark.slow
def test_tools_still_import_afterwards():
    """onnx.reference fails to import where two domains have an operator of one name."""
    program = f"""
import opforge
opforge.register("onnxruntime", {str(ROOT / "examples/qonnx")!r})
import onnx, onnx.reference, onnx.backend.test, onnxscript
assert onnx.defs.has("Gelu", "com.microsoft") and onnx.defs.has("Quant", "onnx.brevitas")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_onnx_that_takes_no_inference_from_python_is_refused(monkeypatch):
    monkeypatch.delattr(onnx.defs.OpSchema, "set_type_and_shape_inference_function", raising=False)
    with pytest.raises(opforge.OpforgeError, match=r"needs onnx 1\.19"):
        opforge.register(ROOT / "examples/acme/operators.yaml")
