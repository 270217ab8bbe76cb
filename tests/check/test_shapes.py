"""Shapes and small constants, followed from node to node."""

import re

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator

from opforge._onnx import dims
from opforge._onnx.value_info import shapes_differ
from opforge._onnx.walk import find_calls
from tests.changes import building
from tests.check.marked import assert_one_problem, check

INPUTS = "float[2,3] a, float[4,5] b, float[N,S,12] x, float[] u, bool c, int64 n"
HEADS = """
s = Shape <end = 2> (x)
k = Constant <value_ints = [{}]> ()
t = Concat <axis = 0> (s, k)
h = {}Reshape(x, t)
""".format


def text(nodes, function="", opset=21):
    header = f'<domain: "my", opset_import: ["" : {opset}]>\n' if function else ""
    return building.model_text(opset, nodes, INPUTS, header + function, ', "my" : 1')


def ints(name, *values):
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def loop(nodes, after=""):
    return text(f'y = Loop <body = l (i, go, v) => (go, w) {{ {nodes} }}> (n, "", a)\n{after}')


def either(then, condition="c", before=""):
    otherwise = "else_branch = e () => (r) { r = Neg(a) }"
    return text(
        f"{before}y = If <then_branch = t () => (r) {{ {then} }}, {otherwise}> ({condition})"
    )


