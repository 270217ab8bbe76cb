import json
from pathlib import Path

import onnx
import pytest
from msgspec.structs import replace

from opforge import model as m
from opforge._models.impact.operators import assess
from opforge._onnx.structure import imports_of
from opforge._onnx.walk import find_calls
from tests.changes import building as b
from tests.changes.running import rejection, without_reviews


def actions(model, catalog, opset, domain="ai.onnx"):
    """The rule and the number of nodes of each change that needs action."""
    return {
        found.change.rule: len(found.nodes)
        for operator in assess(find_calls(model, catalog), {domain: opset})
        for found in operator.consequences
        if found.nodes
    }


SOFTMAX = {"meaning-changed": 1, "default-changed": 1}
CONVERTED = {"attribute-to-input": 1}
CONSTANT = {"attribute-removed": 1, "attribute-now-required": 1}
NEGATIVE_INDEX = CONSTANT | {"values-narrowed": 1}


@pytest.mark.parametrize(
    ("opsets", "nodes", "expected"),
    [
        ((13, 21), "y = Add(x, x)", {}),
        ((13, 18), "y = ReduceMean <axes = [1]> (x)", {"attribute-to-input": 1}),
        ((13, 18), "y = ReduceMean(x)", {}),
        ((13, 17), "y = ReduceMean <axes = [1]> (x)", {}),
        ((11, 21), "y = Softmax(x)", {}),
        ((11, 21), "z = Unsqueeze <axes = [0]> (x)  y = Softmax(z)", SOFTMAX | CONVERTED),
        ((13, 11), "y = Softmax <axis = 1> (x)", {}),
        ((13, 10), "y = Softmax <axis = -1> (x)", {"values-narrowed": 1}),
        ((13, 10), "i = Constant <value_int = -1> ()  y = Gather(x, i)", NEGATIVE_INDEX),
        ((13, 10), "i = Constant <value_int = 1> ()  y = Gather(x, i)", CONSTANT),
        ((8, 7), "y = Sum(x, x)", {}),
        ((28, 17), "y = Mod <fmod = 1> (x, x)", {}),
        ((29, 17), "y = Gemm <transB = 1> (x, x)", {}),
        ((23, 24), "y = Cast <to = 18> (x)", {"meaning-changed": 1}),
        ((23, 24), "y = Cast <to = 17> (x)", {}),
        ((18, 20), "y = GroupNormalization <num_groups = 1> (x, x, x)", {}),
        ((18, 21), "y = GroupNormalization <num_groups = 1> (x, x, x)", {"meaning-changed": 1}),
        ((11, 13), "y = Softmax <axis = 0> (x)", {"meaning-changed": 1}),
        ((11, 13), "y = Softmax <axis = -1> (x)", {}),
        ((9, 10), "y = Upsample(x, x)", {"operator-removed": 1}),
        ((9, 13), "y = Erf(x)", {}),
        ((9, 13), "i = Cast <to = 7> (x)  y = Erf(i)", {"types-narrowed": 1}),
        ((7, 10), "y = Dropout(x)", {}),
        ((7, 10), "y, mask = Dropout(x)", {"types-narrowed": 1}),
        ((16, 20), 'y = GridSample <mode = "nearest"> (x, x)', {}),
        ((16, 20), 'y = GridSample <mode = "bicubic"> (x, x)', {"choices-narrowed": 1}),
        ((9, 14), "y = BatchNormalization(x, x, x, x, x)", {}),
        (
            (9, 14),
            "y, a, b, c, d = BatchNormalization(x, x, x, x, x)",
            {"output-removed": 1, "meaning-changed": 1},
        ),
        ((1, 4), "y = Concat(x, x)", {"attribute-now-required": 1}),
        ((20, 19), "y = Gelu(x)", {"operator-removed": 1}),
        (
            (18, 13),
            "a = Constant <value_ints = [1]> ()  y = ReduceMax(x, a)",
            {"input-to-attribute": 1},
        ),
        ((18, 13), 'y = ReduceMax(x, "")', {"input-to-attribute": 1}),
    ],
)
def test_only_the_nodes_that_a_change_touches_need_action(standard, opsets, nodes, expected):
    assert actions(b.model(opsets[0], nodes), standard, opsets[1]) == expected


def test_nodes_in_subgraphs_count(standard):
    branch = "{0} () => (float[] {0}) {{ {0} = Squeeze <axes = [0]> (x) }}".format
    nodes = f"y = If <then_branch = {branch('a')}, else_branch = {branch('b')}> (c)"
    model = b.model(11, nodes, inputs="float[1] x, bool c")
    assert actions(model, standard, 13) == {"attribute-to-input": 2}


def with_function(opset, nodes, function, inputs="float[2] x"):
    header = f'<domain: "my", opset_import: ["" : {opset}]>'
    return b.model(opset, nodes, inputs, f"{header}\n{function}", ', "my" : 1')


