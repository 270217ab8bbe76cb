"""`convert --dim`."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from opforge import text
from opforge._onnx.value_info import from_type_proto
from tests.sizing.holding import (
    HEADER,
    assert_declarations_hold,
    declared,
    operators,
    run,
    write,
)

FLATTEN = """
  s = Shape(x)  zero = Constant <value = int64[1] {0}> ()  n = Gather(s, zero)
  rest = Constant <value = int64[1] {-1}> ()  to = Concat <axis = 0> (n, rest)  y = Reshape(x, to)
"""
CACHE = """g (float[B, P] past, float[B, S] x, float[B, {mask}] mask)
=> (float[?, ?] y, float[B, total] all) {{
  all = Concat <axis = 1> (past, x)
  y = Concat <axis = 0> (all, mask)
}}"""


@pytest.fixture
def fixed(command):
    """Also holds the result against the source, on inputs of those sizes."""

    def convert(source, sizes, header=HEADER, still_open=""):
        write(source, header)
        done = command(["convert", "m.onnxtxt", "out.onnx", *(f"--dim={x}" for x in sizes)])
        assert (
            done.exit_code == 0 and done.stderr.rpartition("still open: ")[2].strip() == still_open
        )
        assert command("check out.onnx").exit_code == 0
        model, random, feeds = onnx.load("out.onnx"), np.random.default_rng(0), {}
        onnx.checker.check_model(model, full_check=True)
        for entry in model.graph.input[
            : len(model.graph.input) - len(model.graph.initializer) * (model.ir_version < 4)
        ]:
            info = from_type_proto(entry.type)
            shape = [size if isinstance(size, int) else 5 for size in info.shape]
            feeds[entry.name] = np.asarray(random.uniform(1, 4, shape), info.dtype)
        expected = run(text.parse_model(header + source), feeds)
        for found, wanted in zip(run(model, feeds, optimised=True), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)
        assert_declarations_hold(model, feeds, {})
        return model

    return convert


@pytest.mark.parametrize(
    ("header", "left"),
    [
        (HEADER, ["Reshape"]),
        ('<ir_version: 3, opset_import: ["" : 9]>', ["Constant", "Reshape"]),
    ],
)
def test_size_arithmetic_is_folded_and_dropped(fixed, header, left):
    model = fixed(
        f"g (float[N, 2, W] x) => (float[N, ?] y) {{ {FLATTEN} }}", ["N=3", "W=4"], header
    )
    assert operators(model.graph) == left and len(model.graph.initializer) == 2 - len(left)
    assert declared(model.graph) == {"x": "float32[3, 2, 4]", "y": "float32[3, 8]"}


def test_before_opset_9_a_constant_holds_only_floats(fixed):
    source = "g (float[N] x) => (int64[1] y) { y = Shape(x) }"
    model = fixed(source, ["N=3"], '<ir_version: 3, opset_import: ["" : 8]>')
    assert operators(model.graph) == ["Constant", "Cast"]


def test_other_sizes_stay_open(fixed):
    model = fixed(
        f"g (float[N, 2, W] x) => (float[N, ?] y) {{ {FLATTEN} }}", ["N=3"], still_open="`W`"
    )
    assert operators(model.graph) == ["Reshape"]
    assert declared(model.graph)["y"] == "float32[3, 2*W]"


def test_an_axis_without_a_name_is_fixed_by_its_position(fixed):
    source = f"g (float[?, 2, W] x) => (float[?, ?] y) {{ {FLATTEN} }}"
    assert declared(fixed(source, ["x[0]=3", "x[-1]=4"]).graph)["y"] == "float32[3, 8]"


@pytest.mark.parametrize(
    ("mask", "sizes"),
    [
        ('"P + S"', ["P=3", "S=2"]),
        ('"S+P"', ["P=3", "P + S=5"]),
        ('"P + S"', ["S=2", "total=5"]),
        ("T", ["P=3", "S=2"]),
        ("T", ["T=5", "S=2"]),
    ],
)
def test_sizes_follow_from_each_other(fixed, mask, sizes):
    found = declared(fixed(CACHE.format(mask=mask), ["B=1", *sizes]).graph)
    shapes = [found[name].removeprefix("float32") for name in ("past", "x", "mask", "y")]
    assert shapes == ["[1, 3]", "[1, 2]", "[1, 5]", "[2, 5]"]


@pytest.mark.parametrize(("more", "length"), [([], 5), (["T=1"], 1)])
def test_a_mask_gets_the_length_of_the_scores_unless_it_is_given_one(fixed, more, length):
    source = """g (float[P] past, float[S] x, float[T] mask) => (float y) {
        all = Concat <axis = 0> (past, x)  scores = Add(all, mask)  y = MatMul(scores, all) }"""
    assert declared(fixed(source, ["P=3", "S=2", *more]).graph)["mask"] == f"float32[{length}]"


@pytest.mark.parametrize(
    ("source", "sizes", "said"),
    [
        (CACHE.format(mask="T"), "B=1 P=3 S=2 T=6", "sizes `P=3`, `S=2` and `T=6` contradict"),
        (CACHE.format(mask='"P + S"'), "B=1 P=3 S=2 P+S=6", "`P=3`, `S=2` and `P+S=6` contradict"),
        (CACHE.format(mask="T"), "P=3 S=2 total=6", "`total`, which is `P + S`, is 5"),
        (
            CACHE.format(mask="T"),
            "P=3 T=2",
            "`P=3` and `T=2` contradict each other: `S` would be -1",
        ),
        (CACHE.format(mask="T"), "P=3 P=4", "`P=3` and `P=4` contradict"),
        (CACHE.format(mask="Tokens"), "tokens=3", "did you mean `Tokens`?"),
        (CACHE.format(mask="?"), "N=3", "its open sizes are `B`, `P`, `S` and `mask[1]`"),
        (CACHE.format(mask="T"), "x[2]=3", "it has no axis 2"),
        (CACHE.format(mask="T"), "B*S=3", "does not fix any input"),
        (CACHE.format(mask="5"), "mask[1]=3", "`mask[1]=3` does not fit the model"),
        ('g (float["2*N"] x) => (y) { y = Relu(x) }', "2*N=7", "cannot have that value"),
        ('g (float[N] x, float["N - 2"] z) => (y) { y = Relu(x) }', "N=1", "would be -1"),
        (
            "g (float[N] x, float[M] z, float[K] k) => (y) {\ny = Add(x, z) }",
            "N=2 M=3 K=1",
            "m.onnxtxt:3:1: error: the sizes `N=2` and `M=3` contradict",
        ),
        (
            "g (float[N] x) => (y) <int64[2] to = {-1, 4}> { y = Reshape(x, to) }",
            "N=6",
            "`N=6` does not fit",
        ),
        (
            "g (float[N] x) => (y) <float[2] x = {1, 2}> { y = Relu(x) }",
            "N=3",
            "`N=3` does not fit",
        ),
        (
            "g (float[N] x) => (int64[1, found] y) { y = NonZero(x) }",
            "found=3",
            "size of the output `y`",
        ),
    ],
    ids=range(16),
)
def test_sizes_that_cannot_be_are_named(command, source, sizes, said):
    write(source)
    done = command(["convert", "m.onnxtxt", "out.onnx", *(f"--dim={x}" for x in sizes.split())])
    assert done.exit_code == 2 and said in done.stderr
    assert not Path("out.onnx").exists()


def test_a_stale_declaration_is_never_folded(fixed):
    source = """g (float[N] x) => (int64[2] y, int64[1, N] found) <int64[1, N] again> {
        found = NonZero(x)  again = NonZero(x)  y = Shape(again) }"""
    model = fixed(source, ["N=3"])
    assert "Shape" in operators(model.graph) and declared(model.graph)["found"] == "int64[1, ?]"


def test_a_declaration_after_an_unknown_operator_gets_the_size(command):
    write("g (float[N, 4] x) => (float[N, 8] y) { y = my.Widen(x) }")
    assert "float[2, 8] y" in command("convert m.onnxtxt - --to text --dim N=2").stdout


BRANCHES = """
  n = Size(x)  one = Constant <value = int64 {1}> ()  c = Equal(n, one)
  y, k = If(c) <
    then_branch = a () => (float[?] p, float[1] w) <float[1] w = {2.0}> {
      [same] t = Add(x, w)
      s = ReduceSum <keepdims = 0> (t)  zero = Constant <value = float {0}> ()  d = Less(s, zero)
      p = If(d) <then_branch = u () => (float[?] y) { y = Neg(t) },
                 else_branch = v () => (float[?] y) { y = Mul(t, w) }>
    },
    else_branch = b () => (float[?] p, float[1] q) {
      t = Neg(x)  p = Mul(t, unused)  q = Constant <value = float[1] {3.0}> ()
    }>
  [same] t = Add(y, k)