@pytest.mark.parametrize(
    ("marked", "said"),
    [
        (text("y = ^Add(a, b)"), "`A` is float32[2, 3] and `B` is float32[4, 5]"),
        (text("y = ^MatMul(a, b)\nz = Add(y, a)\nw = MatMul(z, y)"), "matrix multiplication"),
        (text("y = ^MatMul(x, b)"), "`A` is float32[N, S, 12]"),
        (text("y = ^Gemm <transB = 1> (a, b)"), "3 and 5"),
        (text("y = ^Gemm <transB = 1> (a, a, b)"), "`C` does not broadcast to [2, 2]"),
        (text("y = ^Softmax <axis = 2> (a)"), "an axis is from -2 to 1"),
        (text("y = ^MeanVarianceNormalization <axes = [2]> (a)"), "`axes` is 2"),
        (text("y = ^Transpose <perm = [1, 0]> (x)"), "lists 2 axes, but `data` has the rank 3"),
        (text(ints("k", 0, -3) + "y = ^ReduceSum(a, k)"), "`axes` is -3"),
        (text(ints("k", 4, 2) + "y = ^Reshape(a, k)"), "[2, 3] do not fill the shape [4, 2]"),
        (text(ints("k", 4, -1) + "y = ^Reshape(a, k)"), "do not fill"),
        (text(ints("k", -1, -1) + "y = ^Reshape(u, k)"), "may have one -1"),
        (text(ints("k", 0, 0, 5) + "y = ^Reshape(x, k)"), "do not fill"),
        (text(ints("k", 4) + "y = ^Expand(a, k)"), "do not broadcast"),
        (text(ints("k", 2) + "y = ^Gather(a, k)"), "the index 2 is outside an axis of size 2"),
        (text(HEADS("3, 5", "^")), "[N, S, 12] do not fill the shape [N, S, 3, 5]"),
        (text(HEADS("4, -1", "") + "y = ^MatMul(h, b)"), "`A` is float32[N, S, 4, 3]"),
        (
            text("s = Shape(b)\nm = Mul(s, s)\nz = ConstantOfShape(m)\ny = ^Add(z, b)"),
            "`A` is float32[16, 25]",
        ),
        (
            text(
                "p = Shape <end = 1> (x)\nq = Shape <start = 1, end = 2> (x)\nrows = Mul(p, q)\n"
                + ints("k", -1)
                + "t = Concat <axis = 0> (rows, k)\nr = Reshape(x, t)\ny = ^MatMul(r, b)"
            ),
            "12*min(1, S) and 4",
        ),
        (text('y = ^Einsum <equation = "ij,jk->ik"> (a, b)'), "`j` is 3 in one place and 4"),
        (text("y, z = ^Split <num_outputs = 3> (b)"), "is 3, but the node has 2"),
        (text("y = ^Clip(a, a)"), "`min` has 6 elements"),
        (text(ints("k", 0) + "y = ^GatherElements(a, k)"), "has the rank 1, but `data` 2"),
        (text(ints("k", 0) + "y = ^ScatterND(a, k, b)"), "`updates` must have the shape [3]"),
        ("g (float[2,3] x, float[4] s) => () { y = ^QuantizeLinear(x, s) }", "an axis of size 3"),
        ("g (float[1,3,4,4] x) => () { y = ^DepthToSpace <blocksize = 2> (x) }", "blocks of 4"),
        ("g (float[1,1,2] x, float[1,1,3] w) => () { y = ^Conv(x, w) }", "a kernel that spans 3"),
        ("g (float[1,1,4] x) => () { y = ^Conv <kernel_shape = [2]> (x, x) }", "`W` has [4]"),
        (
            "g (float[5,1,3] x, float[1,8,2] w) => () { y = ^LSTM <hidden_size = 2> (x, w, w) }",
            "`W` must have the shape [1, 8, 3]",
        ),
        (
            "g (float[5,3,2] x, float[1,2,2] w) => () "
            '{ y = ^RNN <hidden_size = 2> (x, w, w, "", "", w) }',
            "`initial_h` must have the shape [1, 3, 2]",
        ),
        (
            "g (float[2,3] x, float[3] s, uint8[2] z) => () { y = ^QuantizeLinear(x, s, z) }",
            "differ in size: 2 and 3",
        ),
        (
            "g (float[1,3,2,4] q, float[1,2,2,4] k) => () { y = ^Attention(q, k, k) }",
            "cannot share",
        ),
        (
            "g (float[1,1,2,4] x, float[1,2,2] c, float[1,3,2] s) => () "
            "{ y = ^RotaryEmbedding(x, c, s) }",
            "`sin_cache` must have the shape [1, 2, 2]",
        ),
        (
            'g (float[1,1,2,2] x, float[2] s) => () { y = ^Resize(x, "", s) }',
            "2 values, for 4 axes",
        ),
        (text("y = ^LayerNormalization(x, a)"), "`Scale` does not broadcast"),
        (text("y = ^GreaterOrEqual(a, b)", opset=12), "do not broadcast"),
        ("g (float[1,3,8] x, float[2,4,3] w) => () { y = ^Conv(x, w) }", "has 3 channels"),
        ("g (float[1,1,2] x) => () { y = ^MaxPool <kernel_shape = [9]> (x) }", "a size of -6"),
        ("g (float[2] x) => (float[3] y) { ^y = Relu(x) }", "declared as float32[3]"),
        ("g (float[N] x) => (float y) { ^y = Relu(x) }", "gives float32[N] here"),
        ("g (float[2] x) => (float[2] y) <float[3] r> { ^r = Neg(x) y = Add(r, x) }", "float32[3]"),
        ("g (float[2] x) => (^float[3] x) {}", "but float32[2] as an input"),
        (either("r = ^Add(a, b)"), "`Add` cannot be computed"),
        (text("y = my.F(a, a)\nz = my.F(a, b)", "F (p, q) => (r) { r = ^Add(p, q) }"), "[4, 5]"),
        (text("y = my.F(a)\nz = ^Add(y, a)", "F (p) => (r) { r = Transpose(p) }"), "[3, 2]"),
        (loop("w = ^MatMul(b, a)"), "`MatMul` cannot be computed"),
        (loop("w = Neg(v) bad = ^Add(v, b)"), "`A` is float32[2, 3]"),
        (loop("w = Neg(v)", "z = ^Add(y, b)"), "`A` is float32[2, 3]"),
        (
            text("y = Scan <num_scan_inputs = 1, body = l (v) => (w) { w = ^Add(v, b) }> (a)"),
            "`A` is float32[3]",
        ),
    ],
)
def test_a_mismatch_is_reported_once_at_its_node(standard, marked, said):
    assert_one_problem(marked, standard, "shape-mismatch", said)


