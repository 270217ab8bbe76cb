"""The catalog against the registries themselves, field by field."""

import ast
import inspect
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import defs
from onnxruntime.capi import _pybind_state as native

import opforge
from opforge import model as m
from opforge import text
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.onnx_names import attribute_kind, type_to_onnx
from opforge._catalog.parameters import slot_range
from opforge._readers.onnx import overlay, probe, schemas
from tests.guards import must_see, saw, some

UNBOUNDED = 2**31 - 1


@pytest.fixture(scope="module")
def runtime_catalog():
    return opforge.load("onnxruntime", hidden=True)


def revisions_of(catalog):
    return {(d.name, op.name, r.since): r for d, op in catalog.operators() for r in op.revisions}


def key_of(schema):
    return schema.domain or "ai.onnx", schema.name, schema.since_version


def assert_same_doc(ours, theirs):
    assert ours.split() == (theirs or "").split()


def assert_same_slots(revision, ours, theirs, least, most):
    assert [slot.name for slot in ours] == [slot.name for slot in theirs]
    assert slot_range(ours) == (least, None if most == UNBOUNDED else most)
    for slot, their in zip(ours, theirs, strict=True):
        spelling = getattr(their, "type_str", None) or their.typeStr
        option = (
            "Variadic" if slot.many else "Optional" if slot.presence == "optional" else "Single"
        )
        assert (type_to_onnx(slot.type), option) == (spelling, their.option.name)
        assert_same_doc(slot.doc, their.description)
        if slot.many:
            homogeneous = getattr(their, "is_homogeneous", getattr(their, "isHomogeneous", None))
            assert slot.many.homogeneous == homogeneous
            assert slot.many.minimum == getattr(their, "min_arity", slot.many.minimum)
        if hasattr(their, "differentiation_category"):
            assert (slot.traits or ("unknown",)) == (their.differentiation_category.name.lower(),)


def assert_same_default(attribute, stored):
    if not stored.type:
        assert attribute.default is None
        return
    theirs = onnx.helper.get_attribute_value(stored)
    if attribute.type == m.DTypeType():
        assert DTYPE_CODES[attribute.default] == theirs
    elif stored.type in (stored.FLOAT, stored.FLOATS):
        ours = [float(number) for number in np.ravel(np.array(attribute.default, object))]
        assert np.float32(ours).tobytes() == np.float32(theirs).tobytes()
    elif stored.type in (stored.STRING, stored.STRINGS):
        assert np.ravel(attribute.default).tolist() == [s.decode() for s in np.ravel(theirs)]
    else:
        assert attribute.default == (tuple(theirs) if isinstance(theirs, list) else theirs)


def assert_same_schema(revision, schema):
    assert_same_doc(revision.doc, schema.doc)
    assert (revision.lifecycle == "removed") == schema.deprecated
    assert ("experimental" in revision.traits) == (schema.support_level.name == "EXPERIMENTAL")
    assert ("shape_inference" in revision.traits) == schema.has_type_and_shape_inference_function
    assert_same_slots(
        revision, revision.operands, schema.inputs, schema.min_input, schema.max_input
    )
    assert_same_slots(
        revision, revision.results, schema.outputs, schema.min_output, schema.max_output
    )
    assert [a.name for a in revision.attributes] == sorted(schema.attributes)
    for attribute in revision.attributes:
        theirs = schema.attributes[attribute.name]
        assert getattr(onnx.AttributeProto, attribute_kind(attribute.type)) == int(theirs.type)
        assert (attribute.presence == "required") == theirs.required
        assert_same_doc(attribute.doc, theirs.description)
        assert_same_default(attribute, onnx.AttributeProto.FromString(theirs._default_value))
    for variable, theirs in zip(revision.type_variables, schema.type_constraints, strict=True):
        assert variable.name == theirs.type_param_str
        assert [type_to_onnx(t) for t in variable.allowed] == list(theirs.allowed_type_strs)
        assert not any(isinstance(t, m.UnknownType) for t in variable.allowed)
        assert_same_doc(variable.doc, theirs.description)


def test_every_onnx_revision_matches_its_schema(onnx_catalog):
    ours = revisions_of(onnx_catalog)
    theirs = {key_of(schema): schema for schema in defs.get_all_schemas_with_history()}
    assert ours.keys() == theirs.keys()
    for key, schema in theirs.items():
        traits = ours[key].traits
        assert_same_schema(ours[key], schema)
        determinism = {"deterministic", "nondeterministic"} & set(traits) or {"unknown"}
        assert determinism == {schema.node_determinism.name.lower()}
        assert ("data_propagation" in traits) == schema.has_data_propagation_function
    assert onnx_catalog.domain("").opsets[-1] == defs.onnx_opset_version()


def test_every_body_of_every_opset_is_kept(onnx_catalog):
    ours = revisions_of(onnx_catalog)
    for schema in defs.get_all_schemas_with_history():
        bodies = ours[key_of(schema)].bodies
        plain = {body.opset: body.text for body in bodies if not body.context}
        assert sorted(plain) == sorted(schema.function_opset_versions)
        for opset, source in plain.items():
            theirs = onnx.FunctionProto.FromString(schema.get_function_with_opset_version(opset))
            reread = text.parse_function(source)
            assert [(n.op_type, n.input, n.output) for n in reread.node] == [
                (n.op_type, n.input, n.output) for n in theirs.node
            ]
        stated = [body.opset for body in bodies if body.context]
        assert stated == sorted(schema.context_dependent_function_opset_versions), key_of(schema)


