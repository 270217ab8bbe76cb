"""The generated package gives torch's results, and its types are those of the results."""

import ast
import json
import subprocess
import sys

import pytest

from opforge._build import pipeline
from opforge._build.targets import TARGETS
from opforge._catalog import selection
from opforge._targets.output import TargetOptions
from tests.torch.conftest import HERE
from tests.typescript.packages import compile_package

PRELUDE = """\
from typing import assert_type
import torch
from ops import aten, team
def x() -> torch.Tensor: return torch.tensor([[0.1, 0.7], [0.4, 0.2]])
"""
# With those made from the schemas, they have each kind of argument and result.
CALLS = [
    "aten.add.Tensor(x(), x(), alpha=2)",
    "aten.add.Tensor(self=x(), other=2)",
    "aten.add.out(x(), x(), out=x())",
    "aten.add_.Scalar(x(), 1)",
    "aten.relu(x())",
    "aten.__and__.Tensor(x() > 0, x() > 0.3)",
    "aten.max(x())",
    "aten.max(x(), 1)",
    "aten.max(x(), x())",
    "aten.sum.dim_IntList(x(), 0, dtype=torch.float64)",
    "aten.max_pool2d.default(x()[None], 2)",
    "aten.view.default(x(), (x().size(0), -1))",
    "aten.split.Tensor(x(), 1)",
    "aten.index.Tensor(x(), [None, torch.tensor([1])])",
    "aten.gelu.default(x(), approximate='tanh')",
    "aten.ones.default([2], device='cpu', layout=torch.strided)",
    "aten.zeros.default([2], device=torch.device('cpu'))",
    "aten.clone.default(x(), memory_format=torch.contiguous_format)",
    "aten.rand.generator([2], generator=torch.Generator())",
    "aten.random.from_(x(), 0, 5)",
    "aten.uniform.default(x(), 0, to=2)",
    "aten.native_layer_norm.default(x(), [2], None, None, 1e-5)",
    "aten.complex.default(x(), x())",
    "aten.mul.Scalar(x(), 1j)",
    "aten.upsample_nearest1d.vec(x()[None], None, [2.0])",
    "aten.gradient.scalarrayint(x(), spacing=[1, 2.5])",
    "aten.histogramdd.default(x(), [2, 2])",
    "aten.split_copy.Tensor_out(x(), 2, out=[x()])",
    "aten.equal.default(x(), x())",
    "aten.size.int(x(), 0)",
    "aten.result_type.Tensor(x(), x())",
    "aten.set_.source_Storage(x(), x().untyped_storage())",
]
MISTAKES = [
    "aten.rellu(x())",
    "aten.add.Tensr(x(), x())",
    "aten.add.default(x(), x())",
    "aten.relu.default('x')",
    "aten.relu('x')",
    "aten.relu.default()",
    "aten.relu.default(x(), x())",
    "aten.add.Tensor(x(), x(), 2)",
    "aten.add.Tensor(x(), x(), beta=2)",
    "aten.add.out(x(), x())",
    "aten.eq.Tensor(x(), 1)",
    "aten.cat.default([1, 2])",
    "aten.flip.default(x(), 0)",
    "aten.softmax.int(x(), 0.5)",
    "aten.softmax.int(x(), 0, 'float32')",
    "aten.conv1d.default(x()[None], x()[None], None, 1)",
    "aten.native_layer_norm.default(x(), [2], eps=1e-5)",
    "a, b, c = aten.max.dim(x(), 0)",
    "d, e = aten.native_layer_norm(x(), [2], None, None, 1e-5)",
    "team.scale(x(), 'twice')",
]


def build(catalog, folder, *targets):
    return pipeline.build(catalog, folder, targets, TargetOptions())


