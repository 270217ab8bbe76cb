import numpy as np
import onnx
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper

import opforge
from opforge import text
from tests.text.helpers import assert_same, error_of, in_graph

CANONICAL = """\
<ir_version: 10, opset_import: ["" : 21, "com.acme" : 1]>
#@proto doc_string: "Two lines,\\nwith 重み."
net (float[N, 2] x, bool flag) => (float[N, 2] "y:0") <
  float[2] bias = {0.5, -inf},
  float[2] far = ["location": "far.bin", "offset": "0"],
  seq(int64[]) kept
> {
  [first] t = com.acme.Scale:fast <by = 2.0, axes = [0, 1], none: strings = []> (x, "", bias)
  "y:0" = If(flag) <
    then_branch = yes () => (float[N, 2] p) {
      #@proto metadata_props { key: "stack" value: "net.py:3" }
      p = Relu(t)
    },
    else_branch =
    #@proto name: "no-arm"
    no_arm () => (t) {}
  >
}

<domain: "com.acme", overload: "fast", opset_import: ["" : 21]>
Scale <axes, by = 1.0> (float[N, 2] X) => (Y) {
  k = Constant <value_float: float = @by> ()
  one = Constant <value = int64 {1}> ()
  Y = Mul(X, k)
}
"""


def test_the_layout():
    assert text.to_text(text.parse_model(CANONICAL)) == CANONICAL


def test_a_matrix_wraps_by_its_rows():
    tensor = numpy_helper.from_array(np.arange(1000, 1018).reshape(3, 6), "m")
    assert text.to_text(tensor).splitlines() == [
        "int64[3, 6] m = {",
        "  1000, 1001, 1002, 1003, 1004, 1005,",
        "  1006, 1007, 1008, 1009, 1010, 1011,",
        "  1012, 1013, 1014, 1015, 1016, 1017",
        "}",
    ]


def test_a_long_signature_has_a_value_on_each_line():
    inputs = ", ".join(f"float[batch, sequence] input_{i}" for i in range(4))
    lines = text.to_text(text.parse_graph(f"g ({inputs}) => (y) {{}}")).splitlines()
    assert (lines[0], lines[4], lines[5]) == (
        "g (",
        "  float[batch, sequence] input_3",
        ") => (y) {}",
    )


def test_nodes_that_differ_only_in_a_hidden_field_are_told_apart():
    nodes = [
        helper.make_node("Relu", ["x"], ["y"], doc_string=doc) for doc in (None, "a", "b", None)
    ]
    big = helper.make_node("Constant", [], ["c"], "c", value_ints=range(5000))
    other = helper.make_node("Constant", [], ["d"], value_ints=range(1, 5001))
    graph = helper.make_graph([*nodes * 300, big, other], "g", [], [])
    assert_same(text.parse_graph(text.to_text(graph)), graph)


@pytest.mark.parametrize(
    "tensor",
    [
        TensorProto(data_type=99, dims=[2], raw_data=b"ab"),
        TensorProto(data_type=TensorProto.FLOAT, dims=[2], raw_data=b"abc"),
        TensorProto(data_type=TensorProto.FLOAT, dims=[1], float_data=[1, 2]),
        TensorProto(data_type=TensorProto.FLOAT, dims=[1], int64_data=[1]),
        TensorProto(data_type=TensorProto.BOOL, dims=[1], raw_data=b"\xff"),
        TensorProto(data_type=TensorProto.INT8, dims=[1], int32_data=[300]),
        TensorProto(data_type=1, dims=[4], float_data=[1], segment={"begin": 1, "end": 2}),
        TensorProto.FromString(b"\x10\x01\x22\x04\x01\x00\x80\x7f"),
    ],
    ids=["future", "ragged", "too-many", "wrong-field", "bool", "wide", "segment", "signalling"],
)
def test_data_that_no_literal_holds_survives_bit_for_bit(tensor):
    tensor.name = "w"
    assert text.parse_tensor(text.to_text(tensor)).SerializeToString() == tensor.SerializeToString()


