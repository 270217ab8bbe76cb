import onnx
import pytest

from opforge._text.document import parse_document
from tests.text.helpers import error_of, in_graph

SOURCE = """\
<ir_version: 10, opset_import: ["" : 21, "my" : 1]>
g (float[2] x) => (float[2] y) <float w = {1}> {
  t = Elu <alpha = 1.0> (x)
  u, v = Elu <alpha = 1.0> (t, w)
  #@proto doc_string: "d"
  y = my.F(u,v)
}
<domain: "my">
F <k> (a) => (b) {
  b = If(a) <then_branch = e () => (r) {
    r = Neg(a)
  }>
}
"""


@pytest.mark.parametrize(
    ("path", "line", "starts"),
    [
        ((), 1, "<ir_version"),
        (("opset_import", 1), 1, '"my"'),
        (("graph",), 2, "g ("),
        (("graph", "output", 0), 2, "float[2] y"),
        (("graph", "output", 0, "type", "tensor_type"), 2, "float[2] y"),
        (("graph", "initializer", 0), 2, "float w"),
        (("graph", "node", 1), 4, "u, v"),
        (("graph", "node", 1, "output", 1), 4, "v ="),
        (("graph", "node", 1, "op_type"), 4, "Elu"),
        (("graph", "node", 1, "attribute", 0), 4, "alpha"),
        (("graph", "node", 1, "input", 1), 4, "w)"),
        (("graph", "node", 1, "input", 7), 4, "u, v"),
        (("graph", "node", 2), 6, "y ="),
        (("graph", "node", 2, "input", 1), 6, "v)"),
        (("functions", 0), 9, "F <"),
        (("functions", 0, "domain"), 8, "domain"),
        (("functions", 0, "attribute", 0), 9, "k>"),
        (("functions", 0, "node", 0, "attribute", 0, "g", "node", 0, "input", 0), 11, "a)"),
        (("training_info", 0), 1, "<ir_version"),
    ],
)
def test_locate(path, line, starts):
    place = parse_document(SOURCE, "f").locate(path)
    assert (place.file, place.line) == ("f", line)
    assert SOURCE.splitlines()[line - 1][place.column - 1 :].startswith(starts)


def test_places_far_into_a_file():
    document = parse_document(in_graph("  y = Relu(x)\n" * 3000), "f")
    for index in range(0, 3000, 41):
        place = document.locate(("graph", "node", index, "input", 0))
        assert (place.line, place.column) == (index + 3, 12)
        assert document.excerpt(place) == "    y = Relu(x)\n             ^"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("g (float x) => (float y) {}", onnx.GraphProto),
        ("g (float x) => (float y) {} F (a) => (b) {}", onnx.ModelProto),
        ('<opset_import: ["" : 21]> g (float x) => (float y) {}', onnx.ModelProto),
        ('<ir_version: 10, domain: "d"> g (x) => (y) {}', onnx.ModelProto),
        ('<domain: "d"> g (float x) => (float y) <float w = {1}> {}', onnx.ModelProto),
        ('<domain: "d", doc_string: "ir_version"> F (float x) => (y) {}', onnx.FunctionProto),
        ('<opset_import: ["" : 21]> F (x) => (y) {}', onnx.FunctionProto),
        ('<domain: "d">\n#@proto doc_string: "of the graph"\ng (x) => (y) {}', onnx.ModelProto),
        ("F <alpha> (x) => (y) {}", onnx.FunctionProto),
    ],
)
def test_what_a_file_holds(source, kind):
    assert isinstance(parse_document(source, "f").proto, kind)


def test_a_broken_function_is_reported_as_a_function():
    error = error_of("F <a> (x) => (y) { y = (x) }", lambda source: parse_document(source, "f"))
    assert (error.column, len(error.diagnostics)) == (24, 1)


def test_each_repeat_of_a_doubtful_node_is_warned_of_once():
    document = parse_document(in_graph("y = C <v = bfloat16 {1}> ()\n" * 2), "f")
    document.locate(("graph", "node", 0, "attribute", 0))
    assert [(w.rule, w.severity, w.location.line) for w in document.warnings] == [
        ("float-bits", "warning", 3),
        ("float-bits", "warning", 4),
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_any_encoding_and_line_ending(encoding, ending):
    source = '# café\n<doc_string: "a\n重み">\ng () => () {\n  y = Relu(x)\n}\n'
    document = parse_document(source.replace("\n", ending).encode(encoding), "f")
    assert document.proto.doc_string == "a\n重み"
    assert document.locate(("graph", "node", 0))[1:] == (5, 3)
