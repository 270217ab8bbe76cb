"""`impact` and `inspect` on exported programs."""

import json
import pickle
import zipfile

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import opforge
from opforge._base import limits
from opforge._models.inspect_program import summarise_program
from opforge._readers.pt2.sizes import expression_text
from tests.guards import must_see, saw
from tests.torch.pt2 import archive, graph, node, program, save, tensor
from tests.torch.test_back_ends import ATEN, CUSTOM, FUNCTIONS, XLA
from tests.torch.test_commands import run

ADD = node("aten.add.Tensor", self="x", other="x")
MODEL = "m/models/model.json"


def verdicts(model, runtime, *sources):
    found = opforge.impact(model, runtime=runtime, sources=[ATEN, *sources]).runtime
    ways = {op.name: "decomposes" if op.decomposes else "lacks" for op in found.missing_kernels}
    assert found.supported == (not ways)
    return ways | {op.name: "composite" for op in found.composite}


@pytest.mark.parametrize(
    ("target", "on_executorch", "on_mps", "on_xla"),
    [
        ("add.Tensor", None, None, None),
        ("add_.Tensor", None, None, None),
        ("add.Scalar", "lacks", "composite", "composite"),
        ("_rank.default", None, "lacks", None),
        ("glance.default", None, None, "lacks"),
        ("dense.default", "decomposes", "decomposes", "decomposes"),
        ("solve.default", "lacks", "lacks", None),
        ("solve_.default", "lacks", "lacks", None),
        ("sym_size.int", None, None, None),
        ("unheard_of.default", "lacks", "lacks", "lacks"),
    ],
)
def test_a_call_reaches_a_kernel_as_on_the_back_end(
    tmp_path, target, on_executorch, on_mps, on_xla
):
    (tmp_path / "et.yaml").write_text("- op: add.out\n- op: _rank.values\n- op: glance_copy.out")
    (tmp_path / "xla.yaml").write_text(XLA)
    model = save(tmp_path, node(f"aten.{target}", self="x"))
    runtimes = tmp_path / "et.yaml", "torch/mps", tmp_path / "xla.yaml"
    found = [verdicts(model, each).get(target.removesuffix(".default")) for each in runtimes]
    assert found == [on_executorch, on_mps, on_xla]


@pytest.mark.parametrize(
    ("inputs", "runs"),
    [
        ({"self": "x", "k": 2.0}, True),
        ({"x": "x", "factor": 2.0}, True),
        ({"self": "x", "k": "x"}, False),
        ({"self": "x"}, False),
        ({"self": "x", "k": 2.0, "more": 1}, False),
    ],
)
def test_a_custom_operator_needs_the_out_variant_with_its_arguments(tmp_path, inputs, runs):
    model = save(tmp_path, ADD, node("npu.scale.default", **inputs))
    assert verdicts(model, FUNCTIONS, CUSTOM) == ({} if runs else {"scale": "lacks"})
    both = "--runtime", FUNCTIONS, "--runtime", CUSTOM
    run("impact", str(model), *both, "--source", ATEN, status=int(not runs))


def test_subgraphs_and_wrapped_operators_are_judged(tmp_path):
    wrapper = node("higher_order.auto_functionalized_v2", op={"as_operator": "torch.ops.my.f.a"})
    loop = node(
        "higher_order.while_loop", body={"as_graph": {"name": "b", "graph": graph(wrapper)}}
    )
    cond = node("higher_order.cond", true={"as_graph": {"name": "t", "graph": graph(ADD, loop)}})
    found = opforge.impact(save(tmp_path, cond), runtime=FUNCTIONS, sources=ATEN).runtime
    assert {each.name: each.nodes[0].path for each in found.missing_kernels} == {
        "while_loop": "graph.nodes[0].t.nodes[1]",
        "f.a": "graph.nodes[0].t.nodes[1].b.nodes[0]",
    }


