"""C++ and Rust for attributes of every kind, for unlucky names, and for the other frameworks."""

import random

import pytest
from msgspec.structs import replace

import opforge
from opforge import model as m
from tests.templates.programs import Given, Node, Program
from tests.templates.samples import sampled_nodes

pytestmark = pytest.mark.slow
LANGUAGES = ["cpp", "rust"]
INT, FLOAT, DOUBLE, STRING, BOOL = map(
    m.ScalarType, ["int64", "float32", "float64", "string", "bool"]
)
# Keywords, macros, names of the generated code's own, and names that a change of case makes equal.
UNLUCKY = """
    type Type self Self crate super mod Mod lib main match gen std core alloc ops support detail
    find check read node Node error Error Kind DType dtype Attributes attributes reader Reader
    Reference Option Some None Ok Vec vec Text Default Result String inputs outputs v1 V1 ALL NAMES
    i64 f32 bool errno linux unix stdin assert min max I NAN EOF NULL DOMAIN and not int class new
    delete operator fooBar foo_bar FooBar FOO_BAR foo__bar _foo_bar foo_bar_ size_t int64_t
    onnx_registry name_of
""".split()  # noqa: SIM905


def attribute(name, type_, default=None, **facts):
    return m.Parameter(
        name=name, role="attribute", type=type_, presence="optional", default=default, **facts
    )


def operator(name, *attributes, inputs=("X",)):
    operands = (m.Parameter(name=n, role="operand", type=m.TensorType()) for n in inputs)
    return m.Operator(
        name=name, revisions=(m.Revision(since=1, parameters=(*operands, *attributes)),)
    )


def domain(name, operators, **facts):
    ordered = tuple(sorted(operators, key=lambda op: op.name))
    return m.Domain(name=name, backend="onnx", opsets=(1, 2), operators=ordered, **facts)


EDGES = [
    attribute("infinite", FLOAT, m.NonFinite("-inf")),
    attribute("not_a_number", DOUBLE, m.NonFinite("nan")),
    attribute("floats", m.ListType(FLOAT), (1, 1e-45, 3.4e38, -0.0, 3.1415927, m.NonFinite("inf"))),
    attribute("precise", DOUBLE, 0.1234567890123456789),
    attribute("least", INT, -(2**63), minimum=-(2**63), maximum=2**63 - 2),
    attribute("empty", m.ListType(INT), ()),
    attribute("no_strings", m.ListType(STRING), ()),
    attribute("bytes", STRING, m.Binary(b"\xff\x001\\")),
    attribute("two", m.ListType(STRING), ("a", "b")),
    attribute("zeros", m.ListType(STRING), ("\0a??/",)),
    attribute("flags", m.ListType(BOOL), (True, 0)),
    attribute("flag", BOOL, 1, choices=(True,)),
    attribute("rate", FLOAT, 0.1, minimum=0.1, maximum=0.7),
    attribute("scale", DOUBLE, minimum=0, maximum=1e300),
    attribute("step", FLOAT, choices=(0.1, 1, m.NonFinite("inf"))),
    attribute("window", m.ListType(INT), minimum=1, maximum=2, item_minimum=1, item_maximum=7),
    attribute("weights", m.ListType(FLOAT), item_minimum=-0.3, item_maximum=0.3),
    attribute("mode", STRING, "ROUND", choices=("ROUND", "floor", "", "1x"), any_case=True),
    attribute("modes", m.ListType(STRING), ("a", "A"), choices=("a", "A", m.Binary(b"\xfe"))),
    attribute("to", m.DTypeType(), "undefined"),
    attribute("dtypes", m.ListType(m.DTypeType()), ("float32",), choices=("float32", "int64")),
    attribute("table", m.TensorType(), m.TensorValue("float32", (1,), (1.0,))),
    attribute("graphs", m.ListType(m.GraphType()), minimum=1),
    attribute("place", m.OpaqueType("Place"), m.Expression("CPUPlace()")),
]
EVERY_KIND = m.Catalog(
    domains=(
        domain("com.edges", [operator(a.name, a) for a in EDGES], aliases=("edges", "old.edges")),
        domain(
            "unlucky",
            [
                *map(operator, UNLUCKY),
                operator("Fields", *(attribute(n, INT, at) for at, n in enumerate(UNLUCKY))),
                operator("Enums", *(attribute(n, STRING, n, choices=(n, "x")) for n in UNLUCKY)),
                operator("Choices", attribute("x", STRING, "Self", choices=tuple(UNLUCKY))),
                operator("Inputs", inputs=UNLUCKY),
            ],
        ),
        *(
            domain(name, [operator(name)])
            for name in ("Unlucky", "self", "std", "bin", "lib", "mod")
        ),
        *(
            domain(name, [])
            for name in ("core", "support", "ops", "onnx_registry", "detail", "find")
        ),
    )
)


@pytest.fixture(scope="module", params=LANGUAGES)
def program(request, tmp_path_factory):
    return Program(request.param, EVERY_KIND, tmp_path_factory.mktemp(request.param))


def test_every_kind_and_name_is_read_as_python_reads_it(program):
    nodes = list(sampled_nodes(EVERY_KIND, random.Random(0), each=200))
    assert program.disagreements(EVERY_KIND, nodes) == []


def test_bounds_aliases_and_letter_case_hold(program):
    def outcome(name, kind, value, where="com.edges"):
        answer, message = program.answers([Node(where, name, 2, (Given(name, kind, value),))])[0]
        return message.partition(f"of `{name}` ")[2] or answer.split()[-1]

    assert outcome("mode", "string", b"Floor", "old.edges") == f"x{b'floor'.hex()}"
    assert outcome("modes", "string", [b"A", b"a"]) == "[x41,x61,]"
    assert outcome("rate", "float", 0.7).isdecimal()
    assert outcome("rate", "float", 0.75) == "is at most 0.7, not 0.75"
    assert outcome("rate", "float", float("nan")).lower() == "is at least 0.1, not nan"
    assert outcome("window", "int", [1, 8]) == "is at most 7, not 8"
    assert outcome("window", "int", [1, 1, 1]) == "has at most 2 values"


def test_a_default_that_no_field_holds_is_reported(program):
    lost = [skip.subject for skip in program.results[0].skipped if "default" in skip.reason]
    assert lost == ["place.place", "table.table"]


def one_of_each(source):
    """An operator for each kind of attribute and of input that the source has."""
    (whole,) = opforge.load(source).domains
    chosen = {
        (
            p.type if p.role == "attribute" else p.many,
            p.presence,
            type(p.default),
            bool(p.choices),
        ): op
        for op in whole.operators
        for p in op.latest.parameters
    }
    return replace(whole, operators=tuple(op for op in whole.operators if op in chosen.values()))


@pytest.mark.parametrize("language", LANGUAGES)
def test_tensorflow_paddle_and_pytorch_are_read_too(language, shared, tmp_path):
    files = ["tensorflow/ops-2.21.pbtxt", "paddle/ops.yaml", "pytorch/native_functions-2.4.1.yaml"]
    catalog = m.Catalog(domains=tuple(one_of_each(shared / "data" / file) for file in files))
    program = Program(language, catalog, tmp_path)
    nodes = list(sampled_nodes(catalog, random.Random(0), each=30))
    assert program.disagreements(catalog, nodes) == []