@pytest.mark.parametrize(
    ("call", "expected"),
    [("<a = -1>", {}), ("<a = 0>", {"meaning-changed": 1}), ("", SOFTMAX)],
)
def test_a_function_is_judged_by_the_attributes_that_its_callers_give(standard, call, expected):
    function = "F <a> (x) => (y) { y = Softmax <axis: int = @a> (x) }"
    model = with_function(11, f"y = my.F {call} (x)", function, "float[2,3,4] x")
    assert actions(model, standard, 13) == expected


@pytest.mark.parametrize(("dtype", "expected"), [("float", {}), ("int32", {"types-narrowed": 1})])
def test_a_function_is_judged_by_the_types_that_its_callers_give(standard, dtype, expected):
    model = with_function(9, "y = my.F(x)", "F (x) => (y) { y = Erf(x) }", f"{dtype}[2] x")
    assert actions(model, standard, 13) == expected


def test_a_type_that_is_unknown_is_flagged_as_uncertain(standard):
    model = b.model(9, "t = my.Op(x)  y = Erf(t)", imports=', "my" : 1')
    erf, custom = assess(find_calls(model, standard), {"ai.onnx": 13})
    assert [(c.change.rule, c.certain) for c in erf.consequences if c.nodes] == [
        ("types-narrowed", False)
    ]
    assert (custom.old, custom.new, custom.action_needed) == (None, None, False)


X, Y = b.operand("x"), b.result("y")
MANY = replace(X, many=m.Many(minimum=1))


@pytest.mark.parametrize(
    ("old", "new", "spared", "touched"),
    [
        ([b.attribute("k", minimum=0)], [b.attribute("k", minimum=2)], "<k = 2> ()", "<k = 1> ()"),
        ([MANY], [X], "(x)", "(x, x)"),
        ([MANY], [replace(X, many=m.Many(minimum=2))], "(x, x)", "(x)"),
        ([X, b.operand("w", "U")], [X, b.operand("w")], "(x, x)", "(x, d)"),
        ([replace(X, presence="optional")], [X], "(x)", "()"),
        ([b.attribute("k", default=0)], [b.attribute("k", default=1)], "<k = 0> ()", "()"),
    ],
)
def test_a_change_to_an_own_operator(old, new, spared, touched):
    catalog = b.catalog(b.revision(*old, Y), b.revision(*new, Y, since=2))

    def needs_action(call):
        nodes = f"y = com.acme.Op {call}"
        model = b.model(21, nodes, "float x, double d", imports=', "com.acme" : 1')
        return bool(actions(model, catalog, 2, "com.acme"))

    assert (needs_action(spared), needs_action(touched)) == (False, True)


@pytest.mark.slow
def test_whatever_onnx_rejects_under_a_later_opset_is_flagged(standard, node_cases):
    rejected, missed = 0, []
    for case in node_cases:
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        calls = find_calls(model, standard)
        for entry, (domain, start) in zip(
            model.opset_import, imports_of(model).items(), strict=True
        ):
            for entry.version in range(start + 1, standard.domain(domain).opsets[-1] + 1):
                if reason := rejection(model):
                    rejected += 1
                    if not any(op.action_needed for op in assess(calls, {domain: entry.version})):
                        missed.append((case.name, entry.version, reason))
            entry.version = start
    assert rejected > 500
    assert missed == []


NODES = "a = Relu(x)\ny = ReduceMean <axes = [1]> (a)"


@pytest.fixture
def impact(run):
    Path("m.onnxtxt").write_text(b.model_text(13, NODES))
    onnx.save(b.model(13, NODES), "m.onnx")
    return lambda *words: run("impact", *words)


