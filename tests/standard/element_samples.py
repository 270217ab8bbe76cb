"""Samples of the operators that work on each element, move elements, or reduce them."""

import numpy as np
import onnx

from tests.changes import running
from tests.standard.sample import FLOATS, INTEGERS, NUMBERS, samples


def code(dtype):
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@samples("Acos Acosh Asin Asinh Atan Atanh Cosh IsInf IsNaN Reciprocal Sinh Tan Sign Dropout")
def unary(s):
    dtype = s.pick(*FLOATS, *INTEGERS * (s.operator == "Sign"))
    s.inputs, s.is_exact = [s.data(dtype, "B", 40)], "elementwise"
    s.precision = 1e-13 if dtype == "float64" else 2e-6
    if s.operator == "IsInf":
        s.set(detect_negative=s.maybe(0), detect_positive=s.maybe(0))
    if s.operator == "Dropout":
        s.inputs += [s.maybe(s.given(0.3, "float32")), s.maybe(s.fixed(False, "bool"))]
        s.outputs.append(s.chance())


@samples("Sum Mean")
def variadic(s):
    dtype, shapes = s.pick(*FLOATS), [("E", 4), (4,), ("B", 1, 1)]
    s.inputs = [s.data(dtype, *dims, awkward=0.1) for dims in shapes[: s.pick(1, 2, 3)]]


@samples("Xor BitwiseAnd BitwiseOr BitwiseXor BitwiseNot BitShift")
def bitwise(s):
    dtype = "bool" if s.operator == "Xor" else s.pick(*INTEGERS)
    s.inputs = [s.data(dtype, "E", 20), s.data(dtype, *s.pick((20,), ("E", 1), ()))]
    del s.inputs[1 if s.operator == "BitwiseNot" else 2 :]
    if s.operator == "BitShift":
        s.opset = 28
        s.inputs[1] = s.integers(-2, 66, dtype, 20)
        s.set(direction=s.pick("LEFT", "RIGHT"))


@samples("BitCast")
def bit_cast(s):
    first, second = s.pick(("int32", "uint32"), ("uint8", "int8"), ("uint64", "int64"))
    s.opset, s.inputs = 26, [s.data(first, "E", 9)]
    s.set(to=code(second))


@samples("Mod")
def mod(s):
    dtype = s.pick("float32", "float32", "float16", *INTEGERS)
    s.inputs, s.is_exact = [s.data(dtype, "B", 40), s.data(dtype, 40)], True
    s.set(fmod=1 if "float" in dtype else s.maybe(1))
    if "int" in dtype:
        # ONNX Runtime traps on the first two, and takes `fmod` in floats.
        divisors = s.inputs[1].array
        divisors[(divisors == 0) | (divisors.astype(object) == -1)] = 7
        s.engine = running.on_reference if "64" in dtype else s.engine


@samples("Flatten Size Split Tile EyeLike")
def shaping(s):
    s.inputs, s.is_exact = [s.data(s.pick(*NUMBERS, "bool", "uint8"), "E", 7, "S")], True
    if s.operator == "Flatten":
        s.set(axis=s.pick(None, 0, 2, 3, -1, -3))
    elif s.operator == "Tile":
        s.inputs.append(s.given([s.pick(0, 1, 2, 17) for _ in range(3)]))
    elif s.operator == "EyeLike":
        s.inputs = [s.data(s.pick("float32", "int64"), "B", "S")]
        s.set(k=s.pick(None, 1, -1, 9), dtype=s.maybe(code("float64")))
    elif s.operator == "Split":
        s.outputs, axis, s.sizes["W"] = [True] * 3, s.pick(1, -2), 7
        s.inputs[0] = s.inputs[0]._replace(dims=("E", s.pick(7, "W"), "S"))
        if s.chance():
            s.inputs.append(s.given(s.pick([1, 2, 4], [0, 7, 0])))
        s.set(axis=axis, num_outputs=3 if len(s.inputs) == 1 else None)


@samples("OneHot")
def one_hot(s):
    indices = s.integers(-6, 6, s.pick("int64", "float32"), "E", 4)
    s.inputs = [indices, s.given(s.pick(5, [5])), s.given([2, 7], s.pick("float32", "int64"))]
    s.set(axis=s.pick(None, 0, 1, -2))


@samples("GatherND")
def gather_nd(s):
    shared, depth = s.pick(0, 0, 1, 2), s.pick(1, 2)
    dims = (*("B", "S")[:shared], *s.pick((), ("E",), (2, 3)), depth)
    s.sizes["W"], s.is_exact = 3, True
    data = s.data(s.pick(*NUMBERS, "bool"), *("B", "S")[:shared], "W", 4, *s.pick((), (2,)))
    s.inputs = [data, s.integers(-3, 2, "int64", *dims, is_weight=s.chance())]
    s.set(batch_dims=shared or None)


