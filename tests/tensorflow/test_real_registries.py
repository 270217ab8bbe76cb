"""Compares the catalog with what TensorFlow itself reads, field by field, for every op."""

import json
import math
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.compat.proto import api_def_pb2, op_def_pb2

import opforge
from opforge import model as m
from opforge._catalog import json_form
from tests.support import SHARED

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
REAL = SHARED / "data" / "tensorflow"
REGISTRIES = {
    "live": ("live", ""),
    "own": (HERE / "data" / "ops.pbtxt", HERE / "data" / "api_def"),
    "2.21": (REAL / "ops-2.21.pbtxt", REAL / "base_api"),
    "2.16": (REAL / "ops-2.16.pbtxt", REAL / "base_api"),
}
TYPES = {
    "string": m.ScalarType("string"),
    "int": m.ScalarType("int64"),
    "float": m.ScalarType("float32"),
    "bool": m.ScalarType("bool"),
    "type": m.DTypeType(),
    "shape": m.ShapeType(),
    "tensor": m.TensorType(),
    "func": m.FunctionType(),
}
TYPES |= {f"list({name})": m.ListType(type_) for name, type_ in TYPES.items()}
FLAGS = {
    "is_stateful": "stateful",
    "is_commutative": "commutative",
    "is_aggregate": "aggregate",
    "allows_uninitialized_input": "allows_uninitialized_input",
    "is_distributed_communication": "distributed_communication",
}


