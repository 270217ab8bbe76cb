"""What holds of a whole model: functions, own operators, and all that must stay as it is."""

import onnx
import pytest

import opforge
from opforge._onnx.bodies import own_function
from opforge._onnx.rewrite.migration import CannotMigrate
from opforge._readers.standard import load_standard
from tests.changes import running
from tests.migrate.moving import assert_equivalent, model, moved, operators

MY = ', "my" : 1'


def function(opset, text):
    return f'<domain: "my", opset_import: ["" : {opset}{MY}]>\n{text}\n'


def test_an_attribute_that_a_function_passes_on_stays_its_callers_choice(standard):
    mean = function(13, "F <a> (x) => (y) { y = ReduceMean <axes: ints = @a> (x) }")
    graph = """(float[2,3] x) => (float[?,?] y, float[?,?] z)
        { y = my.F <a = [0]> (x)  z = my.F <a = [1]> (x) }"""
    source = model(13, graph, mean, MY)
    result = moved(source, standard, 18)
    (only,) = result.functions
    assert (operators(only), only.node[0].attribute[0].ref_attr_name) == (
        ["Constant", "ReduceMean"],
        "a",
    )
    assert_equivalent(source, result)


def test_a_function_is_copied_for_callers_that_need_different_rewrites(standard):
    inner = function(18, "F (x, a) => (y) { y = ReduceMean(x, a) }")
    outer = function(18, "G (x, a) => (y) { y = my.F(x, a) }")
    graph = """(float[2,3] x) => (float[?,?] y, float[?,?] z) <int64[1] a = {0}, int64[1] b = {1}>
        { y = my.G(x, a)  t = my.G(x, b)  z = my.G(x, b) }"""
    source = model(18, graph, inner + outer, MY)
    result = moved(source, standard, 13)
    assert sorted(f.name for f in result.functions) == ["F", "F_2", "G", "G_2"]
    assert_equivalent(source, result)


def test_an_attribute_that_one_caller_leaves_out(standard):
    soft = function(11, "F <a> (x) => (y) { y = Softmax <axis: int = @a> (x) }")
    graph = "(float[2,3,4] x) => (float[2,3,4] y) { t = my.F(x)  y = my.F <a = 0> (t) }"
    source = model(11, graph, soft, MY)
    assert_equivalent(source, moved(source, standard, 13))


def test_a_value_that_only_became_an_attribute_goes_with_its_arithmetic(standard):
    graph = """(float[2,3] x) => (float[?,?] y, int64[1] kept)
        <int64[1] one = {1}, int64[1] zero = {0}> {
        c = Constant <value = int64[1] {0}> ()  a = Add(c, one)
        y = ReduceMax(x, a)  kept = Neg(zero) }"""
    result = moved(model(18, graph), standard, 13)
    assert (operators(result.graph), [t.name for t in result.graph.initializer]) == (
        ["ReduceMax", "Neg"],
        ["zero"],
    )


def test_an_initializer_that_a_caller_may_replace_is_no_constant(standard):
    graph = "(float[2,3] x, int64[1] a = {1}) => (float[?,?] y) { y = ReduceMax(x, a) }"
    with pytest.raises(CannotMigrate, match="no constant"):
        moved(model(18, graph), standard, 13)


def test_a_node_keeps_its_name_and_notes_and_new_names_are_free(standard):
    graph = (
        "(float[2,3,4] x) => (float[2,3,4] y) { y_Flatten = Neg(x)  [soft] y = Softmax(y_Flatten) }"
    )
    source = model(11, graph)
    source.graph.node[1].doc_string = "Scores."
    result = moved(source, standard, 13)
    names = {node.op_type: (node.name, node.doc_string) for node in result.graph.node}
    assert (names["Softmax"], names["Flatten"]) == (("soft", "Scores."), ("soft_Flatten", ""))
    assert_equivalent(source, result)


def test_nodes_that_differ_only_in_their_tensors_keep_their_own(standard):
    source = model(9, "() => (int64[100] a, int64[100] b) { a = Constant()  b = Constant() }")
    for start, node in enumerate(source.graph.node):
        tensor = onnx.helper.make_tensor(
            "t", onnx.TensorProto.INT64, [100], range(start, start + 100)
        )
        node.attribute.append(onnx.helper.make_attribute("value", tensor))
    assert_equivalent(source, moved(source, standard, 8))


@pytest.mark.parametrize("opset", [9, 22])
def test_shapes_after_a_pool_are_put_right_where_onnx_infers_them_so(standard, opset):
    pool = "MaxPool <kernel_shape = [2], strides = [2], pads = [1,1], ceil_mode = 1>"
    graph = (
        f"(float[1,2,5] x) => (float[1,8] y) <float[1,2,4] p> {{ p = {pool} (x)  y = Flatten(p) }}"
    )
    result = moved(model(12, graph), standard, opset)
    assert running.rejection(result) is None
    assert result.graph.output[0].type.tensor_type.shape.dim[1].dim_value == 6


