"""Python's operators give numpy's values, or refuse. Sizes compute as Python's ints do."""

import contextlib
import math
import operator

import numpy as np
import onnxruntime
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from opforge.runtime import CallError, Graph, function, tensor
from opforge.runtime import dtypes as dt
from tests.python.running import run, shape_of

FLOATS = ["float16", "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
LOGIC = ["and_", "or_", "xor"]
UNARY = ["neg", "pos", "abs", "invert"]
OPERATORS = [*ARITHMETIC, "matmul", *COMPARISONS, *LOGIC, *UNARY]
# What a run may stop at. Its other failures are faults.
RUN_FAILURES = ("fails if", "by zero")


class Refused(Exception):
    pass


@contextlib.contextmanager
def refusals():
    try:
        yield
    except (CallError, ZeroDivisionError) as error:
        raise Refused(error) from None
    except Exception as error:
        if not any(words in str(error) for words in RUN_FAILURES):
            raise
        raise Refused(error) from None


def run_quietly(model, **feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)[0]


def elements(dtype):
    if dtype == "bool":
        return st.booleans()
    if dtype in FLOATS:
        edges = st.sampled_from([0.0, -0.0, 0.1, 0.5, 1.0, -1.0, math.inf, -math.inf, math.nan])
        return (edges | st.floats(-9, 9)).map(np.dtype(dtype).type) | st.floats(
            width=int(dtype[5:])
        )
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    small = st.integers(max(least, -4), 9)
    return small | st.sampled_from([least, most]) | st.integers(least, most)


@st.composite
def cases(draw):
    """An operator, a tensor's data, and the kind and the value of the other operand."""
    name = draw(st.sampled_from(OPERATORS))
    dtype = draw(st.sampled_from([*FLOATS, *INTEGERS, "bool"]))
    a = draw(arrays(dtype, (2, 2), elements=elements(dtype), fill=st.nothing()))
    kind = draw(st.sampled_from(["tensor", "tensor", "number", "number", "size", "array", "list"]))
    other = draw(st.sampled_from([dtype, dtype, "int64", "float64", "uint8", "float32", "bool"]))
    if kind == "size":
        b = draw(st.sampled_from([0, 1, 2, 3, 127, 128, 300]))
    elif kind == "number":
        b = draw(st.booleans() | st.integers(-3, 300) | st.sampled_from([0.5, -0.5, 2.0, 255.0]))
    else:
        b = draw(arrays(other, (2, 2), elements=elements(other), fill=st.nothing()))
    return name, a, kind, b.tolist() if kind == "list" else b, draw(st.booleans())


def applied(name, a, b, swapped):
    return getattr(operator, name)(*[a] if name in UNARY else [b, a] if swapped else [a, b])


def at_once(name, a, kind, b, swapped):
    return applied(name, tensor(a), tensor(b) if kind == "tensor" else b, swapped).numpy()


def in_a_graph(name, a, kind, b, swapped, *, named):
    feeds = {"a": a}
    with Graph() as g:
        x = g.input("a", a.dtype, ["N", 2] if named else [2, 2])
        if kind == "tensor":
            feeds["b"], b = b, g.input("b", b.dtype, [2, 2])
        elif kind == "size":
            feeds["b"], b = np.zeros(b), g.input("b", dt.float64, ["S" if named else b]).sizes[0]
        y = applied(name, x, b, swapped)
    try:
        return run_quietly(g.to_model(y=y), **feeds)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented as error:
        raise Refused(error) from None


def must_work(name, a, kind, b, swapped):
    """The manual's refusals aside, every operator takes tensors of one dtype, and small ints."""
    is_plain = b.dtype == a.dtype if kind == "tensor" else type(b) is int and 0 <= b <= 127
    if not is_plain or name == "matmul":
        return is_plain and kind == "tensor" and a.dtype in ("float32", "float64", "int32", "int64")
    if a.dtype == bool:
        return kind == "tensor" and name in (*LOGIC, "eq", "ne", "invert")
    if a.dtype.kind == "f":
        return True
    if name in ("floordiv", "mod"):
        return np.all(a if swapped else b)
    return name not in ("truediv", "pow") and (name, a.dtype.kind) != ("neg", "u")


def numpys(name, a, kind, b, swapped):
    """Data beside a float tensor is rounded to the tensor's dtype first."""
    if a.dtype.kind == "f" and kind in ("array", "list"):
        b = np.asarray(b).astype(a.dtype)
    return applied(name, a, b, swapped)


@settings(max_examples=400)
@given(cases())
def test_operators_give_numpys_values_or_refuse(case):
    name, a, kind, b, _ = case
    assume(name != "pos" or a.dtype != bool)
    # A float's exponent may have any dtype, and the two precisions then mix.
    assume(
        name != "pow"
        or kind != "tensor"
        or b.dtype == a.dtype
        or "f" not in a.dtype.kind + b.dtype.kind
    )
    with np.errstate(all="ignore"):
        try:
            expected = numpys(*case)
        except (TypeError, ValueError, OverflowError):
            expected = None
    for way in (at_once, *(lambda *case, n=n: in_a_graph(*case, named=n) for n in (False, True))):
        try:
            with refusals():
                found = way(*case)
        except Refused:
            if expected is not None and must_work(*case):
                raise
            continue
        assert expected is not None
        assert found.dtype == expected.dtype or kind in ("array", "list") or name == "pow"
        if name in ("pow", "matmul") and a.dtype.kind == "f":
            assert_nearly(found, expected, case)
        else:
            np.testing.assert_array_equal(found, expected)


def assert_nearly(found, expected, case):
    name, a, _, b, _ = case
    limits = np.finfo(found.dtype)
    scale = 0.0
    if name == "matmul":
        # The order of a sum decides what cancels, and what overflows.
        scale = float(np.abs(a).max()) * float(np.abs(np.asarray(b, "float64")).max())
        assume(scale < float(limits.max) / 4)
    room = 8 * float(limits.eps)
    np.testing.assert_allclose(found, expected, rtol=room, atol=room * scale + float(limits.tiny))


def power(base, exponent):
    assume(not isinstance(exponent, int | float) or abs(exponent) < 20)
    return base**exponent


BINARY = [getattr(operator, name) for name in ARITHMETIC[:-1] + COMPARISONS + LOGIC]
BINARY += [power, operator.rshift, lambda a, b: divmod(a, b)[1]]
ROUNDINGS = [operator.neg, abs, round, math.floor, math.ceil, math.trunc]
LEAVES = st.sampled_from(["h", "w"]) | st.sampled_from(
    [-3, -1, 0, 1, 2, 3, 640, 0.5, -0.5, 2.0, 0.1]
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
@given(EXPRESSIONS, st.sampled_from([0, 1, 2, 7, 16]), st.sampled_from([3, 800]))
def test_a_named_size_computes_as_a_python_int_does(expression, height, width):
    seen = []
    try:
        expected = evaluated(expression, {"h": height, "w": width}, seen)
    except (ArithmeticError, TypeError, ValueError):
        expected = None
    assume(not any(isinstance(value, complex) or abs(value) >= 2**53 for value in seen))
    try:
        with refusals(), Graph() as g:
            h, w = g.input("x", dt.bool, ["h", "w"]).sizes
            try:
                result = evaluated(expression, {"h": h, "w": w}, [])
            except (ArithmeticError, TypeError, ValueError) as error:
                raise CallError(str(error)) from None
            kind = getattr(result, "dtype", None)
            model = g.to_model(y=tensor(1, dt.float64) * result)
            found = run_quietly(model, x=np.zeros((height, width), bool))
    except Refused as refusal:
        # Whether a power of ints is a float must be known before the run.
        assert expected is None or "an exponent is negative" in str(refusal)
        return
    assert found == pytest.approx(float(expected), rel=1e-14)
    assert kind in (None, np.dtype(type(expected))) or kind.numpy() == np.dtype(type(expected))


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
    ("mistake", "message"),
    [
        (lambda op, img, n: img / 255.0, "`/` gives floats, but this tensor is uint8; cast"),
        (lambda op, img, n: img - 128.0, "is a float, but the result would be uint8.*cast"),
        (lambda op, img, n: img * (1 / n), "is a float, but the result would be uint8"),
        (lambda op, img, n: img - [123, 117, 104], "is int64 to numpy.*could wrap"),
        (lambda op, img, n: img * np.int64(2), "is int64 to numpy"),
        (lambda op, img, n: op.Div(img, 255.0), "`B` is a float, but the result would be uint8"),
        (lambda op, img, n: op.Div(np.uint8([1]), 2.0), "`B` is a float"),
        (lambda op, img, n: op.Pow(op.Shape(img), -0.5), "`Y` is a float"),
        (lambda op, img, n: op.Pow(op.Shape(img), np.float32([1, 0.5])), "`Y` is a float"),
        (lambda op, img, n: op.Pow(n, -1), "negative exponent"),
        (lambda op, img, n: img**-1, "cannot represent"),
        (lambda op, img, n: op.Shape(img) ** -1, "negative exponent"),
        (lambda op, img, n: [0] * n, "cannot take a list and a size"),
    ],
)
def test_what_would_give_another_number_is_refused(op, mistake, message):
    with Graph() as g, pytest.raises(CallError, match=message):
        img = g.input("img", dt.uint8, ["N", 3])
        mistake(op, img, img.sizes[0])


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


def test_edges_of_division_and_powers():
    a, b = np.float32([1, -1, -1, 0, 1, np.inf]), np.float32([0, 0, np.inf, 0, 0.1, 2])
    np.testing.assert_array_equal(
        (tensor(a) // b).numpy(), [np.inf, -np.inf, -1, np.nan, 9, np.nan]
    )
    assert (tensor([-(2**63), 7]) // tensor([-1, -1])).numpy().tolist() == [-(2**63), -7]
    assert (tensor([3]) ** 39).numpy().tolist() == [3**39]