"""


@pytest.mark.parametrize(("size", "left"), [(1, 1), (3, 0)])
@pytest.mark.parametrize("in_function", [False, True])
def test_a_branch_that_the_sizes_decide_takes_the_place_of_its_if(fixed, size, left, in_function):
    source = f"g (float[N] x) => (float[N] t) <float unused = {{7}}> {{ {BRANCHES} }}"
    if in_function:
        source = f"""g (float[N] x) => (float[N] t) <float seven = {{7}}> {{ t = my.F(x, seven) }}
            <domain: "my", opset_import: ["" : 21]> F (x, unused) => (t) {{ {BRANCHES} }}"""
    model = fixed(source, [f"N={size}"])
    found = operators(model.functions[0] if in_function else model.graph)
    assert found.count("If") == left and "Size" not in found
    assert in_function or ("unused" in [t.name for t in model.graph.initializer]) == (size == 3)


def test_a_loop_folds_only_what_no_round_changes(fixed):
    model = fixed(
        """g (float[N] x) => (float[?] y, int64[?, 1] a, int64[?, 1] b) <int64 n = {3}> {
          y, a, b = Loop(n, "", x) <body = body (int64 i, bool go, float[?] v)
              => (bool more, float[?] w, int64[1] growing, int64[1] steady) {
            more = Identity(go)  w = Concat <axis = 0> (v, x)  growing = Shape(v)  steady = Shape(x)
          }> }""",
        ["N=2"],
    )
    assert operators(model.graph) == ["Loop", "Identity", "Concat", "Shape", "Constant"]


def test_a_function_is_copied_for_callers_of_other_sizes(fixed):
    model = fixed(
        f"""g (float[N, 2, 2] x, float[M, 3, 2] z) => (float[?, ?] a, float[?, ?] b, int64 c) {{
          a = my.Outer(x)  b = my.Outer(z)  c = my.Count(x) }}
        <domain: "my", opset_import: ["" : 21]> Flat (x) => (y) {{ {FLATTEN} }}
        <domain: "my", opset_import: ["my" : 1]> Outer (x) => (y) {{ y = my.Flat(x) }}
        <domain: "my", opset_import: ["" : 21]> Count (x) => (y) {{ y = Size(x) }}
        <domain: "my", opset_import: ["" : 21]> Spare (x) => (y) {{ y = Size(x) }}""",
        ["N=3", "M=4"],
    )
    bodies = {function.name: operators(function) for function in model.functions}
    assert bodies.keys() == {"Flat", "Flat_2", "Outer", "Outer_2", "Spare"}
    assert bodies["Flat"] == bodies["Flat_2"] == ["Constant", "Reshape"]


def test_comments_stay_with_their_nodes(command):
    write(f"g (float[N, 2] x) => (float[N, ?] z) {{ {FLATTEN} z = Neg(y)  # negated\n}}")
    assert "z = Neg(y)  # negated" in command("convert m.onnxtxt - --to text --dim N=1").stdout
