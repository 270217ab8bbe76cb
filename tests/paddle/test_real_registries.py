"""Compares the catalog with Paddle's registries, field by field, for every operator."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

import opforge
from opforge import model as m
from opforge._catalog import json_form
from opforge._catalog.wording import type_text
from opforge._readers.paddle import op_protos

# Each kind in the words of a page, and in those of the dumper.
KINDS = {
    "INT": ("int32", "int"),
    "LONG": ("int", "long"),
    "FLOAT": ("float", "float"),
    "FLOAT64": ("double", None),
    "STRING": ("string", "string"),
    "BOOLEAN": ("bool", "bool"),
    "SCALAR": ("number", None),
    "BLOCK": ("Block", "block id"),
    "VAR": ("Variable", None),
}
KINDS |= {f"{kind}S": (f"list<{ours}>", f"{old} array") for kind, (ours, old) in KINDS.items()}
TYPE_TEXTS = {name: ours for kind, (ours, old) in KINDS.items() for name in (kind, old)}
YAML_TYPE_TEXTS = {
    "Tensor": "tensor",
    "int": "int32",
    "int64_t": "int",
    "str": "string",
    "Scalar": "number",
    "IntArray": "list<int>",
    "DataType": "dtype",
}


@pytest.fixture(scope="module")
def native(paddle_python, tmp_path_factory):
    file = tmp_path_factory.mktemp("native") / "facts.json"
    script = Path(__file__).with_name("native_dump.py")
    subprocess.run([paddle_python, script, file], check=True, timeout=600)
    return json.loads(file.read_text())


@pytest.fixture(scope="module")
def live(paddle_python):
    return opforge.load("paddle", python=paddle_python)


def revisions(catalog, names):
    assert [operator.name for _, operator in catalog.operators()] == sorted(names)
    assert json_form.decode(json_form.encode(catalog).decode(), "saved") == catalog
    return {operator.name: operator.latest for _, operator in catalog.operators()}


def assert_same_comment(ours, comment):
    assert ours.extras.get("_comment", ours.doc) == comment
    generated = re.search(r"TODO: Documentation|, (input|output|attribute) \d+ (of|for) ", comment)
    generated = generated or (comment.startswith("attribute ") and " op from " in comment)
    assert ours.doc.split() == ([] if generated else comment.split())


def assert_same_proto(revision, proto):
    assert_same_comment(revision, proto["comment"])
    assert revision.traits == ()
    groups = {
        "inputs": revision.operands,
        "outputs": revision.results,
        "attrs": revision.attributes,
    }
    for group, parameters in groups.items():
        for ours, theirs in zip(parameters, proto.get(group, []), strict=True):
            assert ours.name == theirs["name"]
            assert_same_comment(ours, theirs["comment"])
            assert type_text(ours.type) == (
                TYPE_TEXTS[theirs["type"]] if "type" in theirs else "tensor"
            )
            flags = set(ours.traits) - {"bookkeeping"}
            flags |= {"duplicable"} if ours.many else set()
            flags |= {"dispensable"} if group != "attrs" and ours.presence == "optional" else set()
            assert flags == {flag for flag, value in theirs.items() if value == 1}


def assert_mentions(note, texts):
    for text in texts:
        assert " ".join(text.split()).removesuffix(".") in note


@pytest.mark.slow
def test_the_live_registry(live, native):
    assert live.sources == (m.Source(name="paddle", version=native["version"]),)
    found = revisions(live, [proto["type"] for proto in native["protos"]])
    for proto in native["protos"]:
        revision, defaults = found[proto["type"]], native["defaults"][proto["type"]]
        assert_same_proto(revision, proto)
        assert sum("bookkeeping" in a.traits for a in revision.attributes) == 6
        for attribute, theirs in zip(revision.attributes, proto["attrs"], strict=True):
            expected = defaults.get(attribute.name)
            assert attribute.presence == ("optional" if attribute.name in defaults else "required")
            if expected is not None and theirs["type"] in ("FLOAT", "FLOATS"):
                assert np.array_equal(np.float32(attribute.default), np.float32(expected))
            else:
                assert json.dumps(attribute.default) == json.dumps(expected)
        checkpoints = native["checkpoints"].get(proto["type"], [])
        for note, texts in zip(revision.notes, checkpoints, strict=True):
            assert_mentions(note, texts)


@pytest.mark.slow
def test_deletions_are_named_though_python_has_no_name_for_them(live):
    assert "Removes the attribute `dims`" in live.operator("flip").latest.notes[0]
    assert (
        "Removes the output `Out`" in live.operator("moving_average_abs_max_scale").latest.notes[0]
    )


@pytest.mark.slow
def test_every_attribute_kind_has_a_type_of_its_own(native):
    attrs = [op_protos.Attr(name=kind, type=kind) for kind in native["kinds"]]
    proto = op_protos.OpProto(type="all", inputs=[], outputs=[], attrs=attrs)
    types = {a.name: type_text(a.type) for a in op_protos.revision(proto, "", {}, ()).attributes}
    assert types == {kind: ours for kind, (ours, _) in KINDS.items()}


def test_the_2018_dump(shared):
    file = shared / "data" / "paddle" / "operators-2018-02-09.json"
    protos = json.loads(file.read_text("utf-8"), strict=False)
    found = revisions(opforge.load(file), [proto["type"] for proto in protos])
    for proto in protos:
        assert_same_proto(found[proto["type"]], proto)


def read_yaml(file):
    return yaml.load(file.read_text("utf-8"), yaml.CBaseLoader)


def split(text):
    return [item.strip() for item in re.findall(r'(?:\{[^}]*\}|"[^"]*"|[^,])+', text)]


def assert_same_argument(ours, declaration):
    head, _, default = map(str.strip, declaration.partition("="))
    spelling, name = head.split()
    element = re.sub(r"Scalar\((\w+)\)", r"\1", spelling.removesuffix("[]"))
    text = YAML_TYPE_TEXTS.get(element, element)
    assert (ours.name, ours.role) == (name, "operand" if element == "Tensor" else "attribute")
    assert (ours.many is not None) == (spelling == "Tensor[]")
    assert type_text(ours.type) == (f"list<{text}>" if "[]" in spelling and not ours.many else text)
    assert ours.extras.get("declared_as", spelling) == spelling
    assert (ours.default is None) == (not default)
    if isinstance(ours.default, m.Expression):
        assert ours.default.text == default
        assert default == "DataType::UNDEFINED" or spelling == "Place"
    elif spelling == "DataType" and default:
        assert f"DataType::{ours.default.upper()}" == default
    elif default:
        source = re.sub(r"(?<=[\d.])[fL]\b", "", default).replace("{", "[").replace("}", "]")
        expected = eval(source, {"true": True, "false": False, "INT64_MAX": 2**63 - 1})
        convert = np.float32 if text == "float" else np.array
        assert np.array_equal(convert(ours.default), convert(expected))


def assert_same_entry(revision, entry):
    for ours, declaration in zip(revision.parameters, split(entry["args"][1:-1]), strict=True):
        assert_same_argument(ours, declaration)
    for ours, declaration in zip(revision.results, split(entry["output"]), strict=True):
        head, _, count = declaration.removesuffix("}").partition("{")
        assert [ours.name] == (re.findall(r"\((\w+)\)", head) or ["out"])
        assert (ours.many is not None) == ("[]" in head)
        counter = "".join(ours.many.count_from if ours.many else ())
        assert count in (ours.extras.get("count"), counter, f"{counter}.size()")
    tensors = revision.operands + revision.results
    optional = {p.name for p in tensors if p.presence == "optional"}
    assert optional == set(split(entry.get("optional", "")))
    intermediate = {r.name for r in revision.results if "intermediate" in r.traits}
    assert intermediate == set(split(entry.get("intermediate", "")))
    for key in entry.keys() - {"op", "args", "output", "optional", "intermediate"}:
        assert revision.extras[key] == entry[key]


def assert_same_compat(revision, name, entry):
    assert revision.extras.get("legacy_name", name) == re.findall(r"\w+", entry["op"])[-1]
    groups = {
        "inputs": revision.operands,
        "outputs": revision.results,
        "attrs": revision.attributes,
    }
    for group, parameters in groups.items():
        for ours in parameters:
            if ours.name in entry.get(group, {}):
                assert ours.extras.get("legacy_name", ours.name) == entry[group][ours.name]
    forms = entry.get("scalar", {}) | entry.get("int_array", {})
    for ours in revision.attributes:
        for key, value in forms.get(ours.name, {}).items():
            if key == "support_tensor":
                assert (key in ours.traits) == (value.lower() == "true")
            else:
                assert ours.extras[f"legacy_{key}"] == value
    for key in entry.keys() - {"op", "scalar", "int_array", *groups}:
        assert revision.extras[f"legacy_{key}"] == entry[key]


@pytest.mark.parametrize("name", ["ops.yaml", "fused_ops.yaml"])
def test_the_yaml_files(name, shared):
    folder = shared / "data" / "paddle"
    entries = read_yaml(folder / name)
    found = revisions(opforge.load(folder / name), [entry["op"] for entry in entries])
    for entry in entries:
        assert_same_entry(found[entry["op"]], entry)
    # An operator may be listed twice, and then the later entry counts.
    compat = {re.match(r"\w+", e["op"])[0]: e for e in read_yaml(folder / "op_compat.yaml")}
    for operator in compat.keys() & found.keys():
        assert_same_compat(found[operator], operator, compat[operator])
    for entry in read_yaml(folder / "op_version.yaml"):
        if entry["op"] in found:
            for note, version in zip(found[entry["op"]].notes, entry["version"], strict=True):
                texts = [
                    t for action in version["action"] for t in action.values() if t != "fix_bug"
                ]
                assert_mentions(note, [version["checkpoint"], *texts])
