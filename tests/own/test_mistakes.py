"""Each mistake gives one error, at its place, and brings no others in its wake."""

import json

import pytest

from opforge._base.diagnostics import OpforgeError
from tests.own.support import assert_errors, operator_file, read, revision


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("§inptus: []", "did you mean `inputs`?"),
        ("§description: x", "did you mean `doc`?"),
        ("§colour: red", "the keys are name, since"),
        ("doc: a\n§doc: b", "duplicate key `doc`"),
        ("doc: §[a]", "must be text"),
        ("inputs: []\nremoved: §3", "with `since: 3` and `removed: true`"),
        ("deprecated: §2", "not a version"),
        ("since: §0", "whole number from 1"),
        ("since: §1.5", "whole number from 1"),
        ("since: §99999999999", "the most is"),
        ("inputs: §{name: x, type: float}", "must be a list"),
        ("inputs: [§x]", "a mapping with `name` and `type`"),
        ("inputs: [§{name: x}]", "this input has no `type`"),
        ("inputs: [{§nmae: x, type: float}]", "did you mean `name`?"),
        ("inputs: [{name: x, type: float, doc: One, §and two}]", "holds a comma in quotes"),
        ("inputs: [{name: x, type: §flaot}]", "did you mean `float`?"),
        ("inputs: [{name: x, type: §int}]", "did you mean `int64`?"),
        ("inputs: [{name: x, type: §'float[2]'}]", "no shape"),
        ("inputs: [{name: x, type: §sq(float)}]", "did you mean `seq`?"),
        (f"inputs: [{{name: x, type: §{'seq(' * 999}float{')' * 999}}}]", "nested deeper"),
        ("inputs: [{name: x, type: float, optional: §maybe}]", "true or false"),
        ("inputs: [{name: x, type: float, min_count: §2}]", "needs `variadic: true`"),
        ("inputs: [{name: x, type: float}, {name: §x, type: float}]", "duplicate input `x`"),
        ("outputs: [{name: x, type: bool, variadic: §true}, {name: y, type: bool}]", "the last"),
        ("outputs: [{name: x, type: bool, variadic: true, count_from: §n}]", "`n` is not a"),
        ("types: {T: [float, §dubble]}", "did you mean `double`?"),
        ("types: {T: §[]}", "cannot be empty"),
        ("types: {§float: [float]}", "cannot name a type variable"),
        ("types: {T: {allowed: [float], like: §U}}", "no other type variable `U`"),
        ("types: {T: {allowed: [float], default: §int8}}", "does not allow int8"),
        ("types: §[float]\ninputs: [{name: x, type: T}]", "must be a mapping"),
        ("types: {T: float}\ninputs: [{name: x, type: §t}]", "did you mean `T`?"),
        ("types: {T: float}\ninputs: [{name: x, type: §seq(T)}]", "tie the two with `like`"),
        ("attributes: [{name: a, type: int}, {name: §a, type: int}]", "duplicate attribute"),
    ],
    ids=lambda value: value[:40],
)
def test_in_an_operator(keys, phrase):
    assert_errors(operator_file(keys), phrase)


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("type: §flaot, default: 1", "did you mean `float`?"),
        ("type: §T", "type: dtype, binds: T"),
        ("type: string, default: §fats, choices: [fast, exact]", "did you mean `fast`?"),
        ("type: ints, default: [1, §3], choices: [1, 2]", "the choices are `1`, `2`"),
        ("type: int, default: 3, choices: [1, §x]", "expected an int"),
        ("type: int, choices: [1, §1]", "duplicate choice"),
        ("type: int, default: §1.5", "expected an int"),
        ("type: int, default: §true", "type: bool"),
        ("type: int, default: §9223372036854775808", "does not fit in int64"),
        ("type: int, default: §0, minimum: 1", "below the minimum"),
        ("type: int, default: 0, optional: §false", "always optional"),
        ("type: ints, default: §1", "expected a list"),
        ("type: ints, default: §[1], minimum: 2", "fewer than"),
        ("type: float, default: §fast", "expected a float"),
        ("type: float, default: §'1,5'", "expected a float"),
        ("type: float, default: §1e40", "does not fit in float32"),
        ("type: float, default: §1e-50", "would make it zero"),
        ("type: float, default: §i.nf", "expected a float"),
        ("type: string, minimum: §1", "only an int, a float or a list"),
        ("type: string, default: §[a]", "expected a string"),
        ("type: graph, default: §g", "cannot have a value"),
        ("type: tensor, default: §{dtype: int8, shape: [2], values: [1]}", "does not hold 1"),
        ("type: dtype, binds: §U", "no type variable `U`"),
        ("type: dtype, binds: T, default: §int8", "does not allow int8"),
        ("type: int, binds: §T", "type: dtype"),
    ],
)
def test_in_an_attribute(keys, phrase):
    assert_errors(operator_file(f"types: {{T: float}}\nattributes: [{{name: a, {keys}}}]"), phrase)


