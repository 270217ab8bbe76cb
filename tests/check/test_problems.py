"""Each kind of problem, with its place. `^` marks in a case where the report must point."""

import re

import onnx
import pytest

from opforge._catalog.selection import select_opsets
from opforge._models.check import check_model
from opforge._onnx.io.reading import ModelFile
from opforge._onnx.problems import MOST_PROBLEMS
from tests.changes import building
from tests.check.marked import assert_one_problem, check
from tests.support import ROOT

INPUTS = "float[2] x, int64[2] i, bool c"
BRANCH = "b () => (float[2] r) { r = Neg(x) }"


def text(nodes, function="", opset=21):
    header = f'<domain: "my", opset_import: ["" : {opset}, "my" : 1]>\n' if function else ""
    return building.model_text(opset, nodes, INPUTS, header + function, ', "my" : 1')


def branches(then):
    return text(f"y = If <{then}, else_branch = {BRANCH}> (c)")


CASES = [
    ("unknown-operator", text("y = ^Rellu(x)"), "did you mean `Relu`?"),
    ("unknown-operator", text("y = ^Gelu(x)", opset=17), "it arrives in opset 20"),
    ("unknown-operator", text("y = ^Scaler(x)"), "it is in the domain `ai.onnx.ml`"),
    ("unknown-operator", text("y = ^my.Dubble(x)", "Double (a) => (a) {}"), "mean `Double`?"),
    ("removed-operator", text("y = ^Upsample(x, x)"), "opset 9 is the last that has it"),
    ("unknown-domain", text("a = ^my.Op(x)\nb = my.Other(a)"), "are not checked"),
    ("missing-import", text("y = ^ai.onnx.ml.Scaler(x)"), 'add `"ai.onnx.ml" : '),
    ("missing-import", "<ir_version: 8> g (float x) => () { y = ^Abs(x) z = Neg(x) }", "no opset"),
    (
        "conflicting-import",
        text("y = my.F(x)", "F (a) => (b) { b = ^Relu(a) }").replace("21", "13", 1),
        "the function's opset 21 and the model's opset 13",
    ),
    ("unknown-opset", '<ir_version: 8, opset_import: [^"" : 999]> g () => () {}', "opset 999"),
    ("missing-attribute", text("y = ^Cast(x)"), "`Cast` needs the attribute `to`"),
    (
        "missing-attribute",
        text("y = my.F(x)", "F <t> (a) => (b) { b = ^Cast <to: int = @t> (a) }"),
        "a call of this function gives it no value",
    ),
    ("unknown-attribute", text("y = Elu <^alhpa = 1.0> (x)"), "did you mean `alpha`?"),
    ("unknown-attribute", text("y = Squeeze <^axes = [0]> (x)"), "`axes` is an input"),
    ("unknown-attribute", text("y = Shape <^end = 1> (x)", opset=13), "arrives in opset 15"),
    ("unknown-attribute", text("y = Add <^axis = 1> (x, x)"), "removed in opset 7"),
    ("unknown-attribute", text("y = my.F <^b = 1> (x)", "F <a> (x) => (x) {}"), "it has `a`"),
    ("attribute-type", text("y = LeakyRelu <^alpha = 2> (x)"), "write `2.0`"),
    ("attribute-type", text("y = Transpose <^perm = 0> (x)"), "a list of ints, not an int"),
    ("attribute-value", text('y = Gelu <^approximate = "fast"> (x)'), '`"none"` or `"tanh"`'),
    ("attribute-value", text("y = Cast <^to = 99> (x)"), "the code of no dtype"),
    ("attribute-value", text("y = Cast <^to = 14> (x)"), "cannot be complex64"),
    ("arity", text("y = ^Add(x)"), "`Add` takes 2 inputs, but this node has 1"),
    ("arity", text("y = ^Loop <body = b (n, go) => (go, n) {}> (i)"), 'write `""` in the place'),
    ("arity", text("y = Relu(x, ^x)"), "takes 1 input, but this node has 2"),
    ("arity", text("y, ^z = Relu(x)"), "gives 1 output"),
    ("arity", text('y = Add(x, ^"")'), "`B` of `Add` cannot be left out"),
    ("arity", text("y = my.F(x, ^x)", "F (a) => (a) {}"), "at most 1 input"),
    ("arity", branches("^then_branch = t () => () {}"), "gives 0 outputs"),
    ("arity", branches("^then_branch = t (float a) => (float a) {}"), "passes it 0"),
    ("type-constraint", text("y = Sqrt(^i)"), "cannot be int64"),
    ("type-constraint", text("y = Relu(^i)", opset=13), "opset 14 allows that"),
    ("type-constraint", text("s = Shape(x)\na = Abs(s)\nb = Sqrt(^a)\ny = Exp(b)"), "int64"),
    ("type-constraint", text("a = my.F(i) b = my.F(i)", "F (a) => (b) { b = Exp(^a) }"), "int64"),
    ("type-constraint", text("a = my.F(x) b = Exp(^a)", "F (a) => (b) { b = Shape(a) }"), "int64"),
    (
        "type-constraint",
        branches("then_branch = t () => (float[] t) { a = Exp(^i) t = Neg(x) }"),
        "int64",
    ),
    ("type-mismatch", text("y = Add(x, ^i)"), "is int64, but must have the type of `A`, float32"),
    ("type-mismatch", text("y = Concat <axis = 0> (x, x, ^i)"), "the others"),
    ("type-mismatch", "g (float x) => (int64 y) { ^y = Relu(x) }", "declared as int64"),
    ("type-mismatch", "g (float x) => (^double x) {}", "but float32 as an input"),
    ("type-mismatch", "g (float w) => () <^int64 w = {1}> {}", "but float32 as an input"),
    ("type-mismatch", "g () => (^float w) <int64 w = {1}> {}", "but int64 as an initializer"),
    (
        "type-mismatch",
        text(f"y = If <then_branch = {BRANCH}, else_branch = e () => (^n) {{ n = Neg(i) }}> (c)"),
        "`else_branch` gives int64 here, but `then_branch` gives float32",
    ),
    (
        "type-mismatch",
        text('y = Loop <body = b (n, go, ^int64[2] v) => (go, v) {}> ("", c, x)'),
        "`Loop` passes it float32",
    ),
    (
        "type-mismatch",
        text("z = Cast <to = 2> (x)\ny = QuantizeLinear <^output_dtype = 3> (x, x, z)"),
        "is int8, but must be the dtype of `y_zero_point`, uint8",
    ),
    ("missing-attribute", text("y = ^Constant()"), "needs one of"),
    ("attribute-value", text("y = Constant <value_float = 1.0, ^value_int = 1> ()"), "not both"),
    ("undefined-name", text("y = Relu(^xx)"), "did you mean `x`?"),
    ("undefined-name", text("y = Relu(^z)\nz = Relu(x)"), "used before it is defined"),
    ("undefined-name", "g (float x) => (^float out) { Out = Relu(x) }", "did you mean `Out`?"),
    ("undefined-name", branches("then_branch = t () => (^float[2] x) {}"), "outside this subgraph"),
    ("undefined-name", text("y = my.F(x)", "F (a) => (b) { b = Neg(^x) }"), "`x` is undefined"),
    ("undefined-name", text("y = Elu <^alpha: float = @a> (x)"), "this is no function"),
    (
        "undefined-name",
        text("", "F <slope> (a) => (b) { b = Elu <^alpha: float = @slop> (a) }"),
        "did you mean `slope`?",
    ),
    ("duplicate-name", text("y = Relu(x)\n^y = Neg(x)"), "`y` is already defined"),
    ("duplicate-name", branches("then_branch = t () => (float[2] i) { ^i = Neg(x) }"), "reuse"),
    (
        "recursive-function",
        text("y = my.F(x)", "^F (a) => (b) { b = my.F(a) }"),
        "calls itself",
    ),
    ("unknown-attribute", text("y = Cast <^too = 1> (x)"), "did you mean `to`?"),
    ("type-mismatch", text("y = Max(^i, x, x)"), "the others, float32"),
    ("attribute-value", text("y = ReduceMax <^keepdims = 2> (x)"), "one of `0` or `1`"),
    ("attribute-value", text("y = Transpose <^perm = [-1]> (x)"), "each value in `perm`"),
    ("attribute-value", text("y = LRN <^size = 0> (x)"), "`size` of `LRN` is at least 1"),
    ("nonstandard-value", text('y = Pad <^mode = "wrap"> (x, i)', opset=18), "opset 19 has it"),
    ("parameter-conflict", text("y = ^Split(x)"), "needs `split` or `num_outputs`"),
    ("parameter-conflict", text("y, z = Split <^num_outputs = 2> (x, i)"), "not both"),
    ("parameter-conflict", text("y = Mod(^x, x)"), "needs `fmod = 1` for floats"),
    ("parameter-conflict", text("y = Bernoulli <^dtype = 0> (x)"), "leave it out"),
    ("missing-type", "<ir_version: 8> g (^x) => () {}", "has no type"),
    ("duplicate-name", text("[n] y = Relu(x)\n^[n] z = Neg(x)"), "already named `n`"),
    ("duplicate-name", text("", "F (a) => (b, ^b) { b = Neg(a) }"), "already an output"),
    ("shadowed-name", text('y = Loop <body = b (n, go, ^x) => (go, x) {}> ("", c, x)'), "hides"),
    (
        "type-mismatch",
        text('y = Loop <body = b (n, go, v) => (go, ^w) { w = Shape(v) }> ("", c, x)'),
        "carried into the next round as `v`, which is float32",
    ),
    ("float-bits", text("y = Constant <value = float16 ^{1}> ()"), "bit patterns"),
    ("dropped-backslash", text('y = Constant <value_string = "a^\\nb"> ()'), "is dropped"),
    ("underflow", text("y = Elu <alpha = ^1e-60> (x)"), "rounds to zero"),
]