def test_the_graphs_for_training_move_too(standard):
    source = model(13, "(float[2,3] x) => (float[2,3] y) { y = Neg(x) }")
    algorithm = model(13, "() => (float[?,?] z) { z = ReduceMean <axes = [1]> (y) }").graph
    source.training_info.add(algorithm=algorithm)
    assert len(moved(source, standard, 18).training_info[0].algorithm.node[0].input) == 2


@pytest.mark.parametrize(("opset", "version"), [(7, 3), (13, 7), (21, 10)])
def test_the_ir_version_follows_the_target(standard, opset, version):
    source = model(17, "(float[2] x) => (float[2] y) { y = Neg(x) }")
    assert moved(source, standard, opset).ir_version == version


@pytest.mark.parametrize("opset", [13, 23])
def test_each_feature_of_the_format_stays(shared, opset):
    for path in sorted((shared / "cases/roundtrip").glob("*.onnx")):
        source = onnx.load(path, load_external_data=False)
        result = opforge.migrate(source, to=opset)
        for owner in (result, *result.functions):
            assert [entry.version for entry in owner.opset_import if not entry.domain] in (
                [opset],
                [],
            )
            for entry in owner.opset_import:
                entry.version = entry.version if entry.domain else 21
        result.ir_version = source.ir_version
        assert result.SerializeToString() == source.SerializeToString(), path.name


OWN = """
domain: com.acme
operators:
  - name: Scale
    since: 1
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
    attributes:
      - {name: factor, type: float, default: 2.0}
      - {name: shift, type: float, default: 1.0}
    body: |
      <domain: "com.acme", opset_import: ["" : 18]>
      Scale <factor, shift> (X) => (Y) {
        f = Constant <value_float: float = @factor> ()
        s = Constant <value_float: float = @shift> ()
        t = Mul(X, f)
        Y = Add(t, s)
      }
  - name: Scale
    since: 2
    inputs: [{name: X, type: float}, {name: factor, type: float}]
    outputs: [{name: Y, type: float}]
    attributes: [{name: shift, type: float, default: 0.0}]
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Scale <shift> (X, factor) => (Y) {
        s = Constant <value_float: float = @shift> ()
        t = Mul(X, factor)
        Y = Add(t, s)
      }
  - name: Scale
    since: 3
    meaning_change: It now rounds.
    inputs: [{name: X, type: float}, {name: factor, type: float}]
    outputs: [{name: Y, type: float}]
    attributes: [{name: shift, type: float, default: 0.0}]
  - name: Twice
    since: 2
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Twice (X) => (Y) { Y = Add(X, X) }
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN, "utf-8")
    return tmp_path / "own.yaml"


def own_model(opset, nodes):
    return model(
        18, f"(float[3] x) => (float[3] y) {{ {nodes} }}", imports=f', "com.acme" : {opset}'
    )


@pytest.mark.slow
def test_an_own_operator_moves_by_what_its_versions_show(run, own):
    onnx.save(own_model(1, "y = com.acme.Scale(x)"), "1.onnx")
    for start, target in ((1, 2), (2, 1)):
        done = run(
            "migrate",
            f"{start}.onnx",
            f"{target}.onnx",
            "--to",
            f"com.acme/{target}",
            "--source",
            own,
        )
        assert (done.exit_code, "Verified" in done.stdout) == (0, True), done.stdout
    (node,) = onnx.load("2.onnx").graph.node
    assert (len(node.input), [(a.name, a.f) for a in node.attribute]) == (2, [("shift", 1.0)])


def test_the_body_that_a_model_carries_moves_with_its_operator(own):
    source = own_model(1, "y = com.acme.Scale <factor = 3.0> (x)")
    source.functions.append(own_function(opforge.load(own).operator("Scale").at(1)))
    result = opforge.migrate(source, "com.acme/2", sources=own)
    assert list(result.functions[0].input) == ["X", "factor"]
    assert_equivalent(source, result)


def test_an_own_operator_that_the_target_lacks_gives_way_to_its_body(own):
    result = moved(own_model(2, "y = com.acme.Twice(x)"), load_standard([own]), "com.acme/1")
    assert operators(result.graph) == ["Add"]


def test_an_own_change_of_meaning_is_refused(own):
    with pytest.raises(opforge.OpforgeError, match=r"(?s)It now rounds.*would work is 2"):
        opforge.migrate(own_model(1, "y = com.acme.Scale(x)"), ["com.acme/3", 21], sources=[own])


@pytest.mark.parametrize("to", [17, "17", ["17", "ai.onnx.ml/5"]])
def test_in_python_the_model_given_stays_as_it_is(to):
    source = model(
        11, "(float[2,3] x) => (float[?] y) { y = ReduceSum <axes = [1], keepdims = 0> (x) }"
    )
    before = source.SerializeToString()
    result = opforge.migrate(source, to=to)
    assert (source.SerializeToString(), [e.version for e in result.opset_import]) == (before, [17])
    assert_equivalent(source, result)


@pytest.mark.parametrize(
    ("to", "said"), [(999, "no opset 999"), ([], "no opset"), ([9, 13], "two")]
)
def test_in_python_a_bad_target_is_an_error(to, said):
    with pytest.raises(opforge.OpforgeError, match=said):
        opforge.migrate(model(11, "(float x) => (float y) { y = Neg(x) }"), to)