def test_executorch_drops_what_only_an_assertion_uses(tmp_path):
    flag = {"as_sym_bool": {"as_name": "flag"}}
    check = node("_operator.ne", flag, a=1, b=2), node("aten._assert_scalar.default", "", self=flag)
    assert verdicts(save(tmp_path, *check, ADD), FUNCTIONS) == {}
    user = node("aten.add.Tensor", self="x", other=flag)
    assert verdicts(save(tmp_path, *check, user), FUNCTIONS) == {"operator.ne": "lacks"}


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        ({}, None),
        ({"x": tensor(2, 3, dtype=5)}, "int64 for `self`"),
        ({"y": tensor(2, 3, dtype=8)}, "float32 and float64 together"),
        ({"x": tensor(2, 3, strides=(1, 2))}, "the dim order [1, 0] for `self`"),
    ],
)
def test_a_kernel_may_be_for_some_dtypes_and_dim_orders(tmp_path, tensors, words):
    (tmp_path / "k.yaml").write_text(
        "- op: add.out\n  type_alias: {T: [Float, Double]}\n  dim_order_alias: {D: [0, 1]}\n"
        "  kernels: [{kernel_name: k, arg_meta: {self: [T, D], out: [T, D]}}]"
    )
    report = opforge.impact(
        save(tmp_path, ADD, **tensors), runtime=tmp_path / "k.yaml", sources=ATEN
    )
    said = [each.message for each in report.runtime.missing_kernels]
    assert said == ([f"No kernel of `aten::add.out` takes {words}"] if words else [])


def test_every_format_says_what_is_lacking_and_what_decomposes(tmp_path):
    nodes = ADD, node("aten.add.Scalar", "[z]\x1b"), node("aten.dense.default")
    command = "impact", str(save(tmp_path, *nodes)), "--runtime", FUNCTIONS, "--source", ATEN
    text, markdown, github, data = (
        run(*command, "--all", "--format", form, status=1).stdout
        for form in ("text", "markdown", "github", "json")
    )
    line = (
        "`aten::add.Scalar`: No kernel for `aten::add.Scalar_out` (1 node: `[z]\\x1b` at net.py:7)"
    )
    assert f"Lacking\n  ! {line}\n\nLacking, but decomposes\n  `aten::dense`" in text
    assert "Runs\n  `aten::add.Tensor`" in text
    assert "lacks 2 of 3 operators, of which 1 decomposes" in markdown
    assert f"## Lacking\n\n- {line}" in markdown
    assert [row.split()[0] for row in github.splitlines()] == ["::error", "::warning", "::notice"]
    report = opforge.impact(command[1], runtime=FUNCTIONS, sources=ATEN)
    assert json.loads(data) == json.loads(msgspec.json.encode(report))
    assert [op.name for op in report.operators if op.action_needed] == ["add.Scalar", "dense"]


def test_a_name_that_no_source_has_is_reported(tmp_path):
    (tmp_path / "k.yaml").write_text("- op: ad.out")
    report = opforge.impact(save(tmp_path, ADD), runtime=tmp_path / "k.yaml", sources=ATEN)
    assert report.action_needed
    assert report.runtime.notes[0].endswith("`ad.out`; did you mean `add.out`?")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "give --runtime torch/MPS"),
        (["--runtime", "torch/MPS", "--to", "17"], "for a back end alone"),
        (["--runtime", "tract"], "no PyTorch back end `tract`"),
        (["--runtime", "torch/MSP"], "no kernel for `MSP`"),
        (["--runtime", ATEN], "--runtime torch/CPU --source"),
        (["--runtime", "torch/MPS", "--runtime", FUNCTIONS], "are not one back end"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, words):
    model = str(save(tmp_path, ADD))
    assert words in run("impact", model, *options, "--source", ATEN, status=2).stderr


