"""`convert --shapes`."""

from pathlib import Path

import onnx
import pytest

from tests.sizing.holding import HEADER, declared, write


@pytest.fixture
def shaped(command):
    def convert(source, header=HEADER, warning=""):
        write(source, header)
        done = command("convert m.onnxtxt out.onnx --shapes")
        assert done.exit_code == 0 and warning in done.stderr and bool(warning) == bool(done.stderr)
        command("convert out.onnx again.onnx --shapes")
        assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
        return onnx.load("out.onnx")

    return convert


def test_values_and_outputs_get_expressions(shaped):
    model = shaped("""g (float[B, P] past, float[B, S] x) => (float[?, total] y) {
        t = Concat <axis = 1> (past, x)  y = Relu(t) }""")
    assert declared(model.graph)["t"] == declared(model.graph)["y"] == "float32[B, P + S]"
    assert [entry.name for entry in model.graph.value_info] == ["t"]
    onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("stale", ["float[1, 4]", "float[N, 5]", "int64[N, 4]", "float[7]"])
def test_stale_declarations_are_replaced(shaped, command, stale):
    model = shaped(f"""g (float[N, 4] x) => ({stale} y)
        <{stale} a, {stale} b, {stale} x, float[3] gone> {{ a = Relu(x) b = Neg(a) y = Abs(b) }}""")
    assert declared(model.graph) == dict.fromkeys("abxy", "float32[N, 4]")
    assert command("check out.onnx --strict").exit_code == 0


@pytest.mark.parametrize(("first", "expected"), [("N", "float32[N, 8]"), ("1", "float32[?, ?]")])
def test_declarations_bridge_an_unknown_operator_unless_one_is_stale(shaped, first, expected):
    source = f"""g (float[N, 4] x) => (y) <float[{first}, 4] a, float[{first}, 8] b> {{
        a = Relu(x)  b = my.Widen(a)  y = Neg(b) }}"""
    found = declared(shaped(source, warning="no shapes are inferred through `Widen`").graph)
    assert found["b"] == found["y"] == expected


@pytest.mark.parametrize("stated", ["int64[1, unk]", "float[7]"])
def test_an_output_keeps_its_name_for_a_size_that_the_data_decides(shaped, stated):
    source = f"""g (float[N] x) => (int64[?, samples] y) <{stated} t> {{
        t = NonZero(x)  y = Concat <axis = 1> (t, t) }}"""
    assert declared(shaped(source).graph)["y"] == "int64[1, samples]"


def test_a_mistake_is_a_warning(shaped):
    source = "g (float[2] x, float[3] z) => (y) { a = Relu(x)  y = Add(a, z) }"
    assert declared(shaped(source, warning="m.onnxtxt:2:").graph)["a"] == "float32[2]"


def test_subgraphs_get_what_holds_in_every_round(shaped):
    model = shaped("""g (float[N, 4] x, int64 n) => (y) {
        y = Loop(n, "", x) <body = b (int64 i, bool go, float[1, 4] v)
            => (bool more, float[2, 4] w) {
            more = Identity(go)  t = Relu(x)  w = Concat <axis = 0> (v, t) }> }""")
    found = declared(model.graph.node[0].attribute[0].g)
    assert [found[name] for name in "vtw"] == ["float32[?, 4]", "float32[N, 4]", "float32[?, 4]"]


@pytest.mark.parametrize(("version", "expected"), [(10, {"t": "float32[N, ?]"}), (9, {})])
def test_a_function_gets_what_holds_for_every_caller(shaped, version, expected):
    source = """g (float[N, 4] x, float[N, 2] z) => (a, b) { a = my.F(x)  b = my.F(z) }
        <domain: "my", opset_import: ["" : 21]> F (p) => (q) { t = Relu(p)  q = Neg(t) }"""
    model = shaped(source, HEADER.replace("10", str(version)))
    assert {k: v for k, v in declared(model.functions[0]).items() if k != "q"} == expected
    assert [declared(model.graph)[name] for name in "ab"] == ["float32[N, 4]", "float32[N, 2]"]


def test_comments_and_denotations_stay(command):
    write("""g (float[N] x) => (
        #@proto type { denotation: "TENSOR" tensor_type { elem_type: 1 shape {
        #@proto dim { dim_value: 1 denotation: "DATA_BATCH" } } } }
        float[1] y) { t = Relu(x)  # the first
        y = Neg(t) }""")
    printed = command("convert m.onnxtxt - --to text --shapes").stdout
    assert all(part in printed for part in ("float[N] y", "TENSOR", "DATA_BATCH", "# the first"))


def test_sizes_in_a_data_file_are_read_and_stay_there(command):
    write("g (float[N, 6] x) => (y) <int64[3] to = {0, 2, 3}> { y = Reshape(x, to) }")
    command("convert m.onnxtxt m.onnx")
    model = onnx.load("m.onnx")
    (tensor,) = model.graph.initializer
    tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), "to"))
    onnx.save(model, "m.onnx", save_as_external_data=True, size_threshold=0)
    assert command("convert m.onnx out.onnx --shapes").exit_code == 0
    result = onnx.load("out.onnx", load_external_data=False)
    assert declared(result.graph)["y"] == "float32[N, 2, 3]"
    assert result.graph.initializer[0] == model.graph.initializer[0]
