"""Samples of the operators that sort, search and scatter, and of control flow."""

import onnx

from tests.standard.sample import NUMBERS, samples


@samples("TopK")
def top_k(s):
    s.sizes["W"] = size = s.pick(1, 7, 33, 70)
    axis, s.outputs, s.is_exact = s.pick(None, 1, -2), [True, True], True
    dims = ("B", 2, "W") if axis is None else ("B", "W", 2)
    s.inputs = [s.data(s.pick(*NUMBERS), *dims), s.given([min(size, s.pick(0, 1, 3, 40, 70))])]
    s.set(axis=axis, largest=s.maybe(0))


@samples("Unique")
def unique(s):
    axis, dtype = s.pick(None, None, 0, -1), s.pick("float32", "int64", "int8")
    dims = {None: s.pick(("E", 3), (40,)), 0: ("S", 2), -1: (2, 9)}[axis]
    s.inputs, s.outputs = [s.integers(-1, 1, dtype, *dims)], [True, *(s.chance(0.7) for _ in "123")]
    s.set(axis=axis, sorted=s.maybe(0))


@samples("NonZero")
def non_zero(s):
    dims = s.pick(("E",), ("B", 5), (2, "E", "S"))
    s.inputs = [s.data(s.pick("float32", "int64", "bool", "uint8"), *dims)]


@samples("Compress")
def compress(s):
    condition = s.data("bool", s.pick(2, 4))._replace(is_weight=s.chance())
    s.inputs, s.is_exact = [s.data(s.pick(*NUMBERS), "B", 4, "S"), condition], True
    s.set(axis=s.pick(None, 1, -2))


@samples("ScatterElements ScatterND")
def scatter(s):
    reduction = s.pick(None, None, "add", "mul", "max", "min", "mean")
    dtype = s.pick(
        "float32", "float64", "int32", "int8", "int32" if reduction == "mean" else "bool"
    )
    s.opset, s.sizes["W"], count = 29 if reduction == "mean" else 22, 4, s.pick("S", 3, 40)
    awkward = 0.2 * (reduction is None or "int" in dtype)
    if s.operator == "ScatterND":
        depth = s.pick(1, 2, 3)
        indices = s.integers(-3, 2, "int64", "B", count, depth)
        dims = ("B", count, *("W", 3, 3)[depth:])
    else:
        axis = s.pick(0, 1, -1)
        dims = [s.pick("W", 2), 3, s.pick(3, 1)]
        dims[axis] = count
        indices = s.integers(-3, 2, s.pick("int32", "int64"), *dims)
        s.set(axis=axis or None)
    s.inputs = [s.data(dtype, "W", 3, 3, awkward=awkward), indices]
    s.inputs.append(s.data(dtype, *dims, awkward=awkward))
    s.set(reduction=None if dtype == "bool" and reduction in ("max", "min") else reduction)


@samples("If Loop Scan")
def control_flow(s):
    graph, s.outputs = onnx.parser.parse_graph, [True, True]
    if s.operator == "If":
        s.inputs, s.outputs = [s.fixed(s.chance(), "bool")], [True]
        text = "g () => (float[2] r) <float[2] k = {{1, -2}}> {{ r = {}(k) }}"
        s.set(then_branch=graph(text.format("Neg")), else_branch=graph(text.format("Softsign")))
    elif s.operator == "Loop":
        s.inputs = [s.fixed(s.pick(1, 3)), s.fixed(True, "bool"), s.floats("B", 2)]
        text = """g (int64 i, bool c, float[?,2] a) => (bool d, float[?,2] n, float[?,2] r)
            { d = Identity(c)  f = Cast <to = 1> (i)  n = Add(a, f)  r = Reciprocal(n) }"""
        s.set(body=graph(text))
    else:
        axis = s.pick(0, 1)
        s.inputs = [s.floats("B"), s.floats(*(("B", 3) if axis else (3, "B")))]
        text = "g (float[?] a, float[?] x) => (float[?] n, float[?] r) { n = Sub(x, a) r = Neg(n) }"
        s.set(body=graph(text), num_scan_inputs=1, scan_input_axes=[axis])
        s.set(scan_input_directions=s.maybe([1]), scan_output_directions=s.maybe([1]))
        s.set(scan_output_axes=s.pick(None, [1], [-1]))
