"""The parse that an editor gets: the sound parts, every error, and where each thing ends."""

import random

import onnx
import pytest

from opforge import text
from opforge._text.document import parse_document, parse_tolerantly
from tests.guards import must_see, saw
from tests.text.helpers import SAMPLES, mutated

SOURCE = """\
<
  ir_version: 10,
  opset_import: ["" : 21, "my" : 1],
  producer_name: "me"
>
g (float[2] x, bool c) => (float[2] y) <
  float[2] w = {1.0, 2.0},
  float[N] a
> {
  [first] a = Elu <alpha = 1.0> (x)
  b = If(c) <
    then_branch = yes () => (float[2] p) {
      p = Pad <mode = "edge"> (a, "", w)
      p2 = Neg(p)
    },
    else_branch = no () => (float[2] q) {
      q = Relu(a)
    }
  >
  #@proto doc_string: "last"
  y = my.F:fast <s = "t"> (b)
}

<domain: "my", overload: "fast">
F <s, k = 1> (X) => (Y) {
  Y = Softmax <axis: int = @k> (X)
}
"""
LINES = SOURCE.split("\n")
WHOLE = text.parse_model(SOURCE)
NODES = [
    '[n] u, "v:0" = com.acme.Op:fast <mode = "a", k: ints = [1, 2], t = float[1] {1.5}> (x, "y")',
    "u = If(c) <then_branch = t () => (float[2] z) { z = Neg(x) }>",
]


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number - 1 :]])


def assert_costs_only_its_line(number, line):
    document = parse_tolerantly(with_line(number, line), "f")
    if document.errors:
        assert {error.location.line for error in document.errors} == {number}, line
        assert {error.end.line for error in document.errors} == {number}, line
    return document


@pytest.mark.parametrize("node", NODES, ids=["attributes", "subgraph"])
@pytest.mark.parametrize("number", [10, 11, 13, 14, 15, 20, 22, 26, 27])
def test_a_half_typed_node_costs_only_its_line(number, node):
    indent = " " * (6 if 13 <= number <= 15 else 2)
    for length in range(1, len(node)):
        document = assert_costs_only_its_line(number, indent + node[:length])
        # Some beginnings are a whole node, or join the next line to make one.
        if document.errors and not node[:length].startswith("u = If(c)"):
            assert document.proto == WHOLE, node[:length]


@pytest.mark.parametrize(
    ("number", "line"),
    [
        (3, '  metadata_props: ["a": "b"]'),
        (4, '  doc_string: "words"'),
        (7, "  int64[1, 2] more = {1, 2}"),
        (12, '    names = ["a", "b"]'),
    ],
)
def test_a_half_typed_item_costs_only_its_line(number, line):
    for length in range(len(line) - len(line.lstrip()) + 1, len(line) + 1):
        document = assert_costs_only_its_line(number, line[:length])
        assert document.errors and document.proto == WHOLE, line[:length]


@pytest.mark.parametrize("number", [6, 25])
def test_a_half_typed_signature_keeps_the_nodes(number):
    line = LINES[number - 1]
    for length in range(1, len(line) - 1):
        source = "\n".join([*LINES[: number - 1], line[:length], *LINES[number:]])
        document = parse_tolerantly(source, "f")
        assert document.errors, line[:length]
        assert document.proto.graph.node == WHOLE.graph.node, line[:length]
        assert document.proto.functions[0].node == WHOLE.functions[0].node, line[:length]


def test_the_causes_of_unfinished_lines():
    document = parse_tolerantly(with_line(10, '  u = \n  v = F <s = "abc> (x)'), "f")
    assert [(e.message, e.location[1:], e.end[1:]) for e in document.errors] == [
        ("this is not finished", (10, 3), (10, 6)),
        ("this string runs on to line 15", (11, 14), (11, 23)),
    ]
    assert [(path, start.line, end.line) for path, (start, end) in document.gaps] == [
        (("graph", "node"), 10, 10),
        (("graph", "node"), 11, 11),
    ]
    assert document.extent(("graph", "node", 0)).start.line == 12


def test_all_errors_are_given():
    source = "g () => () {\n" + "  y = Add(x x)\n" * 100 + "}"
    document = parse_tolerantly(source, "f")
    assert len(document.errors) == 100 and isinstance(document.proto, onnx.GraphProto)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        (("opset_import", 1), '"my" : 1'),
        (("graph", "name"), "g"),
        (("graph", "input"), "(float[2] x, bool c)"),
        (("graph", "input", 1), "bool c"),
        (("graph", "input", 1, "name"), "c"),
        (("graph", "input", 1, "type"), "bool"),
        (("graph", "initializer", 0, "name"), "w"),
        (("graph", "value_info", 0, "type"), "float[N]"),
        (("graph", "node", 0), "[first] a = Elu <alpha = 1.0> (x)"),
        (("graph", "node", 0, "name"), "first"),
        (("graph", "node", 0, "output", 0), "a"),
        (("graph", "node", 0, "input"), "(x)"),
        (("graph", "node", 0, "attribute"), "<alpha = 1.0>"),
        (("graph", "node", 0, "attribute", 0, "name"), "alpha"),
        (("graph", "node", 0, "attribute", 0, "f"), "1.0"),
        (("graph", "node", 1, "attribute", 0, "g", "node", 0, "input", 1), '""'),
        (("graph", "node", 1, "attribute", 1, "g", "node"), "{\n      q = Relu(a)\n    }"),
        (("graph", "node", 2, "op_type"), "my.F"),
        (("graph", "node", 2, "overload"), "fast"),
        (("functions", 0, "header"), '<domain: "my", overload: "fast">'),
        (("functions", 0, "name"), "F"),
        (("functions", 0, "attribute", 0), "s"),
        (("functions", 0, "attribute_proto", 0, "name"), "k"),
        (("functions", 0, "input", 0, "name"), "X"),
        (("functions", 0, "node", 0, "attribute", 0, "ref_attr_name"), "k"),
    ],
)
def test_each_thing_has_a_start_and_an_end(path, words):
    document = parse_tolerantly(SOURCE, "f")
    start, end = document.extents()[path]
    assert SOURCE[start:end] == words
    assert document.extent(path) == (document.source.location(start), document.source.location(end))


@must_see("refused", "read")
def test_any_text_gives_a_document_that_agrees_with_the_strict_parse():
    dice = random.Random(0)
    sources = [mutated(dice.choice([SOURCE, dice.choice(SAMPLES)]), dice) for _ in range(500)]
    for source in ["", "\ud800 () => () {}", *(SOURCE[:n] for n in range(len(SOURCE))), *sources]:
        document = parse_tolerantly(source, "f")
        assert all(error.location <= error.end for error in document.errors)
        try:
            assert parse_document(source, "f").proto == document.proto and not document.errors
            saw("read")
        except text.ParseError:
            saw("refused")
            assert document.errors or "\ud800" in source


@pytest.mark.parametrize(
    "line", ["y = If(c) <b = g () => () {", "y = F(", '\\"', "y = F <k = seq("]
)
@pytest.mark.parametrize("indent", ["", "  "])
def test_many_unclosed_lines_end_soon(line, indent):
    document = parse_tolerantly("g () => () {\n" + f"{indent}{line}\n" * 80 + "  z = F()\n}", "f")
    assert document.errors
