"""`migrate --runtime`, `--without` and `--bodies`."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opforge
from opforge import OpforgeError
from opforge import model as m
from opforge._onnx.sizing.fixing import fix_sizes
from opforge._onnx.structure import all_nodes, imports_of
from tests.changes.running import on_reference, on_runtime, random_feeds, same
from tests.support import ROOT

CASES = Path(__file__).parent / "cases"
SMALL = CASES / "small.yaml"
ACME = ROOT / "examples/acme/operators.yaml"


def text(opset, nodes, signature="(float[N,4] x) => (float[N,4] y)", imports="", functions=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>'
    return f"{header}\ng {signature} {{\n{nodes}\n}}\n{functions}"


def parsed(*arguments, **options):
    return onnx.parser.parse_model(text(*arguments, **options))


def operators(model):
    return [node.op_type for node in all_nodes(model.graph.node)]


def fitted(model, **options):
    """The result, which computes the same and which `impact` passes."""
    result = opforge.migrate(model, **options)
    feeds = random_feeds(model)
    assert same(on_runtime(result, feeds), on_runtime(model, feeds))
    assert not opforge.impact(result, **options).action_needed
    return result


@pytest.mark.parametrize(("opset", "picked"), [(9, 11), (12, 12), (21, 13)])
def test_the_opset_is_the_nearest(opset, picked):
    result = fitted(parsed(opset, "y = Relu(x)"), runtime=SMALL)
    assert (imports_of(result), result.ir_version <= 7) == ({"ai.onnx": picked}, True)


def test_only_nodes_that_do_not_fit_are_rewritten():
    model = parsed(17, "a = Relu(x)\nb = HardSwish(a)\ny = Tanh(b)")
    result = fitted(model, runtime=SMALL)
    assert (result.graph.node[0], result.graph.node[-1]) == tuple(model.graph.node)[::2]
    assert "HardSwish" not in operators(result)


def test_a_newer_opset_is_picked_for_a_fused_operator_and_no_newer_than_it_takes():
    model = parsed(
        14, "y = LayerNormalization(x, s)", "(float[N,4] x, float[4] s) => (float[N,4] y)"
    )
    result = fitted(model, runtime="onnx@21")
    assert (imports_of(result), operators(result)) == ({"ai.onnx": 17}, ["LayerNormalization"])


def test_the_opset_moves_to_where_the_runtime_has_the_operator(read):
    runtime = read("opsets: [11, 18]\noperators: {Det: {opsets: [11, 15]}}")
    result = fitted(parsed(18, "y = Det(x)", "(float[2,2] x) => (float y)"), runtime=runtime)
    assert imports_of(result) == {"ai.onnx": 15}


def test_a_list_of_names_keeps_the_opset(read):
    runtime = read("Mul\nHardSigmoid\nConstant", "list.txt")
    result = fitted(parsed(14, "y = HardSwish(x)"), runtime=runtime)
    assert (imports_of(result), operators(result)) == ({"ai.onnx": 14}, ["HardSigmoid", "Mul"])


@pytest.mark.parametrize("name", ["onnxruntime", "com.microsoft", "Gelu", "com.microsoft.Gelu"])
def test_without_alone_keeps_the_opset_and_drops_the_import(name):
    model = parsed(15, "y = com.microsoft.Gelu(x)", imports=', "com.microsoft" : 1')
    assert imports_of(fitted(model, without=name)) == {"ai.onnx": 15}


def test_a_declared_shape_that_is_wrong_is_dropped():
    model = parsed(14, "a = Relu(x)\ny = HardSwish(a)")
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("a", 1, []))
    onnx.checker.check_model(opforge.migrate(model, runtime=SMALL), full_check=True)


def test_without_leaves_unknown_operators_alone():
    model = parsed(14, "a = my.Op(x)\ny = HardSwish(x)", imports=', "my" : 1')
    assert "Op" in operators(opforge.migrate(model, without=["HardSwish"]))


FUNCTION = '<domain: "my", opset_import: ["" : 17]> F (x) => (y) { y = HardSwish(x) }'


@pytest.mark.parametrize(("runtime", "kept"), [(SMALL, 0), ("onnx@13", 1)])
def test_functions_are_inlined_only_for_a_runtime_that_calls_none(runtime, kept):
    model = parsed(17, "y = my.F(x)", imports=', "my" : 1', functions=FUNCTION)
    assert len(fitted(model, runtime=runtime).functions) == kept


OWN = text(17, "y = com.acme.ScaledRelu <alpha = 2.0> (x)", imports=', "com.acme" : 1')


@pytest.mark.parametrize(
    ("words", "stays", "functions"),
    [
        (["--runtime", "onnxruntime"], False, 0),
        (["--without", "com.acme"], False, 0),
        (["--runtime", "onnxruntime", "--bodies"], True, 1),
        (["--bodies"], True, 1),
        (["--bodies", "--to", 13], True, 1),
        (["--bodies", "--runtime", SMALL], False, 0),
    ],
)
def test_a_teams_operator_gives_way_to_its_body_or_gets_it(run, words, stays, functions):
    Path("m.onnxtxt").write_text(OWN)
    done = run("migrate", "m.onnxtxt", "out.onnx", "--source", ACME, "--no-verify", *words)
    assert done.exit_code == 0, done.output
    result = onnx.load("out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert ("ScaledRelu" in operators(result), len(result.functions)) == (stays, functions)
    x = np.float32([[-1, 0, 1, 3]])
    assert on_runtime(result, {"x": x})[0].tolist() == [[0, 0, 2, 6]]


@pytest.mark.slow
def test_an_added_body_is_verified_in_the_opset_that_it_comes_to(run):
    Path("m.onnxtxt").write_text(OWN)
    words = "--source", ACME, "--bodies", "--to", 13, "--format", "json"
    report = json.loads(run("migrate", "m.onnxtxt", "out.onnx", *words).stdout)
    assert (report["verdict"], report["outputs"][0]["equal"]) == ("equal", True)
    assert [
        (r["operator"], r["function"], r["line"], r["verdict"]) for r in report["rewrites"]
    ] == [("CastLike", "ScaledRelu", None, "equal")]


def test_a_mistake_in_fixing_sizes_would_be_caught(run, monkeypatch):
    def spoil(model, catalog, sizes):
        fix_sizes(model, catalog, sizes)
        model.graph.node[0].op_type = "Abs"

    monkeypatch.setattr("opforge._models.fitting.steps.fix_sizes", spoil)
    Path("r.yaml").write_text("static: true")
    Path("m.onnxtxt").write_text(text(17, "y = Relu(x)"))
    done = run("migrate", "m.onnxtxt", "out.onnx", "--runtime", "r.yaml", "--dim", "N=8")
    assert (done.exit_code, "computes something else" in done.stdout) == (1, True)


def test_a_teams_operator_stays_bare_where_the_runtime_has_it(read):
    runtime = read("extends: onnx@17\noperators: [com.acme/ScaledRelu]")
    model = onnx.parser.parse_model(OWN)
    result = opforge.migrate(model, runtime=runtime, bodies=True, sources=ACME)
    assert (operators(result), len(result.functions)) == (["ScaledRelu"], 0)


def test_a_node_that_cannot_fit_is_listed_with_what_it_would_need(run):
    Path("m.onnxtxt").write_text(text(20, "a = Relu(x)\ny = Gelu(a)"))
    words = "migrate", "m.onnxtxt", "out.onnx", "--runtime", SMALL, "--without", "Erf"
    done = run(*words)
    assert (done.exit_code, Path("out.onnx").exists()) == (1, False)
    assert all(said in done.stdout for said in ("1 node cannot fit small", "`Erf`", "line 4"))
    (refusal,) = json.loads(run(*words, "--format", "json").stdout)["refusals"]
    assert (refusal["operator"], refusal["needs"][0]) == ("Gelu", "Erf")
    with pytest.raises(OpforgeError, match=r"`Gelu` node `y` .* cannot fit small.*`Erf`"):
        opforge.migrate(
            opforge.text.parse_model(Path("m.onnxtxt").read_text()), runtime=SMALL, without="Erf"
        )


def test_what_needs_a_newer_ir_version_is_refused(run):
    Path("m.onnxtxt").write_text(text(21, "y = Relu(x)", "(float[4] x, int4[2] q) => (float[4] y)"))
    done = run("migrate", "m.onnxtxt", "out.onnx", "--runtime", SMALL)
    assert (done.exit_code, "int4 needs IR version 10" in done.stdout) == (1, True)
    assert not opforge.impact("m.onnxtxt", runtime=SMALL).migrate.can_mend


def test_an_opset_that_the_runtime_does_not_take_is_unusable(run):
    Path("m.onnxtxt").write_text(text(13, "y = Relu(x)"))
    done = run("migrate", "m.onnxtxt", "out.onnx", "--runtime", SMALL, "--to", 17)
    assert (done.exit_code, "from opset 11 to 13, not 17" in done.stderr) == (2, True)
    assert run("migrate", "m.onnxtxt", "out.onnx").exit_code == 2


@pytest.mark.parametrize(
    ("limits", "is_fixed"),
    [
        ("static: true", True),
        ("extends: onnx\noperators: {Tanh: {static: true}}", True),
        ("extends: onnx\noperators: {Reshape: {constant: shape}}", True),
        ("extends: onnx", False),
    ],
)
def test_sizes_are_fixed_only_for_a_runtime_that_demands_it(run, limits, is_fixed):
    Path("r.yaml").write_text(limits)
    Path("m.onnxtxt").write_text(text(17, "a = Tanh(x)\ns = Shape(a)\ny = Reshape(a, s)"))
    words = "migrate", "m.onnxtxt", "out.onnx", "--runtime", "r.yaml"
    bare = run(*words, "--no-verify")
    assert (bare.exit_code, "--dim N=" in bare.stdout) == (is_fixed, is_fixed), bare.output
    done = run(*words, "--dim", "N=2", "--verify" if limits == "static: true" else "--no-verify")
    assert done.exit_code == 0, done.output
    size = onnx.load("out.onnx").graph.input[0].type.tensor_type.shape.dim[0]
    assert (size.dim_value == 2, "N = 2" in done.stdout) == (is_fixed, is_fixed)
    assert run("impact", "out.onnx", "--runtime", "r.yaml").exit_code == 0


def test_a_refusal_has_its_line_though_fixing_sizes_removed_nodes(run):
    Path("r.yaml").write_text("static: true\nwithout: RandomNormalLike")
    nodes = "s = Shape(x)\na = Reshape(x, s)\ny = RandomNormalLike(a)"
    Path("m.onnxtxt").write_text(text(17, nodes, "(float[N,2,2] x) => (float[N] y)"))
    words = "--runtime", "r.yaml", "--dim", "N=2", "--format", "json"
    report = json.loads(run("migrate", "m.onnxtxt", "out.onnx", *words).stdout)
    assert [(each["operator"], each["line"]) for each in report["refusals"]] == [
        ("RandomNormalLike", 5)
    ]
    gaps = json.loads(run("impact", "m.onnxtxt", *words).stdout)["runtime"]["missing_kernels"]
    assert [gap["name"] for gap in gaps if not gap["migrate_can_mend"]] == ["RandomNormalLike"]


def test_the_report_says_when_the_file_grows(run):
    node = "y = com.microsoft.MatMulNBits <K = 64, N = 64, bits = 4, block_size = 32> (x, b, s)"
    model = parsed(17, node, "(float[N,64] x) => (float[N,64] y)", ', "com.microsoft" : 1')
    arrays = {"b": np.ones((64, 2, 16), np.uint8), "s": np.ones(128, np.float32)}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in arrays.items())
    onnx.save(model, "m.onnx")
    Path("r.txt").write_text("MatMul")
    words = "migrate", "m.onnx", "out.onnx", "--no-verify", "--runtime"
    assert "grows: its weights go from 2.6 kB to 16.4 kB" in run(*words, "r.txt").stdout
    assert "grows" not in run(*words, "onnx@21").stdout


def test_weights_that_no_rewrite_touches_are_not_needed(run):
    model = parsed(17, "a = MatMul(x, w)\ny = HardSwish(a)", "(float[N,64] x) => (float[N,64] y)")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((64, 64), "f"), "w"))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="gone")
    Path("gone").unlink()
    assert opforge.impact("m.onnx", runtime=SMALL).migrate.can_mend
    result = opforge.migrate(onnx.load("m.onnx", load_external_data=False), runtime=SMALL)
    assert [t.name for t in result.graph.initializer if t.external_data] == ["w"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("blocked_dequantize", ["--to", 19]),
        ("from_opset_6", ["--to", 11]),
        ("lstm_layout", ["--runtime", "onnxruntime"]),
        ("slow_decode", ["--to", 17]),
    ],
)
def test_cases(run, case, words):
    done = run("migrate", CASES / f"{case}.onnxtxt", "out.onnx", *words)
    assert done.exit_code == 0, done.output
    assert run("impact", "out.onnx", "--runtime", "onnxruntime").exit_code == 0
    result = onnx.load("out.onnx")
    assert on_runtime(result, random_feeds(result))


UNARY = ["Celu", "Elu", "Gelu", "HardSwish", "LogSoftmax", "Mish", "Relu", "Softplus", "Softsign"]
BASIC = "Abs Add Cast Div Erf Exp Greater Less Log Max Min Mul ReduceMax ReduceSum Sub Tanh Where"


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(UNARY), min_size=1, max_size=3),
    st.sets(st.sampled_from([*BASIC.split(), *UNARY]), max_size=12),
    st.integers(9, 21),
)
def test_impact_and_migrate_agree_on_any_runtime(chain, lacking, newest):
    nodes = (f"v{i + 1} = {name}(v{i})" for i, name in enumerate(chain))
    model = parsed(20, "\n".join(nodes), f"(float[2,4] v0) => (float[2,4] v{len(chain)})")
    names = {*BASIC.split(), *UNARY} - lacking
    runtime = m.Runtime(
        name="any",
        opsets=(m.OpsetRange(domain="ai.onnx", first=9, last=newest),),
        operators=tuple(
            m.RuntimeOperator(domain="ai.onnx", name=name, supports=(m.Support(),))
            for name in names
        ),
    )
    report = opforge.impact(model, runtime=runtime)
    try:
        result = opforge.migrate(model, runtime=runtime)
    except OpforgeError as error:
        assert len(error.diagnostics) == sum(each.node_count for each in report.migrate.refusals)
        return
    assert report.migrate is None or report.migrate.opsets == imports_of(result)
    assert set(operators(result)) <= names
    assert not opforge.impact(result, runtime=runtime).action_needed
    feeds = random_feeds(model)
    assert same(on_runtime(result, feeds), on_reference(model, feeds))


@pytest.mark.parametrize("node", ["Add(x, row)", "Sub(column, row)", "Max(row, column, x)"])
def test_inputs_are_expanded_for_a_runtime_that_does_not_broadcast(read, node):
    entries = "Add: &ab {same_shape: [A, B]}, Sub: *ab, Max: {same_shape: data_0}"
    runtime = read(f"operators: {{{entries}, Expand: , Shape: }}")
    signature = "(float[N,4] x, float[4] row, float[N,1] column) => (float[N,4] y)"
    model = parsed(17, f"y = {node}", signature)
    result = opforge.migrate(model, runtime=runtime)
    assert "Expand" in [each.op_type for each in result.graph.node]
    assert opforge.impact(result, runtime=runtime).runtime.supported
    feeds = random_feeds(model)
    assert same(on_runtime(model, feeds), on_runtime(result, feeds))


@pytest.mark.parametrize("points", ["", ", a0, b0"])
def test_int8_weights_become_uint8_where_their_product_with_uint8_is_wrong(read, points):
    fault = "{dtypes: {A: uint8, B: int8}, outcome: wrong}"
    runtime = read(f"operators: {{MatMulInteger: {{except: {fault}}}}}")
    constants = "<int8[2,2] b = {127, -128, 127, 5}, uint8 a0 = {1}, int8 b0 = {-3}>"
    signature = f"(uint8[N,2] a) => (int32[N,2] y) {constants}"
    model = parsed(17, f"y = MatMulInteger(a, b{points})", signature)
    result = opforge.migrate(model, runtime=runtime)
    assert [node.op_type for node in result.graph.node] == ["MatMulInteger"]
    assert {t.data_type for t in result.graph.initializer if t.dims} == {onnx.TensorProto.UINT8}
    feeds = {"a": np.array([[255, 255], [0, 7]], "uint8")}
    assert same(on_reference(model, feeds), on_runtime(result, feeds))


def test_a_cast_keeps_the_settings_of_the_cast_like_that_it_replaces():
    signature = "(float[4] x, float8e5m2[1] like) => (float8e5m2[4] y)"
    model = parsed(21, "y = CastLike <saturate = 0> (x, like)", signature)
    (node,) = opforge.migrate(model, without="CastLike").graph.node
    settings = {attribute.name: attribute.i for attribute in node.attribute}
    assert (node.op_type, settings) == ("Cast", {"to": onnx.TensorProto.FLOAT8E5M2, "saturate": 0})
