"""The rules of ONNX's IR that no operator's schema states."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from opforge._catalog.dtypes import DTYPES
from opforge._models.check import check_file
from tests.changes import building
from tests.check.marked import assert_one_problem, check

CASES = sorted((Path(__file__).parent / "cases").iterdir())
FUNCTION = '<domain: "my", opset_import: ["" : 21]>'


def versioned(version, rest):
    return f'<ir_version: {version}, opset_import: ["" : 21, "my" : 1]>\n{rest}'


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_each_case_gives_what_its_first_line_says(standard, file):
    severities = {problem.severity for problem in check_file(str(file), standard)}
    verdict = "error" if "error" in severities else "warning" if severities else "clean"
    assert file.read_text("utf-8").startswith(f"# {verdict}:")


@pytest.mark.parametrize(
    ("marked", "said"),
    [
        (versioned(8, "g (float x) => () { ^y = Cast <to = 17> (x) }"), "needs IR version 9"),
        (versioned(7, "g (^optional(float) x) => () {}"), "an optional type needs IR version 8"),
        (versioned(7, f"g () => () {{}}\n{FUNCTION} ^F () => () {{}}"), "a local function"),
        (versioned(9, "g (^int4 x, bfloat16 y, uint4 z) => () {}"), "set `ir_version: 10`"),
        ('<^ir_version: 99, opset_import: ["" : 13]> g () => () {}', "set `ir_version: 7`"),
    ],
)
def test_the_ir_version_has_what_the_model_uses(standard, marked, said):
    assert_one_problem(marked, standard, "ir-version", said)


def check_binary(model, folder, catalog):
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return check_file(str(folder / "m.onnx"), catalog)


def with_weight(**fields):
    model = building.model(21, "y = Identity(w)")
    model.graph.initializer.add(name="w", **{"data_type": 1} | fields)
    return model


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"dims": [3], "float_data": [1, 2]}, "takes 3 values, but it has 2"),
        ({"dims": [3], "raw_data": bytes(8)}, "takes 12 bytes, but it has 8"),
        ({"dims": [9000], "raw_data": bytes(9000)}, "takes 36,000 bytes, but it has 9,000"),
        ({"dims": [9000], "float_data": [0] * 9001}, "takes 9,000 values, but it has 9,001"),
        ({"dims": [2]}, "takes 2 values, but it has 0"),
        ({"dims": [1], "int64_data": [1]}, "belongs in `float_data`, not in `int64_data`"),
        ({"dims": [1], "float_data": [1], "raw_data": bytes(4)}, "has its data twice"),
        ({"dims": [-1]}, "no size can be negative"),
        ({"data_type": 0}, "the code of no dtype"),
    ],
)
def test_data_that_does_not_fit(standard, tmp_path, fields, said):
    (problem,) = check_binary(with_weight(**fields), tmp_path, standard)
    assert (problem.rule, said in problem.message) == ("tensor-data", True), problem.message


@pytest.mark.parametrize("count", [0, 1, 5, 5001])
def test_what_onnx_writes_fits(standard, tmp_path, count):
    model = onnx.helper.make_model(onnx.GraphProto(name="g"))
    for dtype in (dtype for dtype in DTYPES if dtype.code in onnx.TensorProto.DataType.values()):
        is_text = dtype.name == "string"
        array = np.full(
            count, "a" if is_text else 1, onnx.helper.tensor_dtype_to_np_dtype(dtype.code)
        )
        listed = onnx.helper.make_tensor(f"listed {dtype.name}", dtype.code, [count], array)
        model.graph.initializer.extend([listed, onnx.numpy_helper.from_array(array, dtype.name)])
    assert check_binary(model, tmp_path, standard) == []


def external(*entries):
    weights = ", ".join(f"float[4] w{index} = [{entry}]" for index, entry in enumerate(entries))
    total = ", ".join(f"w{index}" for index in range(len(entries)))
    return versioned(10, f"g () => () <^{weights}> {{ y = Sum({total}) }}")


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        (['"location": "gone.bin"'] * 3, "`gone.bin`, which does not exist"),
        (['"location": "w.bin", "offset": "8"'], "ends at byte 24 of `w.bin`, which has only 20"),
        (['"location": "w.bin", "length": "8"'], "its dtype and shape take 16 bytes"),
        (['"location": "w.bin", "offset": "-4"'], "no count of bytes"),
        (['"location": "../w.bin"'], "outside the model's folder"),
        (['"location": "."'], "is not a file"),
        (['"offset": "0"'], "has no `location`"),
    ],
)
def test_external_data(standard, tmp_path, entries, said):
    (tmp_path / "w.bin").write_bytes(bytes(20))
    problem = assert_one_problem(external(*entries), standard, "external-data", said, tmp_path)
    assert problem.severity == "error"


def test_external_data_that_is_there_passes(standard, tmp_path):
    (tmp_path / "w.bin").write_bytes(bytes(20))
    source = external('"location": "w.bin", "offset": "4", "length": "16"').replace("^", "")
    assert check(source, standard, tmp_path) == []


def test_the_data_of_an_unused_initializer_is_only_a_warning(standard, tmp_path):
    source = external('"location": "gone.bin"').replace("y = Sum(w0)", "")
    assert assert_one_problem(source, standard, "external-data", "", tmp_path).severity == "warning"
