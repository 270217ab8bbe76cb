"""The generated package, with the installed onnxscript and ONNX Runtime."""

import inspect
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxscript
import pytest
from onnxscript import BOOL, FLOAT, evaluator, script

import opforge
from opforge import model as m
from opforge._catalog import selection
from opforge._targets import onnxscript as target
from opforge._targets.output import Skip, TargetOptions
from tests.guards import must_see, saw
from tests.own.support import ACME, read

X = np.array([[-1, 2], [3, 0.5]], np.float32)
GELU = X * 0.5 * (1 + np.vectorize(math.erf)(X / math.sqrt(2)))


def run(model, **feeds):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


def test_each_opset_holds_exactly_its_valid_operators(ops, whole_catalog):
    assert len(ops.all_opsets) == sum(len(domain.opsets) for domain in whole_catalog.domains)
    for (name, version), opset in ops.all_opsets.items():
        assert isinstance(opset, onnxscript.values.Opset)
        assert (opset.domain, opset.version) == (name, version)
        valid = {op.name: r for op, r in whole_catalog.domain(name).valid_in(version)}
        assert set(opset) == {member for member in dir(opset) if member[0].isupper()} == set(valid)
        for operator, revision in valid.items():
            assert opset[operator].op_schema.since_version == revision.since
            assert f"version {revision.since} of" in getattr(opset, operator).__doc__


def test_carried_schemas_agree_with_onnx(ops):
    def facts(schema):
        attributes = {
            name: (a.type, a.required, onnx.helper.get_attribute_value(a.default_value))
            for name, a in schema.attributes.items()
        }
        return schema.min_input, schema.max_input, schema.min_output, schema.max_output, attributes

    for schema in onnx.defs.get_all_schemas_with_history():
        carried = ops.all_opsets[schema.domain, schema.since_version][schema.name]
        if schema.deprecated:
            assert carried is None
        else:
            assert facts(carried.op_schema) == facts(schema), schema.name


@must_see("Conv", "Loop", "ZipMap")
def test_onnxscript_can_read_every_schema(ops):
    for opset in ops.all_opsets.values():
        for name in opset:
            if opset[name].op_schema.since_version == opset.version:
                saw(name)
                assert opset[name].op_signature.name == name


def test_each_class_inherits_from_the_one_before(ops):
    assert type(ops.opset21).__bases__ == (type(ops.opset20),)
    assert type(ops.opset_com_acme2).__bases__ == (type(ops.opset_com_acme1),)
    assert type(ops.opset21)() is ops.opset21


def test_a_removed_operator_is_not_inherited(ops):
    assert hasattr(ops.opset9, "Upsample") and not hasattr(ops.opset13, "Upsample")
    assert hasattr(ops.opset21, "GroupNormalization")
    with pytest.raises(AttributeError, match="Use the standard `Mul"):
        ops.opset_com_acme3.Square(X)
    with pytest.raises(AttributeError, match="Opset21 has no operator 'Rleu'"):
        ops.opset21.Rleu(X)


def test_signatures(ops):
    assert inspect.signature(ops.opset21.LeakyRelu).parameters["alpha"].default == 0.01
    for name in ("Split", "If", "Loop", "Scan"):
        assert "Sequence[" in inspect.signature(getattr(ops.opset21, name)).return_annotation
    assert list(inspect.signature(ops.opset1.Split).parameters)[:2] == ["input", "split_"]
    assert "https://github.com/onnx/onnx/blob/main/docs/Broadcasting.md" in ops.opset21.Add.__doc__


def test_standard_operators_eagerly(ops):
    op = ops.opset21
    assert op.Add(op.Relu(X), 1).value.tolist() == [[1, 3], [4, 1.5]]
    assert op.Clip(op.Identity(X), None, 1.0).value.max() == 1
    assert [part.shape for part in op.Split(X, num_outputs=2)] == [(1, 2), (1, 2)]
    assert op.Concat(X, X, X, axis=0).shape == (6, 2)
    assert op.Cast(X, to=onnx.TensorProto.INT64).dtype == np.int64
    assert op.TopK(X, [1])[1].value.tolist() == [[1], [0]]
    assert ops.opset_ai_onnx_ml3.Binarizer(X, threshold=1.0).value.tolist() == [[0, 1], [1, 0]]


def test_microsoft_operators_eagerly(ops):
    op = ops.opset_com_microsoft1
    np.testing.assert_allclose(op.Gelu(X).value, GELU, rtol=1e-5)
    np.testing.assert_allclose(op.FusedMatMul(X, X, alpha=2.0, transB=1).value, 2 * X @ X.T)


@pytest.mark.parametrize(
    "kind", [evaluator.ORTEvaluator, evaluator.OnnxReferenceRuntimeEvaluator], ids=["ort", "ref"]
)
def test_own_operators_eagerly(ops, kind):
    op = ops.opset_com_acme3
    with evaluator.default_as(kind()):
        assert op.ScaledRelu(X, alpha=2).value.tolist() == [[0, 4], [6, 1]]
        assert op["ScaledRelu"](X).value.tolist() == [[0, 2], [3, 0.5]]
        assert op.Threshold(X, level=1.0).dtype == np.uint8
        wide = op.RmsNorm(ops.opset21.Cast(X, to=onnx.TensorProto.DOUBLE), [1.0, 2.0]).value
    np.testing.assert_allclose(wide, X / np.sqrt((X * X).mean(-1, keepdims=True)) * [1, 2], 1e-5)


def test_a_users_evaluator_is_left_in_charge(ops):
    class Naming(evaluator.ORTEvaluator):
        def eval_op(self, op, args, kwargs):
            return op.name, kwargs

    with evaluator.default_as(Naming()):
        assert ops.opset_com_acme1.ScaledRelu(X) == ("ScaledRelu", {"alpha": 1, "mode": "fast"})


