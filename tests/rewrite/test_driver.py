"""The driver, with patterns and targets that are made up for each test."""

# A model reads best on few lines.
# ruff: noqa: E501

import itertools

import numpy as np
import onnx
import pytest

from opforge._onnx.rewrite.migration import CannotMigrate, migrate_model
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.rewrite.pattern_set import Decomposition, PatternSet
from opforge._onnx.rewrite.patterns import PATTERNS
from opforge._onnx.rewrite.planning import Planner, walk_for_moving
from opforge._onnx.targets.runtime import RuntimeTarget
from opforge._readers.runtimes import read_runtime
from tests.migrate.moving import assert_equivalent, model, operators

VECTOR = "(float[4] x) => (float[4] y)"


def plan_model(root, target, catalog, **options):
    return Planner(root, catalog, walk_for_moving(root, catalog).calls, **options).plan(target)


@pytest.fixture
def device(standard, tmp_path):
    def make(names, opset=13, more=""):
        entries = "".join(f"  {x}\n" if ":" in x else f"  {x}:\n" for x in names.split("; "))
        path = tmp_path / "device.yaml"
        path.write_text(f"runtime: d\nopsets: {{ai.onnx: [7, 23]}}\n{more}\noperators:\n{entries}")
        return RuntimeTarget(read_runtime(path, standard), standard, {"ai.onnx": opset})

    return make


@pytest.fixture
def lower(standard):
    def lowered(source, target, patterns=PATTERNS, **options):
        result = onnx.ModelProto.FromString(source.SerializeToString())
        migrate_model(result, target, standard, patterns=patterns, **options)
        assert not plan_model(result, target, standard, patterns=PatternSet()).outcomes
        assert_equivalent(source, result)
        return result

    return lowered


def negations():
    patterns = PatternSet()

    @patterns.decomposition("Neg")
    def in_two_steps(node, b):
        return b.op("Sub", b.op("Sub", node["X"], node["X"]), node["X"])

    @patterns.decomposition("Neg")
    def by_product(node, b):
        return b.op("Mul", node["X"], b.constant_like(-1, node["X"]))

    @patterns.decomposition("Neg", fallback=1)
    def by_quotient(node, b):
        return b.op("Div", node["X"], b.constant_like(-1, node["X"]))

    @patterns.decomposition("Sub")
    def by_negation(node, b):
        return b.op("Add", node["A"], b.op("Neg", node["B"]))

    return patterns


@pytest.mark.parametrize(
    ("has", "nodes"),
    [("Neg; Mul", ["Neg"]), ("Sub; Mul", ["Mul"]), ("Sub; Div", ["Sub", "Sub"]), ("Div", ["Div"])],
)
def test_the_cheapest_decomposition_that_fits_is_taken(lower, device, has, nodes):
    result = lower(model(13, f"{VECTOR} {{ y = Neg(x) }}"), device(has), negations())
    assert operators(result.graph) == nodes


def test_a_node_that_cannot_fit_is_listed_with_what_it_needs(standard, device):
    source = model(13, f"{VECTOR} {{ y = Sub(x, x) }}")
    before = source.SerializeToString()
    plan = plan_model(source, device("Abs"), standard, patterns=negations())
    (refusal,) = plan.refusals.values()
    assert (refusal.obstacle.kind, refusal.needs) == ("operator", ("Neg", "Add"))
    assert source.SerializeToString() == before


def test_decompositions_that_all_lead_to_each_other_are_not_searched_path_by_path(standard, device):
    names, tried = (
        [
            "Abs",
            "Neg",
            "Sin",
            "Cos",
            "Tan",
            "Exp",
            "Log",
            "Erf",
            "Relu",
            "Tanh",
            "Sqrt",
            "Ceil",
            "Floor",
        ],
        [],
    )

    def by(other):
        return lambda node, b: tried.append(other) or b.op(other, *node.input_list())

    pairs = list(itertools.permutations(names, 2))
    patterns = PatternSet(*(Decomposition(a + b, by(b), "ai.onnx", (a,)) for a, b in pairs))
    source = model(13, f"{VECTOR} {{ y = Abs(x) }}")
    assert plan_model(source, device("Add"), standard, patterns=patterns).refusals
    assert len(tried) <= 2 * len(pairs)
    plan = plan_model(source, device("Floor"), standard, patterns=patterns)
    assert [[node.op_type for node in x.nodes] for x in plan.rewrites.values()] == [["Floor"]]
    assert len(tried) <= 20 * len(pairs)


def test_a_second_pattern_under_one_name_is_an_error():
    with pytest.raises(ValueError, match="in-two-steps"):
        PatternSet(negations(), negations())


def test_a_decomposition_cannot_pass_over_an_attribute(standard, device):
    patterns = PatternSet()
    patterns.decomposition("LRN")(lambda node, b: b.op("Relu", node["X"]))
    source = model(13, "(float[1,2,3,3] x) => (y) { y = LRN <alpha = 0.5, size = 1> (x) }")
    (refusal,) = plan_model(source, device("Relu"), standard, patterns=patterns).refusals.values()
    assert "does not take `alpha`" in refusal.reason


def test_a_pattern_cannot_assume_what_a_caller_sets(standard):
    patterns = PatternSet()

    @patterns.downgrade("ArgMax", "select_last_index", below=12)
    def careless(node, rw):
        rw.drop("select_last_index")

    body = "F <n> (x) => (y) { y = ArgMax <select_last_index: int = @n> (x) }"
    function = f'<domain: "l", opset_import: ["" : 13]> {body}'
    graph = "(float[4] x) => (int64[1] y) { y = l.F <n = 0> (x) }"
    source = model(13, graph, function, ', "l" : 1')
    (done,) = migrate_model(source, {"ai.onnx": 11}, standard, patterns=patterns)
    assert "careless" not in done.rules


