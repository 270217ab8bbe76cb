"""`opforge inspect`."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.model_files.samples import dense, save_apart
from tests.sizing.holding import write

MODEL = """g (float[N, 4] x, bool c, float[] any) => (float[1, 8] y, z)
<int4[3] packed = {1, 2, 3}, string[2] words = {"ab", "c"}, bool c = {1}> {
  t = my.Twice(x)
  y = Concat <axis = 1> (t, x)
  z = If(c) <then_branch = a () => (p) { p = Neg(x) }, else_branch = b () => (q) { q = my.Odd(x) }>
}
<domain: "my", opset_import: ["" : 21]> Twice (a) => (b) { n = Neg(a)  b = Sub(a, n) }
"""


@pytest.fixture
def report(command):
    return lambda name: json.loads(command(f"inspect {name} --format json").stdout)


def test_the_report_as_json(report):
    write(MODEL)
    found = report("m.onnxtxt")
    assert (found["form"], found["opsets"]) == ("text", {"ai.onnx": 21, "my": 1})
    assert [(i["name"], i["dtype"], i["shape"], i["has_default"]) for i in found["inputs"]] == [
        ("x", "float32", ["N", 4], False),
        ("c", "bool", [], True),
        ("any", "float32", None, False),
    ]
    y = found["outputs"][0]
    assert (y["shape"], y["declared"]["shape"], y["stale"]) == (["N", 8], [1, 8], True)
    assert (found["nodes"], found["subgraphs"], found["functions"]) == (7, 2, 1)
    uses = {use["name"]: (use["count"], use["kind"]) for use in found["operators"]}
    assert next(iter(uses.items())) == ("Neg", (2, "operator"))
    assert (uses["Twice"], uses["Odd"]) == ((1, "function"), (1, "unknown"))
    assert {w["dtype"]: w["bytes"] for w in found["weights"]} == {"string": 3, "int4": 2, "bool": 1}


def test_the_report_as_text(command):
    write(MODEL)
    lines = [" ".join(line.split()) for line in command("inspect m.onnxtxt").stdout.splitlines()]
    assert {
        "any float32, of unknown rank",
        "y float32[N, 8] but declared as float32[1, 8]",
        "Operators: 7 nodes, with those of 2 subgraphs and 1 local function",
        "1 my/Odd (unknown)",
        "int4 2 B 3 elements 1 tensor",
    } <= set(lines)


def test_layers_that_are_alike_share_a_line(command):
    inputs = [f'float[P, {4 + (i == 0)}] "past.{i}.{kind}"' for i in range(6) for kind in "kv"]
    write(f"g ({', '.join(inputs)}) => () {{}}")
    printed = command("inspect m.onnxtxt").stdout
    assert printed.count("past.") == 4 and "past.{1..5}.v  float32[P, 4]" in printed
    assert command("inspect m.onnxtxt --all").stdout.count("past.") == 12


def test_no_weights_are_loaded(report):
    model = dense()
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(8_000_000, "f2"), "large"))
    onnx.save(model, "m.onnx")
    report("m.onnx")
    tracemalloc.start()
    found = report("m.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    assert [list(total.values()) for total in found["weights"]] == [
        ["float16", 1, 8_000_000, 16_000_000],
        ["float32", 2, 1800, 7200],
    ]


def test_a_missing_data_file_is_told(command, report):
    save_apart("m.onnx", "w.bin")
    Path("w.bin").unlink()
    done = command("inspect m.onnx")
    assert done.exit_code == 0 and "7.2 kB in w.bin" in done.stdout
    assert "does not exist" in report("m.onnx")["data_files"][0]["problem"]


def test_a_graph_by_itself_has_the_newest_operators(report):
    write("g (float[N] x) => (y) { y = Relu(x) }", header="")
    found = report("m.onnxtxt")
    assert (found["opsets"], found["outputs"][0]["shape"]) == ({}, ["N"])


def test_a_models_text_stays_text(command, report):
    model = dense()
    model.producer_name = model.graph.node[0].op_type = model.graph.input[0].name = "a\x1b[2J\nb"
    model.metadata_props.add(key="\x9b", value="\x1b]0;" + "long " * 99)
    model.graph.output[0].name = "XYZ"
    Path("m.onnx").write_bytes(model.SerializeToString().replace(b"XYZ", b"\xff\xfe\xfd"))
    lines = command("inspect m.onnx").stdout.split("\n")
    assert all(line.isprintable() and line[:1] != "b" and len(line) < 101 for line in lines)
    assert report("m.onnx")["producer"] == model.producer_name