@pytest.mark.parametrize("name", ["../x", "/x", "a/b", "a\\b", "..", "C:x", "a\nb", "a\0", " "])
def test_a_name_that_is_a_path(name):
    written = json.dumps(name)
    source = f"domain: §{written}\noperators: [{{name: §{written}}}]"
    assert_errors(source, "not a path", "not a path")


@pytest.mark.parametrize(
    ("operators", "phrase"),
    [
        ("{name: A}, {name: §A, since: 1}", "also at ops.yaml:2:20"),
        ("{name: Relu}, {name: §Rleu, since: 2, removed: true}", "did you mean `Relu`?"),
        (
            "{name: A}, {name: A, since: 2, removed: true}, {name: §A, since: 3, removed: true}",
            "already removed",
        ),
        ("{name: A, inputs: [{name: x, type: bool}]}, {name: §A, since: 2}", "listed in full"),
        ("{name: A}, {name: B, since: §20240101}", "limit of 1000"),
    ],
)
def test_in_a_history(operators, phrase):
    assert_errors(f"domain: d\noperators: [{operators}]", phrase)


def test_one_run_reports_them_all_in_order():
    source = """
        §domian: d
        operators:
          - name: A
            outputs: &shared [{name: y, type: §flaot}]
            attributes: [{name: a, type: int, §defualt: §x}]
          - §since: 2
            outputs: *shared
    """
    assert_errors(source, "`domain`", "`float`", "`default`", "an int", "no `name`")


def test_a_flood_of_mistakes_is_cut_short():
    with pytest.raises(OpforgeError, match=r"stopped after 200 mistakes$") as caught:
        read("domain: d\noperators:\n" + "- {}\n" * 5000)
    assert len(caught.value.diagnostics) == 201


WITH_BODY = """
types: {T: [float]}
inputs: [{name: X, type: T}, {name: W, type: T}]
attributes: [{name: alpha, type: float, default: 0.1}, {name: n, type: int}]
outputs: [{name: Y, type: T}]
body: |  # a comment
  <domain: "d", opset_import: ["" : 18]>

  Op <alpha> (X, W) => (Y) {
    r = LeakyRelu <alpha: float = @alpha> (X)
    Y = Mul(r, W)
  }
"""
BRANCH = "g () => (float y) { y = Neg(r) }"


@pytest.mark.parametrize(
    ("right", "wrong", "phrase"),
    [
        ("Mul(r, W)", "Mul(r §W)", "expected"),
        ("Op <", "§Other <", "the body defines `Other`"),
        ('domain: "d"', '§domain: "e"', 'needs `domain: "d"`'),
        ('<domain: "d", ', '<domain: "d", §overload: "o", ', "overload"),
        ("(X, W)", "(§X, W, Z)", "declares (X, W)"),
        ("(X, W)", "(§W, X)", "declares (X, W)"),
        ("=> (Y)", "=> (§Y, r)", "declares (Y)"),
        ("=> (Y)", "=> (§Z)", "the output `Z` is undefined"),
        ("<alpha>", "<§alpha: float = 0.2>", "not the declared one"),
        ("alpha: float = @alpha", "§alpha: float = @alhpa", "did you mean `alpha`?"),
        ("alpha: float = @alpha", "§alpha: float = @n", "without listing it"),
        ("LeakyRelu <alpha: float", "Softmax <§axis: int", "declared as float, but used as int"),
        ("Mul(r, W)", "Mul(§rr, W)", "`rr` is undefined"),
        ("Mul(r, W)", "Mul(r, W)\n    §r = Neg(X)", "already defined"),
        ("Mul(", "§Mull(", "did you mean `Mul`?"),
        ("Mul(r, W)", "§Gelu(r)", "it arrives in opset 20"),
        ("Mul(r, W)", "§Mul(r)", "takes 2 inputs"),
        ("Mul(r, W)", "Mul <§axis = 1> (r, W)", "axis"),
        ("Mul(", "§d.Op(", "its own operator"),
        (
            "Mul(r, W)",
            f"If <then_branch = {BRANCH}, else_branch = {BRANCH.replace('(r)', '(§q)')}> (W)",
            "`q` is undefined",
        ),
    ],
)
def test_in_a_body(right, wrong, phrase):
    assert_errors(operator_file(WITH_BODY.replace(right, wrong)), phrase)


def test_a_missing_import_is_reported_once():
    keys = WITH_BODY.replace('opset_import: [""', 'opset_import: ["other"')
    assert_errors(operator_file(keys.replace("Leaky", "§Leaky")), 'add `"" : 21`')


def test_in_a_quoted_body():
    body = r'"<domain: \"d\", opset_import: [\"\" : 18]>\nOp () => (y) {\n y = Neg(§n) }"'
    assert_errors(operator_file(f"outputs: [{{name: y, type: float}}]\nbody: {body}"), "`n`")


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("<alpha>", "<alpha: float = 0.1, n, unused>"),
        ("{name: X,", "{name: input,"),
        (": 18", ": 999"),
    ],
)
def test_what_a_body_is_free_to_do(usual, other):
    assert revision(WITH_BODY.replace(usual, other)).bodies
