"""Python's operators give numpy's values, or refuse."""

import math
import operator

import numpy as np
import onnxruntime
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from opforge.runtime import CallError, Graph, tensor
from opforge.runtime import dtypes as dt
from tests.python.running import Refused, refusals, run, run_quietly

FLOATS = ["float16", "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
LOGIC = ["and_", "or_", "xor"]
UNARY = ["neg", "pos", "abs", "invert"]
OPERATORS = [*ARITHMETIC, "matmul", *COMPARISONS, *LOGIC, *UNARY]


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
def cases(draw, names, dtypes):
    """An operator, a tensor's data, and the kind and the value of the other operand."""
    name = draw(st.sampled_from(names))
    dtype = draw(st.sampled_from(dtypes))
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
    if a.dtype.kind == "f" and kind in ("array", "list"):
        data = np.abs(np.asarray(b, "float64"))
        return (data[np.isfinite(data)] <= np.finfo(a.dtype).max).all()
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


def assert_numpys(case):
    name, a, kind, b, swapped = case
    with np.errstate(all="ignore"):
        try:
            expected = applied(name, a, b, swapped)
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
        is_wider = found.dtype != expected.dtype
        assert not is_wider or kind in ("array", "list") or name == "pow"
        if found.dtype.kind != "f":
            np.testing.assert_array_equal(found, expected)
            continue
        with np.errstate(all="ignore"):
            rounded = expected.astype(found.dtype)
        if name in ("pow", "matmul") or (is_wider and name in ("add", "sub", "mul", "truediv")):
            assert_nearly(found, rounded, case)
        else:
            np.testing.assert_array_equal(found, rounded)
            assert (np.signbit(found) == np.signbit(rounded))[found == 0].all()


@settings(max_examples=300)
@given(cases(OPERATORS, [*FLOATS, *INTEGERS, "bool"]))
def test_operators_give_numpys_values_or_refuse(case):
    assume(case[0] != "pos" or case[1].dtype != bool)
    assert_numpys(case)


@st.composite
def near_misses(draw):
    """Wider data that is close to the tensor's elements, or to their multiples or negatives."""
    name, a, *_, swapped = draw(cases([*ARITHMETIC, "matmul", *COMPARISONS], FLOATS[:2]))
    factors = st.sampled_from([1, -1, 1 / 3, 1 + 1e-9, 1 - 1e-9, -1 - 1e-5, 1e-9, 1e-50])
    b = a * draw(arrays("float64", (2, 2), elements=factors))
    b = b.astype(draw(st.sampled_from(["float64", "float32"])))
    return draw(
        st.sampled_from([(name, a, "array", b, swapped), (name, a, "list", b.tolist(), False)])
    )


@settings(max_examples=100)
@given(near_misses())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_wider_data_is_not_rounded_first(case):
    assert_numpys(case)


@pytest.mark.parametrize("name", ["floordiv", "mod"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_zero_has_numpys_sign(name, dtype):
    edges = np.array([0.0, -0.0, 1, -1, 2, -2, 1e-4, -1e-4, 6e4, -6e4, np.inf, -np.inf], dtype)
    with np.errstate(all="ignore"):
        expected = applied(name, edges[:, None], edges, False)
    with Graph() as g:
        x = g.input("x", edges.dtype, [12])
        model = g.to_model(y=applied(name, x[:, None], x, False))
    for found in (
        run(model, x=edges)[0],
        applied(name, tensor(edges[:, None]), edges, False).numpy(),
    ):
        assert str(found.tolist()) == str(expected.tolist())


def test_random_float64_weights_leave_a_model_in_float32():
    random = np.random.default_rng(0)
    data, weights, bias = random.normal(size=(2, 64)), random.normal(size=(64, 9)), random.random(9)

    def layer(x):
        return (x @ weights + bias) / np.sqrt(80)

    with Graph() as g:
        model = g.to_model(y=layer(g.input("x", dt.float32, ["N", 64])))
    assert "double" not in str(g)
    np.testing.assert_allclose(run(model, x=data.astype("f"))[0], layer(data), atol=1e-5)


def assert_nearly(found, expected, case):
    name, a, _, b, _ = case
    limits = np.finfo(found.dtype)
    scale = 0.0
    if name == "matmul":
        # The order of a sum decides what cancels, and what overflows.
        scale = float(np.abs(a).max()) * float(np.abs(np.asarray(b, "float64")).max())
        assume(scale < float(limits.max) / 4)
    room = (8 if name in ("pow", "matmul") else 2) * float(limits.eps)
    np.testing.assert_allclose(found, expected, rtol=room, atol=room * (scale + float(limits.tiny)))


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
        (lambda op, img, n: img * (n * np.int64(2)), "is int64 to numpy"),
        (lambda op, img, n: pow(n, 2, 5), "takes no modulus"),
        (lambda op, img, n: round(n / 7, 2), "takes no digits"),
        (lambda op, img, n: [0] * n, "cannot take a list and a size"),
    ],
)
def test_what_would_give_another_number_is_refused(op, mistake, message):
    with Graph() as g, pytest.raises(CallError, match=message):
        img = g.input("img", dt.uint8, ["N", 3])
        mistake(op, img, img.sizes[0])


def test_edges_of_division_and_powers():
    a, b = np.float32([1, -1, -1, 0, 1, np.inf]), np.float32([0, 0, np.inf, 0, 0.1, 2])
    np.testing.assert_array_equal(
        (tensor(a) // b).numpy(), [np.inf, -np.inf, -1, np.nan, 9, np.nan]
    )
    assert (tensor([-(2**63), 7]) // tensor([-1, -1])).numpy().tolist() == [-(2**63), -7]
    assert (tensor([3]) ** 39).numpy().tolist() == [3**39]
