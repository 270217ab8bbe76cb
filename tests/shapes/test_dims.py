"""Expressions of sizes, against Python's integers and onnx-ir."""

import operator

import onnx_ir as ir
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from opforge._onnx import dims

OPERATIONS = {
    "+": (dims.add, operator.add),
    "-": (dims.subtract, operator.sub),
    "*": (dims.multiply, operator.mul),
    "//": (dims.floor_divide, operator.floordiv),
    "%": (dims.remainder, operator.mod),
    "min": (dims.minimum, min),
    "max": (dims.maximum, max),
}
TREES = st.recursive(
    st.sampled_from("ABC") | st.integers(-3, 8),
    lambda tree: st.tuples(st.sampled_from(sorted(OPERATIONS)), tree, tree),
    max_leaves=8,
)
VALUES = st.fixed_dictionaries(dict.fromkeys("ABC", st.integers(0, 3) | st.integers(0, 100)))


def built(tree):
    return OPERATIONS[tree[0]][0](*map(built, tree[1:])) if isinstance(tree, tuple) else tree


def computed(tree, values):
    if not isinstance(tree, tuple):
        return values.get(tree, tree)
    first, second = (computed(part, values) for part in tree[1:])
    assume(second or tree[0] not in ("//", "%"))
    return OPERATIONS[tree[0]][1](first, second)


@settings(max_examples=400)
@given(TREES, VALUES)
def test_an_expression_has_the_value_that_integers_give(tree, values):
    size, wanted = built(tree), computed(tree, values)
    assume(size is not None)
    assert dims.evaluate(size, values) == wanted
    assert eval(str(size), dict(values)) == wanted
    assert dims.lowest(size) <= wanted
    assert dims.evaluate(dims.substitute(size, {"A": values["A"]}), values) == wanted
    assert dims.evaluate(dims.parse(str(size)), values) == wanted


@settings(max_examples=200)
@given(TREES, TREES, VALUES)
def test_what_is_said_of_two_expressions_holds(first, second, values):
    a, b, x, y = built(first), built(second), computed(first, values), computed(second, values)
    assert not (dims.differ(a, b) and x == y)
    assert not (dims.is_at_most(a, b) and x > y)
    if min(x, y) >= 0 and (x == y or 1 in (x, y)):
        assert dims.evaluate(dims.broadcast(a, b), values) in (None, y if x == 1 else x)
    for part, value in dims.solutions(a, b).items() if x == y else ():
        assert dims.evaluate(part, values) == dims.evaluate(value, values)


@settings(max_examples=40)
@given(TREES, st.fixed_dictionaries(dict.fromkeys("ABC", st.integers(1, 50))))
def test_onnx_ir_evaluates_the_text(tree, values):
    size, wanted = built(tree), computed(tree, values)
    assume(isinstance(size, str))
    assert ir.SymbolicDim(size).evaluate(values) == wanted


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("S+P", "P + S"),
        ("P + B*12", "12*B + P"),
        ("(A + 1)**2 - A*A", "2*A + 1"),
        ("(((H - 1)//2)) + 1", "(H + 1)//2"),
        ("floor(floor(H/2 - 1/2)/2) + 1", "(H + 3)//4"),
        ("ceiling(H/2)", "(H + 1)//2"),
        ("Min(S + 1, S, 512)", "min(512, S)"),
        ("Mod(4*N + 1, 2) + N", "N + 1"),
        ("in + x.1_dim", "in + x.1_dim"),
        ("N-1", "N - 1"),
        *((name, name) for name in ("batch-size", "batch size", "N/2", "3", "f(N)", "it's", "1e3")),
        *((nothing, None) for nothing in ("", "?", "-1")),
    ],
)
def test_what_exporters_write_is_read(written, read):
    assert dims.read(written) == read


def test_a_name_that_is_no_identifier_takes_part():
    doubled = dims.multiply("batch size", 2)
    assert dims.names(doubled) == {"batch size"}
    assert dims.evaluate(doubled, {"batch size": 4}) == 8
    assert dims.floor_divide(dims.read(doubled), 2) == "batch size"


@given(st.text("AB01 +-*/%(),'._é\0", max_size=12))
def test_any_text_is_a_size(text):
    size = dims.read(text)
    assert dims.subtract(size, size) in (0, None)


def test_sizes_that_cannot_be_equal():
    assert dims.differ("N + 2", "N + 4")
    assert dims.differ("2*N", 7)
    assert dims.differ("min(N, 4)", "N + 1")
    assert dims.differ("2*N*N - N", -1)
    assert not dims.differ("N", "2*N")
    assert not dims.differ("N + 2", "M")


def test_broadcasting_two_names_again_changes_nothing():
    both = dims.broadcast("P + S", "T")
    assert dims.broadcast(both, "T") == dims.broadcast("P + S", both) == both
    assert dims.broadcast("S", "min(S, 512)") == "S"


@pytest.mark.parametrize(
    "step",
    [
        lambda size, _: dims.multiply(size, size),
        lambda size, index: dims.add(size, f"N{index}"),
        lambda size, _: dims.floor_divide(dims.multiply(size, 3), "M"),
        lambda size, index: dims.maximum(dims.minimum(size, f"N{index}"), "M"),
    ],
)
def test_an_expression_that_keeps_growing_becomes_unknown(step):
    size = "N + 1"
    for index in range(100):
        size = step(size, index)
    assert size is None