@pytest.mark.parametrize(
    "source",
    [
        text("y = Add(u, a)\nz = MatMul(u, b)\nw = Softmax <axis = 7> (u)"),
        "g (float[N,3] p, float[M,3] q, float[?,-1] r) => (float[5,3] y) { y = Sum(p, q, r) }",
        text(ints("k", 7, 5) + "y = Reshape(x, k)"),
        text(HEADS("4, 3", "") + "z = Transpose(a) y = MatMul(h, z)"),
        # The carried value grows, so only its first round has the shape [2, 3].
        loop("w = Concat <axis = 0> (v, v)", ints("k", 8, 3) + "z = Reshape(y, k)"),
        # Exporters squeeze an axis only if its size is 1, in a branch.
        either(
            "r = Squeeze(a, k)",
            "one",
            ints("k", 1) + "s = Shape <start = 1> (a)\none = Equal(s, k)\n",
        ),
        # A caller may replace an initializer that is also an input.
        "g (float[6] x, int64[2] s) => () <int64[2] s = {4, 4}> { y = Reshape(x, s) }",
        'g (float[1,1,2,2] x, int64[N] s) => () { y = Resize(x, "", "", s) }',
        '<ir_version: 11, opset_import: ["" : 23]> g (float[1,2,3,4] q) => () '
        "{ y = Attention <q_num_heads = 0, kv_num_heads = 0> (q, q, q) }",
        # ONNX Runtime takes its pads as one row of a matrix too.
        "g (float[2,3] x, int64[1,4] p) => () { y = Pad(x, p) }",
        # It also passes over those of this operator's default axes that the input lacks.
        "g (float[2,3] x) => (float[2,3] y) { y = MeanVarianceNormalization(x) }",
        "g (float[1,80] x, int64 n, float[20] w) => () { y = STFT(x, n, w) }",
    ],
)
def test_what_may_fit_raises_no_alarm(standard, source):
    assert check(source, standard) == []


STEPS = {
    "Abs": "Abs(v)",
    "Add": "Add(v, k)",
    "Cast": "Cast <to = 7> (small)",
    "Concat": "Concat <axis = 0> (v, k)",
    "Div": "Div(v, k)",
    "Gather": "Gather(v, first)",
    "Max": "Max(v, k)",
    "Mod": "Mod(v, k)",
    "Mul": "Mul(v, k)",
    "Neg": "Neg(v)",
    "ReduceProd": "ReduceProd(v)",
    "Slice": "Slice(v, last, far, first, last)",
    "Sub": "Sub(k, v)",
    "Where": "Where(less, v, k)",
}


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=4),
    st.lists(st.tuples(st.sampled_from(sorted(STEPS)), st.sampled_from([-3, 1, 2])), max_size=4),
    st.booleans(),
)
def test_carried_values_are_those_that_are_computed(standard, sizes, steps, is_named):
    lines = [ints("first", 0), ints("last", -1), ints("far", -99), "v0 = Shape(x)"]
    for index, (name, number) in enumerate(steps):
        step = f"small = Cast <to = 6> (v)\nless = Less(v, k)\nv{index + 1} = {STEPS[name]}"
        for word in ("v", "k", "small", "less"):
            step = re.sub(rf"\b{word}\b", f"{word}{index}", step)
        lines += [ints(f"k{index}", number), step]
    declared = ["N", *sizes[1:]] if is_named else sizes
    model = building.model(21, "\n".join(lines), f"float[{','.join(map(str, declared))}] x")
    model.graph.output.append(onnx.ValueInfoProto(name=f"v{len(steps)}"))
    (computed,) = ReferenceEvaluator(model).run(None, {"x": np.zeros(sizes, np.float32)})
    last = ("graph", "node", len(model.graph.node) - 1)
    (known,) = next(call for call in find_calls(model, standard) if last in call.nodes).outputs
    assert not shapes_differ(known.shape, computed.shape)
    carried = [
        dims.evaluate(item, {"N": sizes[0]}) for item in known.items or [None] * computed.size
    ]
    assert all(a in (None, b) for a, b in zip(carried, computed.tolist(), strict=True))
    assert is_named or None not in carried or any(name == "Mod" for name, _ in steps)