@pytest.mark.parametrize(("rule", "marked", "said"), CASES)
def test_a_problem_is_reported_once_at_its_place(standard, rule, marked, said):
    assert_one_problem(marked, standard, rule, said)


def test_the_manual_has_a_row_for_each_rule():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/check.md").read_text("utf-8"))
    tested_elsewhere = {"syntax", "unreadable", "deprecated-operator", "stopped"}
    tested_elsewhere |= {"shape-mismatch", "ir-version", "tensor-data", "external-data"}
    tested_elsewhere |= {"missing-shape"}
    assert set(rows) == {rule for rule, *_ in CASES} | tested_elsewhere


@pytest.mark.parametrize(
    "source",
    [
        text('top = ReduceMax(x) y = Clip(x, "", top)'),
        text("y = Relu <__tool = 1> (x)"),
        text("y = Constant <value_ints: ints = []> ()"),
        text("y = my.F <v = 1> ()", "F <v> () => (b) { b = Constant <value_int: int = @v> () }"),
        text("y = my.F(x)", "F (a, top) => (b) { b = Clip(a, top) }"),
        text("y = my.F(x)", "F <t = 7> (a) => (b) { b = Cast <to: int = @t> (a) }"),
        text("a = my.F(x) b = my.F(i) y = Add(b, i)", "F (a) => (b) { b = Neg(a) }"),
        text("", "F <t> (a) => (b) { c = Cast <to: int = @t> (a) b = Sqrt(c) }"),
        branches(f"then_branch = {BRANCH}"),
        "g (float[1] w) => (float[1] w) <float[1] w = {1.0}> {}",
        "g (float x) => (float y) { y = Gelu(x) }",
    ],
)
def test_what_is_allowed_passes(standard, source):
    assert check(source, standard) == []


