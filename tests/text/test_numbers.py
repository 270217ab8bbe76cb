"""No value changes silently, in short lists or in the long ones that are read in bulk."""

from decimal import Decimal, localcontext

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from opforge import text
from opforge._text.document import parse_document
from tests.text.helpers import error_of

both_lengths = pytest.mark.parametrize("padding", [0, 40_000], ids=["short", "bulk"])


def literal(dtype, words, padding=0):
    words = ["1"] * padding + list(words) + ["1"] * padding
    return f"{dtype}[{len(words)}] {{{', '.join(words)}}}"


def read(dtype, words, padding=0):
    array = numpy_helper.to_array(text.parse_tensor(literal(dtype, words, padding)))
    return array[padding : padding + len(words)]


def read_by_onnx(dtype, words):
    node = onnx.parser.parse_node(f"y = Constant <value = {literal(dtype, words)}> ()")
    return numpy_helper.to_array(node.attribute[0].t)


@both_lengths
@pytest.mark.parametrize(
    "word",
    [
        *("7.038531e-26", "16777217", "16777217.000000000000001", "16777218.9999999999999999"),
        *("-0", "-0.0", "1e-45", "7.0064923216240854e-46", "7.006492321624085e-46", "1e-60"),
        *("3.4028235e38", "340282356779733661637539395458142568447", "1" + "0" * 30),
        *("inf", "-Infinity", "nan", "-nan", "1.", "007", "1E+2", "1e-0"),
    ],
)
def test_floats_have_the_bits_that_onnx_gives(word, padding):
    for dtype in ("float", "double"):
        assert read(dtype, [word], padding).tobytes() == read_by_onnx(dtype, [word]).tobytes()


def around_a_tie(bits, dtype):
    """Decimals just under, at and just over the midpoint to the next value."""
    low, high = np.array([bits, bits + 1], f"u{np.dtype(dtype).itemsize}").view(dtype)
    with localcontext(prec=400):
        tie = (Decimal(float(low)) + Decimal(float(high))) / 2
        return [f"{tie * (1 + side * Decimal('1e-40')):e}" for side in (-1, 0, 1)]


@given(st.integers(0, 0x7F7FFFFE), st.sampled_from([0, 20]))
def test_float32_rounds_once(bits, padding):
    result = read("float", around_a_tie(bits, np.float32), padding).view("u4")
    assert result.tolist() == [bits, bits + bits % 2, bits + 1]


@given(st.integers(0, 0x7BFE))
def test_float16_rounds_once(bits):
    result = read("float16", around_a_tie(bits, np.float16)).view("u2")
    assert result.tolist() == [bits, bits + bits % 2, bits + 1]


SMALL_FLOATS = [
    name for name, _ in TensorProto.DataType.items() if "FLOAT" in name and name != "FLOAT"
]


