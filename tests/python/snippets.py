"""Code that type checkers and the runtime must both accept, and code that both must refuse."""

PRELUDE = """\
from typing import Any, TypeVar, assert_type

import numpy as np
from numpy.typing import NDArray
from opforge.runtime import Graph, OptionalValue, Tensor, TensorSequence, dtypes as dt, tensor
from opforge.runtime import function

from acme_ops import opset_com_acme3 as acme
from family_ops import opset11, opset13, opset21 as op
from family_ops import opset_ai_onnx_ml3 as ml, opset_com_microsoft1 as ms

Real = TypeVar("Real", dt.float32, dt.float64)
F32 = Tensor[dt.float32]
I64 = Tensor[dt.int64]
Bool = Tensor[dt.bool]

g = Graph("snippets")
x = g.input("x", dt.float32, [4, 4])
d = g.input("d", dt.float64, [4, 4])
n = g.input("n", dt.int64, [4, 4])
b = g.input("b", dt.bool, [])
s = g.input("s", dt.string, [4])
image = g.input("image", dt.float32, [1, 1, 4, 4])
free = g.input("free", dt.float32, ["N", 4])
weights: NDArray[np.float32] = np.ones((4, 4), np.float32)
unknown: NDArray[Any] = np.ones(4, np.int32)

def square(value: Tensor[Real]) -> Tensor[Real]:
    return op.Mul(value, value)

@function("com.me")
def scaled(value: F32, by: float) -> F32:
    return value * by

def step(i: I64, go: Bool, total: F32) -> tuple[Bool, F32]:
    return go, total + x

"""

