"""The files of PyTorch's back ends, as sources."""

import json

import pytest

import opforge
from opforge._catalog import json_form
from tests.torch.conftest import HERE
from tests.torch.test_commands import run

ATEN, FUNCTIONS, CUSTOM = (
    str(HERE / f"data/{name}.yaml") for name in ("aten", "functions", "custom_kernels")
)
XLA = """\
backend: XLA
cpp_namespace: torch_xla
full_codegen: [add.Tensor]
ir_gen: [glance]
supported:
  - _rank
symint:
autograd: [solve]
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="kernels.yaml"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


def support(*arguments):
    rows = json.loads(run("list", *arguments, "--format", "json").stdout)
    return {row["name"]: next(iter(row["support"].values())) for row in rows}


def test_a_declared_operator_shows_its_kernel_and_does_not_decompose():
    shown = run("show", "npu::scale.out", "--source", CUSTOM).stdout
    assert "Kernels: custom_kernels.yaml (npu::scale_out)" in shown
    assert "decompos" not in shown


def test_executorchs_out_variants_serve_the_functional_operators():
    ways = support(ATEN, "--runtime", FUNCTIONS)
    assert [name for name in ways if ways[name] == "runs"] == [
        "add.Tensor",
        "add.out",
        "add_.Tensor",
    ]
    assert (ways["add.Scalar"], ways["dense"]) == ("none", "in parts")


def test_xlas_list_is_a_runtime_whose_internal_operators_show(write):
    ways = support(ATEN, write(XLA), "--runtime", "XLA")
    assert [ways[name] for name in ("_rank", "add_.Tensor", "solve", "glance")] == [
        *["runs"] * 3,
        "none",
    ]


def test_a_composite_kernel_that_calls_a_missing_out_variant_does_not_run():
    ways = support(ATEN, "--hidden", "--lacks", "MPS")
    assert (ways["_rank"], ways["add.Scalar"], ways["dense"]) == ("none", "in parts", "in parts")


def test_back_ends_get_columns_and_survive_in_a_saved_catalog(write, tmp_path):
    sources = ATEN, FUNCTIONS, CUSTOM, write(XLA)
    run("build", *sources, "-t", "site", "-o", str(tmp_path / "out"))
    page = next(tmp_path.glob("out/**/support.html")).read_text()
    for column in ("functions.yaml", "custom_kernels.yaml", "XLA", "MPS"):
        assert f'<th scope="col" data-column="{column}"' in page
    catalog = opforge.load(*sources)
    assert [domain.name for domain in catalog.domains] == ["aten", "npu"]
    assert opforge.load(write(json_form.encode(catalog).decode(), "saved.json")) == catalog


def test_a_file_may_repeat_one_of_atens_schemas(write):
    text = "- func: add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)\n"
    file = write(f"{text}  kernels: [{{kernel_name: mine}}]")
    assert support(ATEN, "--runtime", file)["add.Tensor"] == "runs"


def test_diff_needs_no_torch_and_tells_lost_kernels_and_changed_schemas(write):
    own = (HERE / "data/custom_kernels.yaml").read_text()
    old = write(f"{own}- op: _rank.values\n", "old.yaml")
    new = write(own.replace("float k", "int k") + "- op: add.out\n", "new.yaml")
    assert run("diff", old, new, status=1).stdout.splitlines()[1:] == [
        "  - aten/_rank.values: the operator",
        "  + aten/add.out: the operator",
        "  - npu/scale.out: `k` changed from `float` to `int`",
        "2 lost, 1 gained",
    ]
    run("diff", old, new, "--ignore-operator", "_*", "--ignore-operator", "npu/*")
    assert "only with another" in run("diff", old, ATEN, status=2).stderr


def test_without_schemas_the_error_says_where_to_get_them():
    assert "--python, or add a native_functions.yaml" in run("list", FUNCTIONS, status=2).stderr


META = "- op: add.out\n  kernels: [{kernel_name: k, arg_meta: {self: [T, D]}}]\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- op: add.out\n  kernel: []", ":2:3: error: unknown key `kernel`\n  hint: did you mean"),
        ("- op: add.out\n  kernels: [{kernel_nam: k}]", "did you mean `kernel_name`"),
        ("- op: add.out\n  kernels: k", "`kernels` must be a list"),
        ("- op: add.out\n- ops: sub.out", ":2:3: error: an entry needs either `op` or `func`"),
        ("- op: add.out\n- op: relu.default", "`relu.default` is no operator's name"),
        ("- op: add.out\n  kernels: [{kernel_name: k}]\n- op: add.out", "listed twice"),
        (META, "expected a name from `type_alias`"),
        (META + "  type_alias: {T: [Flaot]}\n  dim_order_alias: {D: [0]}", "did you mean `Float`"),
        (XLA.replace("supported", "suported"), ":5:1: error: unknown key `suported`"),
        (XLA.replace("backend: XLA", ""), "needs `backend`"),
        (XLA.replace("_rank", "a b"), ":6:5: error: `a b` is no operator's name"),
        ("- func: aten::f\n  inherits: aten::f\n  type_constraint: []", "ExecuTorch's edge.yaml"),
        ("# a\n- name: f(Tensor self) -> Tensor\n  self: grad", "PyTorch's derivatives.yaml"),
        ("- name: f(Tensor self) -> Tensor\n  aten: g(self)", "PyTorch's deprecated.yaml"),
        ("- tag: core\n  desc: a", "PyTorch's tags.yaml"),
        ("include_all_operators: false\noperators: {}", "a selected_operators.yaml"),
        ("PK\3\4", "take a .pt2"),
    ],
    ids=lambda value: value[-24:].encode().hex()[-8:],
)
def test_a_mistake_or_a_file_of_another_kind_is_named(write, text, words):
    assert words in run("list", ATEN, write(text), status=2).stderr


def test_an_onnx_model_is_not_judged_for_a_pytorch_back_end(write):
    model = write('<ir_version: 8, opset_import: ["" : 13]> g (float x) => (float x) {}', "m.txt")
    said = run("impact", model, "--runtime", FUNCTIONS, status=2).stderr
    assert "a list of ExecuTorch's kernels, and no ONNX runtime" in said
    assert "of a .pt2" in run("impact", model, "--runtime", "torch/MPS", status=2).stderr
