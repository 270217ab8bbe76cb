"""Nodes that are handled together must come out as they do one by one."""

import re
from unittest import mock

import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from opforge import text
from opforge._text import outlines, parse_graphs, printer
from opforge._text.document import parse_document
from opforge._text.numbers import FEW
from opforge._text.wire import BATCH
from tests.text import strategies
from tests.text.helpers import assert_same, format_text, in_graph

large = settings(max_examples=150, suppress_health_check=list(HealthCheck))

USUAL = {
    "int": lambda i: i - 7,
    "float": lambda i: 1 / (i + 1),
    "string": lambda i: f"mode = {i}, é",
    "ints": lambda i: [i, -(2**63), 2**63 - 1][: 1 + i % 3],
    "floats": lambda i: [i / 7, -0.0, 1e30][: 1 + i % 3],
    "raw": lambda i: numpy_helper.from_array(np.array([[i, -1]])),
    "scalar": lambda i: numpy_helper.from_array(np.array(i / 3, "f4"), "c"),
    "double": lambda i: helper.make_tensor("", TensorProto.DOUBLE, [2], [i / 3, 1e300]),
    "uint64": lambda i: helper.make_tensor("", TensorProto.UINT64, [2], [i, 2**64 - 1]),
    "int8": lambda i: helper.make_tensor("", TensorProto.INT8, [2], [i % 99, -1 - i // 99]),
}
FORMS = [
    *("a = N", "a: float = N", "a: int=N", 'a = "N"', "a = [N, 2]", "a = [N,0.5]", "a = [N]"),
    *("a: floats = [N, 1]", "a = N.5", "a = -N.0e-3", "a = float {N}", "a = int8[2] w = {N, 1}"),
    *("a = bool[2] {1, 0}, c = N", "a = float16 {N}", "a = int4[2] {N}", "a = complex64 {N, 1}"),
    *(
        "a = uint64 {N}",
        "a = double[1] {N}",
        '"a = N" = 1',
        "a = [float {N}]",
        "a: int = @r, c = N",
    ),
    *("a = true, c = N", "a = N,", "a = N, a = 1", 'a = string {"N"}', "a = float[N]"),
]
LITERALS = [
    *("-0", "1.0", "1e2", "007", "1.", "1,", "1, 2", "1 2", "", "-", "-inf", "nan", "true", "0x1"),
    *("300", "1e-60", "1e39", "7.038531e-26", "16777217", str(2**63), str(2**64), str(-(2**63))),
    *('"s"', "[1]", "[1.5]", "{1}", "\0", "\r", "\\", "1 # c\n", "1_0", "1é"),
]


def graph_of(attribute_lists):
    nodes = [
        helper.make_node("Op", ["x"], [f"y{i}"], f"/n{i}") for i in range(len(attribute_lists))
    ]
    for node, attributes in zip(nodes, attribute_lists, strict=True):
        node.attribute.extend(attributes)
    return helper.make_graph(nodes, "g", [], [])


def printed_one_by_one(graph):
    with mock.patch.object(printer, "calls", return_value={}):
        return text.to_text(graph)


def outcome(source):
    try:
        document = parse_document(source, "test")
    except text.ParseError as error:
        return str(error)
    return document.proto.SerializeToString(), document.warnings, format_text(source)


@pytest.mark.parametrize("kinds", [*([kind] for kind in USUAL), list(USUAL)], ids="+".join)
def test_the_usual_kinds_are_handled_together(kinds):
    count = BATCH + 50
    graph = graph_of([[helper.make_attribute(k, USUAL[k](i)) for k in kinds] for i in range(count)])
    with mock.patch.object(printer.Printer, "node", side_effect=AssertionError):
        printed = text.to_text(graph)
    assert printed == printed_one_by_one(graph)
    with mock.patch.object(parse_graphs, "_new_call", side_effect=AssertionError):
        parsed = text.parse_graph(printed)
    assert parsed.SerializeToString() == onnx.parser.parse_graph(printed).SerializeToString()
    assert_same(parsed, graph)


@settings(large, max_examples=400)
@given(
    st.sampled_from(FORMS),
    st.sampled_from(["y = Op <%s> (x)", "y = d.Op:v(x) <\n  b = 1,\n  %s\n>", "y = Op<b=1>()<%s>"]),
    st.dictionaries(st.integers(0, FEW), st.sampled_from(LITERALS), max_size=2),
)
def test_parsing_together_changes_nothing(form, node, odd):
    lines = [node % re.sub("N", lambda _, i=i: odd.get(i, str(i)), form) for i in range(FEW + 3)]
    source = in_graph("\n".join(lines))
    with mock.patch.object(outlines, "_OUTLINE", return_value=None):
        one_by_one = outcome(source)
    assert outcome(source) == one_by_one


def tensor_attribute(**fields):
    return helper.make_attribute("a", TensorProto(**fields))


ODD = [
    AttributeProto(),
    AttributeProto(name="a", type=AttributeProto.INT),
    AttributeProto(name="a", type=AttributeProto.INT, f=1),
    AttributeProto(name="a", type=AttributeProto.INTS),
    AttributeProto(name="a", type=AttributeProto.TENSOR),
    AttributeProto(name="a", i=2),
    AttributeProto(type=AttributeProto.INT, i=1, doc_string="d"),
    *(helper.make_attribute("a", [value]) for value in (-8_765_432, -87_654_321, -8_765_432.0)),
    *(helper.make_attribute("a", list(range(count))) for count in (20, 21, 22)),
    *(helper.make_attribute("a", "s" * length) for length in (71, 72, 73, 74)),
    *(helper.make_attribute("a", value) for value in (np.inf, np.nan, [-np.inf], b"\xff", "a\nb")),
    tensor_attribute(data_type=7, dims=[1, 2], int64_data=[1, 2]),
    *(tensor_attribute(data_type=7, dims=[1, 2], raw_data=bytes(size)) for size in (8, 24)),
    *(tensor_attribute(data_type=3, dims=[2], int32_data=v) for v in ([1], [1, 2, 3], [1, 300])),
    tensor_attribute(data_type=3, dims=[2], int32_data=[1, 2], raw_data=b"ab"),
    tensor_attribute(data_type=1, name="c", raw_data=b"\x01\0\xc0\x7f"),
]


@large
@given(
    st.sampled_from(list(USUAL.values())),
    strategies.few(strategies.few(st.sampled_from(ODD) | strategies.attributes(0)), 4),
    strategies.few(strategies.nodes(0)),
    st.randoms(),
)
def test_printing_together_changes_nothing(value, odd, nodes, random):
    lists = [[helper.make_attribute("a", value(i))] for i in range(10)] + odd
    random.shuffle(lists)
    graph = graph_of(lists)
    graph.node.extend(nodes)
    assert text.to_text(graph) == printed_one_by_one(graph)


@pytest.mark.parametrize("kind", USUAL)
def test_one_odd_attribute_is_printed_as_it_is_alone(kind):
    usual = [[helper.make_attribute("a", USUAL[kind](i))] for i in range(10)]
    for odd in ODD:
        for graph in (graph_of([[odd], *usual]), graph_of([*usual, [odd]])):
            assert text.to_text(graph) == printed_one_by_one(graph)