def test_an_attribute_of_a_future_kind_survives():
    wire = b"\x0a\x01k" + b"\xa0\x01\x63" + b"\xfa\x03\x02hi"
    attribute = AttributeProto.FromString(wire)
    assert text.parse_attribute(text.to_text(attribute)).SerializeToString() == wire


def test_a_carriage_return_in_a_string_outlives_crlf_line_ends():
    model = text.parse_model(in_graph("y = Relu(x)"))
    model.doc_string = "a\r\nb\rc\nd"
    printed = text.to_text(model)
    assert text.parse_model(printed) == onnx.parser.parse_model(printed) == model
    assert text.parse_model(printed.replace("\n", "\r\n").encode("utf-16")) == model


@pytest.mark.parametrize("wire", [b"\x0a\x01\xff", b"\x22\x01\xff", b"\x1a\x01\xff"])
@pytest.mark.parametrize("padding", [0, 5000])
def test_a_name_that_is_not_utf8_is_refused(wire, padding):
    node = onnx.NodeProto.FromString(wire)
    node.doc_string = "d" * padding
    with pytest.raises(opforge.OpforgeError, match="not UTF-8"):
        text.to_text(node)


@pytest.mark.parametrize("depth", [40, 1000])
def test_a_graph_too_deep_to_read_back_is_refused(depth):
    graph = inner = onnx.GraphProto()
    for _ in range(depth):
        inner = inner.node.add().attribute.add(type=AttributeProto.GRAPH).g
        inner.name = "g"
    with pytest.raises(opforge.OpforgeError, match="deep"):
        text.to_text(graph)


def test_nan_payloads_in_attributes_survive():
    for wire in (b"\x15\x01\x00\x80\x7f\xa0\x01\x01", b"\x3d\x23\x01\xc0\xff\xa0\x01\x06"):
        attribute = AttributeProto.FromString(b"\x0a\x01k" + wire)
        printed = text.to_text(attribute)
        assert "nan" in printed
        assert text.parse_attribute(printed).SerializeToString() == attribute.SerializeToString()


def test_only_onnx_protos_are_printed():
    with pytest.raises(TypeError, match="cannot print a str"):
        text.to_text("y = Relu(x)")


@pytest.mark.parametrize(
    ("nodes", "line", "cause"),
    [
        ('#@proto doc_strnig: "a"\ny = Relu(x)', 3, "did you mean `doc_string`?"),
        ('#@proto doc_string: "a"\n#@proto metadata_props: 3\ny = Relu(x)', 4, "not protobuf text"),
        ("#@proto base64 !!\ny = Relu(x)", 3, "cannot be read"),
        ('#@proto op_type: "Neg"\ny = Relu(x)', 3, "contradicts"),
        ('y = F <t =\n#@proto raw_data: "#\\001\\300\\177"\nfloat {1.0}> ()', 4, "contradicts"),
        ('y = F <b =\n#@proto name: "a-b"\nrenamed () => () {}> ()', 4, "contradicts"),
        ('y = F <t =\n#@proto doc_string: "a"\nfloat[2] {}> ()', 5, "needs 2 values"),
        ('t = Relu(x) #@proto doc_string: "a"\ny = Relu(t)', 3, "a line of its own"),
        ('y = Relu(x)\n#@proto doc_string: "a"', 4, "no node follows"),
        ('y = Relu(\n#@proto doc_string: "a"\nx)', 4, "cannot stand here"),
        ("#@proto " + "attribute { g { node { " * 40 + "}}}" * 40 + "\ny = F(x)", 3, "deeper"),
        ("#@proto " + "attribute { g { node { " * 900 + "\ny = F(x)", 3, "deeper"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_structured_comment_is_an_error(nodes, line, cause):
    error = error_of(in_graph(nodes))
    assert error.line == line and cause in str(error)


def test_other_comments_that_start_alike_are_plain():
    model = text.parse_model(in_graph("#@ todo\n#@protocol: x\ny = Relu(x)"))
    assert model == text.parse_model(in_graph("y = Relu(x)"))
