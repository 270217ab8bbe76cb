"""Programs that torch.export has written, against the operators of the installed torch."""

import json

import pytest

from opforge._catalog.back_ends import BackEnd, Operators, device_runtime
from opforge._catalog.conventions import TORCH
from opforge._catalog.torch_dtypes import TORCH_DTYPES
from tests.torch.test_back_ends import CUSTOM
from tests.torch.test_commands import run

pytestmark = pytest.mark.slow

# The kernels that ExecuTorch 1.4 calls for the program `vision`.
VISION = """
    convolution.out _native_batch_norm_legit_no_training.out relu.out max_pool2d_with_indices.out
    add.out clamp.out mul.out div.out view_copy.out permute_copy.out addmm.out
    native_layer_norm.out max.dim_max _to_copy.out clone.out
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="module")
def exported(in_torch, folder):
    return in_torch("programs.py", str(folder))


@pytest.fixture
def impact(exported, folder, torch_python):
    def impact(name, *runtimes, status=1):
        options = [word for runtime in runtimes for word in ("--runtime", str(runtime))]
        options += "--python", str(torch_python), "--format", "json"
        done = run("impact", str(folder / f"{name}.pt2"), *options, status=status)
        missing = json.loads(done.stdout)["runtime"]["missing_kernels"]
        return {each["name"]: each["decomposes"] for each in missing}

    return impact


def kernels(folder, names):
    (folder / "kernels.yaml").write_text("".join(f"- op: {name}\n" for name in names))
    return folder / "kernels.yaml"


def test_inspect_counts_the_calls_that_torch_does(exported, folder):
    shown = {}
    for name, calls in exported["calls"].items():
        done = run("inspect", str(folder / f"{name}.pt2"), "--format", "json")
        shown[name] = json.loads(done.stdout)
        uses = (op for op in shown[name]["operators"] if op["domain"] in ("aten", "npu"))
        assert {f"{op['domain']}::{op['name']}": op["count"] for op in uses} == calls
    flow = shown["flow"]
    [(batch, bounds)] = flow["sizes"].items()
    assert (flow["outputs"][0]["shape"], bounds) == ([f"2*{batch}", 2], {"min": 2, "max": 64})
    assert [each["type"] for each in shown["rare-core"]["outputs"]] == ["float32", "float32", "int"]
    assert [each["elements"] for each in shown["vision"]["weights"]] == [323, 1]


def test_executorch_before_and_after_decomposing(impact, folder):
    file = kernels(folder, VISION.split())
    assert impact("vision-core", file, status=0) == {}
    before = impact("vision", file)
    assert all(before.values())
    assert {"linear", "hardswish", "dropout", "reshape"} <= before.keys()
    assert not {"relu_", "max.dim", "add.Tensor", "sym_size.int"} & before.keys()
    assert impact("vision-core", kernels(folder, VISION.split()[1:])) == {"convolution": False}


def test_control_flow_and_custom_operators(impact, folder):
    names = "view_copy.out sin.out sum.IntList_out gt.Scalar_out mul.out lt.Tensor_out add.out"
    file = kernels(folder, [*names.split(), "abs.out", "full.out"])
    assert impact("flow-core", file) == dict.fromkeys(["cos", "lgamma", "while_loop"], False)
    assert impact("rare-core", file, CUSTOM) == {"linalg_eig": False}


def test_a_device(impact):
    assert impact("flow-core", "torch/CPU", status=0) == {}
    assert impact("rare", "torch/MPS")["linalg_eigvals"] is True
    assert impact("rare-core", "torch/MPS") == {"linalg_eig": False, "scale": False}


def test_the_rules_hold_for_every_operator(installed, exported):
    operators = Operators(installed)
    aten = [key for key in operators.revisions if key[0] == "aten"]
    cpu = BackEnd(device_runtime(installed, "CPU"), operators)
    served = (key for key in aten if operators.has(key, "CPU", *TORCH.composite_kernels))
    assert [key for key in served if cpu.route(key).way == "none"] == []
    core = [key for key in aten if "core" in operators.revisions[key].tags]
    in_table = {key for key in aten if f"aten::{key[1]}" in exported["decomposed"]}
    assert all(map(operators.decomposes, in_table))
    kept = (key for key in core if key not in in_table and not key[1].startswith("sym_"))
    assert list(filter(operators.decomposes, kept)) == []
    assert {str(code): list(each) for code, each in TORCH_DTYPES.items()} == exported["dtypes"]