@pytest.fixture(scope="module")
def native(tensorflow_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    present = {n: r for n, r in REGISTRIES.items() if n == "live" or r[0].exists()}
    arguments = [item for name, registry in present.items() for item in (name, *registry)]
    command = [tensorflow_python, HERE / "native_dump.py", folder, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(folder=folder, **json.loads((folder / "facts.json").read_text()))


@pytest.fixture(scope="module")
def live(tensorflow_python):
    return opforge.load("tensorflow", python=tensorflow_python, hidden=True)


def paired(catalog, native, name):
    ops = op_def_pb2.OpList.FromString((native.folder / f"{name}.ops").read_bytes()).op
    apis = api_def_pb2.ApiDefs.FromString((native.folder / f"{name}.apis").read_bytes()).op
    revisions = {operator.name: operator.latest for _, operator in catalog.operators()}
    assert list(revisions) == sorted(op.name for op in ops)
    return [(revisions[op.name], op, api) for op, api in zip(ops, apis, strict=True)]


def assert_same_atom(ours, field, theirs, native):
    if field == "f":
        assert np.array_equal(np.float32(float(ours)), np.float32(theirs), equal_nan=True)
    elif field == "s":
        assert (ours.data if isinstance(ours, m.Binary) else ours.encode()) == theirs
    elif field == "type":
        assert ours == native.dtypes.get(str(theirs), "invalid")
    elif field == "shape":
        assert ours.sizes == (None if theirs.unknown_rank else tuple(d.size for d in theirs.dim))
    elif field == "tensor":
        assert ours.dtype == native.dtypes[str(theirs.dtype)]
        assert ours.shape == tuple(dim.size for dim in theirs.tensor_shape.dim)
        given = [*theirs.int_val, *theirs.int64_val, *theirs.float_val]
        assert list(ours.elements) == given + given[-1:] * (math.prod(ours.shape) - len(given))
    elif field == "func":
        assert (ours.text, len(theirs.attr)) == (theirs.name, 0)
    else:
        assert (ours, type(ours)) == (theirs, type(theirs))


def assert_same_value(ours, theirs, native):
    field = theirs.WhichOneof("value")
    if field is None:
        assert ours in (None, ())
    elif field == "list":
        items = [(f.name, item) for f, items in theirs.list.ListFields() for item in items]
        for atom, (name, item) in zip(ours, items, strict=True):
            assert_same_atom(atom, name, item, native)
    else:
        assert_same_atom(ours, field, getattr(theirs, field), native)


def assert_same_argument(ours, arg, op, native):
    variable = arg.type_attr or arg.type_list_attr
    fixed = m.TensorType(native.dtypes.get(str(arg.type)))
    assert (ours.name, ours.presence) == (arg.name, "required")
    assert ours.type == (m.VariableType(variable) if variable else fixed)
    assert ("ref" in ours.traits) == arg.is_ref
    count = next((a for a in op.attr if a.name in (arg.number_attr, arg.type_list_attr)), None)
    assert ours.many == (
        count
        and m.Many(minimum=count.minimum, homogeneous=count.type == "int", count_from=(count.name,))
    )
    full_type = re.findall(r'type_id: TFT_(\w+)|s: "(\w+)"', str(arg.experimental_full_type))
    words = re.findall(r"\w+", ours.extras.get("full_type", ""))
    assert sorted(words) == sorted(id_.lower() or label for id_, label in full_type)
    assert len(ours.extras.get("handle_data", [])) == len(arg.handle_data)


def assert_same_attribute(ours, attr, op, revision, native):
    def uses(arguments):
        return [a for a in arguments if attr.name in (a.type_attr, a.type_list_attr, a.number_attr)]

    given = "optional" if attr.HasField("default_value") else "required"
    assert (ours.name, ours.type) == (attr.name, TYPES[attr.type])
    assert ours.presence == ("derived" if uses(op.input_arg) else given)
    assert ours.minimum == (attr.minimum if attr.has_minimum else None)
    assert_same_value(ours.default, attr.default_value, native)
    assert_same_value(ours.choices, attr.allowed_values, native)
    if "type" in attr.type and uses([*op.input_arg, *op.output_arg]):
        assert ours.binds == attr.name
        assert revision.type_variable(attr.name).allowed == tuple(map(m.TensorType, ours.choices))
    else:
        assert (ours.binds, revision.type_variable(attr.name)) == ("", None)


def assert_same_op(revision, op, native):
    arguments = zip(
        revision.operands + revision.results, [*op.input_arg, *op.output_arg], strict=True
    )
    assert len(revision.operands) == len(op.input_arg)
    for ours, arg in arguments:
        assert_same_argument(ours, arg, op, native)
    for ours, attr in zip(revision.attributes, op.attr, strict=True):
        assert_same_attribute(ours, attr, op, revision, native)
    assert set(revision.traits) == {trait for flag, trait in FLAGS.items() if getattr(op, flag)}
    assert revision.extras.get("control_outputs", []) == list(op.control_output)
    assert revision.extras.get("deprecated_in_graph_version", 0) == op.deprecation.version
    gone = op.HasField("deprecation") and op.deprecation.version <= native.graph_version
    assert (revision.lifecycle == "removed") == gone
    assert revision.lifecycle_note.startswith(op.deprecation.explanation)


def words(doc):
    return re.sub(r"`{3,}(pycon)?|^= ", " ", doc).split()


def assert_same_api(revision, api):
    entries = [*api.in_arg, *api.out_arg, *api.attr]
    parameters = revision.operands + revision.results + revision.attributes

    def renamed(doc):
        """TensorFlow puts the new names into the docs; the catalog keeps the graph's."""
        doc = doc.replace(f"`{api.graph_op_name}`", f"`{api.endpoint[0].name}`")
        for entry in entries:
            doc = doc.replace(f"`{entry.name}`", f"`{entry.rename_to}`")
        return words(doc)

    assert renamed(revision.doc) == words(f"{api.summary} {api.description}")
    for ours, entry in zip(parameters, entries, strict=True):
        assert (ours.api_name or ours.name) == entry.rename_to
        assert renamed(ours.doc) == words(entry.description)
    surface = revision.surface
    assert list(surface.endpoints or [api.graph_op_name]) == [e.name for e in api.endpoint]
    assert list(surface.argument_order or [o.name for o in revision.operands]) == api.arg_order
    visibility = {1: "visible", 2: "skipped", 3: "hidden"}[api.visibility]
    assert surface.visibility == ("internal" if api.graph_op_name[0] == "_" else visibility)


@pytest.mark.parametrize("name", ["own", "2.21", "2.16"])
def test_a_file_with_its_api_defs(name, native, request):
    if name != "own":
        request.getfixturevalue("shared")
    source, folder = REGISTRIES[name]
    catalog = opforge.load(source, api_def=[folder], hidden=True)
    for revision, op, api in paired(catalog, native, name):
        assert_same_op(revision, op, native)
        assert_same_api(revision, api)
        for ours, entry in zip(revision.attributes, api.attr, strict=True):
            default = ours.default if ours.api_default is None else ours.api_default
            assert_same_value(default, entry.default_value, native)
    binary = native.folder / "binary" / source.name
    binary.parent.mkdir(exist_ok=True)
    binary.write_bytes((native.folder / f"{name}.ops").read_bytes())
    assert opforge.load(binary, api_def=[folder], hidden=True) == catalog


def test_the_live_registry(live, native):
    assert live.sources == (m.Source(name="tensorflow", version=native.version),)
    for revision, op, _ in paired(live, native, "live"):
        assert_same_op(revision, op, native)
        assert " ".join(words(op.summary)) in " ".join(words(revision.doc))
    assert json_form.decode(json_form.encode(live).decode(), "saved") == live


def test_the_wheel_hides_internal_and_test_ops_and_nothing_in_raw_ops(live, native):
    visibility = {op.name: op.latest.surface.visibility for _, op in live.operators()}
    assert {visibility[name] for name in native.docstrings} == {"visible"}
    assert {visibility[name] for name in ("A", "None", "Namespace>TestStringOutput")} == {"hidden"}
    assert (visibility["_Send"], visibility["XlaDot"]) == ("internal", "visible")


def test_the_wheel_gives_the_docs_of_raw_ops(live, native):
    for _, operator in live.operators():
        docstring = native.docstrings.get(operator.name, "TODO: add doc.")
        assert "TODO: add doc" not in operator.latest.doc
        if not docstring.startswith("TODO: add doc."):
            assert words(operator.latest.doc) == words(docstring.rpartition("\n  Args:\n")[0])
    docs = {p.name: p.doc for p in live.operator("Squeeze").latest.parameters}
    assert docs["input"] == "The `input` to squeeze."
    assert docs["squeeze_dims"].startswith("If specified, only squeezes")


def test_parameter_docs_from_the_wheel_are_those_of_base_api(live, shared):
    def docs(catalog):
        return {
            (operator.name, p.name): re.sub(r"`\w+`", "", p.doc).split()
            for _, operator in catalog.operators()
            for p in operator.latest.parameters
            if p.presence != "derived" and operator.latest.doc
        }

    source, folder = REGISTRIES["2.21"]
    written, recovered = docs(opforge.load(source, api_def=[folder], hidden=True)), docs(live)
    documented = [key for key, doc in written.items() if doc and key in recovered]
    different = [key for key in documented if written[key] != recovered[key]]
    # The wheel is a later release, in which a few docs may have been edited.
    assert len(documented) > 3000
    assert len(different) < 20, different