@samples("ReverseSequence")
def reverse_sequence(s):
    time = s.pick(0, 1)
    data = s.data(s.pick(*NUMBERS, "bool"), *(("B", "S") if time else ("S", "B")), 2)
    s.inputs, s.is_exact = [data, s.integers(0, s.sizes["S"], "int64", "B")], True
    s.set(time_axis=time, batch_axis=1 - time)


@samples("TensorScatter")
def tensor_scatter(s):
    s.opset, s.sizes["W"], mode, dtype = 24, 8, s.pick(None, "circular"), s.pick(*NUMBERS)
    starts = s.maybe(s.integers(0, 20 if mode else 3, "int64", "B"), 0.8)
    s.inputs = [s.data(dtype, "B", 2, "W", 3), s.data(dtype, "B", 2, "S", 3), starts]
    s.set(mode=mode, axis=s.maybe(2))


@samples("ReduceMin ReduceProd")
def reduction(s):
    dtype = s.pick(*NUMBERS, *("uint8", "int8", "bool") * (s.operator == "ReduceMin"))
    # ONNX Runtime has no one answer for a NaN, and a product overflows where its order has it.
    data = s.data(dtype, "E", 5, "S", awkward=0.3 * ("int" in dtype and s.operator == "ReduceMin"))
    s.inputs = [data, s.maybe(s.fixed(s.pick([0], [-1], [2, 1], [])), 0.8)]
    s.set(keepdims=s.maybe(0), noop_with_empty_axes=s.maybe(1, 0.2))


@samples("ArgMax ArgMin Hardmax")
def extreme(s):
    is_hard = s.operator == "Hardmax"
    s.inputs = [
        s.data(s.pick("float32", "float16", *() if is_hard else (*NUMBERS, "uint8")), "B", 9, "S")
    ]
    s.set(axis=s.pick(None, 1, 1, -1))
    if not is_hard:
        s.set(keepdims=s.maybe(0), select_last_index=s.maybe(1))


@samples("CumSum CumProd")
def cumulative(s):
    dtype, s.opset = s.pick(*NUMBERS), 26
    data = s.data(dtype, "E", 9, "S", awkward=0.1 * (s.operator == "CumSum" or "int" in dtype))
    s.inputs = [data, s.given(s.pick(0, 1, -1), s.pick("int32", "int64"))]
    s.set(exclusive=s.maybe(1), reverse=s.maybe(1))


@samples("Einsum")
def einsum(s):
    equation = s.pick(
        *(
            "ij,jk->ik",
            "bij, bjk",
            "bhid,bhjd->bhij",
            "ii->i",
            "ii",
            "ij->",
            "ij->ji",
            "i,i",
            "i,j",
        ),
        *("...ij,...jk->...ik", "...ii->...i", "ij,jk,kd->id", "bhij,kdj->kbdhi", "i...,...->...i"),
        *("iji,j->ij", "bi,hj->", ",ij->ij", "iA,Aj", "bij,bkj,bd->bd", "...j,j", "ijk,jk"),
    )
    sizes = {"b": "B", "h": 2, "i": "S", "j": s.pick(4, "E"), "k": 3, "d": 5, "A": 2}
    dtype = s.pick(*NUMBERS)
    for term in equation.replace(" ", "").split("->")[0].split(","):
        hidden = s.pick(("B", 2), (1, 2)) if "..." in term else ()
        dims = [hidden if x == "." else [sizes[x]] for x in term.replace("...", ".")]
        if s.inputs and "j" in term and s.chance(0.2):
            dims[term.replace("...", ".").index("j")] = [1]
        s.inputs.append(s.data(dtype, *(dim for part in dims for dim in part), awkward=0))
    s.set(equation=equation)
    # ONNX Runtime may divide by a size of 0, which ends the process.
    s.engine = s.engine if s.sizes["E"] else running.on_reference


@samples("Det")
def det(s):
    size = s.pick(1, 2, 3, 6)
    s.inputs, s.precision = [s.data("float32", *s.pick((), ("B",)), size, size, awkward=0)], 1e-4
    s.inputs[0].array[..., 0, 0] *= s.pick(0, 1)
    s.inputs[0].array[..., 0] *= s.pick(0, 1, 1)


@samples("Pow")
def power(s):
    s.inputs = [s.data(s.pick(*FLOATS), "E", 9), s.fixed(s.pick(1, 2, [3], 4), "float32")]
    s.is_exact = "elementwise"


@samples("OptionalGetElement OptionalHasElement")
def optional(s):
    s.inputs = [s.floats("B", 2)]