def test_all_three_kinds_under_script(ops):
    op, ms, acme = ops.opset21, ops.opset_com_microsoft1, ops.opset_com_acme3

    @script()
    def block(x: FLOAT[2, 2], twice: BOOL) -> FLOAT[2, 2]:
        left, right = op.Split(ms.Gelu(x), num_outputs=2)
        y = op.Concat(left, right, axis=0) + 1
        if twice:  # noqa: SIM108 (a script has no conditional expressions)
            z = acme.ScaledRelu(y, alpha=2)
        else:
            z = acme.ScaledRelu(y)
        return z

    model = ops.with_bodies(block.to_model_proto(), acme)
    onnx.checker.check_model(model, full_check=True)
    assert {(o.domain, o.version) for o in model.opset_import} >= {("", 21), ("com.microsoft", 1)}
    assert ops.with_bodies(model) == model
    for twice in (np.array(True), np.array(False)):
        expected = (GELU + 1) * (1 + twice)
        np.testing.assert_allclose(block(X, twice), expected, rtol=1e-5)
        np.testing.assert_allclose(run(model, x=X, twice=twice), expected, rtol=1e-5)


def test_a_script_of_own_operators_alone(ops):
    acme = ops.opset_com_acme1

    @script()
    def squares(x: FLOAT[2, 2]) -> FLOAT[2, 2]:
        return acme.Square(x)

    model = ops.with_bodies(squares.to_model_proto(opset_version=21))
    np.testing.assert_allclose(run(model, x=X), X * X)


def test_script_rejects_an_attribute_that_the_schema_lacks(ops):
    acme = ops.opset_com_acme1
    with pytest.raises(TypeError, match="alhpa"):

        @script()
        def wrong(x: FLOAT[2]) -> FLOAT[2]:
            return acme.ScaledRelu(x, alhpa=2.0)


def test_a_body_may_call_another_and_rely_on_its_defaults(generate):
    ops, _ = generate(
        read("""
        domain: d
        operators:
          - name: Fill
            inputs: [{name: x, type: float}]
            attributes: [{name: by, type: tensor, default: {dtype: float, values: [5]}}]
            outputs: [{name: y, type: float}]
            body: |
              <domain: "d", opset_import: ["" : 18]>
              Fill <by> (x) => (y) {
                b = Constant <value: tensor = @by> ()
                y = Add(x, b)
              }
          - name: Both
            inputs: [{name: xs, type: seq(float)}]
            outputs: [{name: joined, type: float}, {name: filled, type: float}]
            body: |
              <domain: "d", opset_import: ["" : 18, "d" : 1]>
              Both (xs) => (joined, filled) {
                joined = ConcatFromSequence <axis = 0> (xs)
                filled = d.Fill(joined)
              }
    """)
    )
    joined, filled = ops.opset_d1.Both([X[0], X[1]])
    assert (joined.value.tolist(), filled.value.tolist()) == ([-1, 2, 3, 0.5], [4, 7, 8, 5.5])
    assert ops.opset_d1.Fill(X[0], by=np.float32([1])).value.tolist() == [0, 3]


def test_nothing_is_registered_and_opforge_is_not_needed(ops):
    program = f"""if True:
        import sys, numpy, onnx
        sys.modules["opforge"] = None
        before = len(onnx.defs.get_all_schemas_with_history())
        import {ops.__name__} as ops
        assert all(opset[name] for opset in ops.all_opsets.values() for name in opset)
        ops.opset_com_acme1.ScaledRelu(numpy.float32([1]))
        assert len(onnx.defs.get_all_schemas_with_history()) == before
        assert not onnx.defs.has("Gelu", "com.microsoft")
    """
    subprocess.run([sys.executable, "-c", program], cwd=Path(ops.__file__).parents[1], check=True)


def test_opsets_with_gaps(generate, onnx_catalog):
    ops, _ = generate(selection.select_opsets(onnx_catalog, ["9", "13", "21"], []))
    assert list(ops.all_opsets) == [("", 9), ("", 13), ("", 21)]
    assert type(ops.opset13).__bases__ == (type(ops.opset9),)
    assert ops.opset13["Round"].op_schema.since_version == 11
    assert "Upsample" in ops.opset9 and not hasattr(ops.opset13, "Upsample")
    assert ops.opset13.Round(X).value.tolist() == [[-1, 2], [3, 0]]


def test_the_minimum_version_guard(generate):
    installed = onnx.defs.onnx_opset_version()
    assert generate(opforge.load(ACME), min_opset_version=installed)[0].all_opsets
    with pytest.raises(ImportError, match=f"opset {installed + 1} or later.* has {installed}"):
        generate(opforge.load(ACME), min_opset_version=installed + 1)


def test_other_frameworks_are_skipped():
    catalog = m.Catalog(domains=(m.Domain(name="tensorflow", backend="tensorflow"),))
    outputs = list(target.render(catalog, TargetOptions()))
    assert outputs == [Skip("tensorflow", "not a domain of ONNX opsets")]


def test_the_command(opforge_cli, tmp_path):
    options = ["-t", "onnxscript", "--package", "acme", "-x", "com.acme/2", "-o", tmp_path]
    done = opforge_cli("build", ACME, *options)
    assert "removed from its opset: Square-3" in done.stdout
    modules = sorted(path.name for path in (tmp_path / "onnxscript/acme/_impl").glob("opset*"))
    assert modules == ["opset_com_acme1.py", "opset_com_acme3.py"]
    assert opforge_cli("build", ACME, *options, "--check").returncode == 0