def test_a_function_without_known_callers_is_not_rewritten_for_a_given_input(standard):
    body = "F (x, s, b) => (y) { y = LayerNormalization(x, s, b) }"
    (function,) = model(
        18, f"{VECTOR} {{}}", f'<domain: "l", opset_import: ["" : 18]> {body}'
    ).functions
    assert "Add" in operators(moved_function(function, {"ai.onnx": 15}, standard))
    with pytest.raises(CannotMove, match="different ways"):
        moved_function(function, {"ai.onnx": 15}, standard, optional=[2])


def test_a_decomposition_may_be_a_body_in_text(lower, device):
    patterns = PatternSet()
    body = """<opset_import: ["" : 15]> F <alpha> (x) => (y) {
        a = Constant <value_float: float = @alpha> ()  t = CastLike(a, x)  s = Mul(t, x)  y = Max(x, s) }"""
    patterns.body("leak", "LeakyRelu", body, when=lambda node: node.value("alpha") <= 1)
    source = model(13, f"{VECTOR} {{ y = LeakyRelu(x) }}")
    result = lower(source, device("Mul; Max"), PatternSet(PATTERNS, patterns))
    assert operators(result.graph) == ["Mul", "Max"]


def test_nodes_that_are_alike_get_constants_from_their_own_weights(standard, lower, device):
    patterns, loaded = PatternSet(), []

    @patterns.decomposition("Sub")
    def negated_weights(node, b):
        return b.op("Add", node["A"], b.constant(-node.array("B"), "float32", "negated"))

    nodes = "s = Sub(x, a)  t = Sub(s, b)  u = Sub(t, a)  y = Add(u, c)"
    source = model(13, f"(float[100] x) => (float[100] y) {{ {nodes} }}")
    for seed, name in enumerate("abc"):
        weights = np.random.default_rng(seed).normal(size=100).astype("float32")
        source.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    result = lower(source, device("Add"), patterns, load=lambda x: loaded.append(x.name) or x)
    assert (len(result.graph.initializer), set(loaded)) == (3, {"a", "b"})
    rewrites = plan_model(source, device("Add"), standard, patterns=patterns).rewrites.values()
    assert [rewrite.weights[1].name for rewrite in rewrites] == ["a", "b", "a"]


def test_a_lacking_dtype_is_cast_around_only_where_that_is_exact(standard, lower, device):
    target = device("Cast; Add: {dtypes: [float]}; Exp: {dtypes: [float]}")
    graph = "(float16[4] x) => (float16[4] y) {{ y = {} }}".format
    assert operators(lower(model(13, graph("Add(x, x)")), target).graph) == ["Cast", "Add", "Cast"]
    (refusal,) = plan_model(model(13, graph("Exp(x)")), target, standard).refusals.values()
    assert refusal.obstacle.kind == "dtype"


def test_a_downgrade_serves_a_runtime_that_lacks_what_a_version_brought(lower, device):
    graph = """(float[2,3,4] x, float[1,8,4] w, float[1,8,2] r) => (float[2,3,1,2] y)
        { y = LSTM <hidden_size = 2, layout = 1> (x, w, r) }"""
    result = lower(model(14, graph), device("Transpose; LSTM: {choices: {layout: [0]}}", 14))
    assert operators(result.graph) == ["Transpose", "LSTM", "Transpose"]


def test_an_input_that_must_be_constant_is_stored(lower, device):
    graph = """(float[2,3] x, float[3,2] z) => (float[3,2] y) { s = Shape(z)  y = Reshape(x, s) }"""
    result = lower(model(13, graph), device("Shape; Reshape: {constant: [shape]}"))
    assert operators(result.graph) == ["Reshape"]


def test_a_constant_becomes_an_initializer(lower, device):
    source = model(13, f"{VECTOR} {{ c = Constant <value_float = 2.0> ()  y = Mul(x, c) }}")
    result = lower(source, device("Mul"))
    assert (operators(result.graph), result.graph.initializer[0].name) == (["Mul"], "c")


def test_functions_are_inlined_for_a_runtime_that_calls_none(lower, device):
    header = '<domain: "l", opset_import: ["" : 18, "l" : 1]>'
    functions = f"""
        {header} G <k> (x) => (y) {{ y = Softmax <axis: int = @k> (x) }}
        {header} F <k = -1> (x) => (y, z) {{ y = l.G <k: int = @k> (x)  z = Identity(x) }}
        {header} Unused (x) => (y) {{ y = Erf(x) }}"""
    graph = (
        "(float[2,4] x) => (float[2,4] y) { a, b = l.F(x)  c, d = l.F <k = 0> (a)  y = Add(b, c) }"
    )
    source = model(18, graph, functions, ', "l" : 1, "ai.onnx.ml" : 5')
    result = lower(source, device("Softmax; Add; Identity", more="ir_version: 7"), uncalled=False)
    assert (len(result.functions), len(result.opset_import), result.ir_version) == (0, 1, 7)


def test_a_refusal_names_the_node_where_it_was_before_sorting(standard):
    source = model(13, f"{VECTOR} {{ y = Erf(t)  t = Neg(x) }}")
    with pytest.raises(CannotMigrate) as refusal:
        migrate_model(source, {"ai.onnx": 8}, standard)
    assert refusal.value.stuck[0].place.path == ("graph", "node", 0)