@pytest.fixture(scope="module")
def project(installed, custom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    build(selection.merge([selection.without_hidden(installed), custom]), folder, "python")
    return folder / "python"


@pytest.fixture(scope="module")
def ran(installed, project, in_torch):
    overloads = [
        operator.name
        for operator in installed.domain("aten").operators
        if {"pointwise", "reduction", "view_copy"} & set(operator.latest.tags)
        and not operator.name.startswith("_")
    ]
    request = {"prelude": PRELUDE, "calls": CALLS, "overloads": overloads, "mistakes": MISTAKES}
    return in_torch("calls.py", request, [project])


@pytest.mark.slow
def test_overloads_give_torchs_results_and_mistakes_fail(ran):
    print(len(ran["types"]), "calls agree")
    assert len(ran["types"]) >= 400
    assert ran["refused"] == MISTAKES


@pytest.mark.slow
def test_autograd_export_and_compile(project, in_torch):
    answer = in_torch("tracing.py", path=[project, HERE / "data"])
    assert answer["exported"] == ["aten.relu.default", "aten.add.Tensor", "team.scale.default"]
    assert (answer["gradient"], answer["same"]) == ([-2, 4], True)
    assert "first import the module" in answer["unregistered"]
    for doc, words in zip(
        answer["docs"], ["`torch.add`", "Mutates `out`", "Multiplies"], strict=True
    ):
        assert words in doc


def mypy(project, python):
    options = ["--strict", "--output=json", f"--python-executable={python}"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "--follow-imports=silent", "."],
        cwd=project,
        capture_output=True,
        text=True,
    )
    found = [json.loads(line) for line in done.stdout.splitlines() if line]
    return [(f["file"], f["line"], f["message"]) for f in found if f["severity"] == "error"]


def pyright(project, python):
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", python]
    # It would take a minute over the whole stub of aten.
    command += ["correct.py", "mistakes.py", "ops/team.pyi", "ops/prims.pyi"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    return [
        (
            found["file"].removeprefix(f"{project}/"),
            found["range"]["start"]["line"] + 1,
            found["message"],
        )
        for found in json.loads(done.stdout)["generalDiagnostics"]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("checker", [mypy, pyright])
def test_checkers_flag_each_mistake_and_nothing_else(
    checker, project, ran, torch_python, monkeypatch
):
    correct = [f"assert_type({call}, {type_})" for call, type_ in ran["types"].items()]
    correct += [
        "assert_type(team.scale(x(), 3, shift=1), torch.Tensor)",
        "team.fill.rows(x(), None)",
        "target: torch._ops.OpOverload = aten.add.Tensor",
        "print(aten.item(x()) > 0, aten.add.overloads(), aten.add.Tensor.tags)",
        "from torch._decomp import get_decompositions, remove_decompositions",
        "table = get_decompositions([aten.addmm])",
        "remove_decompositions(table, [aten.addmm, aten.add.Tensor, team.scale])",
        "several = [aten.addmm, aten.gelu]",
        "get_decompositions(several)",
        "packet: torch._ops.OpOverloadPacket = aten.add",
    ]
    (project / "correct.py").write_text(PRELUDE + "\n".join(correct) + "\n")
    (project / "mistakes.py").write_text(PRELUDE + "\n".join(MISTAKES) + "\n")
    # The environment of torch has no opforge.
    monkeypatch.setenv("PYTHONPATH", str(HERE.parent.parent / "src"))
    found = checker(project, torch_python)
    assert [finding for finding in found if finding[0] != "mistakes.py"][:20] == []
    first = PRELUDE.count("\n") + 1
    assert {line for _, line, _ in found} == set(range(first, first + len(MISTAKES)))


def test_other_targets_do_what_they_can_and_say_what_they_leave_out(small, tmp_path):
    results = build(small, tmp_path, *TARGETS)
    skipped = {result.target: [skip.subject for skip in result.skipped] for result in results}
    assert [name for name in skipped if "aten" in skipped[name]] == [
        "paddle-json",
        "onnxscript",
        "typescript",
        "cpp",
        "rust",
    ]
    dumped = {op["type"]: op for op in json.loads((tmp_path / "operators.json").read_bytes())}
    assert [(slot["name"], slot["duplicable"]) for slot in dumped["pieces"]["outputs"]] == [
        ("result", 1)
    ]
    assert ast.parse((tmp_path / "python/ops/aten.pyi").read_bytes())


@pytest.mark.slow
def test_the_typescript_package_compiles(installed, tmp_path):
    build(installed, tmp_path, "typescript")
    compile_package(tmp_path / "typescript")
