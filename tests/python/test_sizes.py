"""A size that only a run knows computes as a Python int does, or the run fails."""

import math
import operator

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import opforge
from opforge import text
from opforge.runtime import CallError, Graph, Tensor, function, tensor
from opforge.runtime import dtypes as dt
from tests.python import packages
from tests.python.running import Refused, refusals, run, run_quietly, shape_of
from tests.python.test_arithmetic import ARITHMETIC, COMPARISONS, LOGIC


def power(base, exponent):
    assume(not isinstance(exponent, int | float) or abs(exponent) < 20)
    return base**exponent


def shifted(number, count):
    assume(not isinstance(count, int) or count < 100)
    return number << count


BINARY = [getattr(operator, name) for name in ARITHMETIC[:-1] + COMPARISONS + LOGIC]
BINARY += [power, shifted, operator.rshift, lambda a, b: divmod(a, b)[1]]
ROUNDINGS = [operator.neg, operator.invert, abs, round, math.floor, math.ceil, math.trunc]
LEAVES = st.sampled_from(["h", "w"]) | st.sampled_from(
    [-3, -1, 0, 1, 2, 3, 640, 2**31, 2**62, 1e19, 0.5, -0.5, 2.0, 0.1]
)
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.tuples(st.sampled_from(BINARY), inner, inner)
        | st.tuples(st.sampled_from(BINARY), inner, st.sampled_from(["h", "w"]))
        | st.tuples(st.sampled_from(ROUNDINGS), inner)
    ),
    max_leaves=4,
)


def evaluated(expression, sizes, seen):
    if not isinstance(expression, tuple):
        return sizes.get(expression, expression)
    seen.append(expression[0](*(evaluated(part, sizes, seen) for part in expression[1:])))
    return seen[-1]


@settings(max_examples=200)
@given(EXPRESSIONS, st.sampled_from([0, 1, 2, 7, 16, 2**35 + 1]), st.sampled_from([3, 800]))
@pytest.mark.filterwarnings("ignore:Bitwise inversion")
def test_a_named_size_computes_as_a_python_int_does(expression, height, width):
    seen = []
    try:
        expected = evaluated(expression, {"h": height, "w": width}, seen)
    except (ArithmeticError, TypeError, ValueError):
        expected = None
    try:
        with refusals(), Graph() as g:
            h, w = g.input("x", dt.bool, ["h", "w", 0]).sizes[:2]
            try:
                result = evaluated(expression, {"h": h, "w": w}, [])
            except (ArithmeticError, TypeError, ValueError) as error:
                raise CallError(str(error)) from None
            assume(isinstance(result, Tensor))
            kind = result.dtype.numpy().kind
            model = g.to_model(y=tensor(1, dt.float64) * result if kind == "f" else result)
            found = run_quietly(model, x=np.zeros((height, width, 0), bool)).item()
    except Refused as refusal:
        is_listed = any(words in str(refusal) for words in ("exponent is negative", "-1 or -2"))
        is_large = any(isinstance(value, complex) or abs(value) >= 2**53 for value in seen)
        assert expected is None or is_listed or is_large
        return
    assert type(found) is type(expected)
    assert found == (pytest.approx(expected, rel=1e-14) if kind == "f" else expected)


@function("com.me")
def scaled(x, size):
    return x * (640 / size)


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (lambda op, x, n: op.Cast(n**-0.5, to=dt.float32), np.float32(0.5)),
        (lambda op, x, n: op.Cast(n * 0.1, to=dt.float64), np.float64(0.4)),
        (lambda op, x, n: 640 / (n * 200), np.float32(0.8)),
        (lambda op, x, n: op.Div(op.ReduceSum(x, keepdims=0), n), np.float32(1)),
        (lambda op, x, n: op.Sqrt(n), np.float32(2)),
        (lambda op, x, n: op.Div(n, 3), np.int64(1)),
        (lambda op, x, n: op.Div(n, 8.0), np.float32(0.5)),
        (lambda op, x, n: op.Max([n, 3]), np.int64(4)),
        (lambda op, x, n: op.Range(0, n, 2.5), np.float32([0, 2.5])),
        (lambda op, x, n: op.Identity([n, 1 / n]), np.float32([4, 0.25])),
        (lambda op, x, n: x[:2] * [n, 0.5], np.float32([4, 0.5])),
        (lambda op, x, n: x[:2] * (np.array([1.0, 2.0]) / n), np.float32([0.25, 0.5])),
        (lambda op, x, n: x[:2] - [n / 8, n], np.float32([0.5, -3])),
        (lambda op, x, n: x[0] * 0.1 == np.float64(0.4) / n, np.False_),
        (lambda op, x, n: np.uint8([200, 1]) * n, np.uint8([32, 4])),
        (lambda op, x, n: np.float16(2047) + n, np.float16(2052)),
        (lambda op, x, n: np.float32(0.1) == 0.4 / n, np.True_),
        (lambda op, x, n: op.Reshape(x, np.int32([1]) * n), np.ones(4, "f")),
        (lambda op, x, n: op.Cast(x[0], to=dt.uint8) + n, np.uint8(5)),
        (lambda op, x, n: op.Reshape(x, [n / 2, 2]), np.ones((2, 2), "f")),
        (lambda op, x, n: op.Resize(x, None, [2 / n]), np.ones(2, "f")),
        (lambda op, x, n: scaled(x[0], n), np.float32(160)),
        (lambda op, x, n: x[: 1 << (n - 3)], np.ones(2, "f")),
        (
            lambda op, x, n: op.If(n > 2, then_branch=lambda: [1 / n], else_branch=lambda: [1.0])[
                0
            ],
            np.float32(0.25),
        ),
    ],
)
@pytest.mark.parametrize("size", [4, "N"])
def test_a_size_is_the_same_operand_whether_it_is_known_or_named(op, use, expected, size):
    with Graph() as g:
        x = g.input("x", dt.float32, [size])
        y = op.Identity(use(op, x, x.sizes[0]))
    np.testing.assert_array_equal(run(g.to_model(y=y), x=np.ones(4, "f"))[0], expected, strict=True)