CORRECT = """\
assert_type(op.Softmax(op.Relu(op.Add(op.MatMul(x, weights), 1)), axis=-1), F32)
assert_type(op.Add(op.Cast(n, to=dt.float32), op.Relu(op.Cast(d, to=dt.float32))), F32)
assert_type(op.Cast(op.Cast(x, to=dt.float64), to=dt.int64), I64)
assert_type(op.CastLike(x, n), I64)
assert_type(op.Constant(value_float=1.0), F32)
assert_type(op.Constant(value_ints=[1, 2]), I64)
assert_type(op.Constant(value_strings=["a"]), Tensor[dt.string])
assert_type(op.Constant(value=weights), F32)
assert_type(op.Add(x, op.Constant(value_float=1.0)), F32)
c1: I64 = op.Add(n, op.Constant(value=np.array([1, 2, 3, 4])))
c2: I64 = op.Add(n, op.Constant(value=np.array(1, dtype=np.int64)))
c3: F32 = op.Add(x, op.Constant(value=np.zeros(4, np.float32)))
op.Add(op.Constant(value=unknown), op.Cast(x, to=dt.int32))
c4: Tensor[dt.int8] = op.Constant(value=weights.astype(np.int8))
c5: Tensor[dt.uint32] = op.Constant(value=weights.astype(np.uint32))
c6: Tensor[dt.float64] = op.Constant(value=weights.astype(np.float64))
assert_type(op.Add(d, op.Constant(value=np.ones(4))), Tensor[dt.float64])
assert_type(op.Constant(value=tensor([1], dt.bfloat16)), Tensor[dt.bfloat16])
assert_type(op.ConstantOfShape([2]), F32)
c7: I64 = op.ConstantOfShape(op.Shape(x), value=np.zeros(1, np.int64))
assert_type(op.RandomNormal(shape=[2]), F32)
assert_type(op.RandomNormal(shape=(2,), dtype=dt.float64), Tensor[dt.float64])
assert_type(op.EyeLike(n), I64)
assert_type(op.EyeLike(n, dtype=dt.float32), F32)
assert_type(op.QuantizeLinear(x, 0.5), Tensor[dt.uint8])
assert_type(op.QuantizeLinear(x, 0.5, tensor(0, dt.int8)), Tensor[dt.int8])
assert_type(op.QuantizeLinear(x, 0.5, output_dtype=dt.int8), Tensor[dt.int8])
assert_type(op.Add(2, x), F32)
assert_type(op.Add(x, [[1.0], [2], [3], [4]]), F32)
assert_type(op.Add(x, np.float32(2)), F32)
assert_type(op.Pow(x, 2), F32)
assert_type(op.Pow(x, n), F32)
assert_type(op.Reshape(x, [2, -1]), F32)
assert_type(op.Gather(x, op.ArgMax(x, keepdims=0)), F32)
assert_type(op.Clip(x, None, 6), F32)
assert_type(op.Clip(x, max=6), F32)
assert_type(op.Where(x > 0, x, 0), F32)
assert_type(op.Equal(s, "a"), Bool)
assert_type(op.Concat(x, x, weights, axis=0), F32)
assert_type(op.Concat(*op.Split(x, num_outputs=2), axis=0), F32)
assert_type(op.Sum(*[x, x]) + op.Max(x) + op.Min(0, x), F32)
assert_type(op.LeakyRelu(x, alpha=1), F32)
assert_type(op.Pad(x, [0, 1, 0, 1], mode="reflect"), F32)
assert_type(op.Resize(image, None, [1, 1, 2, 2], coordinate_transformation_mode="asymmetric"), F32)
assert_type(-(x + 1) * 2.0 / x - abs(x @ weights) ** 2, F32)
assert_type(1 - 2**x, F32)
assert_type(n // 2 % 3, I64)
assert_type((x < 1) & ~(n >= 2) | (x == x), Bool)
op.Relu(weights * x + 1)
assert_type(op.TopK(x, [2]), tuple[F32, I64])
values, indices = op.TopK(x, [2]); assert_type(op.GatherElements(values, indices), F32)
left, right = op.Split(x, num_outputs=2); assert_type(left + right, F32)
first, *rest = op.Split(x, [1, 1, 2]); assert_type(rest, list[F32])
assert_type(op.Dropout(x), F32)
assert_type(op.Dropout(x, _outputs=2), tuple[F32, Bool])
assert_type(op.LayerNormalization(d, [1.0] * 4, _outputs=3)[1], F32)
op.MaxPool(image, kernel_shape=[2, 2], _outputs=len(["y", "indices"]))
(chosen,) = op.If(b, then_branch=lambda: [x + 1], else_branch=lambda: (x,)); op.Relu(chosen)
(looped,) = op.Loop(3, None, x, body=step); op.Add(x, looped)
last, each = op.Loop(3, b, n, body=lambda i, go, v: [go, v + i, v]); op.Add(each, last)
assert_type(op.Identity(x), F32)
assert_type(op.Identity(op.SplitToSequence(x)), TensorSequence[dt.float32])
assert_type(op.SequenceAt(op.SequenceInsert(op.SequenceEmpty(dtype=dt.int64), n), 0), I64)
assert_type(op.ConcatFromSequence([x, x], axis=0), F32)
assert_type(op.Optional(x), OptionalValue[F32])
assert_type(op.OptionalGetElement(op.Optional(n)), I64)
assert_type(square(d), Tensor[dt.float64])
assert_type(op.Cast(n, to=x.element_type), F32)
assert_type(g.initializer("w", weights, dt.float32), F32)
assert_type(ml.LabelEncoder(s, keys_strings=["a"], values_int64s=[1]), I64)
assert_type(ms.FusedMatMul(x, ms.Gelu(x), alpha=0.5), F32)
assert_type(acme.Threshold(acme.ScaledRelu(x, mode="exact"), level=0), Tensor[dt.uint8])
assert_type(acme.Threshold(x, level=0, to=dt.bool), Bool)
untyped = op.Add(weights, 1.0); op.Relu(untyped)
g.to_model(y=op.Relu(x), z=n)
assert_type(opset13.Pad(x, [0, 0, 0, 0], mode="wrap"), F32)
assert_type(op.ReduceMean(x, -1, keepdims=len("a")), F32)
assert_type(op.Concat([x, x], axis=0) + op.Sum((x, weights))[0], F32)
assert_type(op.Slice(x, 0, 1, _name="first"), F32)
op.Relu(op.ConstantOfShape([2], value=0.5))
assert_type(x[:, -1] + x.T[None, ..., 0][0] + x[n[0], 0] + x[[0, 1], :1][0], F32)
assert_type(x[: n[0, 0], :: n[0, 1]], F32)
rows, width = free.sizes; assert_type(op.Reshape(free, [rows, 2, width // 2]), F32)
assert_type(op.Expand(x[0], free.sizes), F32)
assert_type(op.Range(0, free.sizes[0] * 2, 1), I64)
assert_type(x / free.sizes[0] * free.sizes[0] ** 2 + 640 / free.sizes[0], F32)
assert_type(free.sizes[0] * x - (free.sizes[0] > 2), F32)
assert_type(op.Mul(x, 1 / free.sizes[0]), F32)
assert_type(op.Div(x, free.sizes[0]), F32)
assert_type(op.Resize(image, None, [1, 1, 2, 8 / free.sizes[0]]), F32)
assert_type(x[: round(free.sizes[0] / 2), free.sizes[0] >> 1], F32)
assert_type((n > 0.5) & (n**2 < 2**n), Bool)
assert_type(divmod(x, 2.0)[0] // 0.5 % 2, F32)
op.Relu(op.Range(0.0, free.sizes[0], 2) / free.sizes[0] + x[0, 0])
assert_type(op.Range(x[0, 0], free.sizes[0], 2), F32)
assert_type(scaled(x, 2.0), F32)
assert_type(g.initializer("lazy", lambda: weights, dt.float32, [4, 4]), F32)
""".splitlines()