def test_an_opset_that_the_catalog_leaves_out_is_not_checked_as_another(standard):
    source = text("y = ReduceMax <axes = [0]> (x)\nz = Relu(i)", opset=14)
    (problem,) = check(source, select_opsets(standard, ["13", "21"], []))
    assert (problem.rule, problem.severity) == ("unknown-opset", "warning")


def test_what_only_a_binary_model_can_hold_twice(standard):
    function = '<domain: "my", opset_import: ["" : 21]> F (a) => (a) {}'
    model = building.model(21, "y = Elu <alpha = 1.0> (x)", INPUTS, function)
    model.opset_import.add(domain="ai.onnx", version=22)
    for repeated in (model.graph.input, model.graph.node[0].attribute, model.functions):
        repeated.append(repeated[0])
    assert {problem.message for problem in check_model(ModelFile("m", model), standard)} == {
        "`ai.onnx` is imported twice, as 21 and as 22",
        "`x` is already defined",
        "`alpha` is set twice",
        "the function `F` is already defined",
    }


def test_checking_stops_at_a_thousand_errors(standard):
    nodes = "\n".join(f"y{n} = Relu(missing{n})" for n in range(MOST_PROBLEMS + 5))
    *errors, last = check(text(nodes), standard)
    assert (len(errors), last.rule) == (MOST_PROBLEMS, "stopped")


def test_functions_that_call_each_other_deeply_and_twice_over_are_walked_to_the_end(standard):
    header = '<domain: "my", opset_import: ["" : 21, "my" : 1]>'
    step = "{} F{} (a) => (c) {{ b = my.F{n}(a) c = my.F{n}(b) }}".format
    functions = [step(header, n, n=n + 1) for n in range(1500)]
    functions.append(f"{header} F1500 (a) => (b) {{ b = Rellu(a) }}")
    model = building.model(21, "y = my.F0(x)", INPUTS, "\n".join(functions), ', "my" : 1')
    (problem,) = check_model(ModelFile("m", model), standard)
    assert problem.excerpt == "  at functions[1500].node[0].op_type, the node `b`"


@pytest.mark.slow
def test_no_false_alarm_on_the_models_of_onnx(standard, node_cases):
    files = [ModelFile(case.name, case.model) for case in node_cases]
    assert [problem for file in files for problem in check_model(file, standard)] == []


def test_no_false_alarm_on_the_function_bodies_of_onnx(standard):
    bodies = [
        onnx.FunctionProto.FromString(schema.get_function_with_opset_version(opset))
        for schema in onnx.defs.get_all_schemas_with_history()
        for opset in schema.function_opset_versions
    ]
    assert bodies
    assert [p for body in bodies for p in check_model(ModelFile(body.name, body), standard)] == []