def test_the_sizes_of_results_follow_from_whole_arithmetic(op):
    with Graph() as g:
        x = g.input("x", dt.float32, ["N"])
        y = op.Expand(1.0, [x.sizes[0] // 2, x.sizes[0] ** 2])
    assert None not in shape_of(g.to_model(y=y))


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda op, x, n: op.Cast(x, to=dt.int8) + n * 100, "int8 cannot hold"),
        (lambda op, x, n: op.Reshape(x, [n / 2, -1]), "int64 cannot hold"),
        (lambda op, x, n: x * (1 / (n - 3)), "division by zero"),
        (lambda op, x, n: x * (-n) ** 0.5, "a power is no finite real number"),
        (lambda op, x, n: n**40, "an exponent is negative, or a power is past"),
    ],
)
def test_a_run_fails_where_python_would_raise(op, use, reason):
    with Graph() as g:
        x = g.input("x", dt.float32, ["N"])
        y = use(op, x, x.sizes[0])
    with pytest.raises(Exception, match=f"fails if {reason}"):
        run_quietly(g.to_model(y=y), x=np.ones(3, "f"))


@pytest.mark.parametrize(
    "use",
    [
        lambda h, w: h * h,
        lambda h, w: h**2,
        lambda h, w: h * w * 2**30,
        lambda h, w: -h * 2**23 - w,
        lambda h, w: h * (2**23 - 1) + h,
        lambda h, w: h << 23,
        lambda h, w: round(h * 1e7),
        lambda h, w: abs(-h * 2**23),
        lambda h, w: (-h * 2**23) // -1,
    ],
)
def test_a_whole_number_never_wraps(use):
    with Graph() as g:
        model = g.to_model(y=use(*g.input("x", dt.bool, ["h", "w", 0]).sizes[:2]))
    assert run_quietly(model, x=np.zeros((2**31, 2, 0), bool)) == use(2**31, 2)
    with pytest.raises(Exception, match="fails if a whole number made of sizes is past int64"):
        run_quietly(model, x=np.zeros((2**40, 2, 0), bool))


def test_the_usual_arithmetic_needs_no_check():
    with Graph() as g:
        batch, height, width = g.input("x", dt.float32, ["N", "H", "W"]).sizes
        (past,) = g.input("past", dt.float32, ["P"]).sizes
        model = g.to_model(y=batch * ((height + 1) // 2) * (width - 2) * 768 + past + 10**6)
    assert {node.op_type for node in model.graph.node}.isdisjoint({"Greater", "Abs"})


def test_inverting_a_comparison_is_refused(op):
    with Graph() as g:
        (n,) = g.input("x", dt.float32, ["N"]).sizes
        with pytest.raises(CallError, match=r"gives -1 or -2.*op\.Not"):
            _ = ~(n > 2)
        model = g.to_model(a=op.Not(n > 2), b=~n, c=~(np.array([2, 3]) < n))
    assert [y.tolist() for y in run(model, x=np.ones(3, "f"))] == [False, -4, [False, True]]


POOL = "y = MaxPool <kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1> (x)"
OWN_POOL = f"""
domain: com.pool
operators:
  - name: Pool
    inputs: [{{name: x, type: float}}]
    outputs: [{{name: y, type: float}}]
    body: '<domain: "com.pool", opset_import: ["" : 21]> Pool (x) => (y) {{ {POOL} }}'
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    (folder / "pool.yaml").write_text(OWN_POOL)
    return packages.load(opforge.load(folder / "pool.yaml"), folder, "pool_ops").opset_com_pool1


def inlined(g, x, nodes, rest=""):
    imports = '"" : 21, "l" : 1, "com.microsoft" : 1, "com.pool" : 1'
    header = f"<ir_version: 10, opset_import: [{imports}]>"
    source = f"{header} m (float[1, 1, 5] x) => (float[1, 1, 4] y) {{ {nodes} }} {rest}"
    return g.inline(text.parse_model(source))(x)["y"]


def as_proto(op):
    ports = "(int64 i, bool go) => (bool on, float[?, ?, ?] y)"
    body = text.parse_graph(f"body {ports} {{ on = Identity(go) {POOL} }}")
    return op.Loop(1, True, body=body)[0][0]


FUNCTION = f'<domain: "l", opset_import: ["" : 21]> F (x) => (y) {{ {POOL} }}'


@pytest.mark.parametrize(
    "pooled",
    [
        lambda op, own, g, x: inlined(g, x, POOL),
        lambda op, own, g, x: inlined(g, x, "y = l.F(x)", FUNCTION),
        lambda op, own, g, x: inlined(g, x, f"p{POOL[1:]} y = com.microsoft.Gelu(p)"),
        lambda op, own, g, x: own.Pool(x),
        lambda op, own, g, x: as_proto(op),
    ],
)
def test_sizes_after_a_disputed_node_are_those_of_the_run(op, own, pooled):
    with Graph() as g:
        y = op.Relu(pooled(op, own, g, g.input("x", dt.float32, [1, 1, 5])))
        model = g.to_model(size=op.Identity(y.sizes[2]))
    assert run_quietly(model, x=np.ones((1, 1, 5), "f")) == 3
