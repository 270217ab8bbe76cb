"""Each rule of the comparison, on the smallest pair of revisions that shows it."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.conventions import PADDLE
from opforge._diff.catalogs import compare_catalogs
from opforge._diff.changes import RULES
from opforge._diff.revisions import compare_revisions
from tests.changes.building import FLOAT, STRING, attribute, catalog, operand, result, revision
from tests.support import ROOT

X, W, Y, Z = operand("x"), operand("w"), result("y"), result("z")
AXIS = attribute("axis", default=1)


def optional(parameter):
    return replace(parameter, presence="optional")


def several(parameter, minimum=1):
    return replace(parameter, many=m.Many(minimum=minimum))


def mode(*choices):
    return attribute("mode", STRING, choices=choices)


def body(text):
    return (m.Body(opset=1, text=text),)


r = revision
NEGATIVE = (m.Extension(text="a negative `x`"),)
CASES = {
    "shape-changed": (
        r(operand("x", shape=("M", "N")), result("y", shape=("M", "N"))),
        r(operand("x", shape=("A", "B")), result("y", shape=("B", "A"))),
        "The shape of `y` changed from `[M, N]` to `[B, A]`",
    ),
    "shape-stated": (r(X), r(operand("x", shape=("...", 3))), "`x` has the shape `[..., 3]`"),
    "operator-removed": (r(X), r(X, lifecycle="removed"), "The operator was removed"),
    "operator-restored": (r(X, lifecycle="removed"), r(X), "The operator is back"),
    "values-widened": (
        r(X),
        r(X, since=2, extensions=NEGATIVE),
        "It now also takes a negative `x`",
    ),
    "values-narrowed": (
        r(X, since=2, extensions=NEGATIVE),
        r(X),
        "Before version 2, it does not take a negative `x`",
    ),
    "meaning-changed": (
        r(X),
        r(X, since=2, meaning_changes=(m.MeaningChange(text="It rounds up."),)),
        "It rounds up.",
    ),
    "attribute-to-input": (r(AXIS), r(operand("axis")), "`axis` moved from attribute to input"),
    "input-to-attribute": (r(operand("axis")), r(AXIS), "`axis` moved from input to attribute"),
    "input-removed": (r(X, W), r(X), "The input `w` was removed"),
    "attribute-removed": (r(AXIS), r(), "The attribute `axis` was removed"),
    "output-removed": (r(Y, Z), r(Y), "The output `z` was removed"),
    "attribute-renamed": (
        r(attribute("a", doc="The axis.")),
        r(attribute("b", doc="The axis.")),
        "The attribute `a` was renamed to `b`",
    ),
    "required-input-added": (r(X), r(X, W), "New required input `w`"),
    "required-attribute-added": (r(), r(attribute("k")), "New required attribute `k`"),
    "required-output-added": (r(Y), r(Y, Z), "New required output `z`"),
    "input-moved": (r(X, W), r(W, X), "The input `x` moved from position 1 to 2"),
    "output-moved": (r(Y, Z), r(Z, Y), "The output `y` moved from position 1 to 2"),
    "input-now-required": (r(optional(X)), r(X), "The input `x` is now required"),
    "attribute-now-required": (
        r(AXIS),
        r(attribute("axis")),
        "The attribute `axis` is now required",
    ),
    "output-now-required": (r(optional(Y)), r(Y), "The output `y` is now required"),
    "attribute-type-changed": (
        r(attribute("p", FLOAT, default=2.0)),
        r(attribute("p", default=2)),
        "`p` changed from float to int",
    ),
    "variadic-to-single": (r(several(X)), r(X), "The input `x` is now one value, not several"),
    "default-changed": (
        r(AXIS),
        r(attribute("axis", default=-1)),
        "The default of `axis` changed from `1` to `-1`",
    ),
    "default-removed": (
        r(AXIS),
        r(optional(attribute("axis"))),
        "`axis` no longer defaults to `1`",
    ),
    "choices-narrowed": (r(mode("a", "b")), r(mode("a")), '`mode` no longer allows `"b"`'),
    "range-narrowed": (
        r(attribute("k", minimum=0)),
        r(attribute("k", minimum=1)),
        "The minimum of `k` changed from 0 to 1",
    ),
    "types-narrowed": (r(X, Y), r(X, Y, types={"T": "float32"}), "`T` lost float64"),
    "types-tied": (r(X, operand("w", "U")), r(X, W), "`w` must now have the type of `x`"),
    "single-to-variadic": (r(X), r(several(X)), "The input `x` is now at least 1 value"),
    "output-now-optional": (r(Y, Z), r(Y, optional(Z)), "The output `z` is now optional"),
    "input-renamed": (r(X), r(W), "The input `x` was renamed to `w`"),
    "binding-changed": (r(X), r(replace(X, api_name="value")), "Bindings now call `x` `value`"),
    "operator-hidden": (
        r(),
        r(surface=m.Surface(visibility="hidden")),
        "Bindings now leave it out: it is hidden",
    ),
    "input-added": (r(X), r(X, optional(W)), "New optional input `w`"),
    "attribute-added": (r(), r(AXIS), "New optional attribute `axis`, by default `1`"),
    "output-added": (r(Y), r(Y, optional(Z)), "New optional output `z`"),
    "input-now-optional": (r(X), r(optional(X)), "The input `x` is now optional"),
    "attribute-now-optional": (
        r(attribute("axis")),
        r(AXIS),
        "The attribute `axis` is now optional, by default `1`",
    ),
    "choices-widened": (r(mode("a")), r(mode("a", "b")), '`mode` now also allows `"b"`'),
    "range-widened": (
        r(several(X, 2)),
        r(several(X, 0)),
        "The input `x` is now any number of values; it was at least 2 values",
    ),
    "types-widened": (
        r(X, W, Y),
        r(X, W, Y, types={"T": "float32 float64 bfloat16"}),
        "`T` gained bfloat16",
    ),
    "types-untied": (r(X, W), r(X, operand("w", "U")), "`w` can now differ in type from `x`"),
    "traits-changed": (r(), r(traits=("stateful",)), "The operator is now marked `stateful`"),
    "body-removed": (r(bodies=body("F (x) => (y) {}")), r(), "It no longer has a function body"),
    "body-changed": (
        r(bodies=body("F (x) => (y) { y = Abs(x) }")),
        r(bodies=body("F (x) => (y) { y = Neg(x) }")),
        "Its function body changed",
    ),
    "body-added": (r(), r(bodies=body("F (x) => (y) {}")), "It now has a function body"),
    "deprecation-changed": (
        r(),
        r(lifecycle="deprecated", lifecycle_note="Use\nNew."),
        "The operator is deprecated: Use New.",
    ),
    "default-added": (
        r(optional(attribute("axis"))),
        r(AXIS),
        "`axis` now has a stated default, `1`",
    ),
    "output-renamed": (r(Y), r(Z), "The output `y` was renamed to `z`"),
    "binding-added": (
        r(),
        r(surface=m.Surface(endpoints=("math.Op",))),
        "It is now exported as `math.Op`",
    ),
    "doc-changed": (r(doc="Old."), r(doc="New."), "The description changed"),
    "parameter-doc-changed": (r(X), r(replace(X, doc="New.")), "The description of `x` changed"),
    "notes-changed": (r(), r(notes=("Faster.",)), "The notes changed"),
}
# These take a whole catalog; test_catalogs.py has them, and the last is TensorFlow's.
OF_CATALOGS = {"operator-added", "revision-removed", "signature-changed"}
# tests/own/test_real_domains.py has these.
OF_CATALOGS |= {"alias-added", "alias-removed"}


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_alone(rule):
    old, new, message = CASES[rule]
    changes = compare_revisions(old, new)
    assert {change.rule for change in changes} == {rule}
    assert (changes[0].message, changes[0].breaks) == (message, RULES[rule])


def test_every_rule_has_a_case():
    # tests/torch/test_diff.py has these.
    of_schemas = {"output-type-changed", "aliasing-changed", "tags-changed"}
    of_schemas |= {"kernel-added", "kernel-removed"}
    assert CASES.keys() | OF_CATALOGS | of_schemas == RULES.keys()


def test_the_manual_has_a_row_for_each_rule_with_whom_it_breaks():
    page = (ROOT / "docs/changes.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `([a-z]+(?:-[a-z]+)+)` \| ([a-z, ]*?) ?\|", page)
    assert rows == [(rule, ", ".join(breaks)) for rule, breaks in RULES.items()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r(X, Y), r(operand("x", "U"), result("y", "U"))),
        (r(doc="One two\nthree."), r(doc="One\ntwo three.")),
        (r(mode("a", "b")), r(mode("b", "a"))),
        (r(AXIS, mode("a")), r(mode("a"), AXIS)),
        (r(), r(traits=("shape_inference", "deterministic"))),
        (r(attribute("to", default=1)), r(attribute("to", m.DTypeType(), default="float32"))),
        (
            r(bodies=body('<opset_import: ["" : 13]> F <a, b> (x) => (y) { y = Abs(x) }')),
            r(bodies=body('<opset_import: ["" : 18]> F <b, a> (x) => (y) {\n y = Abs (x)\n}')),
        ),
        (r(X, lifecycle="removed"), r(W, lifecycle="removed")),
    ],
)
def test_what_only_looks_different_is_no_change(old, new):
    assert compare_revisions(old, new) == []


def messages(old, new, **options):
    return [change.message for change in compare_revisions(old, new, **options)]


def test_variables_that_change_alike_share_a_finding():
    parts = X, result("y", "U")
    wider = dict.fromkeys("TU", "float32 float64 int8")
    assert messages(r(*parts), r(*parts, types=wider)) == ["`T` and `U` gained int8"]


def test_a_variable_without_types_allows_any():
    assert messages(r(X, types={"T": ""}), r(X)) == [
        "`T` went from any dtype to only float32, float64"
    ]
    assert messages(r(X), r(X, types={"T": ""})) == ["`T` can now have any dtype"]


def test_a_derived_attribute_is_nothing_to_callers():
    (change,) = compare_revisions(r(), r(attribute("N", presence="derived")))
    assert (change.rule, change.breaks) == ("required-attribute-added", ("models", "runtimes"))


def test_where_nodes_name_their_inputs_a_new_name_breaks_models_and_a_new_order_does_not():
    renamed = compare_revisions(r(X), r(W), convention=PADDLE)
    assert [change.rule for change in renamed] == ["input-removed", "required-input-added"]
    moved = compare_revisions(r(X, W), r(W, X), convention=PADDLE)
    assert {change.breaks for change in moved} == {("callers",)}


def test_changes_of_meaning_between_distant_revisions_count_in_both_directions():
    middle = r(since=2, meaning_changes=(m.MeaningChange(text="It rounds up."),))
    first, last = r(), r(since=3)
    assert messages(first, last, between=[middle]) == ["It rounds up."]
    assert messages(last, first, between=[middle]) == [
        "This change of version 2 is undone: It rounds up."
    ]


def test_a_name_cannot_break_out_of_its_backticks():
    assert messages(r(attribute("a`\n<b>")), r()) == ["The attribute `a'\\n<b>` was removed"]


def test_onnx_history(standard):
    def step(name, old, new):
        operator = standard.operator(name)
        return messages(operator.at(old), operator.at(new))

    assert step("ReduceSum", 11, 13)[0] == "`axes` moved from attribute to input"
    assert step("TopK", 1, 10)[0] == "`k` moved from attribute to input, as `K`"
    assert "`T1` changed from float16, float32, float64 to bool" in step("Dropout", 7, 10)
    assert "The input `scales` moved from position 2 to 3" in step("Resize", 10, 11)
    for _, operator in standard.operators():
        for old, new in itertools.permutations(operator.revisions, 2):
            ranks = [list(RULES).index(change.rule) for change in compare_revisions(old, new)]
            assert ranks == sorted(ranks)


_dtypes = st.sets(st.sampled_from(["int8", "float32", "bool"])).map(lambda s: " ".join(sorted(s)))
_shapes = {
    "variable": st.sampled_from("TU"),
    "presence": st.sampled_from(["required", "optional"]),
    "many": st.none() | st.builds(m.Many, minimum=st.integers(0, 2), homogeneous=st.booleans()),
}
_parts = st.one_of(
    st.builds(operand, st.sampled_from("abc"), **_shapes),
    st.builds(result, st.sampled_from("xy"), **_shapes),
    st.builds(attribute, st.sampled_from("cde"), default=st.integers(0, 1)),
)
revisions = st.builds(
    lambda parts, t, u: revision(*parts, types={"T": t, "U": u}),
    st.lists(_parts, unique_by=lambda part: part.name),
    _dtypes,
    _dtypes,
)


@given(revisions)
def test_anything_compared_with_itself_is_empty(one):
    assert compare_revisions(one, one) == []
    assert compare_catalogs(catalog(one), catalog(one)) == []


@given(revisions, revisions)
def test_what_narrows_one_way_widens_the_other(old, new):
    forth, back = ({c.rule for c in compare_revisions(a, b)} for a, b in ((old, new), (new, old)))
    assert bool(forth) == bool(back)
    assert ("types-tied" in forth) == ("types-untied" in back)
    assert "types-widened" not in forth or "types-narrowed" in back