def test_examples_are_the_source_of_onnxs_tests(onnx_catalog):
    from onnx.backend.test.case.node.softmax import Softmax

    examples = onnx_catalog.operator("Softmax").latest.examples
    assert [example.title for example in examples] == ["default", "softmax_axis"]
    assert examples[0].code.split() == inspect.getsource(Softmax.export).split()[5:]
    # Its class is misnamed OptionalHasElement.
    assert onnx_catalog.operator("OptionalGetElement").latest.examples
    assert onnx_catalog.operator("TreeEnsemble").latest.examples
    found = [op.latest.examples for _, op in onnx_catalog.operators()]
    assert sum(map(bool, found)) > 0.85 * len(found)


def test_each_example_is_a_whole_method_as_python_reads_it(onnx_catalog):
    folder = Path(inspect.getfile(defs)).parent.parent / "backend/test/case/node"

    def dumped(statements):
        """Without the spaces, which differ inside a docstring."""
        return ast.dump(ast.Module(statements, [])).replace(" ", "")

    bodies = {
        dumped(node.body)
        for file in folder.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef) and node.name.startswith("export")
    }
    examples = [example for _, op in onnx_catalog.operators() for example in op.latest.examples]
    found = {dumped(ast.parse(example.code).body) for example in examples}
    assert found <= bodies and len(found) > 0.98 * len(bodies)


def test_onnxruntime_gives_what_it_adds_to_the_standard(runtime_catalog):
    standard = {key_of(schema) for schema in defs.get_all_schemas_with_history()}
    theirs = {key_of(s): s for s in native.get_all_operator_schema() if key_of(s) not in standard}
    ours = revisions_of(runtime_catalog)
    assert ours.keys() == theirs.keys()
    for key, schema in theirs.items():
        assert_same_schema(ours[key], schema)


def test_every_kernel_is_kept(runtime_catalog):
    def theirs(kernel):
        types = sorted((name, sorted(allowed)) for name, allowed in kernel.type_constraints.items())
        return (
            kernel.domain or "ai.onnx",
            kernel.op_name,
            kernel.provider,
            kernel.version_range,
            types,
        )

    def ours(kernel):
        types = [
            (v.name, sorted(type_to_onnx(t).replace(" ", "") for t in v.allowed))
            for v in kernel.types
        ]
        versions = kernel.first, kernel.last or UNBOUNDED
        return kernel.domain, kernel.operator, kernel.provider, versions, types

    assert sorted(map(ours, runtime_catalog.kernels)) == sorted(
        map(theirs, native.get_all_opkernel_def())
    )


def test_internal_domains_are_left_out_and_counted():
    catalog = opforge.load("onnxruntime")
    assert [domain.name for domain in catalog.domains] == ["com.microsoft", "ai.onnx"]
    assert {omission.reason for omission in catalog.omitted} == {"internal"}


@pytest.mark.slow
def test_another_interpreters_onnx_is_read(old_onnx_python):
    catalog = opforge.load("onnx", python=old_onnx_python)
    assert catalog.sources[0].version.startswith("1.16")
    assert catalog.domain("").opsets[-1] == 21
    assert catalog.operator("Attention") is None
    assert (
        catalog.operator("Softmax").latest.bodies[0].context == "output = Softmax (float[] input)"
    )


def test_a_future_dtype_and_attribute_kind_are_kept_by_name():
    dump = probe.describe(defs.get_schema("LeakyRelu"))
    dump["constraints"][0]["allowed"] = ["tensor(float3e1m1)", "ragged(tensor(float))"]
    dump["attributes"][0] |= {"kind": "DICTIONARY", "kind_code": 99, "default": ""}
    revision = schemas.revision(dump, "onnx")
    assert revision.type_variables[0].allowed == (
        m.TensorType("float3e1m1"),
        m.UnknownType("ragged(tensor(float))"),
    )
    assert revision.attributes[0].type == m.UnknownType("DICTIONARY")


def test_each_fact_of_the_overlay_names_something_in_the_registry():
    catalog = opforge.load("onnx", "onnxruntime")
    for fact in some(overlay.overlay().fact):
        revisions = [
            revision
            for name in fact.operators
            for revision in catalog.operator(name, fact.domain).revisions
            if fact.covers(fact.domain, name, revision.since)
        ]
        names = {p.name for r in revisions for p in (*r.parameters, *r.results)}
        named = {*fact.dtypes, *fact.graphs, *fact.count_from, *fact.default_dtype}
        named |= {name for pair in (*fact.binds.items(), *fact.like.items()) for name in pair}
        assert revisions, fact
        assert named <= names, fact


@must_see("a choice")
def test_each_allowed_string_stands_in_the_registrys_prose(onnx_catalog):
    for _, operator in onnx_catalog.operators():
        for revision in operator.revisions:
            for attribute in revision.attributes:
                if not all(isinstance(choice, str) for choice in attribute.choices):
                    continue
                prose = f"{attribute.doc} {revision.doc}"
                words = {*re.findall(r"\w+", prose), *prose.split(), attribute.default}
                # Early pooling schemas accept NOTSET and do not list it.
                assert set(attribute.choices) - {"NOTSET"} <= words, (operator.name, attribute.name)
                # GRU-1's default is misspelt in the registry.
                if attribute.choices and attribute.default not in (None, "foward"):
                    saw("a choice")
                    is_list = isinstance(attribute.default, tuple)
                    defaults = attribute.default if is_list else [attribute.default]
                    assert set(defaults) <= set(attribute.choices)
