"""Reading runtime files."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from opforge import OpforgeError
from opforge import model as m
from opforge._readers.runtimes import files, read_runtime
from opforge._readers.runtimes.installed import KERNEL_LIMITS

CASES = Path(__file__).parent / "cases"
EVERY_KEY = CASES / "every_key.yaml"


def names(runtime):
    return {f"{operator.domain}/{operator.name}" for operator in runtime.operators}


def supports(runtime, name):
    return next(operator.supports for operator in runtime.operators if operator.name == name)


def test_every_key_reaches_the_record(standard):
    runtime = read_runtime(EVERY_KEY, standard)
    assert (runtime.title, runtime.evidence, runtime.ir_version) == ("npu 2.10", "measured", 8)
    assert runtime.opsets == (
        m.OpsetRange(domain="ai.onnx", first=11, last=18),
        m.OpsetRange(domain="ai.onnx.ml", last=3),
    )
    assert (runtime.dtypes, runtime.max_rank) == (("float32", "int64", "bool"), 5)
    assert (runtime.static, runtime.local_functions) == (False, False)
    assert supports(runtime, "Add") == (m.Support(),)
    assert supports(runtime, "Conv")[0].limits == (
        m.Limit(kind="dtypes", values=("float32", "float16")),
        m.Limit(kind="ranks", values=(3, 4)),
        m.Limit(kind="bounds", parameter="kernel_shape", bounds=m.Bounds(minimum=1, maximum=7)),
        m.Limit(kind="bounds", parameter="pads", bounds=m.Bounds(below="kernel_shape")),
        m.Limit(kind="constant", parameter="W"),
    )
    old, new = supports(runtime, "Resize")
    assert (old.first, old.last, new.first, new.last) == (11, 17, 18, None)
    antialias = m.Limit(kind="choices", parameter="antialias", values=(1,))
    assert new.faults == (
        m.Fault(when=(antialias,), outcome="wrong", note="it is ignored", case="resize.onnxtxt"),
    )
    assert supports(runtime, "Cast")[0].limits[0].values == ("float32", "int64")
    assert {"com.microsoft/Gelu", "ai.onnx.ml/Scaler"} <= names(runtime)
    assert [operator.name for operator in runtime.operators if operator.untested] == ["Det"]


@pytest.mark.parametrize("file", [EVERY_KEY, CASES / "small.yaml", KERNEL_LIMITS])
def test_the_json_schema_takes_sound_files(run, file):
    schema = json.loads(run("schema", "runtime").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate(yaml.safe_load(file.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"operators": {"Conv": {"rank": [4]}}}, schema)


def test_the_shipped_file_has_no_mistakes(standard):
    assert files.read_file(KERNEL_LIMITS, standard).operators


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("operators:\n  Convv:", "2:3", "did you mean `Conv`?"),
        ("operators:\n  ai.onnx.ml/Scalar:", "2:3", "did you mean `Scaler`?"),
        ("operators:\n  Conv: {rank: [4]}", "2:10", "did you mean `ranks`?"),
        ("operators:\n  Conv: {dtypes: [flaot]}", "2:19", "did you mean `float`?"),
        ("operators:\n  Conv: {constant: [w]}", "2:21", "did you mean `W`?"),
        ("operators:\n  Conv: {dtypes: {Z: float}}", "2:19", "has no input or output `Z`"),
        ("operators:\n  Conv: {ranks: [four]}", "2:18", "must be a whole number"),
        ("operators:\n  Conv: {bounds: {group: [1]}}", "2:19", "are two numbers"),
        ("operators:\n  Conv: {bounds: {group: [2, 1]}}", "2:19", "is above the greatest"),
        ("operators:\n  Conv: {bounds: {auto_pad: [1, 2]}}", "2:19", "is not a number"),
        ("operators:\n  Conv: {choices: {group: [one]}}", "2:28", "takes numbers"),
        ("operators:\n  Resize: {choices: {mode: [neerest]}}", "2:29", "did you mean `nearest`?"),
        ("operators:\n  Conv: false", "2:9", "not `false`"),
        ("operators:\n  Add:\n  ai.onnx/Add:", "3:3", "listed twice"),
        ("operators:\n  Add:\n  Add:", "3:3", "duplicate key"),
        ("opsets: {ai.onnx: [13, 11]}", "1:10", "is newer than the newest"),
        ("opsets: {ai.onnx: [11, 13, 17]}", "1:10", "two numbers"),
        ("opsets: {ai.onx: 13}", "1:10", "did you mean `ai.onnx`?"),
        ("opsets: {ai.onnx: [11, null]}", "1:10", "no newest opset"),
        ("without: [onnxrutime]", "1:11", "did you mean `onnxruntime`?"),
        ("without: [Gleu]", "1:11", "unknown operator `Gleu`"),
        ("extends: missing.yaml", "1:10", "no runtime or file `missing.yaml`"),
        ("extends: npu.yaml", "1:10", "extends this file in turn"),
        ("extends: onnx@999", "1:10", "has no opset 999"),
        ("format: 2\nnovelty: 1", "1:9", "upgrade opforge"),
        ("domain: com.acme\noperators: []", "1:1", "--source"),
        ("Add\nRelu\nMatmul", "3:1", "did you mean `MatMul`?"),
        ("# nothing\n", "1:1", "names no operator"),
    ],
)
def test_a_mistake_has_its_place(read, text, place, words):
    with pytest.raises(OpforgeError) as raised:
        read(text)
    (diagnostic,) = raised.value.diagnostics
    assert str(diagnostic).startswith(f"npu.yaml:{place}: error")
    assert words in str(diagnostic)


def test_a_list_of_names_is_a_runtime(read):
    text = "\ufeff# the device\r\nAdd\r\n\r\n Relu # also\r\ncom.microsoft.Gelu\r\nScaler\r\na.b::C"
    runtime = read(text, "device.txt")
    assert (runtime.name, runtime.opsets, runtime.ir_version) == ("device", (), None)
    assert names(runtime) == {
        *("ai.onnx/Add", "ai.onnx/Relu", "com.microsoft/Gelu", "ai.onnx.ml/Scaler", "a.b/C")
    }


def test_without_operators_a_file_is_about_the_standard(read):
    assert "ai.onnx/Conv" in names(read("opsets: [9, 11]"))
    assert names(read("operators:")) == set()


def test_extends_and_without(read):
    Path("base").mkdir()
    Path("base/old.yaml").write_text("extends: onnx@17\nwithout: [Erf, ai.onnx.ml]\nir_version: 8")
    Path("base/new.yaml").write_text(
        "extends: old.yaml\noperators: {Conv: {dtypes: [half, float]}}"
    )
    runtime = read("extends: base/new.yaml\nwithout: Relu\ndtypes: [float]\noperators: [Erf]")
    assert runtime.opsets == (m.OpsetRange(domain="ai.onnx", last=17),)
    assert runtime.ir_version == 8
    assert {"ai.onnx/Erf", "ai.onnx/Add"} <= names(runtime)
    assert not {"ai.onnx/Relu", "ai.onnx.ml/Scaler"} & names(runtime)
    assert supports(runtime, "Conv")[0].limits[0].values == ("float32",)


def test_a_file_takes_away_what_onnx_runtime_adds_and_keeps_one(read):
    runtime = read("extends: onnxruntime\nwithout: onnxruntime\noperators: [com.microsoft/Gelu]")
    assert {n for n in names(runtime) if not n.startswith("ai.onnx")} == {"com.microsoft/Gelu"}
    assert "ai.onnx/LayerNormalization" in names(runtime)
    assert "ai.onnx/SimplifiedLayerNormalization" not in names(runtime)
