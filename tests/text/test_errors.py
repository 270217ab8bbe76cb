import pickle

import pytest

import opforge
from opforge import text
from tests.text.helpers import HEADER, error_of, in_graph


def test_the_error_is_a_value_error_that_shows_the_place():
    with pytest.raises(ValueError) as caught:
        text.parse_model(in_graph('  "重み" = Add(x\tx)'), file="net.onnxtxt")
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, text.ParseError) and isinstance(error, opforge.OpforgeError)
    assert str(error) == (
        "net.onnxtxt:3:16: error: expected `,` or `)`, found `x`\n"
        '    "重み" = Add(x x)\n'
        "                   ^"
    )


def test_one_run_reports_each_mistake_once():
    source = """<ir_version: 10, opset_imports: ["" : 21], producer_name: 3>
g (float32[2] x, bool c) => (flaot[2] y) <int8[1] a = {300}, float[2] b = {1}> {
  t = Add(x x)
  u = Relu(t
  v = If(c) <
    then_branch = a () => (p) {
      p = Relu(x))
      q = Neg(p)
    },
    else_branch = b () => (q) { q = (x) }
  >
  w = LeakyRelu <alpha = 0.1 (v)
  y = Relu(w)
}
F (a) => (b) { b = Relu(a; }
"""
    lines = [problem.location.line for problem in error_of(source).diagnostics]
    assert lines == [1, 1, 2, 2, 2, 2, 3, 5, 7, 10, 12, 15]


def test_reporting_stops_at_twenty():
    assert len(error_of(in_graph("  y = Add(x x)\n" * 1000)).diagnostics) == 20


def test_the_message_stays_short_on_a_line_of_100_mb():
    half = "0.123456," * 5_600_000
    source = f"float[11200002] {{{half}1..2,{half}1}}"
    error = error_of(source, text.parse_tensor)
    assert (error.line, error.column) == (1, len(half) + 18)
    assert len(str(error)) < 350
    excerpt, caret = error.diagnostics[0].excerpt.split("\n")
    assert excerpt[caret.index("^") :].startswith("1..2")


@pytest.mark.parametrize("filler", ["x", '"x', '\\"', "9", "0000", "\x1b[2J", "#@proto x"])
def test_no_token_is_repeated_whole_or_sent_raw_to_the_terminal(filler):
    message = str(error_of(in_graph(f"y = F <k = \n{filler * 100_000}x\n> (x)")))
    assert len(message) < 1000 and "\x1b" not in message


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (in_graph("y = Relu(x);"), "no semicolons"),
        (in_graph("Relu(x)"), "starts with its outputs"),
        (in_graph("y = Relu(input.1)"), 'needs quotes: "input.1"'),
        (in_graph("größe = Relu(x)"), 'needs quotes: "größe"'),
        (in_graph("y = F <k: 1> (x)"), "`name = value`"),
        (in_graph("y = F <k: itns = [1]> (x)"), "did you mean `ints`?"),
        (in_graph("y = F <k = []> (x)"), "`k: ints = []`"),
        (in_graph('y = F <k = ["a", 1]> (x)'), "type `string`, found one of type `int`"),
        (in_graph("y = F <k: ints = [1.5]> (x)"), "expected an integer"),
        (in_graph("y = F <k: floats = 1.0> (x)"), "type `floats`"),
        (in_graph("y = F <k = 1e39> (x)"), "out of range for float"),
        (in_graph("y = F <k = float64[1] {1}> (x)"), "did you mean `double`?"),
        (in_graph("y = F <k = “a”> (x)"), "plain double quotes"),
        (in_graph("y = F <a = 1> (x) <b = 2>"), "all in one list"),
        (in_graph("y = F(x, axis = 1)"), "attributes go in `< >`"),
        (in_graph('t = F <s = "a> (x)\ny = F <s = "b"> (t)'), "this string runs on to line 4"),
        (in_graph("y = Relu(\ud800)"), "surrogate"),
        (f"{HEADER} g (tensor(float) x) => () {{}}", "such as `float[2, N]`"),
        (f"{HEADER} g (x) -> (y) {{}}", "the arrow is written `=>`"),
        (f"{HEADER} g () => () <float w = {{1}}, float w = {{2}}> {{}}", "`w` is given twice"),
        ("<ir_version: 9, ir_version: 10> g () => () {}", "`ir_version` is given twice"),
        ('<opset_import: ["" : 20, "" : 21]> g () => () {}', "imported twice, at 20 and 21"),
        ('<metadata_props: ["a": "1", "a": "2"]> g () => () {}', "`a` is given twice"),
        ("g () => () {} F () => () {} F () => () {}", "`F` is defined twice"),
        ("g () => () {} F <a, a = 1> () => () {}", "`a` is given twice"),
        ("g () => () <int4[2] w = ...> {}", "onnx's printer writes `...`"),
        ("g (float[2] x", "the `(` on line 1 is never closed"),
        ("# only a comment\n", "empty"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_the_cause_is_named(source, cause):
    assert cause in str(error_of(source))


@pytest.mark.parametrize(
    ("parse", "source"),
    [
        (text.parse_graph, "g () => () {}"),
        (text.parse_function, "F () => () {}"),
        (text.parse_node, "y = Relu(x)"),
        (text.parse_attribute, "k = 1"),
        (text.parse_tensor, "float {1}"),
        (text.parse_type, "float[2]"),
    ],
)
def test_trailing_text_is_an_error(parse, source):
    parse(f"{source} # a comment is fine")
    assert error_of(f"{source} z", parse).column == len(source) + 2


def nested_graphs(depth):
    return (
        "g (float[2] x) => () { y = If(c) <b = " * depth + "g (float[2] x) => () {}" + "> }" * depth
    )


def nested_types(depth):
    return f"g ({'seq(' * depth}float[2]{')' * depth} x) => () {{}}"


@pytest.mark.parametrize(("nested", "limit"), [(nested_graphs, 31), (nested_types, 47)])
def test_nesting_ends_where_protobuf_does(nested, limit):
    model = text.parse_model(nested(limit))
    assert type(model).FromString(model.SerializeToString()) == model
    assert text.parse_model(text.to_text(model)) == model
    for depth in (limit + 1, 20_000):
        assert f"{limit} " in str(error_of(nested(depth)))