def test_inspect_shows_sizes_and_counts_tied_weights_once(tmp_path):
    rows = "Mul(Integer(2), Symbol('s0', integer=True))"
    halves = {name: tensor(4, 5, dtype=6) for name in "abc"}
    content = program(ADD, ADD, weights="abc", y=tensor(rows, 3), **halves)
    stored = {"a": {"path_name": "0"}, "b": {"path_name": "0"}, "c": {"path_name": "1"}}
    members = {
        MODEL: content | {"range_constraints": {"s0": {"min_val": 2, "max_val": None}}},
        "m/data/weights/model_weights_config.json": {"config": stored},
    }
    model = str(archive(tmp_path / "any.name", members))
    text = run("inspect", model).stdout
    for part in ("y  float32[2*s0, 3]", "s0  from 2\n", "2 aten::add.Tensor", "80 B, 40 elements"):
        assert part in text
    data = json.loads(run("inspect", model, "--format", "json").stdout)
    assert (data["form"], data["sizes"]) == ("pt2", {"s0": {"min": 2, "max": None}})
    assert "take a .pt2" in run("check", model, status=2).output


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Add(Mul(Integer(-1), Symbol('a')), Integer(-3))", "-1*a - 3"),
        ("Mul(Integer(2), FloorDiv(Add(Symbol('a'), Integer(1)), Integer(3)))", "2*((a + 1)//3)"),
        ("Max(Integer(1), Symbol('u0'))", "max(1, u0)"),
        ("2*s0", "2 * s0"),
        ("(" * 900, None),
    ],
)
def test_a_symbolic_size_reads_as_arithmetic(written, shown):
    assert expression_text(written) == shown


def test_older_and_joint_archives_are_read(tmp_path):
    masked = node("aten.add.Scalar", self="x", other=float("-inf"))
    old = archive(tmp_path / "old.pt2", {"serialized_exported_program.json": program(masked)})
    assert verdicts(old, FUNCTIONS) == {"add.Scalar": "lacks"}
    members = {"m/models/a.json": program(ADD), "m/models/b.json": program(masked)}
    joint = archive(tmp_path / "joint.pt2", members, zipfile.ZIP_DEFLATED)
    assert verdicts(joint, FUNCTIONS) == {"add.Scalar": "lacks"}
    assert [each.name for each in summarise_program(str(joint)).inputs] == ["a.x", "b.x"]


def test_nothing_is_unpickled_or_evaluated(tmp_path):
    marker = tmp_path / "marker"

    class Marking:
        def __reduce__(self):
            return open, (str(marker), "w")

    members = {
        MODEL: program(ADD, x=tensor(f"open({str(marker)!r}, 'w')")),
        "m/data/sample_inputs/model.pt": pickle.dumps(Marking()),
    }
    model = archive(tmp_path / "m.pt2", members)
    assert verdicts(model, FUNCTIONS) == {}
    run("inspect", str(model))
    assert not marker.exists()


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"m/data.pkl": ""}, "a pickle that `torch.save` wrote"),
        ({"m/data.pkl": "", "m/constants.pkl": ""}, "a TorchScript archive"),
        ({"m/data/aotinductor/model/a.so": ""}, "an AOTInductor package"),
        ({"a.txt": ""}, "it has no models/model.json"),
        ({MODEL: "{\n?"}, "model.json` in it is not valid JSON: Expecting property name"),
        ({MODEL: "[" * 100_000}, "nested too deeply"),
        ({MODEL: program({"target": 1})}, "at `$.graph_module.graph.nodes[0].target`"),
        ({MODEL: {"schema_version": {"major": 9}}}, "its schema has version 9"),
    ],
    ids=range(8),
)
def test_another_archive_is_refused(tmp_path, members, words):
    assert words in run("inspect", str(archive(tmp_path / "m.pt2", members)), status=2).stderr


def test_a_huge_archive_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    model = str(archive(tmp_path / "m.pt2", {MODEL: " " * 2**21}, zipfile.ZIP_DEFLATED))
    packed = str(archive(tmp_path / "b.pt2", {MODEL: "{}"}, zipfile.ZIP_BZIP2))
    monkeypatch.setattr(limits, "PROGRAM_BYTES", limits.MIB)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    assert "larger than the limit of 1 MiB" in run("inspect", model, status=2).stderr
    assert "packed in a way" in run("inspect", packed, status=2).stderr


@must_see("read", "refused")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_archive_is_read_or_refused(tmp_path, share, noise, length):
    model = archive(tmp_path / "m.pt2", {MODEL: program(ADD)}, zipfile.ZIP_DEFLATED)
    data = model.read_bytes()
    at = int(share * len(data))
    model.write_bytes(data[:at] + noise + data[at + length :])
    try:
        assert [use.name for use in summarise_program(str(model)).operators] == ["add.Tensor"]
        saw("read")
    except opforge.OpforgeError as error:
        assert str(error).startswith(f"{model}: error: ")
        saw("refused")