def test_json(impact):
    done = impact("m.onnxtxt", "--to", 18, "--format", "json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["action_needed"], report["runtime"]) == (1, True, None)
    keys = ("domain", "name", "from", "to", "action_needed")
    assert [[operator[key] for key in keys] for operator in report["operators"]] == [
        ["ai.onnx", "ReduceMean", 13, 18, True],
        ["ai.onnx", "Relu", 13, 14, False],
    ]
    nodes = report["operators"][0]["changes"][0]["nodes"]
    assert nodes == [{"path": "graph.node[1]", "label": "y", "line": 4}]


@pytest.mark.parametrize(
    ("file", "form", "said"),
    [
        ("m.onnxtxt", "text", "  ! `axes` moved from attribute to input\n      1 node: line 4\n"),
        ("m.onnx", "text", "1 node: `y`"),
        ("m.onnx", "markdown", "to input. **Action:** 1 node: `y`"),
        ("m.onnxtxt", "github", "::error file=m.onnxtxt,line=4,col=1,title=ReduceMean 13 → 18::"),
        ("m.onnx", "github", "::error file=m.onnx,title="),
    ],
)
def test_reports_say_where(impact, file, form, said):
    assert said in impact(file, "--to", 18, "--format", form).stdout


def test_nothing_to_do(impact):
    done = impact("m.onnx", "--to", 17, "--to", "ai.onnx.ml/3")
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (
        0,
        "None of 2 operators needs action.",
    )


@pytest.mark.parametrize(
    ("text", "to", "said"),
    [
        (b.model_text(13, NODES), "999", "ai.onnx has no opset 999; it has 1 to"),
        (b.model_text(13, NODES), "new", "`new` is not an opset"),
        (b.model_text(999, NODES), "18", "it imports opset 999 of ai.onnx"),
        ("g (float x) => (float y) { y = Relu(x) }", "18", "has no opset to move from"),
        ("<ir_version: 8> g (float x) => () { y = Relu(x) }", "18", "no opset of `ai.onnx`"),
        ("g (float x", "18", "bad.onnxtxt:1:"),
    ],
)
def test_unusable_input(run, text, to, said):
    Path("bad.onnxtxt").write_text(text)
    done = run("impact", "bad.onnxtxt", "--to", to)
    assert (done.exit_code, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.slow
def test_a_real_model(opforge_cli, minilm):
    done = opforge_cli("impact", minilm, "--to", 21, "--format", "json")
    flagged = [op["name"] for op in json.loads(done.stdout)["operators"] if op["action_needed"]]
    assert (done.returncode, flagged) == (1, ["ReduceMean", "Unsqueeze"])


def test_an_opset_that_the_sources_leave_out_is_refused(run):
    Path("m.onnxtxt").write_text(b.model_text(14, "y = Relu(x)"), "utf-8")
    done = run("impact", "m.onnxtxt", "--to", "21", "-i", "13", "-i", "21")
    assert (done.exit_code, "the sources leave out" in done.stderr) == (2, True)


CASES = sorted(Path(__file__).with_name("cases").glob("impact/*.onnxtxt"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_case_asks_for_action_as_its_first_line_says(run, case):
    options, verdict = case.read_text("utf-8").removeprefix("# ").split(":")[0].split(", ")
    assert run("impact", case, *options.split()).exit_code == (verdict == "action")


@pytest.mark.parametrize(
    ("shape", "pool", "touched"),
    [
        ("5", "kernel_shape = [2], strides = [2], pads = [1,1]", True),
        ("4", "kernel_shape = [2], strides = [2], pads = [1,1]", False),
        ("N", "kernel_shape = [2], strides = [2], pads = [1,1]", True),
        ("N", "kernel_shape = [3], strides = [2], pads = [1,1]", False),
    ],
)
def test_ceil_mode_matters_only_where_a_window_can_overhang(standard, shape, pool, touched):
    model = b.model(21, f"y = MaxPool <{pool}, ceil_mode = 1> (x)", f"float[1,1,{shape}] x")
    assert bool(actions(model, standard, 22)) == touched


@pytest.mark.parametrize(
    ("opset", "nodes", "to", "said"),
    [
        (14, "y = Reshape <allowzero = 0> (x, s)", 13, "only holds its default here, so drop it"),
        (10, "y = Pad <pads = [0,1,0,1], value = 1.0> (x)", 11, "to input, as `constant_value`"),
        (9, "y = Upsample(x, x)", 13, "The operator was removed: use `Resize`"),
        (16, 'y = GridSample <mode = "bilinear"> (x, x)', 20, 'write `"linear"` for `"bilinear"`'),
    ],
)
def test_a_finding_says_what_to_do(run, opset, nodes, to, said):
    Path("m.onnxtxt").write_text(b.model_text(opset, nodes, "float[2,3] x, int64[2] s"))
    assert said in " ".join(run("impact", "m.onnxtxt", "--to", to).stdout.split())


def test_what_needs_no_action_is_counted_until_asked_for(impact):
    brief, whole = (impact("m.onnx", "--to", 18, *more).stdout for more in ((), ("--all",)))
    assert "Not shown without --all: 1 changed with nothing to do." in brief
    assert ["Relu" in brief, "noop_with" in brief] == [False, False]
    assert ["Relu" in whole, "noop_with" in whole] == [True, True]


def test_only_a_step_that_nobody_reviewed_asks_for_reading(standard):
    def asks(old, new, catalog=standard):
        (operator,) = assess(find_calls(b.model(old, "y = Add(x, x)"), catalog), {"ai.onnx": new})
        return operator.read_docs

    assert [asks(7, 21), asks(21, 7), asks(6, 21)] == [False, False, False]
    assert asks(6, 21, without_reviews(standard, "Add"))


def test_it_needs_something_to_judge_by(impact):
    done = impact("m.onnx")
    assert (done.exit_code, "give --to, --runtime or both" in done.stderr) == (2, True)