@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_every_value_of_a_small_float_can_be_a_decimal(name):
    dtype = np.dtype(helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name)))
    width = 16 if name.endswith("16") else int(name[5])
    codes = np.arange(0, 1 << width, 7 if width == 16 else 1, f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        values = codes.view(dtype).astype(np.float64)
    known = ~np.isnan(values)
    result = read(name.lower(), [repr(value) for value in values[known].tolist()])
    assert result.view(codes.dtype).tolist() == codes[known].tolist()


def test_random_bits_survive_in_bulk():
    for dtype in ("f4", "f8"):
        values = np.frombuffer(np.random.default_rng(0).bytes(800_000), dtype)
        values = np.where(np.isnan(values), -np.inf, values).astype(dtype)
        printed = text.to_text(numpy_helper.from_array(values))
        assert max(map(len, printed.splitlines())) < 140
        assert numpy_helper.to_array(text.parse_tensor(printed)).tobytes() == values.tobytes()


@both_lengths
@pytest.mark.parametrize(
    ("dtype", "word", "cause"),
    [
        ("int8", "128", "out of range"),
        ("uint8", "-1", "out of range"),
        ("int64", "9223372036854775808", "out of range"),
        ("uint64", "18446744073709551616", "out of range"),
        ("int64", "9" * 5000, "out of range"),
        ("int32", "1.0", "expected an integer"),
        ("int32", "true", "expected an integer"),
        ("bool", "2", "out of range"),
        ("float", "3.4028236e38", "out of range"),
        ("float", "true", "expected a number"),
        ("float", "null", "expected a number"),
        ("float", '"1"', "expected a number"),
        ("float", "[1]", "expected a number"),
        ("float", "1.5f", "expected a number"),
        ("float", "1_000", "expected a number"),
        ("float", "", "expected a number"),
        ("double", "1.8e308", "out of range"),
        ("float16", "65520.0", "out of range"),
        ("float16", "65536", "bit patterns"),
        ("float16", "-1", "add `.0`"),
        ("float8e4m3fn", "inf", "cannot hold"),
        ("float8e8m0", "-1.0", "cannot hold"),
        ("float6e2m3", "64", "bit patterns"),
        ("float4e2m1", "nan", "cannot hold"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_number_is_refused_where_it_stands(dtype, word, cause, padding):
    source = literal(dtype, [word, "1"], padding)
    error = error_of(source, text.parse_tensor)
    assert cause in str(error)
    assert error.column == source.index("{") + 2 + 3 * padding


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("float[4] {+1, .5, -.5e1, 2.,}", [1, 0.5, -5, 2]),
        ("float[2] {1, # one }\n 2}", [1, 2]),
        ("float16[2] {1, 2.5}", [1, 2.5]),
        ("float16[1] {15360}", [1]),
        ("bfloat16[1] {3.14159}", [3.140625]),
        ("int4[3] {-8, 7, -1}", [-8, 7, -1]),
        ("int4[3] {120, 15}", [-8, 7, -1]),
        ("int4[1] {-3}", [-3]),
        ("uint2[5] {0, 1, 2, 3, 1}", [0, 1, 2, 3, 1]),
        ("float4e2m1[3] {0.5, -6, 1.4}", [0.5, -6, 1.5]),
        ("bool[3] {True, false, 1}", [1, 0, 1]),
    ],
)
def test_spellings(source, expected):
    assert numpy_helper.to_array(text.parse_tensor(source)).astype("f8").tolist() == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("float[2] {1, 2, 3}", "needs 2 values, but 3 given"),
        ("float {}", "needs 1 value, but 0 given"),
        ("complex64[1] {1}", "real, then imaginary"),
        ('string[2] {"a"}', "needs 2 values"),
        ("int4[4] {1, 2, 3}", "or 2, with 2 elements packed"),
        ("int4[2] {1, 8}", "`8` is out of range for int4"),
        ("uint4[1] {16}", "`16` is out of range for uint4"),
        ("float[N] {1}", "for every dimension"),
        ("float[] {1}", "for every dimension"),
        ("float[-1] {}", "for every dimension"),
        ("undefined[1] {1}", "cannot list its values"),
        ("float[" + "999999999999, " * 500 + "1] {1}", "but 1 given"),
    ],
    ids=lambda value: value[:24],
)
def test_a_literal_must_fit_its_type(source, cause):
    assert cause in str(error_of(source, text.parse_tensor))


@both_lengths
def test_a_value_that_rounds_to_zero_is_warned_of(padding):
    source = f"g () => () {{ y = C <v = {literal('float', ['1e-60'], padding)}> () }}"
    assert [warning.rule for warning in parse_document(source, "f").warnings] == ["underflow"]


def test_integers_print_right_at_each_length_of_their_text_and_their_wire_form():
    edges = [*(10**power for power in range(19)), *(2**power for power in range(0, 63, 7))]
    for value in {
        sign * (edge + step) for edge in edges for step in (-1, 0, 1) for sign in (1, -1)
    }:
        # A message's last few bytes are read in another way than the rest.
        attribute = helper.make_attribute("a", [value, 0, value])
        assert text.to_text(attribute) == f"a = [{value}, 0, {value}]"
