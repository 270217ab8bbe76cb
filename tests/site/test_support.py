"""Runtime files as sources: the verdicts, the support page, and `list`."""

import json
import random
import re

import onnx
import pytest
from msgspec.structs import replace

import opforge
from opforge._catalog import json_form
from opforge._catalog.data_parameters import deciding_parameters
from opforge._catalog.dtypes import DTYPES
from opforge._pages.columns import Columns
from opforge._pages.kernels import Kernels
from opforge._pages.support import support_page
from opforge._readers.runtimes.as_source import read_runtimes, with_runtimes
from opforge._targets import site as target
from opforge._targets.output import TargetOptions

NOTE = "<img src=x onerror=alert(1)> *a* `b` &amp; </td>"
CASE = f"""# found Z = {NOTE} {"[1234567890, 1], " * 20}
<ir_version: 8, opset_import: ["" : 14]>
case (int64[2] X) => (int64[2] Z) {{ Z = Mul(X, X) }}
"""
FILES = {
    "npu.yaml": f"""
runtime: npu
version: "2.1"
note: "{NOTE}"
opsets: {{ai.onnx: [11, 19]}}
operators:
  Abs: {{opsets: [null, 15]}}
  Conv: {{dtypes: [float], ranks: [4]}}
  Mul:
    except: [{{dtypes: [int64], values: large, outcome: wrong, note: "{NOTE}", case: mul.onnxtxt}}]
  Neg: {{except: [{{dtypes: [int8]}}]}}
  QuantizeLinear: {{dtypes: {{y: [int8]}}}}
  ReduceSum: {{constant: [axes]}}
  Relu:
  Resize: {{choices: {{mode: [nearest, linear]}}}}
untested: [If]
""",
    "dsp.yaml": "dtypes: [float, int64]\noperators: [Abs, Equal, Mul, Relu]\n",
    "tiny.txt": "# what it has\nRelu\nAbs  # too\n",
}
NATIVE = """
- func: everywhere(Tensor self) -> Tensor
  dispatch: {"CPU, CUDA, MPS": f}
  tags: core
- func: composed(Tensor self) -> Tensor
  tags: core
- func: lacking(Tensor self) -> Tensor
  dispatch: {"CPU, CUDA": f}
  tags: core
- func: untagged(Tensor self) -> Tensor
  dispatch: {CPU: f}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtimes")
    for name, text in {**FILES, "native.yaml": NATIVE, "mul.onnxtxt": CASE}.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def catalog(folder):
    """With a few operators only, so that its site is quick to build."""
    whole = opforge.load(*(folder / name for name in FILES))
    names = {op.name for runtime in whole.runtimes for op in runtime.operators} | {"Cos"}
    standard = whole.domains[0]
    operators = tuple(op for op in standard.operators if op.name in names)
    return replace(whole, domains=(replace(standard, operators=operators),))


def rendered(catalog):
    return {file.path: file.content for file in target.render(catalog, TargetOptions())}


def verdict(catalog, runtime, name, opset):
    columns, domain = Columns(catalog, Kernels(catalog)), catalog.domains[0]
    column = next(column for column in columns.runtimes if column.key == runtime)
    operator = domain.operator(name)
    (spans,) = columns.spans([column], domain, operator, operator.at(opset))
    return next(span.verdict for span in spans if span.first <= opset <= span.last)


@pytest.mark.parametrize(
    ("runtime", "name", "opset", "way", "said"),
    [
        ("npu", "Relu", 14, "kernel", []),
        ("npu", "Relu", 20, "none", ["It takes opsets 11 to 19."]),
        ("npu", "Abs", 15, "kernel", []),
        ("npu", "Abs", 16, "none", []),
        ("npu", "Conv", 13, "limited", ["Only where the rank is 4"]),
        ("npu", "ReduceSum", 11, "kernel", []),
        ("npu", "ReduceSum", 13, "limited", ["Only where axes is a constant"]),
        ("npu", "Resize", 13, "limited", ['Only where mode is "nearest" or "linear"']),
        ("npu", "Neg", 13, "kernel", ["Refused where the dtype is int8"]),
        ("npu", "If", 13, "untested", []),
        ("npu", "Cos", 13, "none", []),
        ("dsp", "Equal", 13, "none", []),
        ("tiny", "Abs", 13, "kernel", []),
    ],
)
def test_verdicts(catalog, runtime, name, opset, way, said):
    found = verdict(catalog, runtime, name, opset)
    assert (found.way, [str(remark) for remark in found.remarks]) == (way, said)


def test_a_fault_of_one_dtype_leaves_the_others_alone(catalog):
    ways = verdict(catalog, "npu", "Mul", 14).ways
    assert (ways["int64"], ways["int32"]) == ("wrong", "kernel")
    assert "int8" not in verdict(catalog, "npu", "Neg", 13).ways
    assert list(verdict(catalog, "npu", "QuantizeLinear", 13).ways) == ["int8", "int32", "float32"]


@pytest.mark.parametrize(
    ("name", "dtype", "parameter"),
    [
        ("QuantizeLinear", "float32", "x"),
        ("QuantizeLinear", "int8", "y"),
        ("DequantizeLinear", "float32", "y"),
        ("NonMaxSuppression", "float32", "boxes"),
        ("HannWindow", "float32", "output"),
        ("MelWeightMatrix", "float64", "output"),
        ("QLinearConv", "int8", "x"),
        ("OneHot", "float32", "output"),
        ("Gather", "int64", "data"),
        ("Where", "bool", "output"),
        ("And", "bool", "A"),
        ("Attention", "int8", None),
        ("NonMaxSuppression", "int64", None),
    ],
)
def test_the_parameter_that_a_dtype_means(onnx_catalog, name, dtype, parameter):
    found = deciding_parameters(onnx_catalog.operator(name).latest).get(dtype)
    assert (found and found.name) == parameter


def test_the_page_agrees_with_the_judge_of_nodes(catalog, tmp_path):
    draw, dtypes = random.Random(0), ["float32", "float16", "int32", "int64"]
    codes, seen = {dtype.name: dtype.code for dtype in DTYPES}, set()
    for _ in range(40):
        name, dtype = draw.choice(["Abs", "Equal", "Mul"]), draw.choice(dtypes)
        entries = [
            {
                **draw.choice([{}, {"dtypes": draw.sample(dtypes, 3)}]),
                **draw.choice([{}, {}, {"opsets": [draw.choice([13, 15]), None]}]),
                **draw.choice([{}, {"except": [{"dtypes": draw.sample(dtypes, 1)}]}]),
            }
            for _ in range(draw.randint(1, 2))
        ]
        general = draw.choice([{}, {"dtypes": draw.sample([*dtypes, "bool"], 3)}])
        (tmp_path / "r.yaml").write_text(json.dumps({**general, "operators": {name: entries}}))
        (runtime,) = read_runtimes(catalog, [tmp_path / "r.yaml"], None)
        found = verdict(with_runtimes(catalog, [runtime]), "r", name, 14)
        x = onnx.helper.make_tensor_value_info("x", codes[dtype], [2])
        y = onnx.helper.make_tensor_value_info(
            "y", codes["bool" if name == "Equal" else dtype], [2]
        )
        node = onnx.helper.make_node(name, ["x"] * (1 + (name != "Abs")), ["y"])
        model = onnx.helper.make_model(
            onnx.helper.make_graph([node], "g", [x], [y]),
            opset_imports=[onnx.helper.make_opsetid("", 14)],
        )
        runs = opforge.impact(model, runtime=runtime).runtime.supported
        assert (dtype in (found.ways or ())) == runs, (name, dtype, general, entries)
        seen.add(runs)
    assert seen == {True, False}


def test_a_saved_catalog_gives_the_same_site(catalog):
    saved = json_form.decode(json_form.encode(catalog).decode(), "catalog.json")
    assert saved.runtimes == catalog.runtimes
    assert rendered(saved) == rendered(catalog)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mul.onnxtxt", CASE),
        ("../outside.onnxtxt", ""),
        ("link.onnxtxt", ""),
        ("notes.txt", ""),
        ("absent.onnxtxt", ""),
        (".", ""),
    ],
)
def test_only_a_model_beside_its_runtime_file_is_published(catalog, tmp_path, name, text):
    base = tmp_path / "base"
    base.mkdir()
    for file in (base / "mul.onnxtxt", tmp_path / "outside.onnxtxt"):
        file.write_text(CASE)
    (base / "link.onnxtxt").symlink_to(tmp_path / "outside.onnxtxt")
    (base / "notes.txt").write_text("Private")
    (base / "r.yaml").write_text(f"operators: {{Mul: {{except: [{{ranks: [1], case: {name}}}]}}}}")
    (tmp_path / "r.yaml").write_text("extends: base/r.yaml")
    (runtime,) = read_runtimes(catalog, [tmp_path / "r.yaml"], None)
    (remark,) = verdict(with_runtimes(catalog, [runtime]), "r", "Mul", 14).remarks
    assert (remark.case, remark.case_text) == (name, text)


def test_a_file_may_name_what_the_chosen_opset_lacks(tmp_path):
    (tmp_path / "r.yaml").write_text("operators: {Gelu: , Resize: {choices: {antialias: [0]}}}")
    catalog = opforge.load("onnx@13", tmp_path / "r.yaml")
    assert verdict(catalog, "r", "Resize", 13).way == "kernel"


def test_beside_a_file_onnxruntime_shows_its_limits_too(folder):
    catalog = opforge.load("onnxruntime", folder / "npu.yaml")
    columns = Columns(catalog, Kernels(catalog)).of(catalog.domains[0])
    assert [column.key for column in columns] == ["onnxruntime", "npu"]
    (table, *_) = support_page(catalog, Columns(catalog, Kernels(catalog))).sections[0].tables
    assert not any(row.others for row in table.rows)
    said = verdict(catalog, "onnxruntime", "AveragePool", 19).lines()
    assert "Only where pads is below kernel_shape" in said
    # It has no kernel for this, but casts around the one for float32.
    assert "float16" in verdict(catalog, "onnxruntime", "Acos", 19).ways


def test_two_releases_of_a_runtime_are_two_columns(catalog):
    npu = catalog.runtimes[0]
    both = with_runtimes(catalog, [replace(npu, version="3"), replace(npu, note="")])
    keys = [column.key for column in Columns(both, Kernels(both)).runtimes]
    assert keys == ["npu-2.1", "dsp", "tiny", "npu-3", "npu-2.1-2"]


def test_mistakes_in_a_source_are_located(tmp_path):
    (tmp_path / "r.yaml").write_text("runtime: r\noperators:\n  Rellu:\n")
    with pytest.raises(opforge.OpforgeError, match=r"(?s)r\.yaml:3:3.*Relu"):
        opforge.load(tmp_path / "r.yaml")
    with pytest.raises(opforge.OpforgeError, match="onnx@13 tensorrt"):
        opforge.load("tensorrt@13")


def test_list_says_which_core_operators_a_device_lacks(folder, opforge_cli):
    result = opforge_cli("list", folder / "native.yaml", "--tag", "core", "--lacks", "mps")
    assert [re.split("  +", line)[1::3] for line in result.stdout.splitlines()] == [
        ["NAME", "MPS"],
        ["composed", "in parts"],
        ["lacking", "none"],
    ]


def test_list_judges_a_runtime_in_its_newest_opset(folder, opforge_cli):
    options = "--kernel", folder / "npu.yaml", "--lacks", "tiny", "--runtime", "npu"
    result = opforge_cli("list", folder / "tiny.txt", *options, "--format", "json")
    rows = {row["name"]: (row["since"], row["support"]) for row in json.loads(result.stdout)}
    assert list(rows) == ["Conv", "Mul", "Neg", "QuantizeLinear", "ReduceSum", "Resize"]
    assert rows["Conv"] == (11, {"tiny": "none", "npu": "with limits"})


def test_show_has_the_rows(folder, opforge_cli):
    text = opforge_cli("show", "Conv@13", "--source", folder / "npu.yaml").stdout
    assert "On npu 2.1, opsets 11 to 19\n  With limits: float32\n  Only where the rank is 4" in text
