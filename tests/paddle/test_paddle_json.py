"""The `paddle-json` target."""

import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import opforge
from opforge import model as m
from opforge._readers import paddle
from opforge._targets import paddle_json
from opforge._targets.output import Skip, TargetOptions
from tests.paddle.dumps import DUMP
from tests.support import ROOT

NAMES = ["int", "float", "string", "bool", "block id", "long"]
NAMES += [f"{name} array" for name in NAMES[:4]] + ["UNKNOWN"]


def rendered(catalog):
    *_, file = paddle_json.render(catalog, TargetOptions())
    return json.loads(file.content)


def attribute_types(catalog):
    return {(op["type"], a["name"]): a["type"] for op in rendered(catalog) for a in op["attrs"]}


def assert_comes_back(file, opforge_cli, out):
    done = opforge_cli("build", file, "-t", "paddle-json,json", "-o", out)
    assert done.returncode == 0, done.stderr
    original = json.loads(file.read_text("utf-8"), strict=False)
    original.sort(key=lambda operator: operator["type"])
    written = json.loads((out / "operators.json").read_text("utf-8"))
    # As text, so that the order of keys counts, and 1 is not `true`.
    assert json.dumps(written) == json.dumps(original)
    assert rendered(opforge.load(out / "catalog.json")) == original


def test_the_2018_dump_comes_back(shared, opforge_cli, tmp_path):
    file = shared / "data" / "paddle" / "operators-2018-02-09.json"
    assert_comes_back(file, opforge_cli, tmp_path)


def test_our_own_dump_comes_back(opforge_cli, tmp_path):
    (tmp_path / "dump.json").write_text(DUMP, "utf-8")
    assert_comes_back(tmp_path / "dump.json", opforge_cli, tmp_path / "out")


@given(st.text(min_size=1), st.text(), st.text(), st.sampled_from(NAMES))
def test_any_text_and_kind_comes_back(name, comment, remark, kind):
    variable = {"name": name, "comment": remark, "duplicable": 0, "intermediate": 1}
    attribute = {"name": f"{name}2", "type": kind, "comment": remark, "generated": 1}
    dump = [
        {
            "type": name,
            "comment": comment,
            "inputs": [variable],
            "outputs": [],
            "attrs": [attribute],
        }
    ]
    assert rendered(paddle.read_json(Path("f"), json.dumps(dump).encode())) == dump


def test_onnx_gives_the_newest_revisions(onnx_catalog):
    operators = {operator["type"]: operator for operator in rendered(onnx_catalog)}
    valid = [op.name for domain in onnx_catalog.domains for op, _ in domain.valid_in()]
    assert list(operators) == sorted(valid)
    assert [v["duplicable"] for v in operators["Loop"]["inputs"]] == [0, 0, 1]
    types = attribute_types(onnx_catalog)
    assert set(types.values()) <= set(NAMES)
    assert (types["Conv", "group"], types["Conv", "pads"]) == ("long", "int array")
    assert (types["Loop", "body"], types["Constant", "value"]) == ("block id", "UNKNOWN")
    skips = paddle_json.render(onnx_catalog, TargetOptions())
    assert Skip("Upsample", "removed from the newest opset") in skips


def test_tensorflow_and_ops_yaml_take_the_nearest_names():
    data = ROOT / "tests" / "tensorflow" / "data" / "ops.pbtxt"
    types = attribute_types(opforge.load(data, ROOT / "tests" / "paddle" / "data" / "ops.yaml"))
    expected = {
        ("Blend", "T"): "int",
        ("Defaults", "rows"): "int array",
        ("Defaults", "on_error"): "block id",
        ("Defaults", "switches"): "bool array",
        ("Defaults", "shapes"): "UNKNOWN",
        ("blend", "bias"): "float",
        ("blend", "place"): "string",
    }
    assert {key: types[key] for key in expected} == expected


def test_a_name_that_two_domains_share_is_qualified():
    operators = (m.Operator(name="Gelu", revisions=(m.Revision(since=1),)),)
    domains = tuple(m.Domain(name=name, backend="onnx", operators=operators) for name in "ab")
    assert [op["type"] for op in rendered(m.Catalog(domains=domains))] == ["Gelu", "b.Gelu"]