# Each with words that the runtime's message must have.
MISTAKES = {
    # A dtype outside the constraint
    "op.Sqrt(n)": ["Sqrt", "`X`", "int64", "float32"],
    "op.Not(x)": ["Not", "`X`", "float32", "bool"],
    "op.Reshape(x, x)": ["Reshape", "`shape`", "int64"],
    "op.Reshape(x, [1.5])": ["Reshape", "`shape`", "int64"],
    "op.Gather(x, d)": ["Gather", "`indices`", "int32, int64"],
    "op.Sqrt(op.Shape(x))": ["Sqrt", "int64"],
    "op.Sqrt(op.Cast(x, to=dt.int32))": ["Sqrt", "int32"],
    "opset13.Relu(n)": ["Relu", "int64"],
    "op.Relu('text')": ["Relu", "`X`", "string"],
    "op.Relu(None)": ["Relu", "`X`", "takes 1 input"],
    "op.Relu(op.SplitToSequence(x))": ["Relu", "sequence<float32>"],
    "op.SequenceLength(x)": ["SequenceLength", "allows sequence of"],
    "acme.ScaledRelu(n)": ["ScaledRelu", "float32, float64"],
    # Operands that disagree
    "op.Add(x, n)": ["Add", "`A`", "`B`", "float32", "int64"],
    "op.Add(x, d)": ["Add", "float64"],
    "op.Add(op.Relu(x), op.Relu(d))": ["Add", "float64"],
    "op.Mul(x, op.ArgMax(x))": ["Mul", "int64"],
    "op.Mul(x, op.Cast(x, to=dt.float16))": ["Mul", "float16"],
    "op.Mul(x, op.Constant(value_int=1))": ["Mul", "int64"],
    "op.Mul(n, op.Constant(value=weights))": ["Mul", "float32"],
    "op.Mul(n, op.RandomNormal(shape=[4]))": ["Mul", "float32"],
    "op.Mul(x, op.TopK(x, [4])[1])": ["Mul", "int64"],
    "op.Mul(n, op.Identity(x))": ["Mul", "float32"],
    "op.Less(x, n)": ["Less", "int64"],
    "op.Where(b, x, n)": ["Where", "`X`", "`Y`"],
    "op.Concat(x, n, axis=0)": ["Concat", "`inputs`"],
    "op.Clip(x, op.ReduceMin(d))": ["Clip", "`min`"],
    "op.SequenceInsert(op.SplitToSequence(x), n)": ["SequenceInsert", "`tensor`", "int64"],
    "x[:, 0] + n[0]": ["Add", "int64"],
    "x[d]": ["index", "integers"],
    "scaled(n, 0.5)": ["Mul", "int64"],
    "x + n": ["Add", "int64"],
    "n - 128.0": ["Sub", "int64", "cast"],
    "0.5 * n": ["Mul", "int64", "cast"],
    "n // 2.0": ["`//`", "int64", "cast"],
    "n**0.5": ["`**`", "int64", "cast"],
    "n**x": ["`**`", "int64", "cast"],
    "n / 2": ["`/`", "int64", "cast", "`//`"],
    "1 / n": ["`/`", "int64", "cast"],
    "x < d": ["Less", "float64"],
    # Attributes
    "op.Cast(x)": ["Cast", "`to`"],
    "op.Concat(x, x)": ["Concat", "`axis`"],
    "op.Softmax(x, axis='last')": ["Softmax", "`axis`", "int"],
    "op.Softmax(x, axis=1.0)": ["Softmax", "`axis`", "int"],
    "op.LeakyRelu(x, alpha='1')": ["LeakyRelu", "`alpha`", "float"],
    "op.Transpose(x, perm=1)": ["Transpose", "`perm`", "list"],
    "op.Transpose(x, perm=[1.0, 0.0])": ["Transpose", "`perm`", "int"],
    "op.Softmax(x, axes=1)": ["Softmax", "`axes`", "did you mean `axis`"],
    "op.ReduceMean(x, axis=1)": ["ReduceMean", "`axis`", "`keepdims`"],
    "opset13.Reshape(x, [16], allowzero=1)": ["Reshape", "`allowzero`"],
    "opset11.Unsqueeze(x, [0])": ["Unsqueeze", "`axes`"],
    "op.If(b, then_branch=x, else_branch=lambda: [x])": ["If", "`then_branch`", "callable"],
    "op.If(b, then_branch=lambda v: [v], else_branch=lambda: [x])": ["If", "`then_branch`"],
    "op.Pad(x, [0, 0, 0, 0], mode='mirror')": ["Pad", "`mode`", "reflect"],
    "op.Conv(image, image, auto_pad='SAME')": ["Conv", "`auto_pad`", "SAME_UPPER"],
    "op.GridSample(image, image, mode='bicubic')": ["GridSample", "opset 16 has it"],
    "op.Cast(x, to='float')": ["Cast", "`to`", "dtype"],
    "op.Cast(x, to=dt.complex64)": ["Cast", "`to`", "complex64", "float32"],
    "op.RandomNormal(shape=[1], dtype=dt.int64)": ["RandomNormal", "`dtype`", "float16"],
    # The number of inputs and of results
    "op.Add(x)": ["Add", "`B`"],
    "op.Concat(axis=0)": ["Concat", "`inputs`", "at least 1"],
    "op.Relu(x, x)": ["Relu", "2 inputs", "`X`"],
    "op.Concat([x, n], axis=0)": ["Concat", "`inputs`", "int64"],
    "op.Relu(x, _outputs=2)": ["Relu", "`_outputs`"],
    "one, two = op.Relu(x)": ["not iterable"],
    "three, four, five = op.TopK(x, [1])": ["unpack"],
    "six, seven = op.Dropout(x)": ["not iterable"],
    "op.Relu(op.TopK(x, [1]))": ["Relu", "`X`"],
    "op.Relu(op.Split(x, num_outputs=2))": ["Relu", "`X`"],
    # Operators that an opset lacks
    "op.Rellu(x)": ["Rellu", "did you mean `Relu`"],
    "op.Upsample(x, [1, 1])": ["Upsample", "removed in opset 10"],
    "opset13.Gelu(x)": ["Gelu", "opset 20"],
    "acme.Square(x)": ["Square", "removed in opset 3"],
}
